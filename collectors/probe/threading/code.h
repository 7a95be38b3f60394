// The executable and the libraries that a process has loaded.
#pragma once

#include <string.h>

#include "base/mix.h"
#include "collectors/probe/probe.h"

#pragma GCC visibility push(hidden)

typedef enum {
    CODE_PROGRAM, // the executable, or a language's runtime that starts threads on its behalf
    CODE_LIBRARY,
    CODE_OPENMP,
} CodeKind;

typedef struct {
    uintptr_t start, end;
    CodeKind kind;
} Code;

// The segment that holds an address, or NULL. It does not wait for a dlopen whose constructors are running.
Code *code_at(uintptr_t address);
// Copies memory that may be unreadable, or that another thread may unmap meanwhile. False unless all of it can be read.
// Safe in a signal handler.
bool code_copy(void *to, uintptr_t address, size_t size);
// Adds what can be read of such memory to a hash.
uint64_t code_hash(uint64_t hash, uintptr_t address, size_t size);
bool code_has_openmp(void);
bool code_has_ompt_tool(void);

static inline uint64_t code_hash_own(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i + sizeof hash <= size; i += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + i, sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
extern const char __ehdr_start[], _end[];

static inline bool code_is_probe(uintptr_t address) {
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_end;
}

// An address inside the call to the present function.
#define CODE_CALLER ((uintptr_t)__builtin_return_address(0) - 1)

#pragma GCC visibility pop
