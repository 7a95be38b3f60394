// MAQAO's activity figures (POP3 deliverable D4.1, section 3.3), and whether ranks or threads had to share CPUs.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/markers.h"

enum { MASK_WORDS = MARKING_CPU_LIMIT / 64 };

// A thread needs a CPU of its own if it had this share of its busiest sibling's CPU time, in a process that was on a
// CPU for this share of its life.
static const double BUSY_SHARE = 0.2;
static const double SHORTEST_BUSY_S = 0.02;

static const MarkingActivity *activity_of(const Process *process, size_t thread, size_t *cpu_count) {
    const Section *section = spool_section(process, MARKING_ACTIVITY, (int)thread);
    if (!section || section->size < sizeof(MarkingActivity))
        return NULL;
    *cpu_count = (section->size - sizeof(MarkingActivity)) / sizeof(uint32_t);
    return section->bytes;
}

typedef struct {
    double cpu_s, life_s, periods, home_periods;
} ActivityTotals;

static void add_thread(Sink *sink, ActivityTotals *totals, const Process *process, size_t thread) {
    size_t cpu_count = 0;
    const MarkingActivity *activity = activity_of(process, thread, &cpu_count);
    const double life_s = spool_thread_seconds(process, thread);
    // Without samples, only an exit brings the CPU time up to date.
    if (!activity || life_s <= 0 || !(activity->cpu_ns || process->header->sample_period_ns))
        return;
    const size_t location = process->first_location + thread;
    const double cpu_s = MIN_OF((double)activity->cpu_ns * 1e-9, life_s);
    readers_add(sink, &(Metric){"cpu_time", "s", AGGREGATE_SUM, ORIGIN_MEASURED}, location, cpu_s);
    readers_add(sink, &(Metric){"on_cpu", "", AGGREGATE_MEAN, ORIGIN_MEASURED}, location, cpu_s / life_s);
    totals->cpu_s += cpu_s;
    totals->life_s += life_s;
    double periods = 0, home_periods = 0;
    for (size_t cpu = 0; cpu < cpu_count; cpu++) {
        periods += activity->periods[cpu];
        home_periods = MAX_OF(home_periods, activity->periods[cpu]);
    }
    if (periods <= 0)
        return;
    readers_add(sink, &(Metric){"affinity_stability", "", AGGREGATE_MEAN, ORIGIN_SAMPLED}, location,
                home_periods / periods);
    readers_add(sink, &(Metric){"migrations", "", AGGREGATE_SUM, ORIGIN_SAMPLED}, location,
                (double)activity->migrations);
    totals->periods += periods;
    totals->home_periods += home_periods;
}

void readers_activity(const Reading *reading) {
    Sink *sink = reading->sink;
    ActivityTotals totals = {0};
    EACH_PROCESS (process, reading->spool)
        for (size_t thread = 0; thread < process->threads.count; thread++)
            add_thread(sink, &totals, process, thread);
    if (totals.life_s <= 0)
        return;
    sink_figure(sink, &(Figure){REGION_ALL, "activity.on_cpu", totals.cpu_s / totals.life_s, ORIGIN_MEASURED});
    if (reading->run->wall_s > 0)
        sink_figure(sink, &(Figure){REGION_ALL, "activity.active_threads", totals.cpu_s / reading->run->wall_s,
                                    ORIGIN_MEASURED});
    if (totals.periods > 0)
        sink_figure(sink, &(Figure){REGION_ALL, "activity.affinity_stability", totals.home_periods / totals.periods,
                                    ORIGIN_SAMPLED});
}

typedef struct {
    const uint64_t *allowed;
    bool is_rank;
} Claim;

typedef LIST(Claim) Claims;

// Claims that are confined to some CPUs, and those CPUs.
typedef struct {
    int ranks, threads, cpus;
} Crowd;

static int count_cpus(const uint64_t *mask) {
    int count = 0;
    for (size_t i = 0; i < MASK_WORDS; i++)
        count += __builtin_popcountll(mask[i]);
    return count;
}

static double least_busy_seconds(const Process *process) {
    double most_s = 0, sum_s = 0;
    for (size_t thread = 0, cpu_count = 0; thread < process->threads.count; thread++) {
        const MarkingActivity *activity = activity_of(process, thread, &cpu_count);
        const double cpu_s = activity ? (double)activity->cpu_ns * 1e-9 : 0;
        most_s = MAX_OF(most_s, cpu_s);
        sum_s += cpu_s;
    }
    const bool is_busy = sum_s >= BUSY_SHARE * spool_thread_seconds(process, 0);
    return is_busy ? MAX_OF(BUSY_SHARE * most_s, SHORTEST_BUSY_S) : INFINITY;
}

static void add_claims(const Process *process, Arena *arena, Claims *claims) {
    const double least_s = least_busy_seconds(process);
    const size_t first = claims->count;
    for (size_t thread = 0, cpu_count = 0; thread < process->threads.count; thread++) {
        const MarkingActivity *activity = activity_of(process, thread, &cpu_count);
        const bool is_long = spool_thread_seconds(process, thread) > spool_thread_seconds(process, 0) / 2;
        if (activity && count_cpus(activity->allowed) && is_long && (double)activity->cpu_ns * 1e-9 >= least_s)
            ARENA_PUSH(arena, claims, (Claim){activity->allowed, claims->count == first});
    }
    size_t cpu_count = 0;
    const MarkingActivity *own = activity_of(process, (size_t)process->header->window_thread, &cpu_count);
    if (claims->count == first && own && count_cpus(own->allowed))
        ARENA_PUSH(arena, claims, (Claim){own->allowed, true});
}

static Crowd crowd_within(const Claims *claims, const uint64_t *mask) {
    Crowd crowd = {.cpus = count_cpus(mask)};
    for (const Claim *claim = claims->items; claim < claims->items + claims->count; claim++) {
        uint64_t outside = 0;
        for (size_t i = 0; i < MASK_WORDS; i++)
            outside |= claim->allowed[i] & ~mask[i];
        crowd.threads += !outside;
        crowd.ranks += !outside && claim->is_rank;
    }
    return crowd;
}

// Hall's condition, for each mask and for their union: more claims than CPUs cannot each have their own.
static Crowd worst_crowd(const Claims *claims) {
    uint64_t all[MASK_WORDS] = {0};
    for (size_t i = 0; i < claims->count; i++)
        for (size_t word = 0; word < MASK_WORDS; word++)
            all[word] |= claims->items[i].allowed[word];
    Crowd worst = crowd_within(claims, all);
    for (size_t i = 0; i < claims->count; i++) {
        const Crowd crowd = crowd_within(claims, claims->items[i].allowed);
        if (crowd.threads * worst.cpus > worst.threads * crowd.cpus)
            worst = crowd;
    }
    return worst;
}

static bool lives_at(const Process *process, double moment_s) {
    const double start_s = (double)process->header->start.nanoseconds * 1e-9;
    return start_s <= moment_s && moment_s <= start_s + spool_thread_seconds(process, 0);
}

static int compare_hosts(const void *left, const void *right, const void *context) {
    (void)context;
    const Process *a = *(const Process *const *)left, *b = *(const Process *const *)right;
    const int order = strcmp(a->header->host, b->header->host);
    return order ? order : COMPARE(a->rank, b->rank);
}

// The ranks of one MPI job run at once. Others may have run one after another.
static Crowd crowd_of_host(const Reading *reading, const Process *const *ranks, size_t count) {
    const bool is_one_job = reading->spool->uses_mpi && !reading->spool->has_several_worlds;
    const double middle_s = (double)ranks[0]->header->start.nanoseconds * 1e-9 + spool_thread_seconds(ranks[0], 0) / 2;
    Claims claims = {0};
    for (size_t i = 0; i < count; i++)
        if (is_one_job || lives_at(ranks[i], middle_s))
            add_claims(ranks[i], reading->arena, &claims);
    return worst_crowd(&claims);
}

void readers_shared_cores(const Reading *reading) {
    const Process *processes = reading->spool->processes.items;
    LIST(const Process *) ranks = {0};
    for (size_t i = 0; i < reading->spool->processes.count; i++)
        if (readers_leads_rank(reading->spool, i))
            ARENA_PUSH(reading->arena, &ranks, &processes[i]);
    memory_sort((void *)ranks.items, ranks.count, sizeof(const Process *), compare_hosts, NULL);
    for (size_t first = 0, end = 0; first < ranks.count; first = end) {
        const char *host = ranks.items[first]->header->host;
        while (end < ranks.count && text_equal(ranks.items[end]->header->host, host))
            end++;
        const Crowd crowd = crowd_of_host(reading, ranks.items + first, end - first);
        if (crowd.threads <= crowd.cpus)
            continue;
        const bool is_ranks = crowd.ranks > crowd.cpus;
        readers_warn(reading,
                     "%s share cores: %d %s had %d CPU%s on %s, so times include waiting for one. Use fewer, or check "
                     "the binding.",
                     is_ranks ? "Ranks" : "Threads", is_ranks ? crowd.ranks : crowd.threads,
                     is_ranks ? "ranks" : "busy threads", crowd.cpus, text_plural((size_t)crowd.cpus), host);
        return;
    }
}
