#include "views/catalogue/findings/waiting.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static const double ACCOUNTED = 1.0 / 3; // of a loss, by the waits of a worker
static const double DOMINANT = 0.7;      // of the waits, by one call
// Of the window: even two steps that wait alike span more than the first, and one wait beyond the second is no event.
static const double PHASE = 0.5, WHOLE = 0.85;

static const char *name_of(const Waiting *waiting, const WaitSum *wait, WaitAspect aspect) {
    return wait->of[aspect] == NO_INDEX ? "" : waiting->study->texts.items[wait->of[aspect]];
}

static void keep(const Inquiry *inquiry, Waiting *part, const Waiting *whole, const WaitSum *wait) {
    part->study = whole->study;
    part->set.aspects = whole->set.aspects;
    part->set.total_s = part->set.kept_s += wait->time_s;
    ARENA_PUSH(inquiry->aside->arena, &part->set.kept, *wait);
}

Waiting waiting_behind(const Inquiry *inquiry, bool is_mpi, double loss_s) {
    const Waits *study = waits_read(inquiry->aside, inquiry->run, NULL);
    if (!study)
        return (Waiting){0};
    const Waiting all = {study, study->sets[SOURCE_WAITS]};
    Waiting part = {0};
    for (size_t i = 0; i < all.set.kept.count; i++)
        if (text_starts(name_of(&all, &all.set.kept.items[i], ASPECT_CALL), "MPI_") == is_mpi)
            keep(inquiry, &part, &all, &all.set.kept.items[i]);
    part.words = part.set.kept.count == all.set.kept.count ? "the waiting"
                 : is_mpi                                  ? "the waiting in MPI"
                                                           : "the threads' waiting";
    const double waiters = is_mpi ? inquiry->run->ranks : inquiry->point->workers;
    return part.set.total_s > ACCOUNTED * loss_s * waiters ? part : (Waiting){0};
}

Waiting waiting_narrowed(const Inquiry *inquiry, const Waiting *waiting, WaitAspect aspect, const char *name) {
    Waiting part = {.words = "that waiting"};
    for (size_t i = 0; i < waiting->set.kept.count; i++) {
        const char *own = name_of(waiting, &waiting->set.kept.items[i], aspect);
        if (*own && strstr(name, own))
            keep(inquiry, &part, waiting, &waiting->set.kept.items[i]);
    }
    return part;
}

const WaitSum *waiting_top(const Inquiry *inquiry, const Waiting *waiting, unsigned aspects) {
    return waits_top(&waiting->set, aspects, 1, NULL, inquiry->aside->arena).items;
}

WaitStretch waiting_when(const Inquiry *inquiry, const Waiting *waiting) {
    if (!waiting->study)
        return (WaitStretch){NAN, NAN, .words = ""};
    const WaitSum *call = waiting_top(inquiry, waiting, BY_CALL);
    WaitStretch stretch = when_waited(inquiry->aside, waiting->study, call,
                                      call->time_s >= DOMINANT * waiting->set.total_s ? BY_CALL : 0);
    const double share = (stretch.to_s - stretch.from_s) / inquiry->own_window;
    if (share > WHOLE)
        return (WaitStretch){NAN, NAN, .words = ""};
    if (!stretch.is_confined && share <= PHASE) {
        stretch.is_confined = true;
        stretch.words = stretch.from_s <= 0.1 * inquiry->own_window
                            ? "only at the start"
                            : rule_text(inquiry, "only between %s and %s", number_seconds(stretch.from_s).text,
                                        number_seconds(stretch.to_s).text);
    }
    return stretch;
}

const char *waiting_view(const Inquiry *inquiry) {
    return run_has(inquiry->run, "waits") ? "waits" : "regions";
}

const char *waiting_tell_when(const Inquiry *inquiry, const Waiting *waiting) {
    const WaitStretch stretch = waiting_when(inquiry, waiting);
    return stretch.is_confined ? rule_text(inquiry, " It happens %s.", stretch.words) : "";
}

const char *waiting_tell_where(const Inquiry *inquiry, const Waiting *waiting) {
    if (!waiting->study)
        return "";
    const Waits *study = waiting->study;
    const WaitSum *call = waiting_top(inquiry, waiting, BY_CALL | BY_REGION);
    const WaitSum *cause = waiting_top(inquiry, waiting, BY_CAUSE);
    Buffer text = {0};
    buffer_format(&text, " Of %s, %s is in ", waiting->words, number_percent(call->time_s / waiting->set.total_s).text);
    waits_add_name(study, call, ASPECT_CALL, &text);
    if (call->of[ASPECT_REGION] != NO_INDEX) {
        buffer_add(&text, " inside ");
        waits_add_name(study, call, ASPECT_REGION, &text);
    }
    if (cause->of[ASPECT_CAUSE] != NO_INDEX) {
        buffer_format(&text, ", and %s is for ", number_percent(cause->time_s / waiting->set.total_s).text);
        waits_add_name(study, cause, ASPECT_CAUSE, &text);
    }
    buffer_add(&text, ".");
    const WaitSums kinds = study->is_scalascas
                               ? waits_top(&waiting->set, BY_KIND, WAIT_KIND_COUNT, NULL, inquiry->aside->arena)
                               : (WaitSums){0};
    for (size_t i = 0; i < kinds.count; i++)
        buffer_format(&text, "%s %s of %s%s", i ? "," : " Scalasca found", number_seconds(kinds.items[i].time_s).text,
                      name_of(waiting, &kinds.items[i], ASPECT_KIND), i + 1 == kinds.count ? "." : "");
    return buffer_into_arena(&text, inquiry->build->arena);
}
