// What the probe reads from /proc and /sys.
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/spool/account.h"

#pragma GCC visibility push(hidden)

typedef struct {
    uint64_t start, end, offset;
    int protection;   // as for mprotect
    const char *path; // valid during the call of `take`
    uint64_t inode;
    bool is_deleted;  // the file is no longer at `path`
    const char *head; // where the file's first page can be read, or NULL
} KernelMapping;

typedef void KernelMappingTaker(const KernelMapping *mapping, void *context);

// These two are safe in a signal handler. Calls `take` with the mapping that holds the address, if there is one.
void kernel_files_find_mapping(uint64_t address, KernelMappingTaker *take, void *context);
// The number that a file starts with, or -1.
int kernel_files_number(const char *path);
// That after a key such as "PPid:" in a file like /proc/self/status, or 0.
uint64_t kernel_files_field(const char *path, const char *key);

// Takes the digits that a text starts with. False, leaving `number` alone, if there are none or too many.
static inline bool kernel_files_parse_number(const char *text, uint64_t *number) {
    uint64_t value = 0;
    const char *at = text;
    for (; *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, *at - '0', &value))
            return false;
    *number = at > text ? value : *number;
    return at > text;
}

typedef struct {
    uint64_t device, size;
    uint32_t owner;
    bool is_regular, is_set_user_id;
} KernelFile;

// fstat, which glibc exports only since 2.33.
static inline bool kernel_files_status(int descriptor, KernelFile *file) {
    struct stat status;
    if (syscall(SYS_fstat, descriptor, &status) != 0)
        return false;
    *file = (KernelFile){status.st_dev, (uint64_t)status.st_size, status.st_uid, S_ISREG(status.st_mode),
                         status.st_mode & S_ISUID};
    return true;
}

// Why the loader would not preload into that program: an AccountCause, or 0.
static inline AccountCause kernel_files_preload_obstacle(const char *path) {
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[4]; // the interpreter comes before all that is loaded
    } start;
    KernelFile status = {0};
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return 0;
    const bool is_read = kernel_files_status(file, &status) && read(file, &start, sizeof start) == sizeof start;
    syscall(SYS_close, file);
    if (status.is_set_user_id && status.owner != getuid())
        return ACCOUNT_SET_USER_ID;
    // The loader itself, run as a program, has no interpreter either.
    if (!is_read || memcmp(start.header.e_ident, ELFMAG, SELFMAG) != 0 || start.header.e_phoff != sizeof start.header ||
        start.header.e_phentsize != sizeof *start.segments || strstr(path, "/ld-") || strstr(path, "/ld.so"))
        return 0;
    for (size_t i = 0; i < sizeof start.segments / sizeof *start.segments; i++)
        if (start.segments[i].p_type == PT_INTERP)
            return 0;
    return ACCOUNT_STATIC;
}

bool kernel_files_clock_is_counter(void);
// Leaves `name` as it is if the kernel gives none.
void kernel_files_name_processor(char *name, size_t size);

#pragma GCC visibility pop
