// The socket and core of each CPU that the rank's main thread is seen on. Only the node that runs it can tell.
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "collectors/probe/account.h"
#include "collectors/probe/core.h"
#include "collectors/probe/series/series.h"
#include "collectors/spool/kernel_files.h"

typedef struct {
    int socket, first_sibling; // -1 if unknown
    bool is_read, is_noted;
} Known;

static Known cpus[MARKING_CPU_LIMIT];

static bool has_noted;

static int first_number(int cpu, const char *name) {
    char path[96];
    probe_join(path, "/sys/devices/system/cpu/cpu", probe_digits((uint64_t)cpu, 10, (char[24]){0}), name, NULL);
    return kernel_files_number(path);
}

static const Known *known(int cpu) {
    if (!cpus[cpu].is_read) {
        cpus[cpu].socket = first_number(cpu, "/topology/physical_package_id");
        cpus[cpu].first_sibling = first_number(cpu, "/topology/thread_siblings_list");
        cpus[cpu].is_read = true;
    }
    return &cpus[cpu];
}

// The kernel's core_id has gaps, so the cores before it are counted, as launchers do.
static int core_of(const Known *own) {
    if (own->first_sibling < 0 || own->first_sibling >= MARKING_CPU_LIMIT)
        return -1;
    int core = 0;
    for (int cpu = 0; cpu < own->first_sibling; cpu++)
        core += known(cpu)->first_sibling == cpu && known(cpu)->socket == own->socket;
    return core;
}

void place_note(const ProbeThread *thread, int cpu) {
    if (thread->index || cpu < 0 || cpu >= MARKING_CPU_LIMIT || cpus[cpu].is_noted)
        return;
    cpus[cpu].is_noted = has_noted = true;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const SeriesCpu place = {cpu, known(cpu)->socket, core_of(known(cpu)), account->online_cpus};
    pthread_setcancelstate(cancel_state, NULL);
    SeriesCpu *record = probe_spool_add(SERIES_CPU, NULL, sizeof *record);
    if (record)
        *record = place;
}

// For a rank that may never be sampled. Other processes are spared the reading.
static void note_rank(ProbeThread *thread) {
    if (!has_noted && ((probe_process->launcher_rank >= 0 && spool_is_worth_keeping()) || thread->mpi_calls))
        place_note(thread, sched_getcpu());
}

static bool start_process(void) {
    for (size_t i = 0; has_noted && i < MARKING_CPU_LIMIT; i++)
        cpus[i].is_noted = false;
    has_noted = false;

    return true;
}

const ProbeModule place_module = {
    .name = "place", .process_start = start_process, .thread_end = note_rank, .window_begin = note_rank};
