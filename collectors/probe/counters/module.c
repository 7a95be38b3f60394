// Counts events from before main to the exit, and leaves the answer in the spool.
#include <dlfcn.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collectors/probe/counters/counting.h"
#include "collectors/probe/counters/outside.h"
#include "collectors/probe/probe.h"
#include "collectors/spool/counters.h"
#include "collectors/spool/kernel_files.h"

static pid_t owner;

// Children inherit counters, so a wrapper that counted would leave the program none of its own.
static bool is_wrapper(const char *program) {
    const char *list = getenv(COUNTING_WRAPPERS_VARIABLE);
    char *names = strdup(list ? list : ""), *rest = names;
    bool is_listed = false;
    for (const char *name; !is_listed && (name = strsep(&rest, "/"));)
        is_listed = fnmatch(name, program, 0) == 0;
    free(names);
    return is_listed;
}

// A shell between two processes that count leaves no spool to link them.
static void note_ancestors(void) {
    char ids[512] = "", path[64];
    size_t length = 0;
    for (int id = getppid(); id > 0 && length + 16 < sizeof ids; id = (int)kernel_files_field(path, "PPid:")) {
        length += (size_t)snprintf(ids + length, sizeof ids - length, "%d ", id);
        snprintf(path, sizeof path, "/proc/%d/status", id);
    }
    probe_spool_text(COUNTING_SPOOL_BEGUN, ids);
}

static bool start(void) {
    const char *request = getenv(COUNTING_VARIABLE);
    char program[4096] = "";
    Dl_info probe;
    // A forked child is counted by its parent, whose counters it must not touch.
    if (!request || owner || !dladdr(&owner, &probe))
        return false;
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0 && is_wrapper(basename(program)))
        return false;
    owner = getpid();
    note_ancestors();
    char *path = strdup(probe.dli_fname);
    if (path)
        counting_start(request, dirname(path));
    free(path);
    return true;
}

static void end(void) {
    char *answer = NULL;
    size_t size = 0;
    FILE *out = owner == getpid() ? open_memstream(&answer, &size) : NULL;
    if (!out)
        return;
    counting_report(out);
    if (fclose(out) == 0)
        probe_spool_text(COUNTING_SPOOL_ANSWER, answer);
    free(answer);
}

const ProbeModule counters_module = {.name = "counters", .process_start = start, .process_end = end};

// A module of its own, since hooks make every MPI call slower.
static bool start_outside(void) {
    return owner == getpid() && counting_excludes_mpi();
}

static void thread_start(ProbeThread *thread) {
    (void)thread;
    outside_thread_start();
}

static void thread_end(ProbeThread *thread) {
    (void)thread;
    outside_thread_end();
}

static void mpi_enter(ProbeThread *thread) {
    (void)thread;
    outside_mpi_enter();
}

static void mpi_leave(ProbeThread *thread) {
    (void)thread;
    outside_mpi_leave();
}

const ProbeModule outside_mpi_module = {
    .name = "counts outside MPI",
    .process_start = start_outside,
    .thread_start = thread_start,
    .thread_end = thread_end,
    .mpi_enter = mpi_enter,
    .mpi_leave = mpi_leave,
};
