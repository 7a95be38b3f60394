// A process with too little CPU time for a spool of its own still counts, since a program may consist of thousands.
// At its end it adds its CPU time to the node's account, and appends the few samples it has to a file of the host.
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "collectors/probe/account.h"
#include "collectors/probe/core.h"
#include "collectors/probe/loader/mappings.h"

enum { SAMPLE_LIMIT = SPOOL_BUSY_US / 1000, FILE_LIMIT = 32 << 20 }; // a sample stands for a millisecond at least

static SpoolSample samples[SAMPLE_LIMIT];
static unsigned sample_count;

void short_process_sample(uint64_t address, uint32_t periods) {
    const unsigned index = __atomic_fetch_add(&sample_count, 1, __ATOMIC_RELAXED);
    if (index < SAMPLE_LIMIT)
        samples[index] = (SpoolSample){address, periods};
}

void short_process_forget(void) {
    sample_count = 0;
}

// In one write, so that those of several processes do not mix.
static void append_samples(void *unused) {
    (void)unused;
    SpoolShortSample records[SAMPLE_LIMIT];
    struct iovec parts[2 * SAMPLE_LIMIT];
    size_t count = 0, size = 0;
    for (; count < sample_count && count < SAMPLE_LIMIT; count++) {
        const SpoolOrigin *origin = &(SpoolOrigin){0};
        const SpoolMapping *mapping = mappings_find(samples[count].address, &origin);
        const char *path = mapping ? mapping->path : "";
        records[count] =
            (SpoolShortSample){*origin, mapping ? samples[count].address - mapping->start + mapping->offset : 0,
                               (uint32_t)samples[count].periods, (uint32_t)strlen(path)};
        parts[2 * count] = (struct iovec){&records[count], sizeof *records};
        parts[2 * count + 1] = (struct iovec){(void *)path, strlen(path)};
        size += sizeof *records + strlen(path);
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < 2 * (rlim_t)FILE_LIMIT) // or SIGXFSZ might kill
        return;
    char path[SPOOL_PATH_SIZE];
    probe_join(path, spool_directory, "/", probe_process->host, SPOOL_SHORT_SUFFIX, NULL);
    const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    if (lseek(file, 0, SEEK_END) < FILE_LIMIT && account_spend(ACCOUNT_FOR_SPARE, size))
        syscall(SYS_writev, file, parts, 2 * count);
    syscall(SYS_close, file);
}

void short_process_end(uint64_t cpu_us) {
    __atomic_add_fetch(&account->short_cpu, (uint32_t)((cpu_us + ACCOUNT_SHORT_CPU_US / 2) / ACCOUNT_SHORT_CPU_US),
                       __ATOMIC_RELAXED);
    if (sample_count)
        probe_run_aside(append_samples, NULL);
}
