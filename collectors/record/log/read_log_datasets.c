// The tables of a replay, as the `waits` and `timeline` views read them.
#include <math.h>

#include "collectors/record/log/read_log.h"
#include "collectors/spool/mpi_function.h"

enum { LARGEST_WAITS = 20000 };

static const char *call_name(const Log *log, uint16_t call) {
#define CALL_NAME(id, name) name,
    static const char *const other_names[] = {LOG_CALLS(CALL_NAME)};
    if (call < log->mpi_calls.count)
        return log->mpi_calls.items[call];
    if (call < FUNCTION_COUNT)
        return readers_mpi_name(call);
    return call > LOG_LAST_MPI_CALL && call < LOG_CALL_END ? other_names[call - LOG_LAST_MPI_CALL - 1] : "unknown";
}

static int compare_places(const void *left, const void *right, const void *context) {
    (void)context;
    const ReplayWait *a = left, *b = right;
    if (a->waiter != b->waiter)
        return COMPARE(a->waiter, b->waiter);
    return a->call != b->call ? COMPARE(a->call, b->call) : COMPARE(a->scope, b->scope);
}

static int compare_lengths(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const ReplayWait *)right)->wait_s, ((const ReplayWait *)left)->wait_s);
}

// Keeps the largest, and merges the causes of the rest. Returns how many are left.
static size_t bound_waits(ReplayWait *waits, size_t count) {
    memory_sort(waits, count, sizeof *waits, compare_lengths, NULL);
    if (count <= LARGEST_WAITS)
        return count;
    memory_sort(waits + LARGEST_WAITS, count - LARGEST_WAITS, sizeof *waits, compare_places, NULL);
    size_t kept = LARGEST_WAITS;
    for (size_t i = LARGEST_WAITS; i < count; i++) {
        if (kept > LARGEST_WAITS && compare_places(&waits[kept - 1], &waits[i], NULL) == 0) {
            waits[kept - 1].wait_s += waits[i].wait_s;
            waits[kept - 1].count += waits[i].count;
        } else {
            waits[kept] = waits[i];
            waits[kept++].cause = REPLAY_NOBODY;
        }
    }
    return kept;
}

static void store_waits(Sink *sink, const Log *log, Arena *arena) {
    const ReplayWait *waits = log->replay.waits.items;
    const size_t count = bound_waits(log->replay.waits.items, log->replay.waits.count);
    double *waiter = ARENA_NEW(arena, double, count), *cause = ARENA_NEW(arena, double, count);
    double *wait_s = ARENA_NEW(arena, double, count), *times = ARENA_NEW(arena, double, count);
    const char **call = ARENA_NEW(arena, const char *, count), **region = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        waiter[i] = waits[i].waiter;
        cause[i] = waits[i].cause == REPLAY_NOBODY ? NAN : (double)waits[i].cause;
        call[i] = call_name(log, waits[i].call);
        region[i] = log->regions.items[waits[i].scope];
        wait_s[i] = waits[i].wait_s;
        times[i] = waits[i].count;
    }
    const DataColumn columns[] = {{"waiter", waiter},       {"cause", cause},   {"call", NULL, call},
                                  {"region", NULL, region}, {"wait_s", wait_s}, {"count", times}};
    sink_dataset(sink, "waits", &(Dataset){columns, COUNT_OF(columns), count});
}

static void store_path(Sink *sink, const Log *log, Arena *arena) {
    const Replay *replay = &log->replay;
    const size_t places = replay->location_count * replay->scope_count;
    size_t count = 0;
    for (size_t i = 0; i < places; i++)
        count += replay->path_s[i] > 0;
    double *location = ARENA_NEW(arena, double, count), *time_s = ARENA_NEW(arena, double, count);
    const char **region = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0, row = 0; i < places; i++) {
        if (replay->path_s[i] <= 0)
            continue;
        const size_t index = i / replay->scope_count;
        location[row] = (double)index;
        region[row] = log->regions.items[i % replay->scope_count];
        time_s[row++] = replay->path_s[i];
    }
    const DataColumn columns[] = {{"location", location}, {"region", NULL, region}, {"time_s", time_s}};
    sink_dataset(sink, "critical_path", &(Dataset){columns, COUNT_OF(columns), count});
}

// Nothing is known of the time after a log was cut, so that has no rows.
static void store_timeline(Sink *sink, const LogPlace *places, const Replay *replay, Arena *arena) {
    static const char *const names[] = {"location", "start_s", "end_s", "useful_s", "mpi_s", "openmp_s"};
    DataColumn columns[COUNT_OF(names)];
    double *numbers[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        numbers[i] = ARENA_NEW(arena, double, replay->location_count * replay->bin_count);
        columns[i] = (DataColumn){names[i], numbers[i]};
    }
    size_t count = 0;
    for (size_t cell = 0; cell < replay->location_count * replay->bin_count; cell++) {
        const size_t location = cell / replay->bin_count, bin = cell % replay->bin_count;
        const double start_s = (double)bin * replay->bin_s, end_s = (double)(bin + 1) * replay->bin_s;
        if (!places[location].is_worker || (replay->is_cut && start_s >= replay->reached_s[places[location].process]))
            continue;
        const double *seconds = replay->bins[cell].seconds;
        const double row[] = {(double)location,         start_s, end_s, seconds[REPLAY_USEFUL], seconds[REPLAY_IN_MPI],
                              seconds[REPLAY_IN_OPENMP]};
        for (size_t j = 0; j < COUNT_OF(row); j++)
            numbers[j][count] = row[j];
        count++;
    }
    sink_dataset(sink, "timeline", &(Dataset){columns, COUNT_OF(columns), count});
}

void read_log_store(Sink *sink, const Log *log, const LogPlace *places) {
    Arena arena = {0};
    store_waits(sink, log, &arena);
    store_path(sink, log, &arena);
    store_timeline(sink, places, &log->replay, &arena);
    arena_free(&arena);
}
