#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collectors/probe/account.h"
#include "collectors/probe/core.h"

static int launcher_rank(void) {
    char names[512] = "", *rest = names;
    const char *list = getenv(SPOOL_RANKS_VARIABLE);
    strncpy(names, list ? list : "", sizeof names - 1);
    for (char *condition; (condition = strsep(&rest, " "));) {
        const uint64_t rank = probe_number_in(strsep(&condition, "+"), UINT64_MAX);
        if (rank <= INT_MAX && (!condition || probe_number_in(condition, UINT64_MAX) <= INT_MAX))
            return (int)rank;
    }
    return -1;
}

static void describe_affinity(SpoolProcess *process) {
    cpu_set_t cpus;
    process->only_cpu = -1;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return;
    process->cpu_count = CPU_COUNT(&cpus);
    if (process->cpu_count == 1)
        process->only_cpu = sched_getcpu();
}

void describe_process(SpoolProcess *process, const char *host) {
    static int rank = -2; // a forked child has its parent's
    process->pid = getpid();
    process->launcher_rank = rank = rank < -1 ? launcher_rank() : rank;
    process->mpi_rank = -1;
    strncpy(process->host, host, sizeof process->host - 1);
}

void describe_further(SpoolProcess *process) {
    process->parent_pid = getppid();
    strncpy(process->program, program_invocation_short_name, sizeof process->program - 1);
    describe_affinity(process);
    memcpy(process->processor, account->processor, sizeof process->processor);
}
