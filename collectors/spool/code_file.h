// What tells a file of code from a later one at its path, and the copy of its symbols that outlasts it.
// All of this is safe in a signal handler.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/mix.h"
#include "collectors/spool/spool.h"

#define CODE_FILE_SUFFIX ".symbols" // after the stamp, in hexadecimal

enum { CODE_FILE_HEAD_SIZE = 4096, CODE_FILE_SEGMENT_LIMIT = 32 };

// Without the device, whose number differs between the hosts that share a file. Never 0.
static inline uint64_t code_file_stamp(const struct stat *status) {
    const uint64_t file = mix(mix(1, status->st_ino), (uint64_t)status->st_size);
    return mix(mix(file, (uint64_t)status->st_mtim.tv_sec), (uint64_t)status->st_mtim.tv_nsec) | 1;
}

static inline bool code_file_is_elf(const Elf64_Ehdr *header) {
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64 &&
           header->e_phentsize == sizeof(Elf64_Phdr) && header->e_phnum <= CODE_FILE_SEGMENT_LIMIT;
}

static inline bool code_file_take(const char *head, uint64_t offset, void *bytes, size_t size) {
    return offset <= CODE_FILE_HEAD_SIZE - size && memcpy(bytes, head + offset, size);
}

// From the file's first CODE_FILE_HEAD_SIZE bytes, where linkers put it. Leaves `origin` alone if there is none.
static inline void code_file_find_build_id(const char *head, SpoolOrigin *origin) {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    memcpy(&header, head, sizeof header);
    for (size_t i = 0; code_file_is_elf(&header) && i < header.e_phnum &&
                       code_file_take(head, header.e_phoff + i * sizeof segment, &segment, sizeof segment);
         i++) {
        Elf64_Nhdr note;
        for (uint64_t at = segment.p_offset; segment.p_type == PT_NOTE && at - segment.p_offset < segment.p_filesz &&
                                             code_file_take(head, at, &note, sizeof note);) {
            const uint64_t value = at + sizeof note + (note.n_namesz + UINT64_C(3)) / 4 * 4;
            const size_t size = note.n_descsz < sizeof origin->build_id ? note.n_descsz : sizeof origin->build_id;
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
                code_file_take(head, value, origin->build_id, size) && !memcmp(head + at + sizeof note, "GNU", 4))
                origin->build_id_size = (uint32_t)size;
            at = value + (note.n_descsz + UINT64_C(3)) / 4 * 4;
        }
    }
}

// The copy is an ELF file too: this, and then the table of symbols and their names.
typedef struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[CODE_FILE_SEGMENT_LIMIT];
    Elf64_Shdr sections[3];
} CodeFileHead;

static inline bool code_file_read(int file, uint64_t offset, void *bytes, size_t size) {
    return offset < INT64_MAX / 2 && pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

// Fills in the copy's head, and where its two tables lie in the file. Returns the copy's size, or 0.
static inline uint64_t code_file_plan_copy(int file, CodeFileHead *head, uint64_t sources[2]) {
    *head = (CodeFileHead){0};
    Elf64_Ehdr *header = &head->header;
    Elf64_Shdr *symbols = &head->sections[1], *names = &head->sections[2], section;
    if (!code_file_read(file, 0, header, sizeof *header) || !code_file_is_elf(header) ||
        !code_file_read(file, header->e_phoff, head->segments, header->e_phnum * sizeof *head->segments))
        return 0;
    for (size_t i = 0; i < header->e_shnum && symbols->sh_type != SHT_SYMTAB &&
                       code_file_read(file, header->e_shoff + i * sizeof section, &section, sizeof section);
         i++)
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            *symbols = section;
    if (!symbols->sh_size ||
        !code_file_read(file, header->e_shoff + symbols->sh_link * sizeof *names, names, sizeof *names) ||
        (symbols->sh_size | names->sh_size) > UINT32_MAX)
        return 0;
    sources[0] = symbols->sh_offset;
    sources[1] = names->sh_offset;
    for (size_t i = 0; i < header->e_phnum; i++)
        head->segments[i].p_type = head->segments[i].p_type == PT_LOAD ? PT_LOAD : PT_NULL;
    header->e_phoff = offsetof(CodeFileHead, segments);
    header->e_shoff = offsetof(CodeFileHead, sections);
    header->e_shnum = 3;
    symbols->sh_link = header->e_shstrndx = 2;
    symbols->sh_name = names->sh_name = 0;
    symbols->sh_type = SHT_SYMTAB;
    symbols->sh_offset = sizeof *head;
    names->sh_offset = sizeof *head + symbols->sh_size;
    return names->sh_offset + names->sh_size;
}
