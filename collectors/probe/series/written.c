// Counts the bytes that the program hands to the kernel for files. What MPI writes inside a call is left out, and
// MPI-IO counts by its arguments instead: so a rank has its own data, whichever rank MPI lets write it.
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collectors/probe/account.h"
#include "collectors/probe/core.h"
#include "collectors/probe/series/series.h"
#include "collectors/spool/kernel_files.h"

enum { DESCRIPTOR_LIMIT = 65536 }; // a higher one is looked at for each write

typedef enum { TARGET_UNKNOWN, TARGET_FILE, TARGET_OTHER } Target;

static SeriesWritten *record;
static uint8_t targets[DESCRIPTOR_LIMIT];
static unsigned target_count;
static int thread_count;
static long earlier_blocks; // of the programs that the process ran before this one

// Not for MPI's own threads. It outlasts the thread's end, since streams are flushed after that.
static PROBE_THREAD_LOCAL bool is_program_thread;

// The kernel's own files, and anonymous memory, pass for regular ones.
static bool is_pseudo_file(int descriptor) {
    static const char *const prefixes[] = {"/proc/", "/sys/", "/memfd:"};
    char path[48], target[8] = "";
    probe_join(path, "/proc/self/fd/", probe_digits((uint64_t)descriptor, 10, (char[24]){0}), NULL);
    const bool is_read = readlink(path, target, sizeof target - 1) > 0;
    for (size_t i = 0; is_read && i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(target, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

// Remembered, since fstat can cost a network file system a round trip.
static Target look_at(int descriptor) {
    const int saved_errno = errno;
    KernelFile status;
    const bool is_open = kernel_files_status(descriptor, &status);
    const bool is_file = is_open && status.is_regular && !is_pseudo_file(descriptor);
    const Target target = is_file ? TARGET_FILE : TARGET_OTHER;
    // A child of vfork shares this memory, but not the descriptors.
    if (is_open && descriptor < DESCRIPTOR_LIMIT && probe_process->pid == getpid()) {
        for (unsigned count = target_count; count <= (unsigned)descriptor; count = target_count)
            __sync_bool_compare_and_swap(&target_count, count, (unsigned)descriptor + 1);
        __atomic_store_n(&targets[descriptor], (uint8_t)target, __ATOMIC_RELAXED);
    }
    errno = saved_errno;
    return target;
}

bool written_counts(int descriptor, uint64_t size) {
    const ProbeThread *thread = probe_current_thread;
    if (!probe_process || !record || descriptor < 0)
        return false;
    const Target known =
        descriptor < DESCRIPTOR_LIMIT ? __atomic_load_n(&targets[descriptor], __ATOMIC_RELAXED) : TARGET_UNKNOWN;
    const bool is_programs =
        is_program_thread && !(thread && thread->in_runtime && thread->record->mpi_function != SPOOL_NOT_MPI);
    if ((known == TARGET_UNKNOWN ? look_at(descriptor) : known) != TARGET_FILE)
        return false;
    account_before_write(descriptor, size);
    return is_programs;
}

void written_add(long bytes) {
    if (bytes <= 0 || !record)
        return;
    __atomic_fetch_add(&record->bytes, (uint64_t)bytes, __ATOMIC_RELAXED);
    intervals_take_written();
}

void written_forget(unsigned first, unsigned last) {
    for (unsigned i = first; i <= last && i < target_count; i++)
        __atomic_store_n(&targets[i], TARGET_UNKNOWN, __ATOMIC_RELAXED);
}

uint64_t written_total(void) {
    uint64_t total = record ? __atomic_load_n(&record->bytes, __ATOMIC_RELAXED) : 0;
    for (int i = 0; i < thread_count; i++) {
        const SpoolCall *calls = probe_thread_at(i)->mpi_calls;
        for (uint32_t function = FUNCTION_File_open; calls && function < FUNCTION_COUNT; function++)
            total += series_writes_file(function) ? calls[function].bytes_sent : 0;
    }
    return total;
}

static long dirtied_blocks(void) {
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? usage.ru_oublock : 0;
}

static void end_process(void) {
    enum { BLOCK_BYTES = 512, MIB = 1 << 20 };
    const int saved_errno = errno;
    const uint64_t dirtied = (uint64_t)(dirtied_blocks() - earlier_blocks) * BLOCK_BYTES;
    // What all calls have written, also those of MPI and the probe.
    const uint64_t called = dirtied > SERIES_LEAST_BYPASSED ? kernel_files_field("/proc/self/io", "wchar:") : 0;
    if (record && called && dirtied > called)
        record->bypassed_mib = (uint32_t)((dirtied - called) / MIB);
    errno = saved_errno;
}

static bool start_process(void) {
    static bool has_started, sees_stdio;
    if (!has_started)
        sees_stdio = stdio_watch();
    has_started = true;
    thread_count = 0;
    earlier_blocks = dirtied_blocks();
    written_forget(0, DESCRIPTOR_LIMIT);
    record = probe_spool_add(SERIES_WRITTEN, NULL, sizeof *record);
    if (record)
        record->misses_stdio = !sees_stdio;
    return true;
}

static void start_thread(ProbeThread *thread) {
    is_program_thread = true;
    probe_raise_count(&thread_count, thread);
}

const ProbeModule written_module = {
    .name = "written", .process_start = start_process, .process_end = end_process, .thread_start = start_thread};
