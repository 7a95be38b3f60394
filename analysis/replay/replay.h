// Finds the critical path of a run from the events of its threads. docs/replay.md has the rules.
// It needs no clock that two processes share, and ends whatever the events are.
#pragma once

#include "analysis/replay/log_format.h"
#include "base/arena.h"
#include "store/datasets/wait_kind.h"

enum {
    REPLAY_REGION_LIMIT = 127, // each message carries clocks for every region
    REPLAY_WHOLE = 0,          // the scope of the window; marked region `id` is scope id + 1
};

#define REPLAY_NOBODY UINT32_MAX

// Threads that share a clock. The locations of one process follow those of the one before.
typedef struct {
    size_t thread_count; // at least 1
    double tick_s;
    uint64_t window_begin, window_end; // in ticks
    bool is_partial;                   // it died, so its events may end early
    const char *host;                  // those of one host count the same ticks; may be NULL
} ReplayProcess;

typedef struct {
    const ReplayProcess *processes;
    size_t process_count;
    size_t region_count; // ids are the same in all processes; higher ones are ignored
    // Gives up to `capacity` events of a location, from the one numbered `position`; 0 at the end.
    // Each location is read several times, from start to end.
    size_t (*read)(void *context, size_t location, uint64_t position, LogRecord *events, size_t capacity);
    void *context;
} ReplaySource;

// The lengths of the longest chains, named as in store/datasets/pop_times.h.
typedef struct {
    double process_path, ideal, omp_ideal;
} ReplayChains;

typedef struct {
    ReplayChains chains;
    double *length_s; // by process
    double *useful_s; // by location
} ReplayScope;

typedef struct {
    uint32_t waiter, cause; // locations; the cause may be REPLAY_NOBODY
    uint16_t call, scope;
    WaitKind kind;
    double wait_s, count;
} ReplayWait;

// When the waits for one cause in one call were, in equal parts of the time that the bins cover.
typedef struct {
    uint32_t cause;
    uint16_t call;
    double total_s;
    double wait_s[WAIT_PERIODS], longest_s[WAIT_PERIODS];
} ReplayWaitTimes;

typedef enum { REPLAY_USEFUL, REPLAY_IN_MPI, REPLAY_IN_OPENMP, REPLAY_ABSENT } ReplayState;

typedef struct {
    double seconds[REPLAY_ABSENT];
} ReplayBin;

typedef struct {
    size_t location_count, scope_count;
    ReplayScope *scopes;
    LIST(ReplayWait) waits;
    LIST(ReplayWaitTimes *) wait_times;
    double *path_s;  // the critical path, by location and then by innermost scope
    ReplayBin *bins; // by location and then by time since the window of its process began
    size_t bin_count;
    double bin_s;
    double *reached_s; // by process: how far into its window the replay got
    uint64_t event_count, unmatched_count, unordered_count;
    double unfollowed_s; // the most that a thread spent in calls that are unmatched or unordered, or never returned
    double logged_s;     // how much of their windows the processes were followed for, in all
    size_t window_count; // 0 unless replay_run_windows gave it
    bool has_gaps;       // replay_run ended at the first
    bool is_cut;         // some process was not followed to its end
} Replay;

static inline double replay_period_s(const Replay *replay) {
    return replay->bin_s * (double)replay->bin_count / WAIT_PERIODS;
}

// The result lives in the arena.
Replay replay_run(const ReplaySource *source, Arena *arena);
// For a log with gaps: an estimate from the windows between them (windows.h). Its lengths fall short of the run's by
// what no window stands for. It has no windows if their messages cannot be matched.
Replay replay_run_windows(const ReplaySource *source, Arena *arena);
