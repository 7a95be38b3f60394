#include "analysis/studies/efficiency/region_scaling.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/studies/profile/profile.h"
#include "base/task.h"
#include "base/text.h"

// Less of the runtime than this is not shared out, and gets no row of its own.
static const double NEGLIGIBLE = 0.005;
static const double ROUNDING = 1e-9;

typedef struct {
    double mean_s, max_s;
} RegionTime;

typedef struct {
    const Analysis *analysis;
    RegionScaling *study;
    const char *region;
    bool has_maxima;
    Names names;                // of the rows
    LIST(RegionTime *) repeats; // by row: its times in each repeat of the present point, or NULL
    Arena of_point;
    bool *has_profile; // by point
} RegionReader;

// Adds up the call paths of a region by location, and keeps only the regions that are under way.
typedef struct {
    const size_t *row_of_node;
    size_t location_count, *paths_left;
    double **sums, *maxima; // by row
} PathSums;

static void add_path(void *context, size_t node, const SparseRow *row) {
    PathSums *paths = context;
    const size_t at = paths->row_of_node[node];
    double *sums = paths->sums[at] =
        paths->sums[at] ? paths->sums[at] : memory_alloc(paths->location_count, sizeof *sums);
    for (size_t i = 0; i < paths->location_count && row->rest != 0; i++)
        sums[i] += fmax(row->rest, 0);
    for (size_t i = 0; i < row->count; i++)
        sums[row->locations[i]] += fmax(row->values[i], 0) - fmax(row->rest, 0);
    if (--paths->paths_left[at])
        return;
    paths->maxima[at] = statistics_moments(sums, paths->location_count).high;
    free(sums);
    paths->sums[at] = NULL;
}

static ScaledRegion *add_row(RegionReader *reader, ScaledRegion row) {
    Arena *arena = reader->analysis->arena;
    row.mean_s = profile_unknown(reader->study->series->count, arena);
    row.max_s = profile_unknown(reader->study->series->count, arena);
    ARENA_PUSH(arena, &reader->study->rows, row);
    return &reader->study->rows.items[reader->study->rows.count - 1];
}

static size_t row_of(RegionReader *reader, const ProfileEntry *entry) {
    Arena *arena = reader->analysis->arena;
    const size_t row = names_add(&reader->names, arena, entry->region->name);
    if (row == reader->study->rows.count) {
        const RegionClass class = {arena_text(arena, entry->class.group), "", entry->class.use};
        add_row(reader, (ScaledRegion){reader->names.items[row], class, true});
        ARENA_PUSH(arena, &reader->repeats, NULL);
    }
    return row;
}

// NO_INDEX for a call path without time, or outside what the runtime covers.
static size_t *rows_of_nodes(RegionReader *reader, const Profile *profile, const Summary *times, Arena *scratch) {
    const size_t count = profile->tree.nodes.count;
    size_t *rows = ARENA_NEW(scratch, size_t, count);
    bool *is_inside = ARENA_NEW(scratch, bool, count);
    const bool is_whole = text_equal(reader->region, REGION_ALL);
    for (size_t node = 0; node < count; node++) {
        const ProfileEntry *entry = profile_entry_at(profile, node);
        const size_t parent = profile->tree.nodes.items[node].parent;
        is_inside[node] =
            is_whole || (parent != NO_INDEX && is_inside[parent]) || text_equal(entry->region->name, reader->region);
        const bool is_covered = reader->study->series->is_by_wall || profile->uses[node] != USE_OUTSIDE;
        rows[node] = is_inside[node] && is_covered && times[node].total > 0 ? row_of(reader, entry) : NO_INDEX;
    }
    return rows;
}

// By row. That of a single call path is stored; the maximum of a sum takes the values by location.
static double *read_maxima(const RegionReader *reader, const Profile *profile, size_t metric, const Summary *times,
                           const size_t *rows, Arena *scratch) {
    Store *store = reader->analysis->store;
    const size_t node_count = profile->tree.nodes.count, row_count = reader->study->rows.count;
    PathSums paths = {rows, read_locations(store, scratch, profile->run->id).count,
                      ARENA_NEW(scratch, size_t, row_count), ARENA_NEW(scratch, double *, row_count),
                      profile_unknown(row_count, scratch)};
    bool *is_wanted = ARENA_NEW(scratch, bool, node_count);
    for (size_t node = 0; node < node_count; node++)
        if (rows[node] != NO_INDEX)
            paths.maxima[rows[node]] = paths.paths_left[rows[node]]++ ? (double)NAN : times[node].maximum;
    for (size_t node = 0; node < node_count; node++)
        is_wanted[node] = rows[node] != NO_INDEX && paths.paths_left[rows[node]] > 1;
    read_sparse_rows(store, profile->run->id, metric, is_wanted, node_count, paths.location_count, add_path, &paths);
    for (size_t row = 0; row < row_count; row++)
        free(paths.sums[row]);
    return paths.maxima;
}

// False if it has no time by region.
static bool read_repeat(RegionReader *reader, const ScalePoint *point, const Profile *profile, size_t repeat,
                        Arena *scratch) {
    const size_t metric = read_find_metric(&profile->metrics, "time"), count = profile->tree.nodes.count;
    const Summary *times = read_summaries(reader->analysis->store, scratch, profile->run->id, metric, count);
    const size_t *rows = rows_of_nodes(reader, profile, times, scratch);
    const double *maxima = reader->has_maxima ? read_maxima(reader, profile, metric, times, rows, scratch) : NULL;
    bool has_time = false;
    for (size_t node = 0; node < count; node++) {
        if (rows[node] == NO_INDEX)
            continue;
        RegionTime **of_row = &reader->repeats.items[rows[node]];
        *of_row = *of_row ? *of_row : ARENA_NEW(&reader->of_point, RegionTime, point->repeat_count);
        (*of_row)[repeat].mean_s += times[node].total / point->workers;
        (*of_row)[repeat].max_s = maxima ? maxima[rows[node]] : (double)NAN;
        has_time = true;
    }
    return has_time;
}

static bool read_point(RegionReader *reader, const ScalePoint *point) {
    const size_t at = (size_t)(point - point->series->points);
    size_t count = 0;
    for (const Run *run = point->runs; run < point->runs + point->repeat_count; run++) {
        Arena scratch = {0};
        const bool has_profile = run_has(run, "profile");
        const Profile *profile = has_profile ? profile_load_into(reader->analysis, run, &scratch) : NULL;
        count += profile && read_repeat(reader, point, profile, count, &scratch);
        arena_free(&scratch);
        if (has_profile && !profile)
            return false;
    }
    reader->has_profile[at] = count > 0;
    double *values = ARENA_NEW(&reader->of_point, double, 2 * count);
    for (size_t row = 0; row < reader->repeats.count; row++) {
        const RegionTime *times = reader->repeats.items[row];
        if (!times)
            continue;
        for (size_t i = 0; i < count; i++) {
            values[i] = times[i].mean_s;
            values[count + i] = times[i].max_s;
        }
        reader->study->rows.items[row].mean_s[at] = statistics_range(values, count).median;
        reader->study->rows.items[row].max_s[at] = statistics_range(values + count, count).median;
        reader->repeats.items[row] = NULL;
    }
    return task_check(reader->analysis->error);
}

// With the time outside the ranks' lives and what is still missing, such as threads that start late, a column adds up
// to the runtime.
static void add_rest(RegionReader *reader, bool is_outside) {
    RegionScaling *study = reader->study;
    const char *name =
        arena_format(reader->analysis->arena, "(%s)", is_outside ? runtime_phase_words(PHASE_OUTSIDE) : "in no region");
    ScaledRegion *row = add_row(reader, (ScaledRegion){name, {"", "", is_outside ? USE_OUTSIDE : USE_NOT_USEFUL}});
    bool is_notable = false;
    for (size_t at = 0; at < study->series->count; at++) {
        const ScalePoint *point = &study->series->points[at];
        double seconds = is_outside ? point->phases.seconds[PHASE_OUTSIDE] : point->speedup.runtime.median;
        for (const ScaledRegion *other = study->rows.items; !is_outside && other < row; other++)
            seconds -= fmax(other->mean_s[at], 0);
        row->mean_s[at] =
            reader->has_profile[at] && seconds > ROUNDING * point->speedup.runtime.median ? seconds : (double)NAN;
        is_notable |= row->mean_s[at] >= NEGLIGIBLE * point->speedup.runtime.median;
    }
    study->rows.count -= !is_notable;
}

static int compare_rows(const void *left_row, const void *right_row, const void *context) {
    const ScaledRegion *left = left_row, *right = right_row;
    const size_t at = *(const size_t *)context;
    const int order = COMPARE(fmax(right->share, 0), fmax(left->share, 0));
    return order ? order : COMPARE(fmax(right->mean_s[at], 0), fmax(left->mean_s[at], 0));
}

static void share_loss(const RegionReader *reader) {
    RegionScaling *study = reader->study;
    const ScalePoint *subject = study->subject, *baseline = subject->speedup.baseline;
    const size_t now = (size_t)(subject - study->series->points);
    const size_t then = baseline ? (size_t)(baseline - study->series->points) : now;
    const bool is_comparable = now != then && reader->has_profile[now] && reader->has_profile[then];
    ScaledRegion *end = study->rows.items + study->rows.count;
    double lost_s = 0;
    for (ScaledRegion *row = study->rows.items; row < end; row++) {
        row->lost_s = is_comparable ? speedup_lost(subject, fmax(row->mean_s[now], 0), fmax(row->mean_s[then], 0),
                                                   row->class.use != USE_OUTSIDE)
                                    : (double)NAN;
        lost_s += fmax(row->lost_s, 0);
        study->gained_s += fmax(-row->lost_s, 0);
    }
    study->has_moved = study->gained_s > lost_s / 2;
    const bool has_loss = lost_s > 0 && !(subject->speedup.lost_s < NEGLIGIBLE * subject->speedup.runtime.median);
    for (ScaledRegion *row = study->rows.items; row < end; row++)
        row->share = has_loss ? fmax(row->lost_s, 0) / lost_s : (double)NAN;
    memory_sort(study->rows.items, study->rows.count, sizeof *end, compare_rows, &now);
}

const RegionScaling *region_scaling_study(const Analysis *analysis, const ScalePoint *subject, const char *region,
                                          RegionScalingExtent extent) {
    const ScalingSeries *series = subject->series;
    RegionScaling *study = arena_copy(analysis->arena, &(RegionScaling){series, subject}, 1, sizeof *study);
    RegionReader reader = {analysis, study, region, extent == REGIONS_AT_ALL_SCALES,
                           .has_profile = ARENA_NEW(analysis->arena, bool, series->count)};
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++) {
        const bool is_wanted =
            extent == REGIONS_AT_ALL_SCALES || point == subject || point == subject->speedup.baseline;
        const bool is_read = !is_wanted || !(point->workers > 0) || read_point(&reader, point);
        arena_free(&reader.of_point);
        if (!is_read)
            return NULL;
    }
    if (study->rows.count) {
        add_rest(&reader, true);
        add_rest(&reader, false);
        share_loss(&reader);
    }
    return study;
}
