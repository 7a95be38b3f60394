// A spool starts in memory, and becomes a file only once its process does something worth keeping: most of a script's
// processes never do. It grows by chunks that stay mapped. No descriptor stays open, since programs close what they
// like.
//
// A section is added, and the spool moved, under one spin lock. That is only taken in probe_run_aside, with all signals
// blocked and cancellation off, so no handler meets its own thread's lock and no holder is cancelled.
//
//   Adding   A section's kind is stored last. A reader stops at kind 0, so after SIGKILL it finds whole heads only.
//            Sections never move, and their contents are then written without the lock.
//   Moving   The chunks are written to the file, which is then mapped over them, so pointers stay valid. What another
//            thread stores between the two is lost; hence the move comes before pthread_create starts a second thread,
//            or else as soon as one is met.
//   fork     The child maps private memory over the parent's chunks, frees the lock, whose holder it may lack, and
//   begins
//            a spool of its own.
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/probe/account.h"
#include "collectors/probe/core.h"
#include "collectors/spool/markers.h"
#include "collectors/spool/series.h"
#include "collectors/spool/threading.h"

enum {
    FIRST_CHUNK_SIZE = 8 * 1024,
    CHUNK_LIMIT = 128,
    IMAGE_LIMIT = 10000, // execs of one process
};

typedef enum { IN_MEMORY, IN_FILE, NOWHERE } Place; // the last is in memory too, for lack of room

typedef struct {
    char *bytes;
    size_t size;
} Chunk;

static PROBE_NEAR Chunk chunks[CHUNK_LIMIT];
static size_t chunk_count, used, file_size; // `used` is of the last chunk
static Place place;
static bool is_locked, is_worthy, is_rank, is_in_store, is_on_account;
static char path[SPOOL_PATH_SIZE];

bool probe_write(int file, const void *bytes, size_t size, uint64_t offset) {
    struct rlimit limit;
    const bool is_allowed =
        getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= offset + size; // or SIGXFSZ would kill
    errno = is_allowed ? ENOSPC : EFBIG; // the first is the cause of a short write
    return is_allowed && syscall(SYS_pwrite64, file, bytes, size, offset) == (long)size;
}

// The blocks are written out first, since a store into a hole on a full disk raises SIGBUS.
static bool write_chunks(int file, size_t first, size_t offset) {
    for (size_t i = first, at = offset; i < chunk_count; at += chunks[i++].size)
        if (!probe_write(file, chunks[i].bytes, chunks[i].size, at))
            return false;
    for (size_t i = first, at = offset; i < chunk_count; at += chunks[i++].size)
        if (mmap(chunks[i].bytes, chunks[i].size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, (off_t)at) ==
            MAP_FAILED)
            return false;
    return true;
}

static void write_last_chunk(void *ok) {
    const int file = open(path, O_RDWR | O_CLOEXEC);
    *(bool *)ok = file >= 0 && write_chunks(file, chunk_count - 1, file_size);
    if (file >= 0)
        close(file);
}

static bool extend_file(size_t size) {
    bool ok = false;
    if (!is_on_account || account_spend(ACCOUNT_FOR_TOTALS, size))
        stacks_run_with_files(write_last_chunk, &ok);
    return ok;
}

static bool add_chunk(size_t needed) {
    const size_t unit = (size_t)getpagesize(), wanted = needed > file_size / 2 ? needed : file_size / 2;
    const size_t size = (wanted + unit - 1) / unit * unit;
    void *bytes = chunk_count < CHUNK_LIMIT
                      ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return false;
    const Chunk *last = chunk_count ? &chunks[chunk_count - 1] : NULL;
    chunks[chunk_count++] = (Chunk){bytes, size};
    if (place == IN_FILE && !extend_file(size)) {
        munmap(bytes, size);
        chunk_count--;
        return false;
    }
    if (last && used < last->size) {
        SpoolSection *padding = (void *)(last->bytes + used);
        padding->size = last->size - used - sizeof *padding;
        padding->kind = SPOOL_PADDING;
    }
    file_size += size;
    used = 0;
    return true;
}

SpoolProcess *spool_create(void) {
    if (!add_chunk(FIRST_CHUNK_SIZE))
        return NULL;
    used = sizeof(SpoolProcess);
    return (void *)chunks[0].bytes;
}

static bool create_file(const char *directory) {
    int file = -1;
    for (unsigned image = 0; file < 0 && image < IMAGE_LIMIT && (!image || errno == EEXIST); image++) {
        probe_join(path, directory, "/", probe_process->host, ".",
                   probe_digits((uint64_t)probe_process->pid, 10, (char[24]){0}), ".",
                   probe_digits(image, 10, (char[24]){0}), SPOOL_SUFFIX, NULL);
        file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    if (file < 0)
        return false;
    const bool ok = write_chunks(file, 0, 0);
    close(file);
    if (!ok)
        unlink(path);
    is_in_store = directory == spool_shared_directory || spool_is_shared;
    return ok;
}

// A rank that the node has no room for goes to the store, since without it there is no run.
static void move_to_file(void *unused) {
    (void)unused;
    describe_further(probe_process);
    is_on_account = account_spend(ACCOUNT_FOR_PROCESS, file_size);
    const bool stays = is_on_account && __atomic_load_n(&account->state, __ATOMIC_RELAXED) == ACCOUNT_ROOMY;
    const bool is_made =
        (stays && create_file(spool_directory)) || ((is_on_account || is_rank) && create_file(spool_shared_directory));
    place = is_made ? IN_FILE : NOWHERE;
}

static void lock(void) {
    while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE))
        sched_yield();
}

static void keep(bool is_worth_keeping) {
    const bool was_dropped = is_worthy && place == NOWHERE;
    is_worthy |= is_worth_keeping;
    if (place == IN_MEMORY)
        stacks_run_with_files(move_to_file, NULL);
    if (is_worthy && place == NOWHERE && !was_dropped)
        __atomic_add_fetch(&account->dropped_count, 1, __ATOMIC_RELAXED);
}

static void keep_locked(void *is_worth_keeping) {
    lock();
    keep(*(const bool *)is_worth_keeping);
    __atomic_clear(&is_locked, __ATOMIC_RELEASE);
}

// A child of vfork shares this memory, but is another process.
bool spool_keep(bool is_worth_keeping) {
    if ((place == IN_MEMORY || (is_worth_keeping && !is_worthy)) && probe_process->pid == getpid())
        probe_run_aside(keep_locked, &is_worth_keeping);
    return place == IN_FILE;
}

bool spool_is_worth_keeping(void) {
    return is_worthy;
}

void spool_abandon(void) {
    for (size_t i = 0; place == IN_FILE && i < chunk_count; i++)
        (void)!mmap(chunks[i].bytes, chunks[i].size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
                    -1, 0);
    chunk_count = used = file_size = 0;
    place = IN_MEMORY;
    is_locked = is_worthy = is_rank = false;
}

// Another host reads a file in the store as soon as the launcher returns.
void spool_finish(void) {
    if (place == IN_FILE && !is_worthy) {
        unlink(path);
        if (is_on_account)
            account_refund(ACCOUNT_FOR_PROCESS, file_size);
        log_discard();
    } else if (place == IN_FILE && is_in_store && (probe_process->launcher_rank >= 0 || is_rank)) {
        for (size_t i = 0; i < chunk_count; i++)
            msync(chunks[i].bytes, chunks[i].size, MS_SYNC);
    }
}

// Any process may have these. Whatever else it records is something that the user will want.
static bool is_routine(uint32_t kind) {
    return kind == SPOOL_THREAD || kind == SPOOL_SAMPLES || kind == SPOOL_MAPPING || kind == SPOOL_ORIGIN ||
           kind == MARKING_ACTIVITY || kind == SERIES_WRITTEN || kind == SERIES_CPU || kind == SERIES_HEAD ||
           kind == SPOOL_CONSTRUCTS || kind == SPOOL_OPENMP_FACT || kind == SPOOL_UNSEEN;
}

typedef struct {
    SpoolSection head;
    void *bytes;
} Addition;

static void add_section(void *context) {
    Addition *addition = context;
    const size_t needed = sizeof(SpoolSection) + spool_aligned(addition->head.size);
    lock();
    is_rank |= addition->head.kind == SPOOL_MPI_CALLS || addition->head.kind == SPOOL_ROOT;
    if (!is_routine(addition->head.kind))
        keep(true);
    if (used + needed <= chunks[chunk_count - 1].size || add_chunk(needed)) {
        SpoolSection *section = (void *)(chunks[chunk_count - 1].bytes + used);
        used += needed;
        section->thread = addition->head.thread;
        section->size = addition->head.size;
        __atomic_store_n(&section->kind, addition->head.kind, __ATOMIC_RELEASE);
        addition->bytes = section + 1;
    } else {
        probe_process->is_full = true;
    }
    __atomic_clear(&is_locked, __ATOMIC_RELEASE);
}

void *probe_spool_add(uint32_t kind, const ProbeThread *thread, size_t size) {
    Addition addition = {{kind, thread ? thread->index : SPOOL_NO_THREAD, size}};
    if (probe_process && !probe_process->is_full)
        probe_run_aside(add_section, &addition);
    return addition.bytes;
}

void probe_spool_text(uint32_t kind, const char *text) {
    const size_t size = strlen(text) + 1;
    char *bytes = probe_spool_add(kind, NULL, size);
    if (bytes)
        memcpy(bytes, text, size);
}
