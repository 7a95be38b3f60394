#include "analysis/replay/results.h"

#include <stdlib.h>

#include "base/number.h"
#include "store/datasets/replay.h"

enum { LARGEST_WAITS = 20000, LARGEST_WAIT_TIMES = 500 };

PopTimes replay_totals(const ReplayedRun *run, const double *length_s, const double *useful_s, bool counts_absent) {
    const ReplayThread *threads = run->threads;
    const size_t count = run->replay.location_count;
    double workers = 0, runtime = 0, sum = 0, most = 0, rank_most_sum = 0;
    for (size_t i = 0; i < count;) {
        const size_t process = threads[i].process;
        double rank_workers = 0, rank_most = 0;
        for (; i < count && threads[i].process == process; i++) {
            if (!threads[i].is_worker || !(counts_absent || length_s[process] > 0))
                continue;
            rank_workers++;
            sum += useful_s[i];
            rank_most = MAX_OF(rank_most, useful_s[i]);
        }
        workers += rank_workers;
        rank_most_sum += rank_workers * rank_most;
        most = MAX_OF(most, rank_most);
        runtime = MAX_OF(runtime, length_s[process]);
    }
    PopTimes times = pop_times_blank();
    times.origin = ORIGIN_MEASURED;
    if (workers > 0) {
        times.of[POP_WORKERS] = workers;
        times.of[POP_RUNTIME] = MAX_OF(runtime, most);
        times.of[POP_USEFUL_MAX] = most;
        times.of[POP_RANK_MAX_AVG] = MIN_OF(rank_most_sum / workers, most);
        times.of[POP_USEFUL_AVG] = MIN_OF(sum / workers, times.of[POP_RANK_MAX_AVG]);
    }
    return times;
}

void replay_keep_in_order(PopTimes *times) {
    for (size_t i = POP_PROCESS_PATH; i < POP_RUNTIME; i++)
        times->of[i] = CLAMP(times->of[i], times->of[i - 1], times->of[POP_RUNTIME]);
}

PopTimes replay_times(const ReplayedRun *run, size_t scope_index) {
    const ReplayScope *scope = &run->replay.scopes[scope_index];
    PopTimes times = replay_totals(run, scope->length_s, scope->useful_s, false);
    times.of[POP_PROCESS_PATH] = scope->chains.process_path;
    times.of[POP_IDEAL] = scope->chains.ideal;
    times.of[POP_OMP_IDEAL] = scope->chains.omp_ideal;
    replay_keep_in_order(&times);
    return times;
}

static bool is_in_doubt(const Replay *replay, const PopTimes *times) {
    const double transfer_s = times->of[POP_RUNTIME] - times->of[POP_IDEAL];
    return MIN_OF(replay->unfollowed_s, transfer_s) > REPLAY_TOLERANCE * times->of[POP_RUNTIME];
}

bool replay_leaves_doubt(Sink *sink, const Replay *replay, const PopTimes *times) {
    if (is_in_doubt(replay, times))
        sink_note(sink, "pop", "Serialisation and transfer are unknown: a rank spent %s in calls that %s.",
                  number_seconds(replay->unfollowed_s).text,
                  replay->unordered_count   ? "wait for an unknown rank, such as MPI_Win_lock"
                  : replay->unmatched_count ? "could not be matched"
                                            : "never returned");
    return is_in_doubt(replay, times);
}

static const char *call_name(const ReplayedRun *run, uint16_t call) {
#define CALL_NAME(id, name) name,
    static const char *const other_names[] = {LOG_CALLS(CALL_NAME)};
    if (call < run->mpi_calls.count)
        return run->mpi_calls.items[call];
    return call > LOG_LAST_MPI_CALL && call < LOG_CALL_END ? other_names[call - LOG_LAST_MPI_CALL - 1] : "unknown";
}

static int compare_places(const void *left, const void *right, const void *context) {
    (void)context;
    const ReplayWait *a = left, *b = right;
    if (a->waiter != b->waiter)
        return COMPARE(a->waiter, b->waiter);
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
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

static void store_waits(Sink *sink, const ReplayedRun *run) {
    const size_t count = bound_waits(run->replay.waits.items, run->replay.waits.count);
    WaitRow *rows = memory_alloc(count, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        const ReplayWait *wait = &run->replay.waits.items[i];
        const size_t cause = wait->cause == REPLAY_NOBODY ? NO_INDEX : wait->cause;
        const char *region = run->regions.items[wait->scope];
        rows[i] = (WaitRow){wait->waiter, cause,       call_name(run, wait->call), region,
                            wait->wait_s, wait->count, wait_kind_name(wait->kind)};
    }
    dataset_write(sink, &waits_dataset, rows, count);
    free(rows);
}

static int compare_totals(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE((*(ReplayWaitTimes *const *)right)->total_s, (*(ReplayWaitTimes *const *)left)->total_s);
}

// Beyond the largest, those of one call are merged into the first of them.
static size_t bound_wait_times(ReplayWaitTimes **all, size_t count) {
    memory_sort(all, count, sizeof(ReplayWaitTimes *), compare_totals, NULL);
    size_t kept = MIN_OF(count, LARGEST_WAIT_TIMES);
    for (size_t i = kept; i < count; i++) {
        size_t place = LARGEST_WAIT_TIMES;
        while (place < kept && all[place]->call != all[i]->call)
            place++;
        for (size_t j = 0; j < WAIT_PERIODS && place < kept; j++) {
            all[place]->wait_s[j] += all[i]->wait_s[j];
            all[place]->longest_s[j] = MAX_OF(all[place]->longest_s[j], all[i]->longest_s[j]);
        }
        if (place == kept)
            all[kept++] = all[i];
        all[place]->cause = REPLAY_NOBODY;
    }
    return kept;
}

static void store_wait_times(Sink *sink, const ReplayedRun *run) {
    const Replay *replay = &run->replay;
    const size_t count = bound_wait_times(replay->wait_times.items, replay->wait_times.count);
    const double period_s = replay_period_s(replay);
    LIST(WaitTimeRow) rows = {0};
    for (size_t i = 0; i < count; i++) {
        const ReplayWaitTimes *times = replay->wait_times.items[i];
        for (size_t j = 0; j < WAIT_PERIODS; j++)
            if (times->wait_s[j] > 0)
                LIST_PUSH(&rows, (WaitTimeRow){times->cause == REPLAY_NOBODY ? NO_INDEX : times->cause,
                                               call_name(run, times->call), (double)j * period_s,
                                               (double)(j + 1) * period_s, times->wait_s[j], times->longest_s[j]});
    }
    dataset_write(sink, &wait_times_dataset, rows.items, rows.count);
    free(rows.items);
}

static void store_path(Sink *sink, const ReplayedRun *run) {
    const Replay *replay = &run->replay;
    LIST(CriticalPathRow) rows = {0};
    for (size_t i = 0; i < replay->location_count * replay->scope_count; i++)
        if (replay->path_s[i] > 0)
            LIST_PUSH(&rows, (CriticalPathRow){i / replay->scope_count, run->regions.items[i % replay->scope_count],
                                               replay->path_s[i]});
    dataset_write(sink, &critical_path_dataset, rows.items, rows.count);
    free(rows.items);
}

// Nothing is known of the time after a log was cut, so that has no rows. A bin that a window covers in part is
// filled up in the proportions of that part.
static void store_timeline(Sink *sink, const ReplayedRun *run) {
    const Replay *replay = &run->replay;
    LIST(TimelineRow) rows = {0};
    for (size_t cell = 0, first = 0; cell < replay->location_count * replay->bin_count; cell++) {
        const size_t location = cell / replay->bin_count, bin = cell % replay->bin_count;
        const ReplayThread *thread = &run->threads[location];
        const double start_s = (double)bin * replay->bin_s, end_s = (double)(bin + 1) * replay->bin_s;
        first = thread->process == run->threads[first].process ? first : location;
        const double *seconds = replay->bins[cell].seconds,
                     *own = replay->bins[first * replay->bin_count + bin].seconds;
        const double covered_s =
            replay->window_count ? own[REPLAY_USEFUL] + own[REPLAY_IN_MPI] + own[REPLAY_IN_OPENMP] : replay->bin_s;
        const double scale = covered_s > 0 ? replay->bin_s / covered_s : 0;
        if (thread->is_worker && covered_s > 0 && !(replay->is_cut && start_s >= replay->reached_s[thread->process]))
            LIST_PUSH(&rows, (TimelineRow){location, start_s, end_s, scale * seconds[REPLAY_USEFUL],
                                           scale * seconds[REPLAY_IN_MPI], scale * seconds[REPLAY_IN_OPENMP]});
    }
    dataset_write(sink, &timeline_dataset, rows.items, rows.count);
    free(rows.items);
}

void replay_store(Sink *sink, const ReplayedRun *run, double logged_share) {
    sink_figure(sink, &(Figure){REGION_ALL, POP_LOGGED_SHARE_FIGURE, logged_share, ORIGIN_MEASURED});
    for (size_t scope = REPLAY_WHOLE + 1; scope < run->replay.scope_count && logged_share >= POP_NEARLY_WHOLE;
         scope++) {
        PopTimes times = replay_times(run, scope);
        if (is_in_doubt(&run->replay, &times))
            log_coverage_forget_chains(&times);
        if (times.of[POP_RUNTIME] > 0)
            pop_times_write(sink, run->regions.items[scope], &times, NULL);
    }
    if (logged_share > 0) {
        store_waits(sink, run);
        store_path(sink, run);
        store_timeline(sink, run);
    }
    if (logged_share >= POP_NEARLY_WHOLE)
        store_wait_times(sink, run);
}
