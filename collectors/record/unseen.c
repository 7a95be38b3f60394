#include "collectors/record/unseen.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "collectors/probe/markers/sections.h"
#include "collectors/record/symbols.h"

// Launchers also look in the working directory.
static char *path_of(const char *program) {
    char *found = files_find_program(program);
    return found ? found : memory_text(program);
}

static bool is_static(int file) {
    ElfW(Ehdr) header;
    if (pread(file, &header, sizeof header, 0) != (ssize_t)sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof(ElfW(Phdr)))
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        const off_t at = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, at) != (ssize_t)sizeof segment || segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

const char *unseen_program(const char *program) {
    char *path = path_of(program);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    // The dynamic linker, run as a program, has no interpreter either.
    const bool is_linker = strncmp(files_base_name(path), "ld-", 3) == 0 || strstr(path, "/ld.so");
    const char *reason = file >= 0 && !is_linker && is_static(file) ? "is statically linked" : NULL;
    struct stat status;
    if (!reason && stat(path, &status) == 0 && status.st_mode & S_ISUID && status.st_uid != getuid())
        reason = "is set-user-id";
    if (file >= 0)
        close(file);
    free(path);
    return reason;
}

// The stubs that serial builds link have no profiling names.
static bool holds_mpi(const char *program) {
    char *path = path_of(program);
    Symbols *symbols = symbols_open(path);
    const bool holds = symbols && (symbols_define(symbols, "PMPI_Init") || symbols_define(symbols, "PMPI_Init_thread"));
    symbols_close(symbols);
    free(path);
    return holds;
}

const char *unseen_mpi(const Reading *reading) {
    const Spool *spool = reading->spool;
    if (spool->uses_mpi || !spool->processes.count)
        return NULL;
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        const char *library = spool_text(spool_section(process, MARKING_MPI_UNSEEN, SPOOL_NO_THREAD));
        if (library[0])
            return arena_format(reading->arena, "MPI (%s) was used", library);
    }
    return holds_mpi(reading->program) ? "MPI is linked statically into the program" : NULL;
}
