#include "store/datasets/pop_times.h"

#include <math.h>
#include <stdio.h>

#include "base/task.h"
#include "base/text.h"
#include "store/datasets/log_coverage.h"
#include "store/dictionary/classify.h"
#include "store/dictionary/dictionary.h"

static const char *const figure_names[POP_QUANTITY_COUNT] = {
    [POP_USEFUL_AVG] = "pop.useful_avg",
    [POP_RANK_MAX_AVG] = "pop.rank_max_avg",
    [POP_USEFUL_MAX] = "pop.useful_max",
    [POP_PROCESS_PATH] = "pop.process_path",
    [POP_IDEAL] = "pop.ideal",
    [POP_OMP_IDEAL] = "pop.omp_ideal",
    [POP_RUNTIME] = "pop.runtime",
    [POP_WORKERS] = "pop.workers",
    [POP_INSTRUCTIONS] = "pop.instructions",
    [POP_CYCLES] = "pop.cycles",
    [POP_KERNEL_AVG] = "pop.kernel_avg",
    [POP_KERNEL_MAX] = "pop.kernel_max",
    [POP_ACTIVE_MAX] = "pop.active_max",
    [POP_GPU_WINDOW] = "pop.gpu_window",
    [POP_HOST_OWN_AVG] = "pop.host_own_avg",
    [POP_HOST_OWN_MAX] = "pop.host_own_max",
    [POP_HOST_OUTSIDE_MPI] = "pop.host_outside_mpi",
    [POP_GPUS] = "pop.gpus",
    [POP_HOSTS] = "pop.hosts",
};

PopTimes pop_times_blank(void) {
    PopTimes times = {.source = POP_FROM_NOTHING};
    for (size_t i = 0; i < POP_QUANTITY_COUNT; i++)
        times.of[i] = NAN;
    return times;
}

const char *pop_times_figure_name(PopQuantity quantity) {
    return figure_names[quantity];
}

void pop_times_write(Sink *sink, const char *region, const PopTimes *times, const char *model) {
    for (size_t i = 0; i < POP_QUANTITY_COUNT; i++)
        sink_figure(sink, &(Figure){region, figure_names[i], times->of[i], times->origin, model});
}

static void take_figures(const FigureList *figures, const char *region, PopTimes *times) {
    for (size_t i = 0; i < POP_QUANTITY_COUNT; i++) {
        const Figure *figure = read_find_figure(figures, region, figure_names[i]);
        if (!figure)
            continue;
        times->of[i] = figure->value;
        if (i < POP_KERNEL_AVG || times->source == POP_FROM_NOTHING)
            times->origin = figure->origin;
        if (i < POP_KERNEL_AVG) // the GPUs' times leave the threads' to the profile
            times->source = POP_FROM_FIGURES;
    }
}

typedef struct {
    Store *store;
    int64_t run;
    Arena *arena;
    CallTree tree;
    LocationList locations;
    MetricList metrics;
    size_t time;            // the metric
    const Summary *summary; // of time, for each node
    RegionUse *uses;        // for each node
} PopProfile;

typedef struct {
    int rank;
    double useful, total;
} PopWorker;

static void restrict_to_region(PopProfile *profile, const char *region) {
    const Node *nodes = profile->tree.nodes.items;
    bool *is_inside = ARENA_NEW(profile->arena, bool, profile->tree.nodes.count);
    for (size_t i = 0; i < profile->tree.nodes.count; i++) {
        is_inside[i] = (nodes[i].parent != NO_INDEX && is_inside[nodes[i].parent]) ||
                       text_equal(profile->tree.regions.items[nodes[i].region].name, region);
        if (!is_inside[i])
            profile->uses[i] = USE_OUTSIDE;
    }
}

static bool is_nonzero(const Summary *summary) {
    return summary->maximum > 0 || summary->minimum < 0;
}

static bool has_time(const PopProfile *profile, size_t node) {
    return profile->uses[node] != USE_OUTSIDE && is_nonzero(&profile->summary[node]);
}

typedef struct {
    const PopProfile *profile;
    double *all, *useful; // by location
    double *joining;      // likewise, or NULL
    size_t row_count;
} LocationSums;

static void add_row(void *context, size_t node, const SparseRow *row) {
    LocationSums *sums = context;
    const PopProfile *profile = sums->profile;
    task_progress("adding up useful time", (double)node / (double)profile->tree.nodes.count);
    sums->row_count++;
    const char *name = profile->tree.regions.items[profile->tree.nodes.items[node].region].name;
    const bool is_join = sums->joining && text_starts(name, "pthread_join");
    const bool has_rest = row->rest != 0 && !isnan(row->rest);
    for (size_t i = 0, next = 0; i < (has_rest ? profile->locations.count : row->count); i++) {
        const size_t location = has_rest ? i : row->locations[i];
        const double value = next < row->count && row->locations[next] == location ? row->values[next++] : row->rest;
        if (isnan(value)) // a location that never came here
            continue;
        sums->all[location] += value;
        if (profile->uses[node] == USE_USEFUL)
            sums->useful[location] += value;
        else if (is_join)
            sums->joining[location] += value;
    }
}

// False unless the window has time, and all of it is known per location.
static bool sum_locations(LocationSums *sums) {
    const PopProfile *profile = sums->profile;
    bool *is_wanted = ARENA_NEW(profile->arena, bool, profile->tree.nodes.count);
    size_t count = 0;
    for (size_t node = 0; node < profile->tree.nodes.count; node++)
        count += is_wanted[node] = has_time(profile, node);
    read_sparse_rows(profile->store, profile->run, profile->time, is_wanted, profile->tree.nodes.count,
                     profile->locations.count, add_row, sums);
    return count > 0 && sums->row_count == count;
}

static int compare_ranks(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const PopWorker *)left)->rank, ((const PopWorker *)right)->rank);
}

// Idle threads count as workers, and so lower the load balance. Devices do not, nor does a thread that only waits for
// those that it started.
static void take_workers(const LocationSums *sums, PopTimes *times) {
    static const double LEADING_SHARE = 0.95;
    const LocationList *locations = &sums->profile->locations;
    PopWorker *workers = ARENA_NEW(sums->profile->arena, PopWorker, locations->count);
    size_t count = 0;
    for (size_t i = 0; i < locations->count; i++)
        if (!text_equal(locations->items[i].kind, "device") && !(sums->joining[i] > LEADING_SHARE * sums->all[i]))
            workers[count++] = (PopWorker){locations->items[i].rank, sums->useful[i], sums->all[i]};
    if (count == 0)
        return;
    memory_sort(workers, count, sizeof *workers, compare_ranks, NULL);
    double useful_sum = 0, rank_max_sum = 0, useful_max = 0, runtime = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double rank_max = 0;
        for (; end < count && workers[end].rank == workers[first].rank; end++) {
            useful_sum += workers[end].useful;
            rank_max = fmax(rank_max, workers[end].useful);
            runtime = fmax(runtime, workers[end].total);
        }
        rank_max_sum += rank_max * (double)(end - first);
        useful_max = fmax(useful_max, rank_max);
    }
    times->of[POP_WORKERS] = (double)count;
    times->of[POP_USEFUL_AVG] = useful_sum / (double)count;
    times->of[POP_RANK_MAX_AVG] = rank_max_sum / (double)count;
    times->of[POP_USEFUL_MAX] = useful_max;
    times->of[POP_RUNTIME] = runtime;
    times->source = POP_FROM_PROFILE;
}

// NaN unless the counter is known wherever there is useful time.
static double useful_count(const PopProfile *profile, const char *event) {
    const size_t metric = read_find_metric(&profile->metrics, event), count = profile->tree.nodes.count;
    const Summary *summaries = read_summaries(profile->store, profile->arena, profile->run, metric, count);
    double sum = 0;
    for (size_t node = 0; node < count; node++)
        if (profile->uses[node] == USE_USEFUL && has_time(profile, node))
            sum += summaries[node].total;
    return sum > 0 ? sum : (double)NAN;
}

typedef struct {
    LocationSums remaining;
    bool *transfers;       // by node
    const Summary **waits; // by metric, then node; NULL for a metric that is no wait state
    double *values;        // room for one row
} WaitStateSums;

static void add_remainder(void *context, size_t node, const SparseRow *row) {
    WaitStateSums *sums = context;
    const PopProfile *profile = sums->remaining.profile;
    if (!sums->transfers[node])
        add_row(&sums->remaining, node, row);
    for (size_t metric = 0; metric < profile->metrics.count && sums->transfers[node]; metric++)
        if (sums->waits[metric] && is_nonzero(&sums->waits[metric][node]) &&
            read_values(profile->store, profile->run, metric, node, sums->values, profile->locations.count))
            for (size_t i = 0; i < profile->locations.count; i++)
                sums->remaining.all[i] += isnan(sums->values[i]) ? 0 : sums->values[i];
}

// Cube's Advisor (CubeGUI 4.6): Tideal = max over ranks of (time - transfer), where transfer is the time in MPI less
// the wait states and file I/O. So what remains of an MPI call is its waiting.
static double ideal_from_waits(const PopProfile *profile, const RegionClass *classes, const Dictionary *rules) {
    Arena *arena = profile->arena;
    const size_t count = profile->tree.nodes.count, width = profile->locations.count;
    WaitStateSums sums = {{profile, ARENA_NEW(arena, double, width), ARENA_NEW(arena, double, width)},
                          ARENA_NEW(arena, bool, count),
                          ARENA_NEW(arena, const Summary *, profile->metrics.count),
                          ARENA_NEW(arena, double, width)};
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const char *kind = dictionary_lookup(rules, profile->metrics.items[i].name);
        if (kind && text_equal(kind, "wait"))
            sums.waits[i] = read_summaries(profile->store, arena, profile->run, i, count);
    }
    bool *is_wanted = ARENA_NEW(arena, bool, count);
    for (size_t node = 0; node < count; node++) {
        const size_t region = profile->tree.nodes.items[node].region;
        is_wanted[node] = has_time(profile, node);
        sums.transfers[node] = profile->uses[node] == USE_NOT_USEFUL && text_equal(classes[region].group, "mpi") &&
                               !text_starts_nocase(profile->tree.regions.items[region].name, "MPI_File_");
    }
    read_sparse_rows(profile->store, profile->run, profile->time, is_wanted, count, width, add_remainder, &sums);
    double ideal = NAN;
    for (size_t i = 0; i < profile->locations.count; i++) // other threads sit out their master's transfers in barriers
        if (profile->locations.items[i].thread == 0 && text_equal(profile->locations.items[i].kind, "thread"))
            ideal = fmax(ideal, sums.remaining.all[i]);
    return ideal;
}

static bool take_wait_states(const PopProfile *profile, const RegionClass *classes, PopTimes *times, Error *error) {
    if (read_find_metric(&profile->metrics, POP_WAIT_STATE_METRIC) == NO_INDEX)
        return true;
    const Dictionary *rules = dictionary_load("scalasca", profile->arena, error);
    const double ideal = rules ? ideal_from_waits(profile, classes, rules) : (double)NAN;
    if (!isnan(ideal))
        times->of[POP_IDEAL] = fmin(fmax(ideal, times->of[POP_USEFUL_MAX]), times->of[POP_RUNTIME]);
    return rules != NULL;
}

static bool calls_between_ranks(const CallTree *tree, const RegionClass *classes) {
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const char *group = classes[tree->nodes.items[i].region].group;
        if (text_equal(group, "mpi") || text_equal(group, "shmem"))
            return true;
    }
    return false;
}

static bool take_profile(Store *store, const Run *run, const char *region, Arena *arena, PopTimes *times,
                         Error *error) {
    PopProfile profile = {.store = store, .run = run->id, .arena = arena};
    profile.metrics = read_metrics(store, arena, run->id);
    profile.time = read_find_metric(&profile.metrics, "time");
    if (profile.time == NO_INDEX)
        return true;
    profile.tree = read_call_tree(store, arena, run->id);
    const CallTree *tree = &profile.tree;
    const RegionClass *classes = classify_regions(tree->regions.items, tree->regions.count, arena, error);
    if (!classes)
        return false;
    if (run->ranks > 1 && !calls_between_ranks(tree, classes)) {
        times->source = POP_PROFILE_LACKS_MPI;
        return true;
    }
    profile.uses = classify_nodes(tree->nodes.items, tree->nodes.count, classes, arena);
    if (!text_equal(region, REGION_ALL))
        restrict_to_region(&profile, region);
    profile.locations = read_locations(store, arena, run->id);
    profile.summary = read_summaries(store, arena, run->id, profile.time, tree->nodes.count);
    LocationSums sums = {&profile, ARENA_NEW(arena, double, profile.locations.count),
                         ARENA_NEW(arena, double, profile.locations.count),
                         ARENA_NEW(arena, double, profile.locations.count)};
    if (!sum_locations(&sums))
        return true;
    take_workers(&sums, times);
    times->of[POP_INSTRUCTIONS] = useful_count(&profile, "PAPI_TOT_INS");
    times->of[POP_CYCLES] = useful_count(&profile, "PAPI_TOT_CYC");
    times->origin = profile.metrics.items[profile.time].origin;
    return run->ranks <= 1 || take_wait_states(&profile, classes, times, error);
}

bool pop_times_read(Store *store, const Run *run, const FigureList *figures, const char *region, PopTimes *times,
                    Error *error) {
    Arena arena = {0};
    *times = pop_times_blank();
    take_figures(figures, region, times);
    const LogCoverage coverage = log_coverage_of(figures);
    // Earlier releases took the start for the whole, which matters only if there is a loss to divide.
    if (coverage.is_only_start && isnan(coverage.windows) &&
        times->of[POP_USEFUL_MAX] < POP_NEARLY_WHOLE * times->of[POP_RUNTIME])
        log_coverage_forget_chains(times);
    // The probe stores every time that it can vouch for; its sampled profile is no substitute for the rest.
    const bool wants_profile =
        times->source == POP_FROM_NOTHING && run_has(run, "spread") && !text_equal(run->source, "record");
    const bool ok = !wants_profile || take_profile(store, run, region, &arena, times, error);
    arena_free(&arena);
    return ok;
}

void pop_times_write_reported(Sink *sink, const char *region, const char *metric, double value, const char *model) {
    char name[64];
    snprintf(name, sizeof name, POP_REPORTED_PREFIX "%s", metric);
    sink_figure(sink, &(Figure){region, name, value, ORIGIN_REPORTED, model});
}
