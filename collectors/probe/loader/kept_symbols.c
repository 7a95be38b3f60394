#include "collectors/probe/loader/kept_symbols.h"

#include <link.h>
#include <stdio.h>

#include "collectors/probe/account.h"
#include "collectors/probe/core.h"
#include "collectors/spool/code_file.h"

enum { LOADED_LIMIT = 1024, SMALL_SIZE = 256 << 10, LARGEST_SIZE = 64 << 20 }; // the sizes are those of a copy

// The latest libraries to be loaded. The loader lets in one thread at a time.
static struct { uint64_t inode, stamp; } loaded[LOADED_LIMIT];
static size_t loaded_count;

// stat, which glibc exports only since 2.33.
static bool read_status(const char *path, struct stat *status) {
    return syscall(SYS_newfstatat, AT_FDCWD, path, status, 0) == 0 && S_ISREG(status->st_mode);
}

static bool stays(const char *path) {
    static const char *const places[] = {"/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib/", "/lib64/", "/bin/"};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (strncmp(path, places[i], strlen(places[i])) == 0)
            return true;
    return strstr(path, "/libperfkin-") != NULL;
}

static bool copy_table(int from, uint64_t source, int to, const Elf64_Shdr *table) {
    char chunk[16384];
    for (uint64_t done = 0; done < table->sh_size; done += sizeof chunk) {
        const size_t size = table->sh_size - done < sizeof chunk ? table->sh_size - done : sizeof chunk;
        if (!code_file_read(from, source + done, chunk, size) || !probe_write(to, chunk, size, table->sh_offset + done))
            return false;
    }
    return true;
}

// Whoever creates the draft makes the copy. It takes only room that logs and totals can spare.
static void write_copy(int from, const char *target, uint64_t largest) {
    CodeFileHead head;
    uint64_t sources[2];
    const uint64_t size = code_file_plan_copy(from, &head, sources);
    if (!size || size > largest || !account_spend(ACCOUNT_FOR_SPARE, size))
        return;
    char draft[SPOOL_PATH_SIZE];
    probe_join(draft, target, ".part", NULL);
    const int to = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const bool is_written = to >= 0 && probe_write(to, &head, sizeof head, 0) &&
                            copy_table(from, sources[0], to, &head.sections[1]) &&
                            copy_table(from, sources[1], to, &head.sections[2]);
    if (to >= 0 && close(to) == 0 && is_written && rename(draft, target) == 0)
        return;
    if (to >= 0)
        unlink(draft);
    account_refund(ACCOUNT_FOR_SPARE, size);
}

static void copy(const char *path, uint64_t stamp, uint64_t largest) {
    char target[SPOOL_PATH_SIZE];
    probe_join(target, spool_directory, "/", probe_digits(stamp, 16, (char[24]){0}), CODE_FILE_SUFFIX, NULL);
    const int file = access(target, F_OK) == 0 ? -1 : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (file < 0)
        return;
    if (syscall(SYS_fstat, file, &status) == 0 && code_file_stamp(&status) == stamp)
        write_copy(file, target, largest);
    close(file);
}

void kept_symbols_copy(const char *path, uint64_t stamp) {
    if (stamp && !stays(path))
        copy(path, stamp, LARGEST_SIZE);
}

static void copy_if_small(void *path) {
    struct stat status;
    if (!read_status(path, &status))
        return;
    loaded[loaded_count % LOADED_LIMIT].inode = status.st_ino;
    loaded[loaded_count++ % LOADED_LIMIT].stamp = code_file_stamp(&status);
    if (status.st_uid == geteuid() && probe_process->sample_period_ns)
        copy(path, code_file_stamp(&status), SMALL_SIZE);
}

void kept_symbols_note_load(const char *path) {
    if (probe_process && strchr(path, '/') && !stays(path))
        probe_run_aside(copy_if_small, (void *)path);
}

static int note_object(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    kept_symbols_note_load(object->dlpi_name);
    return 0;
}

void kept_symbols_start(void) {
    dl_iterate_phdr(note_object, NULL);
}

uint64_t kept_symbols_stamp(const KernelMapping *mapping, const char **source) {
    static const char program[] = "/proc/self/exe";
    struct stat status;
    if (!mapping->is_deleted)
        return mapping->path[0] == '/' && read_status(mapping->path, &status) ? code_file_stamp(&status) : 0;
    if (read_status(program, &status) && status.st_ino == mapping->inode) {
        *source = program;
        return code_file_stamp(&status);
    }
    for (size_t i = loaded_count; i > 0 && loaded_count - i < LOADED_LIMIT; i--)
        if (loaded[(i - 1) % LOADED_LIMIT].inode == mapping->inode)
            return loaded[(i - 1) % LOADED_LIMIT].stamp;
    return 0;
}
