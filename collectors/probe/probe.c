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

#include "collectors/probe/account.h"
#include "collectors/probe/core.h"
#include "collectors/probe/loader/kept_symbols.h"
#include "collectors/probe/loader/mappings.h"
#include "collectors/probe/markers/markers.h"
#include "collectors/spool/kernel_files.h"

#define PROBE_MODULE(name) extern const ProbeModule name;
#include "collectors/probe/registry.def"
#undef PROBE_MODULE

static const ProbeModule *const modules[] = {
#define PROBE_MODULE(name) &(name),
#include "collectors/probe/registry.def"
};

enum { MODULE_COUNT = sizeof modules / sizeof modules[0] };
enum { EXIT_US = 500, EXIT_KIB_PER_US = 20 };

SpoolProcess *probe_process;
bool probe_clock_is_counter, probe_has_mpi_hooks, probe_has_marker_hooks;
volatile bool probe_is_paused;
PROBE_THREAD_LOCAL volatile bool probe_is_in_hook;

// The modules that are on, and those of them that hook MPI calls.
static PROBE_NEAR const ProbeModule *on[MODULE_COUNT], *hooked[MODULE_COUNT];
static int on_count, hooked_count;
// Copies, since the program may change its environment before it forks.
static char directories[2 * PATH_MAX];
char *spool_directory, *spool_shared_directory;
static PROBE_NEAR char host[HOST_NAME_MAX + 1];
bool spool_is_shared;
static pid_t root_pid;
static SpoolRoot *root;
static char **arguments;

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

// Enough of it to name the run by, as after `python -u`.
static void record_command(void) {
    enum { WORD_LIMIT = 16, WORD_SIZE = 512 };
    size_t count = 0, size = 0;
    for (; arguments && count < WORD_LIMIT && arguments[count]; count++)
        size += strnlen(arguments[count], WORD_SIZE) + 1;
    char *words = size ? probe_spool_add(SPOOL_COMMAND, NULL, size) : NULL;
    for (size_t i = 0; words && i < count; words += strlen(words) + 1)
        strncat(words, arguments[i++], WORD_SIZE);
    arguments = NULL;
}

void probe_window_begin(ProbeThread *thread) {
    probe_heartbeat();
    NOTIFY_FORWARDS(window_begin, thread);
    record_command();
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

typedef struct {
    const char *format;
    va_list arguments;
} Failure;

static void add_failure(void *context) {
    Failure *failure = context;
    char text[512];
    vsnprintf(text, sizeof text, failure->format, failure->arguments);
    probe_spool_text(SPOOL_FAILURE, text);
}

void probe_fail(const char *format, ...) {
    Failure failure = {format};
    va_start(failure.arguments, format);
    probe_run_aside(add_failure, &failure);
    va_end(failure.arguments);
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
static uint64_t own_peak_kib; // known at the end

// Linux carries ru_maxrss across exec, so it is never below that of `perfkin exec`, or of the process that forked.
static void read_own_peak(void *unused) {
    (void)unused;
    own_peak_kib = kernel_files_field("/proc/thread-self/status", "VmHWM:");
}

void probe_heartbeat(void) {
    struct rusage usage;
    if (!probe_process || __atomic_test_and_set(&is_beating, __ATOMIC_ACQUIRE))
        return;
    if (getrusage(RUSAGE_SELF, &usage) == 0)
        probe_process->usage = (SpoolUsage){
            .user_us = microseconds(usage.ru_utime),
            .system_us = microseconds(usage.ru_stime),
            .max_rss_kib = own_peak_kib ? own_peak_kib : (uint64_t)usage.ru_maxrss,
            .page_faults = (uint64_t)(usage.ru_minflt + usage.ru_majflt),
            .context_switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw),
        };
    probe_process->latest = now();
    __atomic_clear(&is_beating, __ATOMIC_RELEASE);
}

bool probe_is_root(void) {
    return root_pid == getpid();
}

static void start(void) {
    probe_current_thread = NULL;
    probe_is_paused = false;
    is_beating = probe_has_mpi_hooks = probe_has_marker_hooks = false;
    on_count = hooked_count = 0;
    own_peak_kib = 0;
    SpoolProcess *process = probe_process = spool_create();
    if (!process)
        return;
    process->start = now();
    describe_process(process, host);
    memcpy(process->magic, SPOOL_MAGIC, sizeof process->magic);
    process->latest = now();
    root = process->pid == root_pid ? probe_spool_add(SPOOL_ROOT, NULL, sizeof *root) : NULL;
    if (root)
        root->is_nested = getenv(SPOOL_NESTED_VARIABLE) != NULL;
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
    if (spool_is_worth_keeping())
        probe_heartbeat();
}

static void start_in_child(void) {
    const int saved_errno = errno;
    spool_abandon();
    mappings_forget();
    short_process_forget();
    start();
    errno = saved_errno;
}

// A child of vfork shares the parent's memory, and must leave it alone.
static bool is_running(void) {
    return probe_process && probe_process->pid == getpid() && !probe_process->has_ended;
}

static uint64_t cpu_microseconds(int whose) {
    struct rusage usage;
    return getrusage(whose, &usage) == 0 ? microseconds(usage.ru_utime) + microseconds(usage.ru_stime) : 0;
}

// The kernel carries CPU time across exec, so the last image of a process accounts for all of them.
static void mark_end(void) {
    if (spool_is_worth_keeping())
        probe_run_aside(read_own_peak, NULL);
    probe_heartbeat();
    const uint64_t cpu_us = probe_process->usage.user_us + probe_process->usage.system_us;
    // The kernel has yet to take the process down, which its parent will count too, and is no unmeasured program's
    // work.
    const uint64_t exit_us = EXIT_US + probe_process->usage.max_rss_kib / EXIT_KIB_PER_US;
    __atomic_add_fetch(&account->ended_cpu_us, cpu_us + (exit_us < cpu_us ? exit_us : cpu_us), __ATOMIC_RELAXED);
    if (root)
        root->tree_cpu_us = cpu_us + cpu_microseconds(RUSAGE_CHILDREN);
    probe_process->has_ended = true;
    if (!spool_is_worth_keeping())
        short_process_end(cpu_us);
}

// Where there are samples, those decide.
static void keep_if_busy(void) {
    if (!spool_is_worth_keeping() && !probe_process->sample_period_ns && cpu_microseconds(RUSAGE_SELF) >= SPOOL_BUSY_US)
        spool_keep(true);
}

// After all destructors, since it is registered before them.
static void leave(int status, void *unused) {
    (void)unused;
    if (!probe_process || probe_process->pid != getpid())
        return;
    if (root) {
        root->status = status & 0xff;
        root->has_status = true;
    }
    spool_finish();
    node_leave();
}

static bool open_directory(const char *wanted) {
    const char *shared = getenv(SPOOL_HOST_VARIABLE) ? getenv(SPOOL_SHARED_VARIABLE) : NULL;
    if (strlen(wanted) >= PATH_MAX || (shared && strlen(shared) >= PATH_MAX))
        return false;
    spool_shared_directory = directories;
    spool_directory = stpcpy(directories, shared ? shared : wanted) + 1;
    spool_is_shared = !shared || !node_is_this_host(host) || !account_open(wanted, host);
    probe_join(spool_directory, spool_is_shared ? spool_shared_directory : wanted, NULL);
    if (shared && node_is_this_host(host))
        node_prepare(wanted);
    return !spool_is_shared || account_open(spool_directory, host);
}

__attribute__((constructor)) static void start_at_load(int count, char **given) {
    const char *wanted = getenv(SPOOL_DIRECTORY_VARIABLE);
    const int saved_errno = errno;
    arguments = count > 0 ? given : NULL;
    root_pid = (pid_t)probe_number_in(SPOOL_ROOT_VARIABLE, 0);
    if (wanted && wanted[0] && gethostname(host, sizeof host - 1) == 0 && open_directory(wanted)) {
        probe_clock_is_counter = account->is_clock_counter;
        start();
        kept_symbols_start();
        pthread_atfork(NULL, NULL, start_in_child);
        on_exit(leave, NULL);
    }
    errno = saved_errno;
}

__attribute__((destructor)) static void end(void) {
    if (!is_running())
        return;
    keep_if_busy();
    threads_end_current();
    if (spool_is_worth_keeping()) {
        threads_end_all();
        NOTIFY_BACKWARDS(process_end, );
    }
    mark_end();
}

// Shells and Python's worker processes leave this way. So do signal handlers, where no module's hook is safe.
PROBE_EXPORT void _exit(int status) {
    if (is_running()) {
        keep_if_busy();
        if (spool_is_worth_keeping())
            activity_update_all();
        mark_end();
    }
    leave(status, NULL);
    for (;;)
        syscall(SYS_exit_group, status);
}

PROBE_EXPORT void _Exit(int status) {
    _exit(status);
}
