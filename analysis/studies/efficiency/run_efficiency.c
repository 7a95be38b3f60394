#include "analysis/studies/efficiency/run_efficiency.h"

#include <math.h>

#include "base/text.h"

const char *run_efficiency_model(const Run *run) {
    static const char *const models[][2] = {{"talp", "TALP"}, {"modelfactors", "BasicAnalysis"}, {"pypop", "PyPOP"}};
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (text_equal(run->source, models[i][0]))
            return models[i][1];
    return "";
}

bool run_efficiency_misses_waiting(double unseen_wait_s, double runtime) {
    return unseen_wait_s >= 0.05 * runtime && unseen_wait_s > 0;
}

// Without the basic times, all that a tool printed is taken together, so that its rows stay consistent.
static void take_reported(RunEfficiency *out, const char *region, Arena *arena) {
    const bool prefers_reported = isnan(out->factors.of[POP_LOAD_BALANCE]);
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++) {
        const bool is_device_row = factor >= POP_OFFLOAD;
        if (is_device_row ? !isnan(out->factors.of[factor]) : out->counts_devices)
            continue;
        const char *name = arena_format(arena, POP_REPORTED_PREFIX "%s", pop_definition(factor)->name);
        const Figure *figure = read_find_figure(&out->figures, region, name);
        if (figure && (prefers_reported || isnan(out->factors.of[factor]))) {
            out->factors.of[factor] = figure->value;
            out->reporters[factor] = *figure->model ? figure->model : "another tool";
        }
    }
}

bool run_efficiency(const Analysis *analysis, const Run *run, const char *region, PopResources resources,
                    RunEfficiency *out) {
    *out = (RunEfficiency){.figures = read_figures(analysis->store, analysis->arena, run->id)};
    if (!pop_times_read(analysis->store, run, &out->figures, region, &out->times, analysis->error))
        return false;
    out->counts_devices = resources != POP_CPU && pop_count_devices(&out->times, resources == POP_CPU_AND_GPU);
    if (!out->counts_devices)
        pop_complete(&out->times, run);
    out->factors = pop_factors(&out->times);
    if (run_has(run, "reported"))
        take_reported(out, region, analysis->arena);
    const Figure *logged = read_find_figure(&out->figures, region, POP_LOGGED_SHARE_FIGURE);
    logged = logged ? logged : read_find_figure(&out->figures, REGION_ALL, POP_LOGGED_SHARE_FIGURE);
    out->logged_share = logged ? logged->value : (double)NAN;
    const Figure *unseen = read_find_figure(&out->figures, region, "pop.unseen_wait_s");
    out->unseen_wait_s = unseen ? unseen->value : (double)NAN;
    out->is_hybrid = !out->counts_devices && pop_is_hybrid(&out->times, run);
    // A model that splits parallel efficiency by paradigm first has nothing else to show.
    out->is_hybrid |= out->reporters[POP_MPI_PARALLEL] && isnan(out->factors.of[POP_LOAD_BALANCE]);
    out->is_hybrid |=
        *run_efficiency_model(run) && out->reporters[POP_OMP_PARALLEL] && out->factors.of[POP_OMP_PARALLEL] < 1;
    return true;
}
