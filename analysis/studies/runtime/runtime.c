#include "analysis/studies/runtime/runtime.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *figure, *words;
} phases[] = {
#define PHASE_ROW(id, name, words) {PHASE_PREFIX name, words},
    PHASES(PHASE_ROW)};

static bool has_phases(const Run *run) {
    return run_has(run, "phase");
}

bool runtime_is_early(const Run *run) {
    return run->wall_s > 0 && strcmp(run->source, "record") == 0 && !has_phases(run);
}

bool runtime_mixes_releases(const Run *runs, size_t count) {
    bool has_later = false, has_early = false;
    for (size_t i = 0; i < count; i++) {
        has_later |= has_phases(&runs[i]);
        has_early |= runtime_is_early(&runs[i]);
    }
    return has_later && has_early;
}

void runtime_note_releases(const Analysis *analysis, const Run *runs, size_t count) {
    if (runtime_mixes_releases(runs, count))
        analysis_caveat(analysis, "An earlier perfkin, which took polling and some other waiting for work, recorded "
                                  "some of these runs. Efficiencies and waits may differ by that alone.");
}

RuntimeClock runtime_common_clock(const Analysis *analysis, const Run *runs, size_t count) {
    if (!runtime_mixes_releases(runs, count))
        return CLOCK_OF_COMMAND;
    analysis_caveat(analysis, "An earlier perfkin recorded some of these runs without the command's elapsed time, so "
                              "all are compared by the life of their longest process.");
    return CLOCK_OF_PROCESS;
}

double runtime_of(const Analysis *analysis, const Run *run, RuntimeClock clock) {
    if (clock == CLOCK_OF_COMMAND || !has_phases(run))
        return run->wall_s > 0 ? run->wall_s : (double)NAN;
    return read_figure(analysis->store, run->id, LONGEST_PROCESS_FIGURE);
}

RunPhases runtime_phases(const Analysis *analysis, const Run *run) {
    RunPhases result = {.queued_s =
                            has_phases(run) ? read_figure(analysis->store, run->id, QUEUED_FIGURE) : (double)NAN};
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        result.seconds[phase] =
            has_phases(run) ? read_figure(analysis->store, run->id, phases[phase].figure) : (double)NAN;
    result.window_share = result.seconds[PHASE_WINDOW] / run->wall_s;
    return result;
}

const char *runtime_phase_name(Phase phase) {
    return phases[phase].figure + strlen(PHASE_PREFIX);
}

const char *runtime_phase_words(Phase phase) {
    return phases[phase].words;
}
