// The members of a tar archive, read in place. Checksums and magics are not verified: Score-P 9.4 writes wrong ones.
#pragma once

#include "base/names.h"
#include "base/parse/input.h"

enum { TAR_BLOCK = 512, TAR_NAME_BYTES = 100 };

typedef struct {
    const char *name;
    int descriptor;
    uint64_t offset, size;
} TarMember;

typedef struct {
    Names names;
    LIST(TarMember) members;
} Tar;

// The list lives in the input's arena.
bool tar_list(Tar *tar, Input *input, Error *error);
// NULL if there is none.
const TarMember *tar_find(const Tar *tar, const char *name);
// Fails if the member ends before the last byte wanted.
bool tar_read(const TarMember *member, uint64_t offset, void *bytes, size_t size, Error *error);
// Sets the error, and returns false.
bool tar_damaged(const TarMember *member, const char *problem, Error *error);
