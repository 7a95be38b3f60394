#include "collectors/machine/roofs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "collectors/machine/thread_team.h"
#include "collectors/spool/kernel_files.h"
#include "store/datasets/ceilings.h"

enum { MIB = 1 << 20, KERNELS_A_TEAM = 2 + (CACHE_LEVELS + 1) * STREAM_KIND_COUNT };

#define SHARING_TRIAL_S 0.06

// The best of many short trials, spread over several rounds, is likely to have met no disturbance.
typedef struct {
    int rounds;
    double slot_s, trial_s; // for one kernel in one round; for one timing
    size_t cache_multiple, least_dram_bytes;
} Effort;

static const Effort thorough = {4, 0.09, 0.005, 8, (size_t)512 * MIB}, quick = {1, 0.004, 0.001, 2, (size_t)64 * MIB};

typedef struct {
    const char *ceiling, *how;
    Microbenchmark benchmark;
    double work; // operations or bytes of all threads in one repeat
    double best; // per second
} CeilingCandidate;

typedef LIST(CeilingCandidate) CeilingCandidates;

typedef struct {
    const KernelSet *kernels;
    const Effort *effort;
    Arena *arena;
    size_t slots_done, slot_count;
    double seconds, owned_seconds;
    bool lacks_memory;
    bool is_narrow; // the processor has far wider vectors than the loops
    CeilingList ceilings;
} CeilingSearch;

const char *roofs_machine_name(Arena *arena) {
    const char *cluster = getenv("SLURM_CLUSTER_NAME");
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return cluster && *cluster ? cluster : arena_slice(arena, host, strcspn(host, "."));
}

// 0 if too little memory is free to get well past the caches.
static size_t dram_working_set(CeilingSearch *search, const CpuList *cpus) {
    size_t cached = 0;
    for (size_t level = 0; level < CACHE_LEVELS; level++)
        cached += topology_cache_share(cpus, level);
    const size_t wanted =
        MAX_OF(search->effort->cache_multiple * cached, search->effort->least_dram_bytes / cpus->count);
    const size_t spare = topology_spare_memory(search->arena) / 2 / cpus->count;
    const bool is_short = spare < MIN_OF(wanted, MAX_OF(3 * cached, (size_t)MIB));
    search->lacks_memory |= is_short;
    return is_short ? 0 : (MIN_OF(wanted, spare) + MIB - 1) / MIB * MIB;
}

static CeilingCandidates list_candidates(CeilingSearch *search, const CpuList *cpus) {
    static const char *const levels[] = {"l1", "l2", "l3", "dram"};
    const KernelSet *set = search->kernels;
    Arena *arena = search->arena;
    const double threads = (double)cpus->count;
    const double byte_steps = threads * 2 * COMPUTE_STEPS * (double)(set->chains * set->vector_bytes);
    const char *how = arena_format(arena, "%s multiply-add", set->name);
    CeilingCandidates list = {0};
    ARENA_PUSH(arena, &list, (CeilingCandidate){"fp64", how, {set->fp64, .repeats = 1}, byte_steps / sizeof(double)});
    ARENA_PUSH(arena, &list, (CeilingCandidate){"fp32", how, {set->fp32, .repeats = 1}, byte_steps / sizeof(float)});
    for (size_t level = 0; level <= CACHE_LEVELS; level++) {
        const size_t bytes = level < CACHE_LEVELS ? topology_working_set(cpus, level) : dram_working_set(search, cpus);
        for (StreamKind kind = 0; bytes && kind < STREAM_KIND_COUNT; kind++) {
            how = arena_format(arena, "%s %s, %zu %s each", set->name, kernels_stream_name(kind),
                               bytes % MIB ? bytes / 1024 : bytes / MIB, bytes % MIB ? "KiB" : "MiB");
            const Microbenchmark benchmark = {NULL, set->streams[kind], bytes, 1};
            ARENA_PUSH(arena, &list,
                       (CeilingCandidate){levels[level], how, benchmark,
                                          threads * (double)bytes * kernels_stream_traffic(kind)});
        }
    }
    return list;
}

// The first trials find how many repeats fill one, and are too short to count.
static void try_candidate(CeilingSearch *search, ThreadTeam *team, CeilingCandidate *candidate) {
    const double trial_s = search->effort->trial_s, end = task_clock() + search->effort->slot_s;
    do {
        const TeamTiming timing = thread_team_time(team, &candidate->benchmark);
        const double repeats = (double)candidate->benchmark.repeats;
        if (timing.seconds < trial_s / 2) {
            candidate->benchmark.repeats = (size_t)(repeats * fmin(trial_s / timing.seconds, 100));
            continue;
        }
        candidate->best = fmax(candidate->best, candidate->work * repeats / timing.seconds);
    } while (!task_cancelled() && (task_clock() < end || candidate->best <= 0));
}

// A short trial can slip between another program's turns on the CPU, so sharing shows only in a long one.
static void check_sharing(CeilingSearch *search, ThreadTeam *team, const CeilingCandidate *candidate) {
    Microbenchmark benchmark = candidate->benchmark;
    benchmark.repeats = 1 + (size_t)(SHARING_TRIAL_S * candidate->best / candidate->work);
    const TeamTiming timing = thread_team_time(team, &benchmark);
    search->seconds += timing.seconds;
    search->owned_seconds += timing.seconds * timing.cpu_share;
}

static void keep_best(CeilingSearch *search, const CeilingCandidates *candidates, int threads) {
    CeilingList *all = &search->ceilings;
    for (size_t i = 0; i < candidates->count; i++) {
        const CeilingCandidate *from = &candidates->items[i];
        if (search->is_narrow && !text_equal(from->ceiling, "dram"))
            continue;
        const Ceiling next = {from->ceiling,   threads,  from->best / 1e9, from->benchmark.compute != NULL,
                              ORIGIN_MEASURED, from->how};
        if (i == 0 || !text_equal(from[-1].ceiling, from->ceiling))
            ARENA_PUSH(search->arena, all, next);
        else if (next.value > all->items[all->count - 1].value)
            all->items[all->count - 1] = next;
    }
}

static bool measure_team(CeilingSearch *search, const CpuList *cpus, Error *error) {
    const CeilingCandidates candidates = list_candidates(search, cpus);
    size_t bytes = 0;
    for (size_t i = 0; i < candidates.count; i++)
        bytes = MAX_OF(bytes, candidates.items[i].benchmark.bytes);
    ThreadTeam *team = thread_team_start(cpus, bytes, error);
    if (!team)
        return false;
    const char *activity = cpus->count > 1 ? "measuring all threads" : "measuring one thread";
    for (int round = 0; round < search->effort->rounds; round++) {
        for (size_t i = 0; i < candidates.count; i++)
            if (task_progress(activity, (double)search->slots_done++ / (double)search->slot_count))
                try_candidate(search, team, &candidates.items[i]);
        check_sharing(search, team, candidates.items);
    }
    thread_team_stop(team);
    keep_best(search, &candidates, (int)cpus->count);
    return task_check(error);
}

// A program may leave a core's other hardware threads idle, so more threads cannot lower a ceiling.
static void keep_faster_of_smt(CeilingSearch *search, int cores) {
    const CeilingList *all = &search->ceilings;
    for (size_t i = 0; i < all->count; i++) {
        for (size_t j = i + 1; j < all->count && all->items[i].threads == cores; j++) {
            const Ceiling *fewer = &all->items[i];
            Ceiling *more = &all->items[j];
            if (text_equal(more->name, fewer->name) && more->value < fewer->value) {
                more->value = fewer->value;
                more->how = arena_format(search->arena, "%s, one a core", fewer->how);
            }
        }
    }
}

static void set_count(Sink *sink, const char *key, size_t count) {
    sink_set(sink, key, count ? number_exact((double)count).text : "");
}

static void describe(Sink *sink, const CpuList *cpus, size_t cores, Arena *arena) {
    struct utsname system = {0};
    uname(&system);
    sink_set(sink, "host", system.nodename);
    sink_set(sink, "architecture", system.machine);
    char processor[256] = "";
    kernel_files_name_processor(processor, sizeof processor);
    sink_set(sink, "processor", processor);
    size_t socket_count = 0, node_count = 0;
    for (size_t i = 0; i < cpus->count; i++) {
        const Cpu *cpu = &cpus->items[i];
        bool is_new_socket = true, is_new_node = true;
        for (const Cpu *other = cpus->items; other < cpu; other++) {
            is_new_socket &= other->socket != cpu->socket;
            is_new_node &= other->numa_node != cpu->numa_node;
        }
        socket_count += is_new_socket;
        node_count += is_new_node;
    }
    set_count(sink, "sockets", socket_count);
    set_count(sink, "numa_nodes", node_count);
    set_count(sink, "cores", cores);
    set_count(sink, "cpus", cpus->count);
    for (size_t level = 0; level < CACHE_LEVELS; level++)
        set_count(sink, arena_format(arena, "l%zu_bytes", level + 1), cpus->items[0].caches[level].bytes);
}

static void note_caveats(Sink *sink, const CeilingSearch *search, const CpuList *cpus) {
    const char *topic = ceilings_dataset.name;
    const double owned = search->owned_seconds / search->seconds;
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    if (owned < 0.95)
        sink_note(sink, topic,
                  "The cores were shared: the measurement had them for %.0f%% of its time, so the ceilings may be low. "
                  "Measure on an idle node, as with --slurm.",
                  100 * owned);
    if ((long)cpus->count < online)
        sink_note(sink, topic, "Measured on %zu of the node's %ld CPUs, since it was given no more.", cpus->count,
                  online);
    if (search->effort == &quick)
        sink_note(sink, topic, "A quick measurement: the ceilings are rough, and caches may flatter DRAM's.");
    if (search->is_narrow)
        sink_note(sink, topic,
                  "Only DRAM's ceiling is kept, since perfkin has no loops for this processor's wide SVE. Type in the "
                  "others with --ceiling, or take NEON's with --vectors neon.");
    if (search->lacks_memory)
        sink_note(sink, topic, "Too little memory was free to measure DRAM at every thread count; ask for more.");
    if (!cpus->items[0].caches[0].bytes)
        sink_note(sink, topic, "Linux does not tell the sizes of this processor's caches, so they were not measured.");
#if !defined(__OPTIMIZE__) || defined(__SANITIZE_ADDRESS__)
    sink_note(sink, topic, "This perfkin was built for debugging, so the ceilings are far too low.");
#endif
}

static const KernelSet *choose_kernels(const char *name, Error *error) {
    const KernelSet *set = NULL;
    for (size_t i = 0; (set = kernels_at(i)); i++)
        if (!name || text_equal(set->name, name))
            return set;
    error_raise(error, ERROR_FAILED, "this processor cannot run %s; its widest vectors are %s", name,
                kernels_at(0)->name);
    return NULL;
}

// Up to twice NEON's width, processors have as many more NEON pipes, and so the same peak.
static bool has_wide_sve(const KernelSet *set) {
    const int length = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    return length > 0 && (size_t)(length & PR_SVE_VL_LEN_MASK) > 2 * set->vector_bytes;
}

Run *roofs_measure(const RoofsRequest *request, Sink *sink, Arena *arena, Error *error) {
    const double start = task_clock();
    CeilingSearch search = {choose_kernels(request->vectors, error), request->is_quick ? &quick : &thorough, arena};
    if (!search.kernels)
        return NULL;
    search.is_narrow = !request->vectors && has_wide_sve(search.kernels);
    const CpuList cpus = topology_allowed(arena), cores = topology_cores(&cpus, arena);
    if (cpus.count == 0) {
        error_raise_errno(error, "cannot tell which CPUs this process may use");
        return NULL;
    }
    // The last core, since the first takes most interrupts.
    const CpuList one = {&cores.items[cores.count - 1], 1};
    const bool has_cores = cores.count > 1, has_smt = cpus.count > cores.count;
    search.slot_count = ((size_t)1 + has_cores + has_smt) * (size_t)search.effort->rounds * KERNELS_A_TEAM;
    if (!measure_team(&search, &one, error) || (has_cores && !measure_team(&search, &cores, error)) ||
        (has_smt && !measure_team(&search, &cpus, error)))
        return NULL;
    keep_faster_of_smt(&search, (int)cores.count);
    Run *run = ceilings_begin_run(sink, "machine", request->machine, search.ceilings.items, search.ceilings.count);
    run->threads = (int)cpus.count;
    run->wall_s = task_clock() - start;
    sink_set(sink, "vectors", search.kernels->name);
    describe(sink, &cpus, cores.count, arena);
    note_caveats(sink, &search, &cpus);
    return run;
}
