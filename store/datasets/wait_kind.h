// Why one location waited for another. Runs store the names.
#pragma once

#include <string.h>

// A run keeps when its waits were in this many equal periods.
enum { WAIT_PERIODS = 64 };

typedef enum { WAIT_LATE_SENDER, WAIT_LATE_RECEIVER, WAIT_COLLECTIVE, WAIT_THREADS, WAIT_KIND_COUNT } WaitKind;

static inline const char *wait_kind_name(WaitKind kind) {
    static const char *const names[WAIT_KIND_COUNT] = {"late sender", "late receiver", "collective", "threads"};
    return names[kind];
}

// WAIT_KIND_COUNT if there is none.
static inline WaitKind wait_kind_named(const char *name) {
    WaitKind kind = 0;
    while (kind < WAIT_KIND_COUNT && strcmp(wait_kind_name(kind), name) != 0)
        kind++;
    return kind;
}
