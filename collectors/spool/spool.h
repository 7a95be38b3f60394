// The spool file: all that the probe shares with the rest of perfkin. docs/recording.md describes it.
// Each process maps a file of its own and updates it in place, so the totals outlive even SIGKILL. An unfinished job
// may wait across an upgrade, so kinds and functions are only ever appended, and a section never changes its layout.
//
//   SpoolProcess, then { SpoolSection, `size` bytes }... up to a section of kind 0 or the end of the file
#pragma once

#include <stdint.h>

#define SPOOL_MAGIC "PKSPOOL1"
#define SPOOL_SUFFIX ".spool"
#define SPOOL_SHORT_SUFFIX ".short"
#define SPOOL_DIRECTORY_VARIABLE "PERFKIN_SPOOL"
// The pass's directory, which all hosts see. Open MPI hands variables to other hosts only if they start like this one.
#define SPOOL_SHARED_VARIABLE "OMPI_" SPOOL_DIRECTORY_VARIABLE
#define SPOOL_HOST_VARIABLE "PERFKIN_SPOOL_HOST"     // set if the spool directory is that one host's
#define SPOOL_REMOTE_VARIABLE "PERFKIN_SPOOL_REMOTE" // and if `record` runs on another
// Beside a host's spool directory: one entry for each living rank, named as its root process; and the file that its
// daemon locks.
#define SPOOL_NODE_RANKS "ranks"
#define SPOOL_NODE_DAEMON "daemon"
#define SPOOL_PROBE_FILE "libperfkin-probe.so"
#define SPOOL_ROOT_VARIABLE                                                                                            \
    "PERFKIN_ROOT_PROCESS" // the owner's name (store/jobs/owner.h) of the process that `perfkin exec` was
#define SPOOL_NESTED_VARIABLE "PERFKIN_NESTED" // set if that `perfkin exec` was itself being measured
// Blank-separated names of the variables that may hold a process's rank. A+B counts only where B is set too.
#define SPOOL_RANKS_VARIABLE "PERFKIN_RANK_VARIABLES"
#define SPOOL_SIZE_VARIABLE "PERFKIN_RANK_COUNT" // of the launcher that started `perfkin exec`
#define SPOOL_NO_SAMPLING_VARIABLE "PERFKIN_NO_SAMPLING"

enum { SPOOL_ALIGNMENT = 64, SPOOL_NO_THREAD = -1 };
enum { SPOOL_BUSY_US = 20000 }; // with less CPU time, a process beside others is taken for a wrapper

typedef enum {
    SPOOL_PADDING = 1,
    SPOOL_FAILURE,         // text: why something is not measured
    SPOOL_THREAD,          // SpoolThread
    SPOOL_SAMPLES,         // SpoolSample[], a hash table; a thread adds one whenever the last is full
    SPOOL_MAPPING,         // SpoolMapping
    SPOOL_MPI_LIBRARY,     // text
    SPOOL_MPI_CALLS,       // SpoolCall[], in the order of mpi_functions.def
    SPOOL_ROOT,            // SpoolRoot
    SPOOL_COMMAND,         // the first arguments, each with its NUL
    SPOOL_ORIGIN,          // SpoolOrigin
                           // Each of these starts a hundred kinds that other headers define.
    SPOOL_COUNTERS = 100,  // the counter modules
    SPOOL_LOGGING = 200,   // the log of dependencies, and MPI
    SPOOL_MARKING = 300,   // marked regions, and activity over time
    SPOOL_THREADING = 400, // OpenMP and POSIX threads
} SpoolKind;

// As long as a cache line, so that no two threads write to the same one.
typedef struct {
    uint32_t kind;
    int32_t thread;
    uint64_t size;
    char unused[SPOOL_ALIGNMENT - 16];
} SpoolSection;

// One moment on both clocks. Two of them give the length of a tick.
typedef struct {
    uint64_t ticks, nanoseconds;
} SpoolMoment;

typedef struct {
    uint64_t user_us, system_us, max_rss_kib, page_faults, context_switches;
} SpoolUsage;

typedef struct {
    char magic[8];
    int32_t pid, parent_pid;
    int32_t launcher_rank;       // from the environment, or -1
    int32_t mpi_rank, mpi_size;  // -1 and 0 while unknown
    int32_t cpu_count, only_cpu; // of the affinity mask; only_cpu is -1 unless it holds just one
    int32_t has_ended;
    int32_t is_full;       // the file could not grow, so something is missing
    int32_t window_thread; // the thread that initialised MPI
    uint32_t sample_period_ns;
    SpoolMoment start, latest;
    uint64_t window_begin, window_end; // in ticks; 0 until they happen
    uint64_t gap_begin;                // when the pause in progress began, or 0
    uint64_t gaps;                     // the length of the finished pauses inside the window
    SpoolUsage usage;                  // as of `latest`
    char host[72], program[64], processor[152];
} SpoolProcess;

_Static_assert(sizeof(SpoolProcess) % SPOOL_ALIGNMENT == 0, "the first section must be aligned");

// Of a process that `perfkin exec` became.
typedef struct {
    int32_t has_status, status; // of exit
    int32_t is_nested;
    uint64_t tree_cpu_us; // its own at that moment, and that of all that it had waited for
} SpoolRoot;

#define SPOOL_NOT_MPI UINT32_MAX

typedef enum {
    SPOOL_ROLE_PROGRAM = 1, // the program started it
    SPOOL_ROLE_LIBRARY = 2, // a library did
    SPOOL_ROLE_OPENMP = 4,  // it was in a team
} SpoolRole;

// All in ticks. A thread that starts after another has ended continues its record.
typedef struct {
    uint64_t started;  // of the present occupant, or 0 if there is none
    uint64_t lifetime; // of those that have ended
    uint64_t entered;  // when the runtime call in progress began, or 0
    uint64_t runtime;  // spent in finished runtime calls (MPI, OpenMP, waits): the time that is not useful
    int64_t useful;    // a stopwatch for spool_stopwatch: one word, so that other threads can read it at any time
    // The stopwatch's readings when the window closed or paused, less those when it opened or resumed.
    int64_t window_useful;
    uint64_t dismissed; // when the latest parallel region that it worked for ended; written by the thread that forked
    uint64_t routine;   // the function that the latest occupant started in, or 0
    uint64_t cpu_ns;    // of the occupants that have ended, or lived until the exit
    uint32_t roles;     // the SpoolRole of every occupant
    uint32_t mpi_function; // the one in progress, or SPOOL_NOT_MPI
} SpoolThread;

typedef struct {
    uint64_t address, periods;
} SpoolSample;

// Its addresses are the spool's own, which no other mapping of the process shares (probe/loader/mappings.h).
typedef struct {
    uint64_t start, end, offset;
    char path[];
} SpoolMapping;

// Which file a mapping was of.
typedef struct {
    uint64_t start; // the mapping's
    uint64_t stamp; // see code_file.h; 0 if unknown
    uint32_t build_id_size;
    uint8_t build_id[36];
} SpoolOrigin;

// Processes that leave no spool append their samples to one file of the host: each is this, and then its path.
typedef struct {
    SpoolOrigin origin;
    uint64_t offset; // in the file
    uint32_t periods, path_size;
} SpoolShortSample;

typedef struct {
    uint64_t calls, ticks, bytes_sent, bytes_received;
} SpoolCall;

// Starting a stopwatch subtracts the time, which makes it negative, and stopping it adds the time.
static inline int64_t spool_stopwatch(int64_t stopwatch, uint64_t now) {
    if (stopwatch >= 0)
        return stopwatch;
    const int64_t reading = (int64_t)((uint64_t)stopwatch + now);
    return reading > 0 ? reading : 0;
}

static inline uint64_t spool_aligned(uint64_t size) {
    return (size + SPOOL_ALIGNMENT - 1) / SPOOL_ALIGNMENT * SPOOL_ALIGNMENT;
}
