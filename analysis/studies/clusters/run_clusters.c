#include "analysis/studies/clusters/run_clusters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/studies/figures/figures.h"
#include "analysis/studies/profile/profile.h"
#include "analysis/studies/runtime/counted_time.h"
#include "analysis/studies/runtime/runtime.h"
#include "base/task.h"
#include "base/text.h"

#define EVENT_PREFIX "event:"
#define REGION_PREFIX "region:"

// The mean over the passes that counted it. The first run that has a rate sets the unit.
static double event_rate(const Analysis *analysis, RunClusters *found, const Run *run, Arena *scratch) {
    const CounterPassList passes = read_counter_passes(analysis->store, scratch, run->id);
    const double seconds = passes.count ? counted_time_of(analysis, run) : (double)NAN;
    double sum = 0, count = 0;
    for (size_t i = 0; i < passes.count; i++) {
        const CounterPass *pass = &passes.items[i];
        const char *per = *pass->per ? pass->per : "second";
        for (size_t event = 0; event < pass->event_count; event++) {
            const double rate = pass->counts[event] / (*pass->per ? 1 : seconds);
            if (!isfinite(rate) || !text_equal_nocase(pass->events[event], found->name + strlen(EVENT_PREFIX)))
                continue;
            found->per = found->per ? found->per : arena_text(analysis->arena, per);
            if (!text_equal(found->per, per)) {
                analysis_caveat(analysis, "Rates per %s are left out, as they do not compare with those per %s.", per,
                                found->per);
                continue;
            }
            if (pass->origin == ORIGIN_SIMULATED)
                analysis_caveat(analysis, "Some counters are simulated, not measured by the hardware.");
            sum += rate;
            count++;
        }
    }
    return count > 0 ? sum / count : (double)NAN;
}

static bool region_time(const Analysis *analysis, const RunList *runs, const Run *run, const char *name, Arena *scratch,
                        double *value) {
    const Profile *profile = profile_load_into(analysis, run, scratch);
    if (!profile)
        return false;
    const ProfileValues time = profile_values(profile, analysis->store, "time", scratch);
    for (size_t i = 0; i < profile->entries.count; i++)
        if (text_equal(profile->entries.items[i].region->name, name))
            *value = run_join(AGGREGATE_SUM, *value, time.by_entry[i]);
    if (!isnan(*value))
        profile_note_origin(analysis, runs, &time.metric);
    return true;
}

static bool add_member(const Analysis *analysis, RunClusters *found, const RunList *runs, const Run *run,
                       RuntimeClock clock) {
    Arena scratch = {0};
    double value = NAN;
    bool ok = true;
    if (text_starts(found->name, EVENT_PREFIX))
        value = event_rate(analysis, found, run, &scratch);
    else if (text_starts(found->name, REGION_PREFIX))
        ok = region_time(analysis, runs, run, found->name + strlen(REGION_PREFIX), &scratch, &value);
    else if (clock == CLOCK_OF_PROCESS)
        value = runtime_of(analysis, run, clock);
    else
        ok = figures_value(analysis->store, run, found->name, &value, analysis->error);
    arena_free(&scratch);
    if (isfinite(value))
        ARENA_PUSH(analysis->arena, &found->members, (RunValue){run, value});
    return ok;
}

static int compare_values(const void *left, const void *right) {
    const RunValue *first = left, *second = right;
    const int order = COMPARE(first->value, second->value);
    return order ? order : COMPARE(first->run->id, second->run->id);
}

static void part(const Analysis *analysis, RunClusters *found, size_t run_count, size_t k) {
    const size_t count = found->members.count;
    qsort(found->members.items, count, sizeof(RunValue), compare_values);
    double *values = ARENA_NEW(analysis->arena, double, count);
    Run *runs = ARENA_NEW(analysis->arena, Run, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = found->members.items[i].value;
        runs[i] = *found->members.items[i].run;
    }
    found->total = ckmeans_cluster(values, count, 1, analysis->arena).items[0].squares;
    found->clusters = ckmeans_cluster(values, count, k, analysis->arena);
    for (size_t i = 0; i < found->clusters.count; i++)
        found->within += found->clusters.items[i].squares;
    if (found->clusters.count < k && found->total > 0)
        analysis_caveat(analysis, "There are only %zu different values, so not %zu clusters.", found->clusters.count,
                        k);
    if (count < run_count)
        analysis_caveat(analysis, "Left out: %zu of the %zu runs, which have no %s.", run_count - count, run_count,
                        found->name);
    analysis_note_runs(analysis, runs, count, "");
}

const RunClusters *run_clusters_find(const Analysis *analysis, const RunList *runs, const char *name, size_t k) {
    RunClusters *found = ARENA_NEW(analysis->arena, RunClusters, 1);
    found->name = name;
    found->is_time = text_starts(name, REGION_PREFIX) || (text_ends(name, "_s") && !text_starts(name, EVENT_PREFIX));
    const RuntimeClock clock =
        text_equal(name, "wall_s") ? runtime_common_clock(analysis, runs->items, runs->count) : CLOCK_OF_COMMAND;
    for (size_t i = 0; store_next_run(analysis->store, "reading runs", i, runs->count); i++)
        if (!add_member(analysis, found, runs, &runs->items[i], clock))
            return NULL;
    if (!task_check(analysis->error))
        return NULL;
    if (found->members.count)
        part(analysis, found, runs->count, k ? k : ckmeans_default_k(found->members.count));
    return found;
}
