// Copying a buffer with pwrite costs less than the page faults of a mapped log, and reports a full disk as an error
// instead of SIGBUS. No descriptor stays open, since programs close what they like.
//
// Only its own thread writes a buffer, so there is no lock; the order of the stores is for a reader after SIGKILL
// (collectors/record/log/read_log_file.c). Records go through three stages, each published by one store that comes
// last (log_windows.c may drop them after the first):
//
//   1. They are written behind `used`, which then grows.
//   2. A full buffer is packed behind `packed_end`. `used` becomes 0 before that grows, so a death between the two
//      loses the last records, and never has them twice.
//   3. The packed bytes are written to the log, and then `written` grows. The reader ignores the file beyond it.
//
// Threads share only the budget, which they may overdraw by one write each, and `is_cut`. Once that is set, each ends
// its log with LOG_CUT when its buffer is next full; one record is kept free for that.
#include "collectors/probe/log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collectors/probe/account.h"
#include "collectors/probe/core.h"
#include "collectors/probe/log_windows/log_windows.h"
#include "collectors/spool/log_packing.h"

// A few milliseconds at most, so that a timeline still shows when the polling was.
enum { EMPTY_RUN_TICKS = 1 << 22 };

static LogBuffer closed; // stands for the buffer of a thread that has none
PROBE_THREAD_LOCAL LogBuffer *log_buffer = &closed;
static LogBuffer *log_buffers[PROBE_THREAD_LIMIT]; // by thread index; NULL until one has logged
static uint64_t budget, launched_ranks;
static uint64_t spent; // by this process
static bool is_cut;

static int buffer_count; // above every index that has one

// Only the first cause counts. Returns false.
static bool give_up(const char *cause) {
    if (!__atomic_exchange_n(&is_cut, true, __ATOMIC_RELAXED))
        probe_fail("The event log on %s ends early: %s. Choose a directory with more room with --spool.",
                   probe_process->host, cause);
    return false;
}

// The daemon may have moved the log away, which must not be begun again.
static bool write_at(const char *path, const void *bytes, size_t size, uint64_t offset) {
    const int file = open(path, O_WRONLY | O_CLOEXEC | (offset ? 0 : O_CREAT), 0600);
    if (file < 0)
        return false;
    const bool is_written = probe_write(file, bytes, size, offset);
    return close(file) == 0 && is_written;
}

// Zeros are written first, since a store into a hole on a full disk raises SIGBUS.
static LogBuffer *map_buffer(const char *path) {
    static LogBuffer zeros;
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return NULL;
    void *bytes = probe_write(file, &zeros, sizeof zeros, 0)
                      ? mmap(NULL, sizeof zeros, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    close(file);
    if (bytes == MAP_FAILED)
        (void)!truncate(path, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

// Ranks get equal shares, since hosts cannot tell each other what they have spent.
static uint64_t own_share(void) {
    return budget / (probe_process->mpi_size > 0 ? (uint64_t)probe_process->mpi_size : launched_ranks);
}

// The account also holds a script's many programs to the budget.
static bool spend(uint64_t size) {
    if (__atomic_load_n(&is_cut, __ATOMIC_RELAXED) || __atomic_load_n(&spent, __ATOMIC_RELAXED) + size > own_share() ||
        __atomic_load_n(&account->logged, __ATOMIC_RELAXED) + size > budget)
        return false;
    if (!account_spend(ACCOUNT_FOR_LOG, size))
        return give_up(account->state != ACCOUNT_ROOMY ? "the job needed the space"
                                                       : "it has taken its share of the free space");
    __atomic_add_fetch(&spent, size, __ATOMIC_RELAXED);
    return true;
}

// As LOG_FILE_FORMAT has it.
static void name_file(char *path, int thread, const char *suffix) {
    probe_join(path, spool_directory, "/", probe_process->host, ".",
               probe_digits((uint64_t)probe_process->pid, 10, (char[24]){0}), ".",
               probe_digits(probe_process->start.ticks, 16, (char[24]){0}), ".",
               probe_digits((uint64_t)thread, 10, (char[24]){0}), ".log", suffix, NULL);
}

static LogBuffer *open_buffer(const ProbeThread *thread) {
    char path[SPOOL_PATH_SIZE];
    name_file(path, thread->index, LOG_BUFFER_SUFFIX);
    if (!spool_keep(false))
        return &closed;
    const bool is_affordable = spend(sizeof(LogBuffer));
    LogBuffer *buffer = is_affordable ? map_buffer(path) : NULL;
    if (buffer) {
        buffer->capacity = LOG_BUFFER_RECORDS - 1;
        return buffer;
    }
    if (is_affordable)
        give_up(strerror(errno));
    __atomic_store_n(&is_cut, true, __ATOMIC_RELAXED);
    name_file(path, thread->index, "");
    uint8_t packed[1 + LOG_PACKED_MOST];
    const size_t size = log_pack(&(LogRecord){.kind = LOG_CUT, .ticks = probe_ticks()}, 1, packed);
    write_at(path, packed, size, 0);
    return &closed;
}

static bool write_packed(const ProbeThread *thread, LogBuffer *buffer) {
    char path[SPOOL_PATH_SIZE];
    name_file(path, thread->index, "");
    const size_t size = buffer->packed_end - buffer->written;
    if (!spend(size))
        return false;
    if (!write_at(path, buffer->packed, size, buffer->written))
        return give_up(strerror(errno));
    __atomic_store_n(&buffer->written, buffer->packed_end, __ATOMIC_RELEASE);
    return true;
}

// The packer's table takes the end of the buffer, so that packing needs no stack and no system call.
enum { PACKED_ROOM = LOG_BUFFER_PACKED - LOG_PLACES * sizeof(LogRecord) };

static bool pack(LogBuffer *buffer) {
    const uint32_t count = buffer->used;
    const uint64_t held = buffer->packed_end - buffer->written;
    if (__atomic_load_n(&is_cut, __ATOMIC_RELAXED) || held + count * LOG_PACKED_MOST >= PACKED_ROOM)
        return false;
    const size_t size =
        log_pack_with((void *)(buffer->packed + PACKED_ROOM), buffer->records, count, buffer->packed + held);
    __atomic_store_n(&buffer->used, 0, __ATOMIC_RELEASE);
    __atomic_store_n(&buffer->packed_end, buffer->packed_end + size, __ATOMIC_RELEASE);
    buffer->saved += count;
    __atomic_add_fetch(&log_windows.packed, size, __ATOMIC_RELAXED);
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

static void make_room(void *context) {
    const ProbeThread *thread = context;
    LogBuffer *buffer = log_buffers[thread->index];
    probe_raise_count(&buffer_count, thread);
    if (!buffer)
        log_buffers[thread->index] = open_buffer(thread);
    else if (!write_packed(thread, buffer) || !pack(buffer))
        cut(buffer);
}

LogRecord *log_make_room(const ProbeThread *thread) {
    LogBuffer *buffer = log_buffers[thread->index];
    if (!budget || (buffer && !buffer->capacity))
        return NULL;
    if (buffer && buffer != log_buffer && buffer->used + LOG_RESERVE_LIMIT <= buffer->capacity) { // an ended thread's
        log_buffer = buffer;
        return buffer->records + buffer->used;
    }
    const bool has_dropped =
        buffer && !__atomic_load_n(&is_cut, __ATOMIC_RELAXED) &&
        log_windows_drop(thread, buffer, own_share(), (uint64_t)__atomic_load_n(&buffer_count, __ATOMIC_RELAXED));
    if (!buffer || (!has_dropped && !pack(buffer)))
        probe_run_aside(make_room, (void *)thread);
    buffer = log_buffer = log_buffers[thread->index];
    return buffer->capacity ? buffer->records + buffer->used : NULL;
}

void log_cut(const ProbeThread *thread) {
    if (log_reserve(thread, 1))
        cut(log_buffers[thread->index]);
}

void log_empty_call(const ProbeThread *thread, unsigned call, uint64_t entered, uint64_t left) {
    LogRecord *at = log_reserve(thread, 2);
    if (!at)
        return;
    LogBuffer *buffer = log_buffer;
    if (log_empty_run() && left - buffer->empty_start < EMPTY_RUN_TICKS) {
        const uint64_t earlier_length = at[-1].ticks - at[-2].ticks;
        __atomic_store_n(&at[-1].ticks, left, __ATOMIC_RELAXED);
        __atomic_store_n(&at[-2].ticks, entered - earlier_length, __ATOMIC_RELEASE);
        return;
    }
    at[0] = (LogRecord){.kind = LOG_ENTER, .call = (uint16_t)call, .ticks = entered};
    at[1] = (LogRecord){.kind = LOG_LEAVE, .ticks = left};
    log_commit(at + 2);
    buffer->empty_end = buffer->saved + buffer->used;
    buffer->empty_start = entered;
}

// A forked child starts a log of its own. Pointers into the parent's buffers stay valid, but no longer reach them.
static void abandon(void) {
    for (int i = 0; i < buffer_count; i++) {
        if (!log_buffers[i])
            continue;
        if (log_buffers[i] != &closed)
            (void)!mmap(log_buffers[i], sizeof(LogBuffer), PROT_READ | PROT_WRITE,
                        MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        log_buffers[i] = NULL;
    }
    log_buffer = &closed;
    buffer_count = 0;
    log_windows = (LogWindows){0};
    spent = 0;
    is_cut = false;
}

static void discard(void *unused) {
    (void)unused;
    char path[SPOOL_PATH_SIZE];
    __atomic_store_n(&is_cut, true, __ATOMIC_RELAXED);
    for (int i = 0; i < 2 * buffer_count; i++) {
        name_file(path, i / 2, i % 2 ? LOG_BUFFER_SUFFIX : "");
        unlink(path);
    }
    account_refund(ACCOUNT_FOR_LOG, __atomic_exchange_n(&spent, 0, __ATOMIC_RELAXED));
}

void log_discard(void) {
    probe_run_aside(discard, NULL);
}

// Before the core starts, here and after a fork, since its modules log.
__attribute__((constructor(101))) static void start(void) {
    const char *wanted = getenv(SPOOL_DIRECTORY_VARIABLE);
    // The passes that are not sampled do not give a run its times either.
    if (!wanted || getenv(SPOOL_NO_SAMPLING_VARIABLE))
        return;
    budget = probe_number_in(LOG_BUDGET_VARIABLE, LOG_DEFAULT_BUDGET);
    const uint64_t ranks = probe_number_in(SPOOL_SIZE_VARIABLE, 1);
    launched_ranks = ranks ? ranks : 1;
    pthread_atfork(NULL, NULL, abandon);
}

// After the core has ended. Another host reads the buffers as soon as the launcher returns.
__attribute__((destructor(101))) static void end(void) {
    if (!probe_process || !spool_is_shared || (launched_ranks < 2 && probe_process->mpi_size < 2))
        return;
    for (int i = 0; i < buffer_count; i++)
        if (log_buffers[i] && log_buffers[i] != &closed)
            msync(log_buffers[i], sizeof(LogBuffer), MS_SYNC);
}
