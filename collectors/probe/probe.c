// The life of a measured process, and the calls to its modules.
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/probe/core.h"
#include "collectors/probe/kernel_files.h"

#define PROBE_MODULE(name) extern const ProbeModule name;
#include "collectors/probe/registry.def"
#undef PROBE_MODULE

static const ProbeModule *const modules[] = {
#define PROBE_MODULE(name) &(name),
#include "collectors/probe/registry.def"
};

enum { MODULE_COUNT = sizeof modules / sizeof modules[0] };

SpoolProcess *probe_process;
bool probe_clock_is_counter, probe_has_mpi_hooks, probe_has_marker_hooks;
volatile bool probe_is_paused;
PROBE_THREAD_LOCAL volatile bool probe_is_in_hook;

// The modules that are on, and those of them that hook MPI calls.
static const ProbeModule *on[MODULE_COUNT], *hooked[MODULE_COUNT];
static int on_count, hooked_count;
// Copies, since the program may change its environment before it forks.
char spool_directory[PATH_MAX];
static char shared_directory[PATH_MAX];
bool spool_is_shared;

#define NOTIFY(count, module, hook, ...)                                                                               \
    do {                                                                                                               \
        const int saved_errno = errno;                                                                                 \
        const bool was_in_hook = probe_is_in_hook;                                                                     \
        probe_is_in_hook = true;                                                                                       \
        for (int i = 0; i < (count); i++)                                                                              \
            if ((module)->hook)                                                                                        \
                (module)->hook(__VA_ARGS__);                                                                           \
        probe_is_in_hook = was_in_hook;                                                                                \
        errno = saved_errno;                                                                                           \
    } while (0)
#define NOTIFY_FORWARDS(...) NOTIFY(on_count, on[i], __VA_ARGS__)
#define NOTIFY_BACKWARDS(...) NOTIFY(on_count, on[on_count - 1 - i], __VA_ARGS__)

void modules_thread_start(ProbeThread *thread) {
    NOTIFY_FORWARDS(thread_start, thread);
}

void modules_thread_end(ProbeThread *thread) {
    NOTIFY_BACKWARDS(thread_end, thread);
}

void probe_notify_mpi_enter(ProbeThread *thread) {
    NOTIFY(hooked_count, hooked[hooked_count - 1 - i], mpi_enter, thread);
}

void probe_notify_mpi_leave(ProbeThread *thread) {
    NOTIFY(hooked_count, hooked[i], mpi_leave, thread);
}

void probe_notify_marker(ProbeThread *thread, uint32_t left, uint32_t entered) {
    NOTIFY_FORWARDS(marker, thread, left, entered);
}

void probe_window_begin(ProbeThread *thread) {
    probe_heartbeat();
    NOTIFY_FORWARDS(window_begin, thread);
    probe_process->window_thread = thread->index;
    threads_mark_window(WINDOW_BEGIN);
}

void probe_window_end(ProbeThread *thread) {
    if (!threads_mark_window(WINDOW_END))
        return;
    NOTIFY_BACKWARDS(window_end, thread);
    probe_heartbeat();
}

void probe_window_reopen(ProbeThread *thread) {
    if (threads_mark_window(WINDOW_REOPEN))
        NOTIFY_FORWARDS(window_reopen, thread);
}

void probe_pause(void) {
    ProbeThread *thread = probe_thread();
    if (!thread || probe_is_paused)
        return;
    NOTIFY_BACKWARDS(pause, thread);
    threads_mark_window(WINDOW_PAUSE);
}

void probe_resume(void) {
    ProbeThread *thread = probe_thread();
    if (thread && threads_mark_window(WINDOW_RESUME))
        NOTIFY_FORWARDS(resume, thread);
}

void probe_fail(const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    probe_spool_text(SPOOL_FAILURE, text);
}

// Tries again if the thread was descheduled between the two clocks.
static SpoolMoment now(void) {
    enum { ATTEMPTS = 5, CLOSE_NS = 2000 };
    for (int attempt = 1;; attempt++) {
        const uint64_t before = probe_nanoseconds(), ticks = probe_ticks(), after = probe_nanoseconds();
        if (after - before < CLOSE_NS || attempt == ATTEMPTS)
            return (SpoolMoment){ticks, probe_clock_is_counter ? before + (after - before) / 2 : ticks};
    }
}

static uint64_t microseconds(struct timeval time) {
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static bool is_beating;

void probe_heartbeat(void) {
    struct rusage usage;
    if (!probe_process || __atomic_test_and_set(&is_beating, __ATOMIC_ACQUIRE))
        return;
    if (getrusage(RUSAGE_SELF, &usage) == 0)
        probe_process->usage = (SpoolUsage){
            .user_us = microseconds(usage.ru_utime),
            .system_us = microseconds(usage.ru_stime),
            .max_rss_kib = (uint64_t)usage.ru_maxrss,
            .page_faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt),
            .context_switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw),
        };
    probe_process->latest = now();
    __atomic_clear(&is_beating, __ATOMIC_RELEASE);
}

static void use_shared_directory(void) {
    memcpy(spool_directory, shared_directory, sizeof spool_directory);
    spool_is_shared = true;
}

static void start(void) {
    probe_current_thread = NULL;
    probe_is_paused = false;
    is_beating = probe_has_mpi_hooks = probe_has_marker_hooks = false;
    on_count = hooked_count = 0;
    SpoolProcess *process = spool_create(spool_directory);
    const int cause = process || spool_is_shared ? 0 : errno;
    if (cause) {
        use_shared_directory();
        process = spool_create(spool_directory);
    }
    probe_process = process;
    if (!process)
        return;
    process->start = now();
    describe_process(process);
    probe_heartbeat();
    memcpy(process->magic, SPOOL_MAGIC, sizeof process->magic);
    if (cause && cause != EFBIG)
        probe_fail("%s spooled to the store instead: %s. Choose another directory with --spool.", process->host,
                   strerror(cause));
    for (int i = 0; i < MODULE_COUNT; i++) {
        if (modules[i]->process_start && !modules[i]->process_start())
            continue;
        on[on_count++] = modules[i];
        if (modules[i]->mpi_enter || modules[i]->mpi_leave)
            hooked[hooked_count++] = modules[i];
        probe_has_marker_hooks |= modules[i]->marker != NULL;
    }
    probe_has_mpi_hooks = hooked_count > 0;
    threads_start();
    probe_heartbeat();
}

static void start_in_child(void) {
    const int saved_errno = errno;
    spool_abandon();
    start();
    errno = saved_errno;
}

__attribute__((constructor)) static void start_at_load(void) {
    const char *wanted = getenv(SPOOL_DIRECTORY_VARIABLE);
    if (!wanted || !wanted[0] || strlen(wanted) >= sizeof spool_directory)
        return;
    const int saved_errno = errno;
    const char *shared = getenv(SPOOL_HOST_VARIABLE) ? getenv(SPOOL_SHARED_VARIABLE) : NULL;
    snprintf(shared_directory, sizeof shared_directory, "%s", shared ? shared : wanted);
    memcpy(spool_directory, wanted, strlen(wanted) + 1);
    if (shared && node_is_this_host())
        node_prepare(wanted);
    else
        use_shared_directory();
    probe_clock_is_counter = kernel_files_clock_is_counter();
    start();
    pthread_atfork(NULL, NULL, start_in_child);
    errno = saved_errno;
}

// A child of vfork shares the parent's memory, and must leave it alone.
static bool is_running(void) {
    return probe_process && probe_process->pid == getpid() && !probe_process->has_ended;
}

static void mark_end(void) {
    probe_heartbeat();
    probe_process->has_ended = true;
    spool_flush();
}

__attribute__((destructor)) static void end(void) {
    if (!is_running())
        return;
    threads_end_current();
    threads_end_all();
    NOTIFY_BACKWARDS(process_end, );
    mark_end();
}

__attribute__((destructor(101))) static void leave(void) {
    node_leave();
}

// Shells and Python's worker processes leave this way. So do signal handlers, where no module's hook is safe.
PROBE_EXPORT void _exit(int status) {
    if (is_running())
        mark_end();
    node_leave();
    for (;;)
        syscall(SYS_exit_group, status);
}

PROBE_EXPORT void _Exit(int status) {
    _exit(status);
}
