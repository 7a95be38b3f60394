#include "views/catalogue/usage/gauge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/task.h"
#include "base/text.h"
#include "views/catalogue/usage/survey.h"
#include "views/figures.h"

#define EVENT_PREFIX "event:"
#define REGION_PREFIX "region:"

// The mean over the passes that counted it. The first run that has a rate sets the unit.
static double event_rate(Build *build, Gauge *gauge, const Run *run, Arena *scratch) {
    const CounterPassList passes = read_counter_passes(build->store, scratch, run->id);
    double sum = 0, count = 0;
    for (size_t i = 0; i < passes.count; i++) {
        const CounterPass *pass = &passes.items[i];
        const char *per = *pass->per ? pass->per : "second";
        for (size_t event = 0; event < pass->event_count; event++) {
            const double rate = pass->counts[event] / (*pass->per ? 1 : run->wall_s);
            if (!isfinite(rate) || !text_equal_nocase(pass->events[event], gauge->name + strlen(EVENT_PREFIX)))
                continue;
            gauge->per = gauge->per ? gauge->per : arena_text(build->arena, per);
            if (!text_equal(gauge->per, per)) {
                page_note(build->page, "Rates per %s are left out, as they do not compare with those per %s.", per,
                          gauge->per);
                continue;
            }
            if (pass->origin == ORIGIN_SIMULATED)
                page_note(build->page, "Some counters are simulated, not measured by the hardware.");
            sum += rate;
            count++;
        }
    }
    return count > 0 ? sum / count : (double)NAN;
}

static bool region_time(Build *build, const char *name, size_t index, Arena *scratch, double *value) {
    const Profile *profile = survey_profile(build, index, scratch);
    if (!profile)
        return false;
    const ProfileValues time = profile_values(profile, build->store, "time", scratch);
    for (size_t i = 0; i < profile->entries.count; i++)
        if (text_equal(profile->entries.items[i].region->name, name))
            *value = run_join(AGGREGATE_SUM, *value, time.by_entry[i]);
    if (!isnan(*value))
        survey_note_origin(build, &time.metric);
    return true;
}

static bool read_one(Build *build, Gauge *gauge, size_t index, double *value) {
    const Run *run = &build->runs.items[index];
    Arena scratch = {0};
    bool ok = true;
    if (text_starts(gauge->name, EVENT_PREFIX))
        *value = event_rate(build, gauge, run, &scratch);
    else if (text_starts(gauge->name, REGION_PREFIX))
        ok = region_time(build, gauge->name + strlen(REGION_PREFIX), index, &scratch, value);
    else
        ok = figures_value(build->store, run, gauge->name, value, build->error);
    arena_free(&scratch);
    return ok;
}

static int compare_readings(const void *left, const void *right) {
    const Reading *first = left, *second = right;
    const int order = COMPARE(first->value, second->value);
    return order ? order : COMPARE(first->run->id, second->run->id);
}

bool gauge_read(Build *build, const char *name, Gauge *gauge) {
    const bool is_time =
        text_starts(name, REGION_PREFIX) || (text_ends(name, "_s") && !text_starts(name, EVENT_PREFIX));
    *gauge = (Gauge){name, .format = is_time ? FORMAT_TIME : FORMAT_REAL};
    for (size_t i = 0; i < build->runs.count; i++) {
        double value = NAN;
        task_progress("reading runs", (double)i / (double)build->runs.count);
        if (!task_check(build->error) || !read_one(build, gauge, i, &value))
            return false;
        if (isfinite(value))
            ARENA_PUSH(build->arena, &gauge->readings, (Reading){&build->runs.items[i], value});
    }
    if (gauge->readings.count)
        qsort(gauge->readings.items, gauge->readings.count, sizeof(Reading), compare_readings);
    return true;
}

NumberText gauge_text(const Gauge *gauge, double value) {
    return cell_format(gauge->format, value, 0);
}
