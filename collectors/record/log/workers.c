#include "collectors/record/log/workers.h"

#include <math.h>

#include "base/number.h"
#include "collectors/record/spool/spool_workers.h"

static const double NOTABLE = 0.02;       // of the runtime
static const double SPOILING_SHARE = 0.2; // of the waiting: more than this outside the log spoils its chains
static const double UNSAMPLED_S = 0.1;    // a worker that is awake for longer gets samples
static const double EVEN_SHARE = 0.75;    // of the busiest worker's useful time
// Shares of plain code differ if by more than the first, and three standard errors with samples as long as the second.
static const double PLAIN_MARGIN = 0.1, SAMPLE_S = 0.004;

// Its useful time goes to the heir, and its waits for threads are none.
static void drop_leader(Replay *replay, size_t waiter, size_t heir) {
    for (size_t i = 0; i < replay->scope_count; i++)
        replay->scopes[i].useful_s[heir] += replay->scopes[i].useful_s[waiter];
    size_t kept = 0;
    for (size_t i = 0; i < replay->waits.count; i++)
        if (replay->waits.items[i].waiter != waiter || replay->waits.items[i].call <= LOG_LAST_MPI_CALL)
            replay->waits.items[kept++] = replay->waits.items[i];
    replay->waits.count = kept;
}

void workers_drop_leaders(const Spool *spool, ReplayedRun *log, double *useful_s, Sink *sink) {
    bool has_leader = false;
    EACH_PROCESS (process, spool) {
        if (!spool_only_leads(process))
            continue;
        const size_t leader = process->first_location;
        size_t heir = leader + 1;
        while (!log->threads[heir].is_worker)
            heir++;
        log->threads[leader].is_worker = false;
        useful_s[heir] = fmin(useful_s[heir] + useful_s[leader], spool_window_seconds(process));
        useful_s[leader] = NAN;
        drop_leader(&log->replay, leader, heir);
        drop_leader(&log->windows, leader, heir);
        has_leader = true;
    }
    if (has_leader)
        sink_note(sink, "pop",
                  "The main thread only waits while the others work, so it is no worker. What it does before and after "
                  "counts for the first of them.");
}

typedef struct {
    double *useful_s;
    double judged_s, spinning_s, plain_s, blocked_s;
} Worker;

typedef LIST(Worker) Workers;

static bool seems_even(const Worker *worker, double most_s) {
    return *worker->useful_s >= EVEN_SHARE * most_s && worker->judged_s > worker->spinning_s;
}

static double plain_share(const Worker *worker) {
    return worker->plain_s / (worker->judged_s - worker->spinning_s);
}

// A wait that counts as work makes a worker seem as busy as the one that it waits for, but in another kind of code.
// Returns the sum of what such workers have of plain code beyond the least.
static double odd_seconds(const Workers *workers) {
    double most_s = 0, least_share = 1, least_judged_s = 0, sum_s = 0;
    for (size_t i = 0; i < workers->count; i++)
        most_s = fmax(most_s, *workers->items[i].useful_s);
    for (const Worker *worker = workers->items; worker < workers->items + workers->count; worker++) {
        if (seems_even(worker, most_s) && plain_share(worker) <= least_share) {
            least_share = plain_share(worker);
            least_judged_s = worker->judged_s;
        }
    }
    for (const Worker *worker = workers->items; worker < workers->items + workers->count; worker++) {
        if (!seems_even(worker, most_s))
            continue;
        const double excess = plain_share(worker) - least_share, middle = least_share + excess / 2;
        const double variance = middle * (1 - middle) * SAMPLE_S * (1 / worker->judged_s + 1 / least_judged_s);
        if (excess > PLAIN_MARGIN + 3 * sqrt(variance))
            sum_s += excess * (worker->judged_s - worker->spinning_s);
    }
    return sum_s;
}

// Means over the workers, but for the runtime.
typedef struct {
    double runtime_s, useful_s, judged_s, spinning_s, circling_s, blocked_s, unordered_s;
} Means;

static Means gather(const Spool *spool, const ReplayedRun *log, double *useful_s, Arena *arena, Workers *workers) {
    Means means = {0};
    double count = 0;
    for (size_t i = 0; i < log->replay.location_count; i++)
        count += log->threads[i].is_worker;
    for (size_t i = 0; i < log->replay.location_count; i++) {
        if (!log->threads[i].is_worker)
            continue;
        const Process *process = &spool->processes.items[log->threads[i].process];
        const SpoolUnseen unseen = spool_unseen(process, i - process->first_location);
        const Worker worker = {&useful_s[i], (double)unseen.judged_ns * 1e-9, (double)unseen.spinning_ns * 1e-9,
                               (double)unseen.plain_ns * 1e-9, fmin((double)unseen.blocked_ns * 1e-9, useful_s[i])};
        ARENA_PUSH(arena, workers, worker);
        means.runtime_s = fmax(means.runtime_s, spool_window_seconds(process));
        means.useful_s += useful_s[i] / count;
        means.judged_s += worker.judged_s / count;
        means.spinning_s += worker.spinning_s / count;
        means.circling_s += (double)unseen.circling_ns * 1e-9 / count;
        means.blocked_s += worker.blocked_s / count;
        means.unordered_s += spool_seconds(process, 0, unseen.unordered) / count;
    }
    return means;
}

// The share of the samples is applied to all the time awake, since a worker also waits for a core while it spins.
static double take_out_spinning(const Workers *workers, Sink *sink) {
    double mean_s = 0;
    for (const Worker *worker = workers->items; worker < workers->items + workers->count; worker++) {
        const double share = worker->judged_s > 0 ? fmin(worker->spinning_s / worker->judged_s, 1) : 0;
        const double spinning_s = share * (*worker->useful_s - worker->blocked_s);
        *worker->useful_s -= spinning_s;
        mean_s += spinning_s / (double)workers->count;
    }
    sink_note(sink, "pop",
              "A worker spins on memory for %s on average, by the samples. That counts as waiting, though the profile "
              "has it in the functions that spin.",
              number_seconds(mean_s).text);
    return mean_s;
}

static const char *judge(const Spool *spool, const Workers *workers, Means means, Sink *sink) {
    const double notable_s = NOTABLE * means.runtime_s;
    const double spinning_s = means.spinning_s > notable_s ? take_out_spinning(workers, sink) : 0;
    const double odd_s = means.circling_s + odd_seconds(workers) / (double)workers->count;
    const double unseen_s = means.blocked_s + odd_s + (spinning_s > 0 ? 0 : means.spinning_s);
    if (means.judged_s + unseen_s > 0)
        sink_figure(sink, &(Figure){REGION_ALL, POP_UNSEEN_WAIT_FIGURE, unseen_s, ORIGIN_SAMPLED});
    if (means.judged_s <= 0 && means.useful_s - means.blocked_s > fmax(notable_s, UNSAMPLED_S))
        sink_note(sink, "pop",
                  "Spinning on memory is not checked, and counts as useful: no sample was examined for it.");
    if (means.blocked_s > notable_s)
        sink_note(sink, "pop",
                  "Balance is not checked: a worker is blocked for %s on average, as in sleep, I/O or on a pipe. That "
                  "counts as useful, but may be waiting for another.",
                  number_seconds(means.blocked_s).text);
    if (odd_s > notable_s)
        sink_note(sink, "pop",
                  "Balance is not checked: a worker may be spinning for %s on average, which counts as useful. %s",
                  number_seconds(odd_s).text,
                  2 * means.circling_s > odd_s ? "Its samples show no progress."
                                               : "Some read the clock or run integer code where others do not.");
    const double spoiling_s = fmax(notable_s, SPOILING_SHARE * (means.runtime_s - means.useful_s + spinning_s));
    if (spinning_s > spoiling_s)
        return "no log shows for whom a worker spins";
    if (spool->processes.count > 1 && means.unordered_s > spoiling_s)
        return "ranks wait for each other outside MPI, as on a semaphore, and no log shows for whom";
    return NULL;
}

// A host's spinning is for its GPU, and a lone worker has nobody to wait for.
const char *workers_judge_unseen(const Spool *spool, const ReplayedRun *log, double *useful_s, Sink *sink) {
    if (spool->device_count)
        return NULL;
    Arena arena = {0};
    Workers workers = {0};
    const Means means = gather(spool, log, useful_s, &arena, &workers);
    const char *reason = workers.count > 1 ? judge(spool, &workers, means, sink) : NULL;
    if (workers.count == 1)
        sink_figure(sink, &(Figure){REGION_ALL, POP_UNSEEN_WAIT_FIGURE, 0, ORIGIN_SAMPLED});
    arena_free(&arena);
    return reason;
}
