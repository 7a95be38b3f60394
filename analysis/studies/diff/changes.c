#include "analysis/studies/diff/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/maths/shift.h"
#include "analysis/studies/diff/doubts.h"
#include "analysis/studies/efficiency/run_efficiency.h"
#include "analysis/studies/profile/paradigm_times.h"
#include "analysis/studies/profile/time_account.h"
#include "analysis/studies/runtime/runtime.h"
#include "base/hash.h"
#include "base/order.h"
#include "base/task.h"
#include "base/text.h"

const char *const changes_kind_names[KIND_COUNT] = {"wall", "phase", "region", "paradigm", "counter", "pop"};

// A region that grows tenfold from less than this share of the total has no meaningful percentage.
static const double NEXT_TO_NOTHING = 0.01;

typedef struct {
    const Analysis *analysis;
    Changes *changes;
    Names keys, texts;
    Buffer key;
    SideIndex side;
    size_t repeat;
    bool has_profile[SIDE_COUNT];
    bool mixes_releases;
    double workers; // of the present run
    DiffDoubts doubts;
    Arena scratch; // for one run
} ChangeReader;

static bool is_simulated(const Metric *metric) {
    return metric->origin == ORIGIN_SIMULATED;
}

// Most rows have the same few groups, metrics and units.
static const char *shared_text(ChangeReader *reader, const char *text) {
    const size_t index = names_add(&reader->texts, reader->analysis->arena, text ? text : "");
    return reader->texts.items[index];
}

// It ends with the row's name.
static const char *key_of(ChangeReader *reader, const Change *row) {
    Buffer *key = &reader->key;
    buffer_truncate(key, 0);
    buffer_add_char(key, (char)('0' + row->kind));
    buffer_add_char(key, is_simulated(&row->metric) ? 's' : ' ');
    buffer_add(key, row->metric.unit);
    buffer_add_char(key, '\n');
    buffer_add(key, row->group ? row->group : "");
    buffer_add_char(key, '\n');
    buffer_add(key, row->name);
    return buffer_text(key);
}

static void add_change(ChangeReader *reader, Change row, const char *lasting_key) {
    Arena *arena = reader->analysis->arena;
    Changes *changes = reader->changes;
    row.key = hash_of_text(lasting_key);
    row.name = lasting_key + strlen(lasting_key) - strlen(row.name);
    row.group = shared_text(reader, row.group);
    row.metric.name = shared_text(reader, row.metric.name);
    row.metric.unit = shared_text(reader, row.metric.unit);
    row.values[SIDE_BEFORE] = profile_unknown(changes->runs.count, arena);
    row.values[SIDE_AFTER] = row.values[SIDE_BEFORE] + changes->sides[SIDE_BEFORE].runs.count;
    ARENA_PUSH(arena, &changes->all, row);
}

// The present run's value of a row. Values in other units, or simulated ones, get rows of their own.
static double *value_of(ChangeReader *reader, Change row) {
    const Changes *changes = reader->changes;
    const size_t index = names_add(&reader->keys, reader->analysis->arena, key_of(reader, &row));
    if (index == changes->all.count)
        add_change(reader, row, reader->keys.items[index]);
    const Change *change = &changes->all.items[index];
    if (change->metric.origin != row.metric.origin)
        analysis_caveat(reader->analysis, "Some %s values are %s and others %s, so they may differ by method alone.",
                        changes_kind_names[row.kind], run_origin_name(change->metric.origin),
                        run_origin_name(row.metric.origin));
    return &change->values[reader->side][reader->repeat];
}

static void add_value(ChangeReader *reader, Change row, double value) {
    if (!isfinite(value))
        return;
    double *sum = value_of(reader, row);
    *sum = run_join(row.metric.aggregation, *sum, value);
}

// A list that doubles its way up to a million rows leaves as much behind as it holds. Unused room is never touched.
static void make_room(const ChangeReader *reader, size_t region_count) {
    Changes *changes = reader->changes;
    if (changes->all.capacity >= region_count)
        return;
    changes->all.capacity = 2 * region_count;
    Change *room = ARENA_NEW(reader->analysis->arena, Change, changes->all.capacity);
    for (size_t i = 0; i < changes->all.count; i++)
        room[i] = changes->all.items[i];
    changes->all.items = room;
}

// "mpi" or "mpi.collective".
static const char *group_name(const RegionClass *class, Arena *arena) {
    return *class->subgroup ? arena_format(arena, "%s.%s", class->group, class->subgroup) : class->group;
}

static bool read_profile(ChangeReader *reader, const Run *run) {
    Arena *scratch = &reader->scratch;
    const Profile *profile = profile_load_into(reader->analysis, run, scratch);
    if (!profile)
        return false;
    const ProfileValues values =
        profile_values(profile, reader->analysis->store, reader->changes->region_metric, scratch);
    const double divisor =
        reader->changes->is_per_worker && values.metric.aggregation == AGGREGATE_SUM ? reader->workers : 1;
    doubts_add_profile(&reader->doubts, reader->side, profile);
    make_room(reader, profile->entries.count);
    reader->has_profile[reader->side] |= !isnan(values.total);
    add_value(reader, (Change){KIND_PARADIGM, CHANGES_TOTAL, .metric = values.metric}, values.total / divisor);
    const ParadigmTimes times = paradigm_times_add_up(profile, &values, scratch);
    for (const ParadigmTime *group = times.groups.items; group < times.groups.items + times.groups.count; group++)
        add_value(reader, (Change){KIND_PARADIGM, group_name(&group->class, scratch), .metric = values.metric},
                  group->time / divisor);
    for (size_t i = 0; i < profile->entries.count && !task_cancelled(); i++) {
        const ProfileEntry *entry = &profile->entries.items[i];
        const char *group = group_name(&entry->class, scratch);
        add_value(reader, (Change){KIND_REGION, entry->region->name, group, values.metric},
                  values.by_entry[i] / divisor);
    }
    return true;
}

// An event that several passes counted, such as cycles, gets their mean.
static void read_counters(ChangeReader *reader, const Run *run) {
    const CounterPassList passes = read_counter_passes(reader->analysis->store, &reader->scratch, run->id);
    Names seen = {0};
    LIST(double) counts = {0};
    for (size_t i = 0; i < passes.count; i++) {
        const CounterPass *pass = &passes.items[i];
        const char *unit = *pass->per ? arena_format(&reader->scratch, "per %s", pass->per) : "count";
        for (size_t j = 0; j < pass->event_count; j++) {
            if (!isfinite(pass->counts[j]))
                continue;
            const Metric metric = {pass->events[j], unit, AGGREGATE_MEAN, pass->origin};
            const size_t index =
                names_add(&seen, &reader->scratch,
                          arena_format(&reader->scratch, "%d %s\n%s", is_simulated(&metric), unit, metric.name));
            if (index >= counts.count)
                ARENA_PUSH(&reader->scratch, &counts, 0);
            double *mean = value_of(reader, (Change){KIND_COUNTER, metric.name, .metric = metric});
            counts.items[index]++;
            *mean = isnan(*mean) ? pass->counts[j] : *mean + (pass->counts[j] - *mean) / counts.items[index];
        }
    }
}

static bool read_efficiencies(ChangeReader *reader, const Run *run) {
    RunEfficiency pop;
    if (!run_efficiency(reader->analysis, run, REGION_ALL, POP_CPU, &pop))
        return false;
    const double workers = pop.times.of[POP_WORKERS];
    reader->workers = workers > 0 ? workers : (double)run->ranks * MAX_OF(run->threads, 1);
    if (reader->changes->is_by_window)
        add_value(reader, (Change){KIND_WALL, "window_s", .metric = {"measured window", "s"}},
                  pop.times.of[POP_RUNTIME]);
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++) {
        if (pop_needs_baseline(factor) || (pop_is_part(factor) && !pop.is_hybrid && !pop.reporters[factor]))
            continue;
        const PopDefinition *definition = pop_definition(factor);
        const Origin origin = pop.reporters[factor] ? ORIGIN_REPORTED : pop.times.origin;
        add_value(reader,
                  (Change){KIND_POP, definition->name, .metric = {definition->words, "fraction", .origin = origin}},
                  pop.factors.of[factor]);
        if (pop.reporters[factor])
            analysis_caveat(reader->analysis, "Some efficiencies are as another tool reported them, by its own model.");
    }
    return true;
}

static void read_wall_time(ChangeReader *reader, const Run *run, RuntimeClock clock, bool has_phases) {
    add_value(reader, (Change){KIND_WALL, "wall_s", .metric = {"wall time", "s"}},
              clock == CLOCK_OF_COMMAND ? run->wall_s : runtime_of(reader->analysis, run, clock));
    const RunPhases phases = runtime_phases(reader->analysis, run);
    for (Phase phase = 0; phase < PHASE_COUNT && has_phases; phase++) {
        const char *words = arena_format(&reader->scratch, "time %s%s",
                                         phase == PHASE_OUTSIDE  ? "in "
                                         : phase == PHASE_WINDOW ? "in the "
                                                                 : "",
                                         runtime_phase_words(phase));
        if (phases.seconds[phase] > 0)
            add_value(reader, (Change){KIND_PHASE, runtime_phase_name(phase), .metric = {words, "s"}},
                      phases.seconds[phase]);
    }
}

static void judge_noise(Change *change, ChangeReader *reader) {
    const size_t *known = change->known;
    const DiffSide *sides = reader->changes->sides;
    if (known[SIDE_BEFORE] + known[SIDE_AFTER] <= 2)
        return;
    const Shift shift = shift_test((ShiftSample){change->values[SIDE_BEFORE], sides[SIDE_BEFORE].runs.count},
                                   (ShiftSample){change->values[SIDE_AFTER], sides[SIDE_AFTER].runs.count});
    // Repeats cannot show how far two ways of measuring lie apart.
    const bool is_by_method =
        reader->mixes_releases &&
        (change->kind == KIND_POP || (changes_is_of_profile(change) && !text_equal(change->group, "user")));
    const bool is_shown = known[SIDE_BEFORE] > 1 && known[SIDE_AFTER] > 1 && !is_by_method;
    change->noise = !shift.is_apart || change->status == CHANGE_SAME ? NOISE_WITHIN
                    : is_shown                                       ? NOISE_BEYOND
                                                                     : NOISE_UNKNOWN;
    for (SideIndex side = 0; side < SIDE_COUNT; side++)
        change->is_split[side] = change->kind != KIND_POP && known[side] == 2 && shift.wild[side] != NO_INDEX;
    if (change->kind == KIND_WALL)
        doubts_add_repeats(&reader->doubts, reader->changes, change, shift.wild);
}

static void compare(Change *change, ChangeReader *reader) {
    for (SideIndex side = 0; side < SIDE_COUNT; side++) {
        const size_t count = reader->changes->sides[side].runs.count;
        const double *values = change->values[side];
        for (size_t i = 0; i < count; i++)
            change->known[side] += isnan(values[i]) ? 0U : 1U;
        change->spread[side] = statistics_range(values, count);
    }
    const MedianRange before = change->spread[SIDE_BEFORE], after = change->spread[SIDE_AFTER];
    const size_t *known = change->known;
    change->difference = after.median - before.median;
    change->relative = change->difference == 0 ? 0 : change->difference / fabs(before.median);
    change->relative = isfinite(change->relative) ? change->relative : (double)NAN;
    if (isnan(change->difference)) {
        const bool can_appear =
            change->kind == KIND_PHASE ||
            (changes_is_of_profile(change) && reader->has_profile[SIDE_BEFORE] && reader->has_profile[SIDE_AFTER]);
        change->status = !can_appear ? CHANGE_UNMATCHED : known[SIDE_AFTER] ? CHANGE_NEW : CHANGE_GONE;
        return;
    }
    change->status = change->difference > 0 ? CHANGE_HIGHER : change->difference < 0 ? CHANGE_LOWER : CHANGE_SAME;
    judge_noise(change, reader);
}

// Counters have no common unit, so they rank by relative change.
static double magnitude(const Change *change) {
    if (change->status == CHANGE_UNMATCHED)
        return -1;
    if (change->kind == KIND_COUNTER)
        return isnan(change->relative) ? (double)INFINITY : fabs(change->relative);
    return fabs(isnan(change->difference) ? change->spread[change->status == CHANGE_NEW].median : change->difference);
}

static const char *name_at(const void *changes, size_t index) {
    return ((const Change *)changes)[index].name;
}

static double magnitude_at(const void *changes, size_t index) {
    return magnitude(&((const Change *)changes)[index]);
}

static double kind_at(const void *changes, size_t index) {
    return ((const Change *)changes)[index].kind;
}

static void sort_changes(Changes *changes) {
    Change *all = changes->all.items;
    const size_t count = changes->all.count;
    size_t *order = order_new(count);
    order_by_text(order, count, name_at, all, false);
    order_by_number(order, count, magnitude_at, all, true);
    order_by_number(order, count, kind_at, all, false);
    if (!task_cancelled())
        order_apply(order, count, all, sizeof *all);
    free(order);
}

static const char *choose_metric(const Analysis *analysis, const RunList *runs, const char *wanted) {
    for (const Run *run = runs->items; wanted && run < runs->items + runs->count; run++) {
        const MetricList metrics = read_metrics(analysis->store, analysis->arena, run->id);
        if (run_has(run, "profile") && read_find_metric(&metrics, wanted) != NO_INDEX)
            return wanted;
    }
    return "time";
}

static bool read_sides(ChangeReader *reader) {
    const DiffSide *sides = reader->changes->sides;
    const RunList *all = &reader->changes->runs;
    const bool is_by_window = reader->changes->is_by_window;
    const RuntimeClock clock = runtime_common_clock(reader->analysis, all->items, is_by_window ? 0 : all->count);
    bool has_phases = true;
    for (size_t i = 0; i < all->count; i++)
        has_phases &= run_has(&all->items[i], "phase");
    size_t done = 0;
    for (reader->side = 0; reader->side < SIDE_COUNT; reader->side++) {
        for (reader->repeat = 0; reader->repeat < sides[reader->side].runs.count; reader->repeat++) {
            const Run *run = &sides[reader->side].runs.items[reader->repeat];
            if (!is_by_window)
                read_wall_time(reader, run, clock, has_phases);
            read_counters(reader, run);
            const bool ok = read_efficiencies(reader, run) && (!run_has(run, "profile") || read_profile(reader, run));
            arena_free(&reader->scratch);
            if (!ok || !task_progress("comparing", (double)++done / (double)reader->changes->runs.count))
                return false;
        }
    }
    return true;
}

bool changes_gather(const Analysis *analysis, const char *metric, Changes *changes) {
    for (const DiffSide *side = changes->sides; side < changes->sides + SIDE_COUNT; side++)
        for (size_t i = 0; i < side->runs.count; i++)
            ARENA_PUSH(analysis->arena, &changes->runs, side->runs.items[i]);
    run_label_all(changes->runs.items, changes->runs.count, analysis->arena);
    changes->region_metric = choose_metric(analysis, &changes->runs, metric);
    changes->is_per_worker = sides_differ_in_scale(changes->sides);
    ChangeReader reader = {analysis, changes,
                           .mixes_releases = runtime_mixes_releases(changes->runs.items, changes->runs.count)};
    runtime_note_releases(analysis, changes->runs.items, changes->runs.count);
    const bool is_read = doubts_start(&reader.doubts, analysis) && read_sides(&reader);
    buffer_free(&reader.key);
    if (!is_read)
        return false;
    changes->total = NAN;
    for (size_t i = 0; i < changes->all.count && !task_cancelled(); i++) {
        Change *change = &changes->all.items[i];
        compare(change, &reader);
        if (changes_is_total(change))
            changes->total = fmax(change->spread[SIDE_BEFORE].median, change->spread[SIDE_AFTER].median);
    }
    for (Change *change = changes->all.items; change < changes->all.items + changes->all.count; change++)
        if (changes->is_per_worker && changes_is_of_profile(change) && change->relative > 9 &&
            change->spread[SIDE_BEFORE].median < NEXT_TO_NOTHING * changes->total)
            change->relative = NAN;
    doubts_apply(&reader.doubts, changes);
    if (!task_cancelled())
        sort_changes(changes);
    return task_check(analysis->error);
}

bool changes_is_of_profile(const Change *change) {
    return change->kind == KIND_REGION || change->kind == KIND_PARADIGM;
}

bool changes_is_off_cpu(const Change *change) {
    return change->kind == KIND_REGION && time_account_is_off_cpu(&(ProfileEntry){&(Region){change->name}});
}

// Signed, and with a region that one side lacks at its whole value.
static double amount_of(const Change *change) {
    return fmax(change->spread[SIDE_AFTER].median, 0) - fmax(change->spread[SIDE_BEFORE].median, 0);
}

const Change *changes_find_cause(const Changes *changes, const Change *runtime, ChangeKind kind) {
    const Run *run = changes->sides[SIDE_AFTER].runs.items;
    const double workers = kind == KIND_PHASE || changes->is_per_worker ? 1 : MAX_OF(run->ranks, 1);
    for (const Change *change = changes->all.items; change < changes->all.items + changes->all.count; change++)
        if (change->kind == kind && change->status != CHANGE_UNMATCHED && change->noise != NOISE_WITHIN &&
            text_equal(change->metric.unit, "s") && amount_of(change) / workers / runtime->difference >= 0.2)
            return change;
    return NULL;
}

bool changes_is_total(const Change *change) {
    return change->kind == KIND_PARADIGM && text_equal(change->name, CHANGES_TOTAL);
}

bool changes_is_worse(const Change *change) {
    return change->status == (change->kind == KIND_POP ? CHANGE_LOWER : CHANGE_HIGHER);
}
