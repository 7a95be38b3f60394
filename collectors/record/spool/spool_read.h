// Reads the spool files of one pass (collectors/spool/spool.h), and decides which processes are the program's.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "collectors/record/spool/spool_files.h"
#include "collectors/spool/account.h"
#include "collectors/spool/spool.h"

typedef struct {
    uint32_t kind;
    int thread;
    const void *bytes;
    size_t size;
} Section;

typedef struct {
    const SpoolProcess *header;
    LIST(Section) sections;
    LIST(const SpoolThread *) threads; // by index
    int rank;
    bool is_replaced; // by exec; its resource usage lives on in its successor
    double tick_s;
    uint64_t end;          // in ticks: its exit, or its last sign of life
    size_t first_location; // that of its thread 0; the others follow
} Process;

typedef struct {
    // By rank, a rank's busiest first. With MPI there is one for each rank; without, a rank may have several.
    LIST(Process) processes;
    LIST(Process) bystanders; // wrapper scripts, launchers and the like
    size_t location_count;
    size_t device_count; // the last locations: each process's GPUs, in the order of its sections
    int rank_count;
    bool uses_mpi;
    bool has_several_worlds; // MPI ranks repeat, and were numbered anew
    size_t damaged_count;    // files that could not be read
    SpoolFiles files;
    NodeAccount account; // of all nodes: the sums, and the first unmeasured program
    // The processes that `perfkin exec` became: how many have not exited, the first status but 0, and their trees' CPU
    // time.
    size_t running_root_count;
    int root_status;
    double root_cpu_s;
} Spool;

// Loops over a spool's processes, and over a process's sections of one kind that have at least that size.
// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared
#define EACH_PROCESS(process, spool)                                                                                   \
    for (const Process *process = (spool)->processes.items;                                                            \
         process && process < (spool)->processes.items + (spool)->processes.count; process++)
#define EACH_SECTION(section, process, wanted, least)                                                                  \
    for (const Section *section = (process)->sections.items;                                                           \
         section < (process)->sections.items + (process)->sections.count; section++)                                   \
        if (section->kind == (wanted) && section->size + 1 > (least))
// NOLINTEND(bugprone-macro-parentheses)

bool spool_read(const char *directory, Arena *arena, Spool *spool, Error *error);
// The first section of that kind and thread, or NULL.
const Section *spool_section(const Process *process, uint32_t kind, int thread);
// "" unless the section holds text.
const char *spool_text(const Section *section);
// The file that was loaded at an address, or NULL.
const SpoolMapping *spool_mapping(const Process *process, uint64_t address);
// 0 if `to` is the earlier.
double spool_seconds(const Process *process, uint64_t from, uint64_t to);
// The used entries of all a thread's tables of samples of that kind. An address may come more than once.
typedef LIST(SpoolSample) SpoolSamples;
SpoolSamples spool_samples(const Process *process, uint32_t kind, size_t thread, Arena *arena);
// The CPU time that the samples of a thread stand for; SPOOL_NO_THREAD means all.
double spool_sampled_seconds(const Process *process, int thread);
// How long a thread lived, and how much of that it spent in MPI, OpenMP or waits, an unfinished call included.
double spool_thread_seconds(const Process *process, size_t thread);
double spool_runtime_seconds(const Process *process, size_t thread);
// The time in one MPI function, from a section of kind SPOOL_MPI_CALLS; likewise.
double spool_call_seconds(const Process *process, const Section *calls, size_t function);
// The window runs from MPI_Init to MPI_Finalize, or for as long as the process. Pauses are not part of it.
double spool_window_seconds(const Process *process);
// The part of the window in which a thread existed and was neither in a runtime nor waiting.
double spool_useful_seconds(const Process *process, size_t thread);
// False for a thread that the efficiencies leave out: a helper that hardly ran. See also spool_workers.h.
bool spool_is_worker(const Process *process, size_t thread);
