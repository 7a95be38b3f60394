// What a source of counters offers: the kernel, or PAPI, in a library that is loaded on demand.
// Functions that return text give NULL on success, and otherwise the reason, which is valid until the next call.
// Only one thread at a time may call them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#define BACKEND_LIBRARY "libperfkin-papi.so"
#define BACKEND_SYMBOL "perfkin_counter_backend"

enum { BACKEND_EVENT_LIMIT = 64 }; // counted at once

typedef struct {
    const char *events[BACKEND_EVENT_LIMIT]; // all of one component
    size_t count;
    bool is_multiplexed;
    pid_t thread; // counted alone; 0 is the caller, with the threads and processes that it starts from now on
} CounterRequest;

typedef struct {
    int64_t count;
    int64_t enabled, running; // nanoseconds asked for, and spent on a counter; 0 if the count is scaled already
} CounterReading;

typedef struct {
    int number; // 0 is the processor's
    bool is_node_wide;
} CounterComponent;

typedef struct CounterSet CounterSet;

typedef struct {
    const char *(*open)(void);
    const char *(*version)(void);
    void (*list)(FILE *out);
    CounterComponent (*component)(const char *event); // the processor's for an unknown event
    const char *(*start)(const CounterRequest *request, CounterSet **set);
    const char *(*read)(CounterSet *set, CounterReading *readings);
    void (*stop)(CounterSet *set);
    // These may be NULL. A thread that is counted alone calls them, before its set starts and after it has stopped.
    const char *(*thread_start)(void);
    void (*thread_end)(void);
} CounterBackend;
