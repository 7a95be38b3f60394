// The events of one process, in batches: its threads merged by time, and each request told in advance how it ends.
// Messages match in the order of posting, so a receive must know its source, or that it is cancelled, when posted.
#pragma once

#include "analysis/replay/pool.h"
#include "analysis/replay/replay.h"
#include "base/map.h"

typedef struct {
    LogRecord record;
    uint32_t thread;
} ReplayEvent;

typedef struct {
    LogRecord *records;
    size_t at, count;
    uint64_t position; // of the record after the buffer
    uint64_t order;    // of its next timed record
} StreamThread;

// The LOG_DONE that changes the event numbered `position`.
typedef struct {
    uint64_t position;
    LogRecord done;
} StreamOutcome;

typedef struct {
    ReplayEvent *events; // the batch
    size_t count;
    uint64_t position; // of the batch's first event
    bool is_damaged;

    const ReplaySource *source;
    size_t first_location, thread_count, capacity;
    StreamThread *threads;
    uint32_t *heap; // the threads that have events left, the earliest first
    size_t heap_count;
    bool has_near_outcomes;           // in the batch of their request
    LIST(StreamOutcome) far_outcomes; // in a later batch; by position
    size_t next_far_outcome;
} EventStream;

// Reads all events once. `capacity` is that of the batch and of each thread's buffer.
void stream_open(EventStream *stream, const ReplaySource *source, size_t first_location, size_t thread_count,
                 size_t capacity, Arena *arena);
// False at the end. A cancelled LOG_RECEIVE has the flag LOG_CANCELLED, and a send LOG_WITHDRAWN.
bool stream_next_batch(EventStream *stream);
