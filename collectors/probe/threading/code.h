// The executable and the libraries that a process has loaded.
#pragma once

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
// Whether the eight bytes there can be read. Safe in a signal handler.
bool code_is_readable(uintptr_t address);
bool code_has_openmp(void);
bool code_has_ompt_tool(void);

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
extern const char __ehdr_start[], _end[];

static inline bool code_is_probe(uintptr_t address) {
    return address >= (uintptr_t)__ehdr_start && address < (uintptr_t)_end;
}

// An address inside the call to the present function.
#define CODE_CALLER ((uintptr_t)__builtin_return_address(0) - 1)

#pragma GCC visibility pop
