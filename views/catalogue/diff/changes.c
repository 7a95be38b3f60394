#include "views/catalogue/diff/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/order.h"
#include "base/task.h"
#include "base/text.h"
#include "views/catalogue/profile.h"

const char *const changes_kind_names[KIND_COUNT] = {"wall", "region", "paradigm", "counter", "pop"};

typedef struct {
    Build *build;
    Changes *changes;
    Names keys, texts;
    Buffer key;
    SideIndex side;
    size_t repeat;
    bool has_profile[SIDE_COUNT];
    Arena scratch; // for one run
} Reader;

static bool is_simulated(const Metric *metric) {
    return metric->origin == ORIGIN_SIMULATED;
}

// Most rows have the same few groups, paradigms, metrics and units.
static const char *shared_text(Reader *reader, const char *text) {
    const size_t index = names_add(&reader->texts, reader->build->arena, text ? text : "");
    return reader->texts.items[index];
}

// It ends with the row's name.
static const char *key_of(Reader *reader, const Change *row) {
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

static void add_change(Reader *reader, Change row, const char *lasting_key) {
    Arena *arena = reader->build->arena;
    Changes *changes = reader->changes;
    row.key = hash_of_text(lasting_key);
    row.name = lasting_key + strlen(lasting_key) - strlen(row.name);
    row.group = shared_text(reader, row.group);
    row.paradigm = shared_text(reader, row.paradigm);
    row.metric.name = shared_text(reader, row.metric.name);
    row.metric.unit = shared_text(reader, row.metric.unit);
    const size_t before = changes->sides[SIDE_BEFORE].runs.count,
                 count = before + changes->sides[SIDE_AFTER].runs.count;
    row.values[SIDE_BEFORE] = ARENA_NEW(arena, double, count);
    row.values[SIDE_AFTER] = row.values[SIDE_BEFORE] + before;
    for (size_t i = 0; i < count; i++)
        row.values[SIDE_BEFORE][i] = NAN;
    ARENA_PUSH(arena, &changes->all, row);
}

// The present run's value of a row. Values in other units, or simulated ones, get rows of their own.
static double *value_of(Reader *reader, Change row) {
    const Changes *changes = reader->changes;
    const size_t index = names_add(&reader->keys, reader->build->arena, key_of(reader, &row));
    if (index == changes->all.count)
        add_change(reader, row, reader->keys.items[index]);
    const Change *change = &changes->all.items[index];
    if (change->metric.origin != row.metric.origin)
        page_note(reader->build->page, "Some %s values are %s and others %s, so they may differ by method alone.",
                  changes_kind_names[row.kind], run_origin_name(change->metric.origin),
                  run_origin_name(row.metric.origin));
    return &change->values[reader->side][reader->repeat];
}

static void add_value(Reader *reader, Change row, double value) {
    if (!isfinite(value))
        return;
    double *sum = value_of(reader, row);
    *sum = run_join(row.metric.aggregation, *sum, value);
}

// A list that doubles its way up to a million rows leaves as much behind as it holds. Unused room is never touched.
static void make_room(const Reader *reader, size_t region_count) {
    Changes *changes = reader->changes;
    if (changes->all.capacity >= region_count)
        return;
    changes->all.capacity = 2 * region_count;
    Change *room = ARENA_NEW(reader->build->arena, Change, changes->all.capacity);
    for (size_t i = 0; i < changes->all.count; i++)
        room[i] = changes->all.items[i];
    changes->all.items = room;
}

static bool read_profile(Reader *reader, Run *run) {
    Build one = *reader->build;
    one.runs = (RunList){.items = run, .count = 1};
    one.arena = &reader->scratch;
    const Profile *profile = profile_read(&one);
    if (!profile)
        return false;
    const ProfileValues values = profile_values(profile, one.store, reader->changes->region_metric, one.arena);
    make_room(reader, profile->entries.count);
    reader->has_profile[reader->side] |= !isnan(values.total);
    add_value(reader, (Change){KIND_PARADIGM, CHANGES_TOTAL, .metric = values.metric}, values.total);
    for (size_t i = 0; i < profile->entries.count && !task_cancelled(); i++) {
        const ProfileEntry *entry = &profile->entries.items[i];
        const char *group = entry->class.group;
        add_value(reader, (Change){KIND_PARADIGM, group, .metric = values.metric}, values.by_entry[i]);
        if (*entry->class.subgroup) {
            group = arena_format(one.arena, "%s.%s", group, entry->class.subgroup);
            add_value(reader, (Change){KIND_PARADIGM, group, .metric = values.metric}, values.by_entry[i]);
        }
        add_value(reader, (Change){KIND_REGION, entry->region->name, group, entry->region->paradigm, values.metric},
                  values.by_entry[i]);
    }
    return true;
}

// An event that several passes counted, such as cycles, gets their mean.
static void read_counters(Reader *reader, const Run *run) {
    const CounterPassList passes = read_counter_passes(reader->build->store, &reader->scratch, run->id);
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

static bool read_efficiencies(Reader *reader, const Run *run) {
    Store *store = reader->build->store;
    PopTimes times;
    if (!pop_times_read(store, run, REGION_ALL, &times, reader->build->error))
        return false;
    pop_complete(&times, run);
    const PopFactors factors = pop_factors(&times);
    const FigureList figures = read_figures(store, &reader->scratch, run->id);
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++) {
        if (pop_needs_baseline(factor))
            continue;
        const PopDefinition *definition = pop_definition(factor);
        Change row = {KIND_POP, definition->name, .metric = {definition->words, "fraction", .origin = times.origin}};
        const Figure *reported = read_find_figure(
            &figures, REGION_ALL, arena_format(&reader->scratch, POP_REPORTED_PREFIX "%s", definition->name));
        if (isnan(factors.of[factor]) && reported) {
            row.metric.origin = ORIGIN_REPORTED;
            add_value(reader, row, reported->value);
            page_note(reader->build->page, "Some efficiencies are as another tool reported them, by its own model.");
        } else if (!pop_is_part(factor) || pop_is_hybrid(&times, run)) {
            add_value(reader, row, factors.of[factor]);
        }
    }
    return true;
}

// `values` is room for those of a side.
static void compare(Change *change, const Reader *reader, double *values) {
    for (SideIndex side = 0; side < SIDE_COUNT; side++) {
        const size_t count = reader->changes->sides[side].runs.count;
        memcpy(values, change->values[side], count * sizeof *values);
        for (size_t i = 0; i < count; i++)
            change->known[side] += isnan(values[i]) ? 0U : 1U;
        change->spread[side] = pop_spread(values, count);
    }
    const PopSpread before = change->spread[SIDE_BEFORE], after = change->spread[SIDE_AFTER];
    const size_t *known = change->known;
    change->difference = after.median - before.median;
    change->relative = change->difference == 0 ? 0 : change->difference / fabs(before.median);
    change->relative = isfinite(change->relative) ? change->relative : (double)NAN;
    if (isnan(change->difference)) {
        const bool can_appear = (change->kind == KIND_REGION || change->kind == KIND_PARADIGM) &&
                                reader->has_profile[SIDE_BEFORE] && reader->has_profile[SIDE_AFTER];
        change->status = !can_appear ? CHANGE_UNMATCHED : known[SIDE_AFTER] ? CHANGE_NEW : CHANGE_GONE;
        return;
    }
    change->status = change->difference > 0 ? CHANGE_HIGHER : change->difference < 0 ? CHANGE_LOWER : CHANGE_SAME;
    if (known[SIDE_BEFORE] + known[SIDE_AFTER] > 2 && pop_spreads_overlap(before, after))
        change->noise = NOISE_WITHIN;
    else if (known[SIDE_BEFORE] > 1 && known[SIDE_AFTER] > 1)
        change->noise = NOISE_BEYOND;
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

static const char *choose_metric(Build *build) {
    const char *wanted = options_text(build->options, "metric");
    if (options_is(build->options, "by", "counter") || options_is(build->options, "by", "pop"))
        return "time";
    for (size_t i = 0; wanted && i < build->runs.count; i++) {
        const Run *run = &build->runs.items[i];
        const MetricList metrics = read_metrics(build->store, build->arena, run->id);
        if (run_has(run, "profile") && read_find_metric(&metrics, wanted) != NO_INDEX)
            return wanted;
    }
    return "time";
}

static bool read_sides(Reader *reader) {
    const Side *sides = reader->changes->sides;
    size_t done = 0;
    for (reader->side = 0; reader->side < SIDE_COUNT; reader->side++) {
        for (reader->repeat = 0; reader->repeat < sides[reader->side].runs.count; reader->repeat++) {
            Run *run = &sides[reader->side].runs.items[reader->repeat];
            add_value(reader, (Change){KIND_WALL, "wall_s", .metric = {"wall time", "s"}}, run->wall_s);
            read_counters(reader, run);
            const bool ok = (!run_has(run, "profile") || read_profile(reader, run)) && read_efficiencies(reader, run);
            arena_free(&reader->scratch);
            if (!ok || !task_progress("comparing", (double)++done / (double)reader->build->runs.count))
                return false;
        }
    }
    return true;
}

bool changes_gather(Build *build, Changes *changes) {
    Reader reader = {.build = build, .changes = changes};
    changes->region_metric = choose_metric(build);
    const bool is_read = read_sides(&reader);
    buffer_free(&reader.key);
    if (!is_read)
        return false;
    changes->total = NAN;
    double *room =
        ARENA_NEW(build->arena, double, changes->sides[SIDE_BEFORE].runs.count + changes->sides[SIDE_AFTER].runs.count);
    for (size_t i = 0; i < changes->all.count && !task_cancelled(); i++) {
        Change *change = &changes->all.items[i];
        compare(change, &reader, room);
        if (changes_is_total(change))
            changes->total = fmax(change->spread[SIDE_BEFORE].median, change->spread[SIDE_AFTER].median);
    }
    if (!task_cancelled())
        sort_changes(changes);
    return task_check(build->error);
}

bool changes_is_total(const Change *change) {
    return change->kind == KIND_PARADIGM && text_equal(change->name, CHANGES_TOTAL);
}

bool changes_is_worse(const Change *change) {
    return change->status == (change->kind == KIND_POP ? CHANGE_LOWER : CHANGE_HIGHER);
}

NumberText changes_text(const Change *change, double value) {
    if (change->kind == KIND_COUNTER && !text_equal(change->metric.unit, "count"))
        return number_real(value);
    return change->kind == KIND_POP ? number_percent(value) : profile_text(&change->metric, value);
}

static const char *subject(const Change *change, Arena *arena) {
    const char *prefix = is_simulated(&change->metric) ? "simulated " : "";
    if (changes_is_total(change))
        return arena_format(arena, "total %s%s", prefix, change->metric.name);
    if (change->kind == KIND_REGION || change->kind == KIND_PARADIGM)
        return arena_format(arena, "%s%s in %s", prefix, change->metric.name, profile_short_name(change->name, arena));
    return arena_format(arena, "%s%s", prefix, change->metric.name);
}

const char *changes_phrase(const Change *change, Arena *arena) {
    static const char *const noises[] = {"; the noise is unknown", ", within the noise", ", beyond the noise"};
    const NumberText before = changes_text(change, change->spread[SIDE_BEFORE].median);
    const NumberText after = changes_text(change, change->spread[SIDE_AFTER].median);
    const char *what = subject(change, arena);
    switch (change->status) {
    case CHANGE_SAME:
        return arena_format(arena, "%s stayed at %s", what, after.text);
    case CHANGE_NEW:
        return arena_format(arena, "%s is new, at %s", what, after.text);
    case CHANGE_GONE:
        return arena_format(arena, "%s is gone; it was %s", what, before.text);
    case CHANGE_UNMATCHED:
        return arena_format(arena, "%s is known only %s", what, change->known[SIDE_AFTER] ? "after" : "before");
    default:
        return arena_format(
            arena, "%s %s%s from %s to %s%s", what, change->status == CHANGE_HIGHER ? "rose" : "fell",
            isnan(change->relative) ? "" : arena_format(arena, " %s", number_percent(fabs(change->relative)).text),
            before.text, after.text, noises[change->noise]);
    }
}
