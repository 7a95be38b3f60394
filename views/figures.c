#include "views/figures.h"

#include <math.h>
#include <string.h>

#include "analysis/studies/efficiency/pop.h"
#include "base/number.h"
#include "base/text.h"
#include "store/dictionary/classify.h"
#include "store/scope.h"
#include "views/hardware/energy/source.h"

static bool read_efficiency(Store *store, const Run *run, PopFactor factor, double *value, Error *error) {
    PopTimes times;
    if (!pop_times_read(store, run, REGION_ALL, &times, error))
        return false;
    pop_complete(&times, run);
    *value = pop_factors(&times).of[factor];
    return true;
}

// These are 0 in a profile that lacks them. Any other name is unknown there, since it may be a slip.
static bool is_usual_group(const char *name) {
    return run_has(&(Run){.content = "user mpi shmem openmp pthreads cuda hip opencl openacc"}, name);
}

// `group` is such as "mpi" or "mpi.collective".
static bool read_group_time(Store *store, const Run *run, char *group, bool as_share, Arena *arena, double *value,
                            Error *error) {
    char *subgroup = strchr(group, '.');
    if (subgroup)
        *subgroup++ = '\0';
    const MetricList metrics = read_metrics(store, arena, run->id);
    const CallTree tree = read_call_tree(store, arena, run->id);
    const Summary *times = read_summaries(store, arena, run->id, read_find_metric(&metrics, "time"), tree.nodes.count);
    const RegionClass *classes = classify_regions(tree.regions.items, tree.regions.count, arena, error);
    double total = 0, part = 0;
    bool is_known = is_usual_group(group);
    for (size_t i = 0; classes && i < tree.nodes.count; i++) {
        const RegionClass *class = &classes[tree.nodes.items[i].region];
        const bool belongs = text_equal(class->group, group) && (!subgroup || text_equal(class->subgroup, subgroup));
        const double time = isnan(times[i].total) ? 0 : times[i].total;
        total += time;
        part += belongs ? time : 0;
        is_known |= belongs;
    }
    if (is_known && total > 0)
        *value = as_share ? part / total : part;
    return classes != NULL;
}

static bool derive(Store *store, const Run *run, const char *name, Arena *arena, double *value, Error *error) {
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++)
        if (!pop_needs_baseline(factor) && text_equal(pop_definition(factor)->name, name))
            return read_efficiency(store, run, factor, value, error);
    *value = energy_figure(store, arena, run, name);
    if (!run_has(run, "profile") || (!text_ends(name, "_share") && !text_ends(name, "_s")))
        return true;
    char *group = arena_slice(arena, name, (size_t)(strrchr(name, '_') - name));
    return read_group_time(store, run, group, text_ends(name, "_share"), arena, value, error);
}

bool figures_value(Store *store, const Run *run, const char *name, double *value, Error *error) {
    Arena arena = {0};
    const char *text = run_is_field(name) ? run_field(run, name, &arena) : read_attribute(store, &arena, run->id, name);
    if (!text || !number_parse(text, value))
        *value = NAN;
    const bool ok = text || derive(store, run, name, &arena, value, error);
    if (ok && !text && isnan(*value)) {
        const FigureList figures = read_figures(store, &arena, run->id);
        const Figure *figure = read_find_figure(&figures, REGION_ALL, name);
        figure = figure ? figure
                        : read_find_figure(&figures, REGION_ALL, arena_format(&arena, POP_REPORTED_PREFIX "%s", name));
        *value = figure ? figure->value : (double)NAN;
    }
    arena_free(&arena);
    return ok;
}

bool figures_select(Store *store, const Words *scope, Arena *arena, RunList *runs, Error *error) {
    return scope_select_with(store, scope, figures_value, arena, runs, error);
}
