// How long runs took, and in which phases.
#pragma once

#include "analysis/studies/analysis.h"
#include "store/datasets/phases.h"

typedef enum {
    CLOCK_OF_COMMAND, // the elapsed time, with the launcher, scripts and start-up
    CLOCK_OF_PROCESS, // the life of the longest process, which is all that the first release recorded
} RuntimeClock;

// The first release recorded it: it has no phases, and polling and some other waiting count as its work.
bool runtime_is_early(const Run *run);
// Whether these are partly such runs, and partly later recordings.
bool runtime_mixes_releases(const Run *runs, size_t count);
// The caveat of those who compare their efficiencies or profiles.
void runtime_note_releases(const Analysis *analysis, const Run *runs, size_t count);
// The clock that all of these runs have. It leaves a caveat if that is not their wall time.
RuntimeClock runtime_common_clock(const Analysis *analysis, const Run *runs, size_t count);
// NaN if unknown.
double runtime_of(const Analysis *analysis, const Run *run, RuntimeClock clock);

typedef struct {
    double seconds[PHASE_COUNT]; // they add up to the wall time; all NaN if the run has no phases
    double window_share;
    double queued_s; // besides that; NaN unless the command asked for an allocation
} RunPhases;

RunPhases runtime_phases(const Analysis *analysis, const Run *run);
const char *runtime_phase_name(Phase phase);
const char *runtime_phase_words(Phase phase);
