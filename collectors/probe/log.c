// Copying a buffer with pwrite costs less than the page faults of a mapped log, and reports a full disk as an error
// instead of SIGBUS. No descriptor stays open, since programs close what they like.
#include "collectors/probe/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "collectors/probe/core.h"
#include "collectors/probe/log_packing.h"

enum {
    PATH_SIZE = PATH_MAX + 160,
    EMPTY_RUN_TICKS = 1 << 22, // a few milliseconds at most, so that a timeline still shows when the polling was
    MEMORY_SHARE = 16,         // a spool in RAM gets at most this part of a host's
    DISK_SHARE = 2,            // and any spool this part of the free space, since the program may need the rest
};

LogBuffer *log_buffers[PROBE_THREAD_LIMIT];

static LogBuffer closed; // stands for the buffer of a thread that could get none
static uint64_t budget, launched_ranks;
static uint64_t spent; // by this process
static bool is_cut;

static pthread_once_t host_once = PTHREAD_ONCE_INIT;
static uint64_t *host_spent, host_limit;
static const char *host_limit_cause; // NULL while it is the budget

// Also sets errno to the cause of a short write, which the kernel does not give.
static bool is_allowed(uint64_t file_size) {
    struct rlimit limit;
    const bool ok = getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= file_size; // or SIGXFSZ would kill
    errno = ok ? ENOSPC : EFBIG;
    return ok;
}

// Only the first cause counts. Returns false.
static bool give_up(const char *cause) {
    if (!__atomic_exchange_n(&is_cut, true, __ATOMIC_RELAXED))
        probe_fail("The event log on %s ends early: %s. Choose a directory with more room with --spool.",
                   probe_process->host, cause);
    return false;
}

static void limit_host(uint64_t limit, const char *cause) {
    if (limit < host_limit) {
        host_limit = limit;
        host_limit_cause = cause;
    }
}

static bool write_at(const char *path, const void *bytes, size_t size, uint64_t offset) {
    const int file = is_allowed(offset + size) ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file < 0)
        return false;
    const bool is_written = probe_write(file, bytes, size, offset) == (ssize_t)size;
    return close(file) == 0 && is_written;
}

// The first `size` bytes of a file. Zeros are appended first, since a store into a hole on a full disk raises SIGBUS.
static void *map_file(const char *path, size_t size) {
    static char zeros[LOG_BUFFER_SIZE];
    const int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        return NULL;
    const off_t length = lseek(file, 0, SEEK_END);
    const bool is_whole =
        length >= (off_t)size || (is_allowed(size) && probe_write(file, zeros, size, 0) == (ssize_t)size);
    void *bytes = is_whole ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    return bytes == MAP_FAILED ? NULL : bytes;
}

// The processes of a host keep one account, which also holds a script's many programs to the budget.
static void open_host_account(void) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s.spent", spool_directory, probe_process->host);
    host_spent = map_file(path, sizeof *host_spent);
    host_limit = budget;
    if (!host_spent)
        give_up(strerror(errno));
    struct statfs disk;
    if (!host_spent || statfs(spool_directory, &disk) != 0)
        return;
    const uint64_t free_bytes = (uint64_t)disk.f_bavail * (uint64_t)disk.f_bsize;
    if (disk.f_blocks)
        limit_host((free_bytes + __atomic_load_n(host_spent, __ATOMIC_RELAXED)) / DISK_SHARE,
                   "it has taken half of the free space");
    const uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    if (disk.f_type == TMPFS_MAGIC || (uint32_t)disk.f_type == RAMFS_MAGIC)
        limit_host(memory / MEMORY_SHARE, "the spool is in RAM, of which it has taken a sixteenth");
}

// Ranks get equal shares, since hosts cannot tell each other what they have spent.
static bool spend(uint64_t size) {
    pthread_once(&host_once, open_host_account);
    const uint64_t ranks = probe_process->mpi_size > 0 ? (uint64_t)probe_process->mpi_size : launched_ranks;
    return host_spent && !__atomic_load_n(&is_cut, __ATOMIC_RELAXED) &&
           __atomic_add_fetch(&spent, size, __ATOMIC_RELAXED) <= budget / ranks &&
           (__atomic_add_fetch(host_spent, size, __ATOMIC_RELAXED) <= host_limit ||
            (host_limit_cause && give_up(host_limit_cause)));
}

static void name_file(char *path, const ProbeThread *thread, const char *suffix) {
    snprintf(path, PATH_SIZE, "%s/" LOG_FILE_FORMAT "%s", spool_directory, probe_process->host, probe_process->pid,
             probe_process->start.ticks, thread->index, suffix);
}

static LogBuffer *open_buffer(const ProbeThread *thread) {
    char path[PATH_SIZE];
    name_file(path, thread, LOG_BUFFER_SUFFIX);
    const bool is_affordable = spend(sizeof(LogBuffer));
    LogBuffer *buffer = is_affordable ? map_file(path, sizeof *buffer) : NULL;
    if (buffer) {
        buffer->capacity = LOG_BUFFER_RECORDS - 1;
        return buffer;
    }
    if (is_affordable)
        give_up(strerror(errno));
    __atomic_store_n(&is_cut, true, __ATOMIC_RELAXED);
    name_file(path, thread, "");
    uint8_t packed[1 + LOG_PACKED_MOST];
    const size_t size = log_pack(&(LogRecord){.kind = LOG_CUT, .ticks = probe_ticks()}, 1, packed);
    write_at(path, packed, size, 0);
    return &closed;
}

static bool write_packed(const ProbeThread *thread, LogBuffer *buffer) {
    char path[PATH_SIZE];
    name_file(path, thread, "");
    const size_t size = buffer->packed_end - buffer->written;
    if (!spend(size))
        return false;
    if (!write_at(path, buffer->packed, size, buffer->written))
        return give_up(strerror(errno));
    __atomic_store_n(&buffer->written, buffer->packed_end, __ATOMIC_RELEASE);
    return true;
}

static bool save(const ProbeThread *thread, LogBuffer *buffer) {
    const uint32_t count = buffer->used;
    const bool has_room = buffer->packed_end - buffer->written + count * LOG_PACKED_MOST < sizeof buffer->packed;
    if (__atomic_load_n(&is_cut, __ATOMIC_RELAXED) || (!has_room && !write_packed(thread, buffer)))
        return false;
    const size_t size = log_pack(buffer->records, count, buffer->packed + (buffer->packed_end - buffer->written));
    // In this order, being killed in between only ends the log a little earlier.
    __atomic_store_n(&buffer->used, 0, __ATOMIC_RELEASE);
    __atomic_store_n(&buffer->packed_end, buffer->packed_end + size, __ATOMIC_RELEASE);
    buffer->saved += count;
    return true;
}

static uint64_t latest_ticks(const LogBuffer *buffer) {
    uint32_t timed_end = buffer->used;
    while (timed_end && buffer->records[timed_end - 1].kind > LOG_LAST_TIMED)
        timed_end--;
    return timed_end ? buffer->records[timed_end - 1].ticks : probe_ticks();
}

void log_moment_since(const ProbeThread *thread, uint64_t ticks) {
    if (!log_reserve(thread, 1))
        return;
    const LogBuffer *buffer = log_buffers[thread->index];
    const uint64_t latest = buffer->used || buffer->saved ? latest_ticks(buffer) : thread->record->started;
    log_timed(thread, LOG_MOMENT, ticks > latest ? ticks : latest);
}

// What happened after the last record that has a time is not known, so the cut gets that time.
static void cut(LogBuffer *buffer) {
    const uint64_t ticks = latest_ticks(buffer);
    buffer->records[buffer->used] = (LogRecord){.kind = LOG_CUT, .ticks = ticks};
    __atomic_store_n(&buffer->used, buffer->used + 1, __ATOMIC_RELEASE);
    buffer->capacity = 0;
    __atomic_store_n(&is_cut, true, __ATOMIC_RELAXED);
}

LogRecord *log_make_room(const ProbeThread *thread) {
    LogBuffer *buffer = log_buffers[thread->index];
    if (!budget || (buffer && !buffer->capacity))
        return NULL;
    const int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (!buffer)
        buffer = log_buffers[thread->index] = open_buffer(thread);
    else if (!save(thread, buffer))
        cut(buffer);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
    return buffer->capacity ? buffer->records : NULL;
}

void log_cut(const ProbeThread *thread) {
    if (log_reserve(thread, 1))
        cut(log_buffers[thread->index]);
}

void log_empty_call(const ProbeThread *thread, unsigned call, uint64_t entered, uint64_t left) {
    LogRecord *at = log_reserve(thread, 2);
    if (!at)
        return;
    LogBuffer *buffer = log_buffers[thread->index];
    if (buffer->used >= 2 && buffer->saved + buffer->used == buffer->empty_end &&
        left - buffer->empty_start < EMPTY_RUN_TICKS) {
        const uint64_t earlier_length = at[-1].ticks - at[-2].ticks;
        __atomic_store_n(&at[-1].ticks, left, __ATOMIC_RELAXED);
        __atomic_store_n(&at[-2].ticks, entered - earlier_length, __ATOMIC_RELEASE);
        return;
    }
    at[0] = (LogRecord){.kind = LOG_ENTER, .call = (uint16_t)call, .ticks = entered};
    at[1] = (LogRecord){.kind = LOG_LEAVE, .ticks = left};
    log_commit(thread, at + 2);
    buffer->empty_end = buffer->saved + buffer->used;
    buffer->empty_start = entered;
}

// A forked child starts a log of its own. Pointers into the parent's buffers stay valid, but no longer reach them.
static void abandon(void) {
    for (int i = 0; i < PROBE_THREAD_LIMIT; i++) {
        if (!log_buffers[i])
            continue;
        if (log_buffers[i] != &closed)
            (void)!mmap(log_buffers[i], sizeof(LogBuffer), PROT_READ | PROT_WRITE,
                        MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        log_buffers[i] = NULL;
    }
    spent = 0;
    is_cut = false;
}

static uint64_t number_in(const char *variable, uint64_t fallback) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : fallback;
}

// Before the core starts, here and after a fork, since its modules log.
__attribute__((constructor(101))) static void start(void) {
    const char *wanted = getenv(SPOOL_DIRECTORY_VARIABLE);
    // The passes that are not sampled do not give a run its times either.
    if (!wanted || getenv(SPOOL_NO_SAMPLING_VARIABLE))
        return;
    budget = number_in(LOG_BUDGET_VARIABLE, LOG_DEFAULT_BUDGET);
    const uint64_t ranks =
        number_in("OMPI_COMM_WORLD_SIZE", number_in("PMI_SIZE", number_in("SLURM_STEP_NUM_TASKS", 1)));
    launched_ranks = ranks ? ranks : 1;
    pthread_atfork(NULL, NULL, abandon);
}

// After the core has ended. Another host reads the buffers as soon as the launcher returns.
__attribute__((destructor(101))) static void end(void) {
    if (!probe_process || !spool_is_shared || (launched_ranks < 2 && probe_process->mpi_size < 2))
        return;
    for (int i = 0; i < PROBE_THREAD_LIMIT; i++)
        if (log_buffers[i] && log_buffers[i] != &closed)
            msync(log_buffers[i], sizeof(LogBuffer), MS_SYNC);
}
