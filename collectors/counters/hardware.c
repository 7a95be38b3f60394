// `record --counters EVENT,...`: plans the passes, and stores what the probe counted in them.
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/phrase.h"
#include "base/text.h"
#include "collectors/counters/event_totals.h"
#include "collectors/counters/events.h"
#include "collectors/counters/planner.h"
#include "collectors/counters/region_counts.h"
#include "collectors/counters/useful.h"
#include "collectors/record/readers/readers.h"
#include "store/dictionary/launcher_rules.h"

// About 40 ms. Below that, start-up is much of what is counted.
static const double short_run_cycles = 1e8;
enum { NAMES_IN_NOTE = 8 };
static const char default_name[] = "the default events";

typedef struct {
    const char *request;
    EventList events;
} PassPlan;

// The events that failed for one reason.
typedef struct {
    const char *reason;
    EventList names;
} EventFailure;

typedef struct {
    Sink *sink;
    Arena *arena;
    LIST(EventFailure) failures;
    size_t location_count, stored_count, software_count;
    double fewest_cycles;
    EventList estimated, node_wide, one_kind;
    RegionCounts regions;
    bool has_useful;
} CounterOutcome;

extern const Measurement hardware_measurement;

static void add_failure(CounterOutcome *outcome, const char *name, const char *reason) {
    size_t at = 0;
    while (at < outcome->failures.count && !text_equal(outcome->failures.items[at].reason, reason))
        at++;
    if (at == outcome->failures.count)
        ARENA_PUSH(outcome->arena, &outcome->failures, (EventFailure){reason});
    EventList *names = &outcome->failures.items[at].names;
    if (!names->count || !text_equal(names->items[names->count - 1], name))
        ARENA_PUSH(outcome->arena, names, name);
}

static const char *name_some(const EventList *names, Arena *arena) {
    return phrase_of_names(names->items, names->count, NAMES_IN_NOTE, arena);
}

static const char *describe_failure(const EventFailure *failure, Arena *arena) {
    return arena_format(arena, "Could not count %s: %s.", name_some(&failure->names, arena), failure->reason);
}

// Adds what the planner left out to the failures.
static Schedule read_schedule(const Recording *recording, CounterOutcome *outcome) {
    Schedule schedule;
    planner_read(recording->answer, recording->arena, &schedule);
    for (size_t i = 0; i < schedule.left_out.count; i++)
        add_failure(outcome, schedule.left_out.items[i].name, schedule.left_out.items[i].reason);
    return schedule;
}

static void add_pass(Recording *recording, const EventList *events) {
    Arena *arena = recording->arena;
    Buffer request = {0}, content = {0};
    buffer_add(&content, "cycles");
    for (size_t i = 0; i < events->count; i++) {
        buffer_format(&request, "%s%s", i ? "," : "", events->items[i]);
        buffer_format(&content, ", %s", events->items[i]);
    }
    const PassPlan plan = {buffer_into_arena(&request, arena), *events};
    Pass pass = {&hardware_measurement, arena_copy(arena, &plan, 1, sizeof plan),
                 .content = buffer_into_arena(&content, arena)};
    if (recording->passes.items[0].owner) {
        pass.purpose = "counting more events";
        pass.is_unsampled = pass.is_silent = true;
        ARENA_PUSH(arena, &recording->passes, pass);
    } else {
        recording->passes.items[0] = pass;
    }
}

// NULL unless hardware counters are wanted.
static const char *wanted_list(const Recording *recording) {
    const char *list = options_text(recording->options, "counters");
    return events_is_simulation(list) || events_is_gpu(list) ? NULL : list;
}

// The question is a letter for multiplexing or not, and the list.
static const char *ask(const Recording *recording) {
    const char *list = wanted_list(recording);
    const char mode = options_given(recording->options, "multiplex") ? 'M' : '-';
    return list ? arena_format(recording->arena, "%c%s", mode, list) : NULL;
}

static bool answer(const char *question, Buffer *out, Error *error) {
    Arena arena = {0};
    Words wanted = {0};
    Schedule schedule;
    const bool ok =
        events_parse(question + 1, &wanted, error) && planner_plan(&wanted, *question == 'M', &arena, &schedule, error);
    if (ok)
        planner_write(&schedule, out);
    words_free(&wanted);
    arena_free(&arena);
    return ok;
}

static bool check_options(const Recording *recording, Error *error) {
    static const char *const modifiers[] = {"multiplex", "exclude-mpi"};
    const char *list = wanted_list(recording);
    for (size_t i = 0; !list && i < COUNT_OF(modifiers); i++)
        if (options_given(recording->options, modifiers[i]))
            return error_usage(error, "--%s needs hardware counters, as in --counters all", modifiers[i]);
    Words wanted = {0};
    const bool ok = !list || events_parse(list, &wanted, error);
    words_free(&wanted);
    return ok;
}

static bool plan(Recording *recording, Error *error) {
    if (!recording->answer || !wanted_list(recording))
        return check_options(recording, error);
    Arena *arena = recording->arena;
    CounterOutcome outcome = {.arena = arena};
    const Schedule schedule = read_schedule(recording, &outcome);
    size_t count = 0;
    for (size_t i = 0; i < schedule.passes.count; i++) {
        add_pass(recording, &schedule.passes.items[i]);
        count += schedule.passes.items[i].count;
    }
    for (size_t i = 0; i < outcome.failures.count; i++)
        ARENA_PUSH(arena, &recording->remarks, describe_failure(&outcome.failures.items[i], arena));
    ARENA_PUSH(arena, &recording->remarks,
               arena_format(arena, "Planned on %s: %zu event%s.", schedule.host, count, text_plural(count)));
    return true;
}

static bool prepare(const Recording *recording, Pass *pass, Error *error) {
    (void)error;
    words_format(&pass->environment, COUNTING_VARIABLE "=%s%s%s",
                 options_given(recording->options, "multiplex") ? COUNTING_MULTIPLEX "," : "",
                 options_given(recording->options, "exclude-mpi") ? COUNTING_EXCLUDE_MPI "," : "",
                 ((const PassPlan *)pass->plan)->request);
    Words wrappers = {0};
    Buffer names = {0};
    launcher_wrapper_names(&wrappers);
    for (size_t i = 0; i < wrappers.count; i++)
        buffer_format(&names, "%s%s", i ? "/" : "", wrappers.items[i]);
    words_format(&pass->environment, COUNTING_WRAPPERS_VARIABLE "=%s", buffer_text(&names));
    buffer_free(&names);
    words_free(&wrappers);
    return true;
}

// Such a count is no part of a fingerprint. It takes no counter of its own, so it is always in the first pass.
static void store_metric(CounterOutcome *outcome, const CountedEvent *event) {
    const bool is_time = event->state == COUNTING_SOFTWARE && strcasestr(event->name, "CLOCK");
    const Metric metric = {event->name, is_time ? "s" : "", AGGREGATE_SUM, ORIGIN_MEASURED};
    for (const ProcessCount *share = event->shares.items; share < event->shares.items + event->shares.count; share++)
        if (share->location < outcome->location_count)
            readers_add(outcome->sink, &metric, share->location, share->count * (is_time ? 1e-9 : 1));
}

static bool is_partial(const CountedEvent *event) {
    return event->state == COUNTING_HARDWARE && strstr(event->reason, COUNTING_ONE_KIND);
}

static void note_caveats(CounterOutcome *outcome, const CountedEvent *event) {
    if (event->state == COUNTING_HARDWARE && strstr(event->reason, COUNTING_ESTIMATED))
        ARENA_PUSH(outcome->arena, &outcome->estimated, event->name);
    if (event->state == COUNTING_HARDWARE && strstr(event->reason, COUNTING_NODE_WIDE))
        ARENA_PUSH(outcome->arena, &outcome->node_wide, event->name);
    if (is_partial(event))
        ARENA_PUSH(outcome->arena, &outcome->one_kind, event->name);
}

// A count from one kind of core is no total, but its rate per cycle holds, since the cycles are of that kind too.
static void store_counts(Sink *sink, const CountedEvent *const *events, size_t count, int rank_count) {
    const CountedEvent *cycles = events[0];
    for (int are_rates = 1; are_rates >= 0; are_rates--) {
        for (size_t i = 0; i < count; i++)
            if (is_partial(events[i]) == are_rates)
                sink_count(sink, events[i]->name, events[i]->total / (are_rates ? cycles->total : rank_count));
        sink_end_pass(sink, ORIGIN_MEASURED, are_rates ? "cycle" : "");
    }
}

static void store_pass(CounterOutcome *outcome, const PassPlan *plan, const CountedEvent *totals, int rank_count) {
    const CountedEvent *cycles = &totals[COUNTING_CYCLES_LINE];
    const CountedEvent **kept = ARENA_NEW(outcome->arena, const CountedEvent *, plan->events.count + 1);
    size_t count = 1, known_count = 0;
    kept[0] = cycles;
    for (size_t i = 0; i < plan->events.count; i++) {
        const CountedEvent *event = &totals[COUNTING_FIRST_EVENT_LINE + i];
        const bool is_optional = events_is_optional(plan->events.items[i]),
                   has_failed = event->state == COUNTING_FAILED;
        if (event->state == COUNTING_SOFTWARE) {
            store_metric(outcome, event);
            outcome->software_count++;
        } else if (has_failed && is_optional && cycles->state == COUNTING_FAILED) {
            add_failure(outcome, default_name, event->reason);
        } else if (has_failed) {
            add_failure(outcome, event->name, event->reason);
        } else if (text_equal(event->name, cycles->name)) {
            if (!is_partial(event))
                store_metric(outcome, event);
            continue;
        }
        if (event->state == COUNTING_HARDWARE || (has_failed && !is_optional)) {
            kept[count++] = event;
            known_count += !has_failed;
            note_caveats(outcome, event);
        }
    }
    if (!known_count)
        return;
    if (cycles->state == COUNTING_FAILED)
        add_failure(outcome, cycles->name, cycles->reason);
    store_counts(outcome->sink, kept, count, rank_count);
    outcome->stored_count++;
    if (!is_partial(cycles))
        outcome->fewest_cycles = fmin(outcome->fewest_cycles, cycles->total / rank_count);
}

static void read_pass(CounterOutcome *outcome, const Pass *pass, bool is_first) {
    const PassPlan *plan = pass->plan;
    const char *reason = "the program was killed, left through _exit, or is static or set-user-id";
    const CountedEvent *totals = NULL;
    if (!pass->has_run)
        reason = "their pass did not run, since an earlier one failed or was stopped";
    else if (pass->status != 0 && !is_first)
        reason = arena_format(outcome->arena, "the program ended with status %d in their pass", pass->status);
    else
        totals = event_totals_of(&pass->spool, plan->events.count, outcome->arena);
    if (totals) {
        store_pass(outcome, plan, totals, MAX_OF(pass->spool.rank_count, 1));
        region_counts_add(&outcome->regions, &pass->spool, totals, plan->events.count, outcome->arena);
    }
    if (totals && !outcome->has_useful)
        outcome->has_useful = useful_store(pass, outcome->sink);
    for (size_t i = 0; !totals && i < plan->events.count; i++) {
        const char *event = plan->events.items[i];
        add_failure(outcome, arena_slice(outcome->arena, event, strcspn(event, "|")), reason);
    }
}

static void describe_method(const Recording *recording, const CounterOutcome *outcome) {
    Sink *sink = outcome->sink;
    const bool is_multiplexed = options_given(recording->options, "multiplex");
    const bool excludes_mpi = options_given(recording->options, "exclude-mpi");
    if (is_multiplexed) {
        sink_set(sink, "counters_multiplexed", "yes");
        sink_note(sink, "counters", "The events took turns on the counters, so their counts are estimates.");
    } else if (outcome->estimated.count) {
        sink_note(sink, "counters", "These had a counter for part of the time only, so they are estimates: %s.",
                  name_some(&outcome->estimated, outcome->arena));
    }
    if (outcome->node_wide.count)
        sink_note(sink, "counters", "These count for a whole node or device, not for the program alone: %s.",
                  name_some(&outcome->node_wide, outcome->arena));
    if (outcome->one_kind.count)
        sink_note(sink, "counters",
                  "PAPI counts these on only one kind of this processor's cores: %s. So they are rates per cycle "
                  "there; bind the program to that kind for totals.",
                  name_some(&outcome->one_kind, outcome->arena));
    if (excludes_mpi)
        sink_set(sink, "counters_exclude_mpi", "yes");
    if (recording->passes.items[0].spool.uses_mpi)
        sink_note(sink, "counters", "%s",
                  excludes_mpi ? "The counts leave out the time inside MPI calls."
                               : "The counts include MPI's start-up and polling; --exclude-mpi leaves them out.");
}

static void read_passes(const Recording *recording, Run *run, Sink *sink) {
    (void)run;
    if (!wanted_list(recording))
        return;
    CounterOutcome outcome = {.sink = sink, .arena = recording->arena, .fewest_cycles = INFINITY};
    outcome.location_count = recording->passes.items[0].spool.location_count;
    for (size_t i = 0; i < recording->passes.count; i++)
        if (recording->passes.items[i].owner == &hardware_measurement)
            read_pass(&outcome, &recording->passes.items[i], i == 0);
    read_schedule(recording, &outcome);
    readers_flush(sink);
    for (size_t i = 0; i < outcome.failures.count; i++)
        sink_note(sink, "counters", "%s", describe_failure(&outcome.failures.items[i], outcome.arena));
    region_counts_store(&outcome.regions, sink);
    if (outcome.software_count && !outcome.stored_count)
        sink_note(sink, "counters",
                  "Software events are too noisy for a fingerprint, so they are kept as metrics of the whole run. "
                  "Without hardware counters, `--counters sim` gives one.");
    if (outcome.fewest_cycles < short_run_cycles)
        sink_note(sink, "counters", "The run is very short (%s cycles a rank), so start-up weighs on its counts.",
                  number_count(outcome.fewest_cycles).text);
    if (outcome.stored_count)
        describe_method(recording, &outcome);
}

const Measurement hardware_measurement = {
    .name = "counters", .ask = ask, .answer = answer, .plan = plan, .prepare = prepare, .read = read_passes};
