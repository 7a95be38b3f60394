#include "views/catalogue/findings/waiting.h"

#include <math.h>

#include "base/text.h"

static const double ACCOUNTED = 1.0 / 3; // of a loss, by the waits of a worker
static const double DOMINANT = 0.7;      // of the waits, by one call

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
    const double waiters = is_mpi ? inquiry->run->ranks : inquiry->point->workers;
    const double whole_s = part.set.total_s / fmin(study->coverage.share, 1);
    return whole_s > ACCOUNTED * loss_s * waiters ? part : (Waiting){0};
}

Waiting waiting_narrowed(const Inquiry *inquiry, const Waiting *waiting, WaitAspect aspect, const char *name) {
    Waiting part = {0};
    for (size_t i = 0; i < waiting->set.kept.count; i++) {
        const char *own = name_of(waiting, &waiting->set.kept.items[i], aspect);
        if (*own && text_starts(name, own))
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
    return when_waited(inquiry->aside, waiting->study, call,
                       call->time_s >= DOMINANT * waiting->set.total_s ? BY_CALL : 0);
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
    const WaitSum *cause = waiting_top(inquiry, waiting, BY_CAUSE), *kind = waiting_top(inquiry, waiting, BY_KIND);
    Buffer text = {0};
    buffer_format(&text, " Of the waiting, %s is in ", number_percent(call->time_s / waiting->set.total_s).text);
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
    if (study->is_scalascas)
        buffer_format(&text, " Scalasca's largest wait state is %s, with %s in all.",
                      name_of(waiting, kind, ASPECT_KIND), number_seconds(kind->time_s).text);
    return buffer_into_arena(&text, inquiry->build->arena);
}
