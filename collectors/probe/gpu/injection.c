// The plugin is loaded only when a program first uses CUDA, and one that cannot be loaded costs only a note.
#include "collectors/probe/gpu/injection.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collectors/probe/gpu/totals.h"
#include "collectors/probe/probe.h"

enum { FLUSH_PERIOD_NS = 500 * 1000 * 1000, EXIT_STEP_NS = 1000 * 1000, EXIT_STEPS = 5000 };

static const GpuBackend *backend;
static pid_t owner;
static bool is_flushing; // stays set from the exit on

// Keeps the spool up to date for snapshots, and for a process that is killed.
static void *flush_regularly(void *unused) {
    for (;;) {
        nanosleep(&(struct timespec){.tv_nsec = FLUSH_PERIOD_NS}, NULL);
        if (__atomic_test_and_set(&is_flushing, __ATOMIC_ACQUIRE))
            return unused;
        backend->flush(false);
        probe_heartbeat();
        __atomic_clear(&is_flushing, __ATOMIC_RELEASE);
    }
}

static void flush_at_exit(void) {
    for (int step = 0; step < EXIT_STEPS && owner == getpid(); step++) {
        if (!__atomic_test_and_set(&is_flushing, __ATOMIC_ACQUIRE)) {
            backend->flush(true);
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = EXIT_STEP_NS}, NULL);
    }
}

// NULL, or why nothing is measured.
static const char *start(void) {
    Dl_info probe;
    char path[PATH_MAX];
    if (dlsym(RTLD_DEFAULT, "cuptiSubscribe")) // CUPTI serves one client, and that must not be at the program's cost
        return "the program, or another tool, has loaded CUPTI itself";
    const char *slash = dladdr(&owner, &probe) ? strrchr(probe.dli_fname, '/') : NULL;
    if (!slash)
        return "the probe cannot find its own directory";
    snprintf(path, sizeof path, "%.*s/" GPU_PLUGIN_FILE, (int)(slash - probe.dli_fname), probe.dli_fname);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library || !(backend = dlsym(library, GPU_BACKEND_SYMBOL)))
        return dlerror();
    const GpuCollector *collector = totals_open();
    const char *reason = collector ? backend->start(collector) : "the spool is full";
    if (reason)
        return reason;
    atexit(flush_at_exit);
    sigset_t all, before;
    pthread_t flusher;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (pthread_create(&flusher, NULL, flush_regularly, NULL) == 0)
        pthread_detach(flusher);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return NULL;
}

void *injection_start(void) {
    if (!probe_process || owner)
        return NULL;
    const int saved_errno = errno;
    owner = getpid();
    ProbeThread *thread = probe_current_thread;
    const bool is_measured = thread && !thread->in_runtime;
    if (is_measured) // as in MPI, so that the threads that start here are not the program's
        thread->in_runtime = true;
    const char *reason = start();
    if (is_measured)
        thread->in_runtime = false;
    if (reason)
        probe_fail("GPUs were not measured: %s.", reason);
    errno = saved_errno;
    return NULL;
}
