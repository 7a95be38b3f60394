#include "analysis/replay/stream.h"

#include <stdlib.h>

// The thread's next record, or NULL at the end of its log.
static const LogRecord *peek(EventStream *stream, uint32_t index) {
    StreamThread *thread = &stream->threads[index];
    if (thread->at == thread->count) {
        const ReplaySource *source = stream->source;
        thread->at = 0;
        thread->count = source->read(source->context, stream->first_location + index, thread->position, thread->records,
                                     stream->capacity);
        thread->position += thread->count;
        if (!thread->count)
            return NULL;
    }
    const LogRecord *record = &thread->records[thread->at];
    stream->is_damaged |= record->kind >= LOG_KIND_COUNT;
    return record->kind != LOG_NOTHING && record->kind < LOG_KIND_COUNT ? record : NULL;
}

static uint64_t order_at(const EventStream *stream, size_t place) {
    return stream->threads[stream->heap[place]].order;
}

static void sift_down(EventStream *stream, size_t place) {
    for (size_t child = 2 * place + 1; child < stream->heap_count; place = child, child = 2 * place + 1) {
        child += child + 1 < stream->heap_count && order_at(stream, child + 1) < order_at(stream, child);
        if (order_at(stream, place) <= order_at(stream, child))
            return;
        const uint32_t thread = stream->heap[place];
        stream->heap[place] = stream->heap[child];
        stream->heap[child] = thread;
    }
}

// Looks at the next record of the earliest thread. In one tick, what may release goes before what may acquire.
static void settle_top(EventStream *stream) {
    while (stream->heap_count) {
        const uint32_t top = stream->heap[0];
        const LogRecord *record = peek(stream, top);
        if (record && record->kind > LOG_LAST_TIMED)
            return;
        if (record)
            stream->threads[top].order = 2 * record->ticks + (record->kind == LOG_LEAVE);
        else
            stream->heap[0] = stream->heap[--stream->heap_count];
        sift_down(stream, 0);
        if (record && stream->heap[0] == top)
            return;
    }
}

static void rewind_stream(EventStream *stream) {
    stream->position = stream->count = 0;
    stream->heap_count = stream->thread_count;
    for (uint32_t i = 0; i < stream->thread_count; i++) {
        stream->threads[i] = (StreamThread){stream->threads[i].records};
        stream->heap[i] = i;
    }
}

static bool merge_batch(EventStream *stream) {
    stream->position += stream->count;
    for (stream->count = 0; stream->count < stream->capacity;) {
        settle_top(stream);
        if (!stream->heap_count)
            break;
        StreamThread *thread = &stream->threads[stream->heap[0]];
        stream->events[stream->count++] = (ReplayEvent){thread->records[thread->at++], stream->heap[0]};
    }
    return stream->count > 0;
}

static bool has_request(const LogRecord *record) {
    return record->kind == LOG_SEND ? record->flags & LOG_NAMED
                                    : (record->kind == LOG_RECEIVE || record->kind == LOG_REQUEST) && record->id;
}

static bool is_wildcard(const LogRecord *record) {
    return record->kind == LOG_RECEIVE && (record->peer == LOG_ANY || record->tag == LOG_ANY);
}

static void apply_outcome(LogRecord *posted, const LogRecord *done) {
    if (done->flags & LOG_CANCELLED) {
        posted->flags |= posted->kind == LOG_RECEIVE ? LOG_CANCELLED : LOG_WITHDRAWN;
    } else if (is_wildcard(posted) && done->flags & LOG_UNTOLD) {
        posted->flags |= LOG_UNTOLD;
    } else if (is_wildcard(posted) && !(done->flags & LOG_FREED)) {
        posted->peer = posted->peer == LOG_ANY ? done->peer : posted->peer;
        posted->tag = posted->tag == LOG_ANY ? done->tag : posted->tag;
    }
}

typedef struct {
    uint64_t position;
    bool is_wildcard;
} Posting;

static void scout_event(EventStream *stream, size_t index, Map *pending, Pool *postings, Arena *arena) {
    const LogRecord *record = &stream->events[index].record;
    if (!has_request(record) && record->kind != LOG_DONE)
        return;
    const uint64_t key = mix(0, record->id);
    Posting *posting = map_get(pending, key);
    if (record->kind != LOG_DONE) {
        if (posting && record->kind == LOG_REQUEST) // MPI_Isendrecv, whose status is that of the receive
            return;
        posting = posting ? posting : pool_take(postings);
        *posting = (Posting){stream->position + index, is_wildcard(record)};
        map_set(pending, key, posting);
    } else if (posting) {
        const bool matters = posting->is_wildcard || record->flags & LOG_CANCELLED;
        if (matters && posting->position >= stream->position)
            stream->has_near_outcomes = true;
        else if (matters)
            ARENA_PUSH(arena, &stream->far_outcomes, (StreamOutcome){posting->position, *record});
        pool_give(postings, posting);
        map_set(pending, key, NULL);
    }
}

static int compare_outcomes(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const StreamOutcome *)left)->position, ((const StreamOutcome *)right)->position);
}

void stream_open(EventStream *stream, const ReplaySource *source, size_t first_location, size_t thread_count,
                 size_t capacity, Arena *arena) {
    *stream = (EventStream){.events = ARENA_NEW(arena, ReplayEvent, capacity),
                            .source = source,
                            .first_location = first_location,
                            .thread_count = thread_count,
                            .capacity = capacity,
                            .threads = ARENA_NEW(arena, StreamThread, thread_count),
                            .heap = ARENA_NEW(arena, uint32_t, thread_count)};
    for (size_t i = 0; i < thread_count; i++)
        stream->threads[i].records = ARENA_NEW(arena, LogRecord, capacity);
    Arena scratch = {0};
    Pool postings = {&scratch, sizeof(Posting)};
    Map pending = {0};
    for (rewind_stream(stream); merge_batch(stream);)
        for (size_t i = 0; i < stream->count; i++)
            scout_event(stream, i, &pending, &postings, arena);
    free(pending.slots);
    arena_free(&scratch);
    memory_sort(stream->far_outcomes.items, stream->far_outcomes.count, sizeof(StreamOutcome), compare_outcomes, NULL);
    rewind_stream(stream);
}

static void apply_near_outcomes(EventStream *stream) {
    Map pending = {0};
    for (size_t i = 0; i < stream->count; i++) {
        LogRecord *record = &stream->events[i].record;
        if (!has_request(record) && record->kind != LOG_DONE)
            continue;
        const uint64_t key = mix(0, record->id);
        LogRecord *posted = map_get(&pending, key);
        if (posted && record->kind == LOG_DONE)
            apply_outcome(posted, record);
        if (!posted || record->kind != LOG_REQUEST)
            map_set(&pending, key, record->kind == LOG_DONE ? NULL : record);
    }
    free(pending.slots);
}

bool stream_next_batch(EventStream *stream) {
    if (!merge_batch(stream))
        return false;
    if (stream->has_near_outcomes)
        apply_near_outcomes(stream);
    for (; stream->next_far_outcome < stream->far_outcomes.count; stream->next_far_outcome++) {
        const StreamOutcome *outcome = &stream->far_outcomes.items[stream->next_far_outcome];
        if (outcome->position - stream->position >= stream->count)
            break;
        apply_outcome(&stream->events[outcome->position - stream->position].record, &outcome->done);
    }
    return true;
}
