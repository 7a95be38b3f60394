#include "analysis/studies/figures/figures.h"

#include <math.h>
#include <string.h>

#include "analysis/studies/efficiency/run_efficiency.h"
#include "analysis/studies/energy/energy.h"
#include "analysis/studies/profile/paradigm_times.h"
#include "base/number.h"
#include "base/text.h"
#include "store/scope.h"

static bool derive(const Analysis *analysis, const Run *run, const char *name, double *value) {
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++) {
        if (pop_needs_baseline(factor) || !text_equal(pop_definition(factor)->name, name))
            continue;
        RunEfficiency efficiency;
        const bool ok = run_efficiency(analysis, run, REGION_ALL, POP_CPU, &efficiency);
        *value = efficiency.factors.of[factor];
        return ok;
    }
    *value = energy_figure(analysis, run, name);
    const bool is_share = text_ends(name, "_share");
    if (!run_has(run, "profile") || (!is_share && !text_ends(name, "_s")))
        return true;
    const char *group = arena_slice(analysis->arena, name, (size_t)(strrchr(name, '_') - name));
    double time_s = NAN, share = NAN;
    const bool ok = paradigm_times_of_group(analysis, run, group, &time_s, &share);
    *value = isnan(time_s) ? *value : is_share ? share : time_s;
    return ok;
}

bool figures_value(Store *store, const Run *run, const char *name, double *value, Error *error) {
    Arena arena = {0};
    const char *text = run_is_field(name) ? run_field(run, name, &arena) : read_attribute(store, &arena, run->id, name);
    if (!text || !number_parse(text, value))
        *value = NAN;
    const bool ok = text || derive(&(Analysis){store, &arena, error, &(Names){0}}, run, name, value);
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
