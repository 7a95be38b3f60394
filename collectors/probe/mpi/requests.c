#include "collectors/probe/mpi/requests.h"

#include <stdlib.h>

#include "collectors/probe/mpi/bytes.h"
#include "collectors/probe/mpi/polls.h"
#include "collectors/probe/mpi/table.h"

enum { PEEK_LIMIT_NS = 1000000000, NOT_PEEKED = INT32_MIN, MPICH_ERR_PENDING = 18 };

typedef struct {
    TableEntry entry;
    uint64_t serial; // the log has its low half
    bool is_pending; // the log awaits its completion
    bool is_named;   // it may be a LOG_NAMED send under way
    bool is_persistent;
    bool is_cancelling; // MPI_Cancel was called, and the status tells whether it worked
    Wildcard wildcard;
    uint32_t group;
    Receipt receipt;
    Persistent start;
} Request;

// Its lock guards the rest too.
HandleTable requests_table = TABLE_EMPTY(requests_table);
static TableEntry *spares;
static uint64_t newest;
static size_t persistent_count;

// A thread's room for the requests and statuses of a call that has many. It is kept, since polls come often.
typedef struct {
    Word *requests;
    size_t capacity;
} RequestRoom;

static RequestRoom rooms[PROBE_THREAD_LIMIT];
static Receipt lost_receipt; // of requests for which there was no memory
PROBE_THREAD_LOCAL Receipt *requests_receipt;
bool requests_have_names;

static inline uint64_t take_serial(void) {
    const uint64_t serial = newest + ((uint32_t)newest == UINT32_MAX ? 2 : 1); // the log has no request 0
    __atomic_store_n(&newest, serial, __ATOMIC_RELAXED);
    return serial;
}

// A spare keeps its number, since a repeated record packs into one byte. Not so among concurrent threads, of which one
// may log its start before another has logged the last end.
CALL_INLINE Request *add(Word handle, Wildcard wildcard, uint32_t group) {
    Request *request = spares ? (Request *)spares : calloc(1, sizeof *request);
    requests_receipt = request ? &request->receipt : &lost_receipt;
    if (!request)
        return NULL;
    if (__builtin_expect(!spares || abi.is_concurrent, 0))
        request->serial = take_serial();
    spares = request->entry.next;
    request->entry.handle = handle;
    request->receipt = (Receipt){0};
    request->group = group;
    request->is_pending = request->is_named = request->is_persistent = request->is_cancelling = false;
    request->wildcard = wildcard;
    table_add(&requests_table, &request->entry);
    return request;
}

static void free_persistent(const Persistent *start) {
    free(start->records);
    free(start->partitions);
}

static inline void forget(TableEntry **link) {
    Request *request = (Request *)*link;
    table_remove(&requests_table, link);
    if (request->is_persistent) {
        persistent_count--;
        free_persistent(&request->start);
    }
    request->entry.next = spares;
    spares = &request->entry;
}

static inline bool needs_status(const Request *request) {
    return request->wildcard == WILDCARD_IN_STATUS || request->is_cancelling;
}

static inline bool receives_partitions(const Request *request) {
    const Partitions *partitions = request->is_persistent ? request->start.partitions : NULL;
    return partitions && partitions->messages[0].kind == LOG_RECEIVE;
}

uint32_t requests_add(Word handle, Wildcard wildcard, uint32_t group) {
    table_lock(&requests_table);
    Request *request = add(handle, wildcard, group);
    if (request)
        request->is_pending = true;
    const uint32_t id = request ? (uint32_t)request->serial : 0;
    table_unlock(&requests_table);
    return id;
}

// It may be a LOG_NAMED send.
static Request *add_unlogged(Word handle, uint32_t group) {
    Request *request = add(handle, WILDCARD_NONE, group);
    if (request)
        request->is_named = true;
    return request;
}

void requests_add_unlogged(Word handle, uint32_t group) {
    table_lock(&requests_table);
    add_unlogged(handle, group);
    table_unlock(&requests_table);
}

void requests_add_persistent(Word handle, Wildcard wildcard, uint32_t group, const Persistent *start) {
    table_lock(&requests_table);
    Request *request = add(handle, wildcard, group);
    if (request) {
        request->is_persistent = true;
        persistent_count++;
        request->start = *start;
        for (size_t i = 0; i < start->record_count; i++)
            if (start->records[i].kind != LOG_SEND)
                start->records[i].id = (uint32_t)request->serial;
        if (receives_partitions(request)) { // the first partition can be waited for by itself
            start->partitions->messages[0].id = (uint32_t)take_serial();
            start->partitions->messages[1].id = (uint32_t)request->serial;
        }
    } else {
        free_persistent(start);
    }
    table_unlock(&requests_table);
}

void requests_start(const MpiCall *call) {
    const MpiFunction *function = call->function;
    const int count = function->request_count ? call_integer(call, function->request_count) : 1;
    MpiBytes sum = {0};
    log_put(call->thread, (LogRecord){LOG_ENTER, .call = (uint16_t)call->id, .ticks = call->entered});
    table_lock(&requests_table);
    for (int i = 0; i < count; i++) {
        Request *request =
            (Request *)*table_find(&requests_table, abi_handle_at(call->arguments[function->request], (size_t)i));
        if (!request || !request->is_persistent) { // made by an extension, or in a callback
            log_add(call->thread, (LogRecord){LOG_UNORDERED});
            continue;
        }
        const Persistent *start = &request->start;
        request->is_cancelling = false;
        sum.sent += start->bytes.sent;
        sum.received += request->receipt.room ? 0 : start->bytes.received;
        request->receipt.function = call->id;
        request->receipt.is_due = request->receipt.room && call->totals;
        if (!request->receipt.room)
            traffic_note_send(call, request->entry.handle, request->group, start->target, start->bytes.sent);
        traffic_thread(call)->latest_group = request->group;
        traffic_count_message(call, start->target, start->bytes.sent);
        for (size_t j = 0; j < start->record_count; j++) {
            log_put(call->thread, start->records[j]);
            request->is_pending |= start->records[j].kind != LOG_SEND;
            request->is_named = start->records[j].kind == LOG_SEND;
        }
        if (start->partitions)
            partitions_start(call, start->partitions);
        request->is_pending |= receives_partitions(request);
    }
    table_unlock(&requests_table);
    log_put(call->thread, (LogRecord){LOG_LEAVE, .ticks = call->left});
    traffic_count_operation(call, traffic_thread(call)->latest_group, sum.sent);
    if (call->totals) {
        call->totals->bytes_sent += sum.sent;
        call->totals->bytes_received += sum.received;
    }
}

void requests_cancel(const MpiCall *call) {
    const Word handle = call_handle(call, 1);
    table_lock(&requests_table);
    Request *request = (Request *)*table_find(&requests_table, handle);
    if (!request && !abi.is_open_mpi) // a send, as in traffic_note_send
        request = add_unlogged(handle, traffic_thread(call)->latest_group);
    if (request)
        request->is_cancelling = true;
    table_unlock(&requests_table);
}

void requests_mark_partitions(const MpiCall *call) {
    table_lock(&requests_table);
    const Request *request =
        (const Request *)*table_find(&requests_table, abi_handle(call->arguments[call->function->request]));
    const bool is_logged = request && request->is_persistent && request->start.partitions &&
                           partitions_log(call, request->start.partitions);
    const uint32_t group = request ? request->group : traffic_thread(call)->latest_group;
    table_unlock(&requests_table);
    traffic_count_operation(call, group, 0);
    if (!is_logged)
        log_empty_call(call->thread, call->id, call->entered, call->left);
}

CALL_INLINE size_t request_count(const MpiCall *call, const MpiFunction *function) {
    const int count = function->request_count ? call_integer(call, function->request_count) : 1;
    return count > 0 && call->arguments[function->request] ? (size_t)count : 0;
}

CALL_INLINE Word request_at(const MpiCall *call, const MpiFunction *function, size_t index) {
    const Word argument = call->arguments[function->request];
    return function->keeps_requests && !function->request_count ? abi_handle(argument) : abi_handle_at(argument, index);
}

static inline int32_t *outcome_at(const MpiCall *call, size_t index) {
    return (int32_t *)(call->outcomes + index * abi.status_size);
}

static inline bool is_persistent(const Request *request) {
    return request->is_persistent;
}

// False if it is not known.
CALL_INLINE bool has_property(Word handle, bool (*property)(const Request *)) {
    table_lock(&requests_table);
    const Request *request = (const Request *)*table_find(&requests_table, handle);
    const bool has = request && property(request);
    table_unlock(&requests_table);
    return has;
}

static inline bool has_persistent(const MpiCall *call) {
    for (size_t i = 0; i < call->request_count; i++)
        if (has_property(call->requests[i], is_persistent))
            return true;
    return false;
}

// Without statuses, Open MPI 5, which brought sessions, overlooks a request that failed before the call.
static inline bool may_overlook_failure(const MpiCall *call) {
    for (size_t i = 0; mpi.group_from_session_pset && i < call->request_count; i++) {
        const int32_t *status = abi_pointer(call->requests[i] + abi.request_status);
        if (!abi.request_status || (call->requests[i] && status[abi.status_error] != 0))
            return true;
    }
    return false;
}

// When a request fails, MPI_Waitall behaves differently if it is given statuses. MPICH's leaves requests behind, which
// finish_failed_waitall frees. Open MPI's hides the failure of a persistent request, so with such it gets none: they
// outlive the call and keep their own status, and the probe peeks at the others beforehand.
CALL_INLINE void want_statuses(MpiCall *call, const MpiFunction *function, void *room) {
    Word *given = &call->arguments[function->status];
    const bool is_waitall = call->id == FUNCTION_Waitall;
    if (*given != abi.status_ignore) {
        call->outcomes = abi_pointer(*given);
    } else if (is_waitall && abi.is_open_mpi && persistent_count &&
               (requests_table.count == persistent_count || has_persistent(call))) {
        call->must_peek = requests_table.count > persistent_count || !abi.request_status;
        call->outcomes = call->must_peek ? room : NULL;
    } else if (is_waitall && abi.is_open_mpi && may_overlook_failure(call)) {
        call->must_peek = true;
        call->outcomes = room;
    } else {
        call->outcomes = room;
        call->has_lent_statuses = true;
        *given = (Word)room;
        for (size_t i = 0; is_waitall && abi.version >= 41 && i < call->request_count; i++)
            outcome_at(call, i)[abi.status_error] = 0;
    }
}

static bool grow_room(RequestRoom *room, size_t count) {
    free(room->requests);
    room->requests = malloc(2 * count * (sizeof(Word) + sizeof(MpiStatus)));
    room->capacity = room->requests ? 2 * count : 0;
    return room->requests != NULL;
}

CALL_INLINE void before(MpiCall *call, const MpiFunction *function) {
    const size_t count = request_count(call, function);
    void *statuses = call->statuses;
    call->requests = call->few_requests;
    call->outcomes = NULL;
    if (count > CALL_FEW_REQUESTS) {
        RequestRoom *room = &rooms[call->thread->index];
        if (count > room->capacity && !grow_room(room, count)) {
            log_cut(call->thread);
            return;
        }
        call->requests = room->requests;
        statuses = call->requests + count;
    }
    Word *const saved = call->requests;
    for (size_t i = 0; i < count; i++)
        saved[i] = request_at(call, function, i);
    call->request_count = count;
    call->newest_request = __atomic_load_n(&newest, __ATOMIC_RELAXED);
    if (function->status && count && (requests_table.count || abi.is_concurrent))
        want_statuses(call, function, statuses);
}

// The commonest calls get a copy that is compiled for their arguments.
#define SPECIALISE(step, call, ...)                                                                                    \
    ((call)->id == FUNCTION_Waitall ? step(call, function_of(FUNCTION_Waitall), ##__VA_ARGS__)                         \
     : (call)->id == FUNCTION_Test  ? step(call, function_of(FUNCTION_Test), ##__VA_ARGS__)                            \
     : (call)->id == FUNCTION_Wait  ? step(call, function_of(FUNCTION_Wait), ##__VA_ARGS__)                            \
                                    : step(call, (call)->function, ##__VA_ARGS__))

void requests_save(MpiCall *call) {
    SPECIALISE(before, call);
}

static inline bool keeps_status(const Request *request) {
    return request->is_persistent && abi.request_status;
}

static inline bool awaits_status(const Request *request) {
    return !keeps_status(request) && (request->receipt.is_due || (request->is_pending && needs_status(request)));
}

// To MPI this is only a later call of MPI_Waitall. It has an end, since that may return early if another request fails.
// Before Open MPI 5, which brought sessions, a failure before the call can hang a program with threads.
void requests_peek(const MpiCall *call) {
    const bool may_peek = !abi.is_concurrent || mpi.group_from_session_pset;
    uint64_t deadline = 0;
    for (size_t i = 0; i < call->request_count; i++) {
        int32_t *status = outcome_at(call, i);
        int is_complete = 0;
        for (bool is_wanted = may_peek && has_property(call->requests[i], awaits_status); is_wanted;) {
            if (mpi.request_get_status(call->requests[i], &is_complete, status) != 0 || is_complete)
                break;
            const uint64_t now = probe_nanoseconds();
            deadline = deadline ? deadline : now + PEEK_LIMIT_NS;
            is_wanted = now < deadline;
        }
        if (!is_complete)
            status[abi.status_source] = NOT_PEEKED;
    }
}

// Without statuses, MPICH 4.2 and later (MPI 4.1) also free the requests after the one that failed.
static void finish_failed_waitall(const MpiCall *call) {
    const size_t handle_size = abi.family == ABI_MPICH ? sizeof(int) : sizeof(Word);
    call->thread->in_runtime = true; // these are not the program's calls
    for (size_t i = 0; !abi.is_open_mpi && abi.version >= 41 && i < call->request_count; i++)
        if (outcome_at(call, i)[abi.status_error] == MPICH_ERR_PENDING &&
            !has_property(call->requests[i], is_persistent))
            mpi.request_free(abi_pointer(call->arguments[call->function->request] + i * handle_size));
    call->thread->in_runtime = false;
}

static inline void log_call(const MpiCall *call, bool *is_logged) {
    LogRecord *at = *is_logged ? NULL : log_reserve(call->thread, 2);
    *is_logged = true;
    if (!at)
        return;
    at[0] = (LogRecord){LOG_ENTER, .call = (uint16_t)call->id, .ticks = call->entered};
    at[1] = (LogRecord){LOG_LEAVE, .ticks = call->left};
    log_commit(at + 2);
}

enum { DONE_TAGS = 16 }; // nothing reads them, but they give requests their own places in log_packing.h
enum { NO_STATUS = -1 }; // the request was freed

static inline void log_done(const MpiCall *call, uint32_t id, uint8_t flags, int peer, int tag) {
    log_put(call->thread, (LogRecord){LOG_DONE, flags, .id = id, .peer = peer, .tag = tag});
}

// NULL if it is not known.
static inline const int32_t *status_of(const MpiCall *call, const Request *request, ptrdiff_t status_index) {
    if (status_index == NO_STATUS)
        return NULL;
    if (__builtin_expect(call->outcomes && !call->must_peek, 1))
        return outcome_at(call, (size_t)status_index);
    if (keeps_status(request))
        return abi_pointer(request->entry.handle + abi.request_status);
    const int32_t *status = call->outcomes ? outcome_at(call, (size_t)status_index) : NULL;
    return status && status[abi.status_source] != NOT_PEEKED ? status : NULL;
}

CALL_INLINE void count_receipt(const MpiCall *call, const Request *request, ptrdiff_t status_index) {
    const int32_t *status = status_of(call, request, status_index);
    uint64_t *total = &call->thread->mpi_calls[request->receipt.function].bytes_received;
    *total = status ? *total + bytes_in_room(status, request->receipt.room) : *total | BYTES_UNKNOWN;
}

static void log_named(const MpiCall *call, Word handle, uint8_t flags, bool *is_logged) {
    log_call(call, is_logged);
    log_done(call, log_name(handle), flags, 1, (int)(log_name(handle) % DONE_TAGS));
}

// A send, or a null request. One that the program keeps is remembered, so that it is logged once.
static void finish_unknown(const MpiCall *call, Word handle, bool may_be_send, bool *is_logged) {
    if (may_be_send)
        log_named(call, handle, 0, is_logged);
    if (call->function->keeps_requests)
        add(handle, WILDCARD_NONE, call->group);
}

// Cancelled, freed or failed: such a receive was never seen to get anything.
static void finish_withdrawn(const MpiCall *call, Request *request, ptrdiff_t status_index, bool *is_logged) {
    const int32_t *status = status_of(call, request, status_index);
    const bool is_cancelled = status && abi_is_cancelled(status);
    request->receipt.is_due &= status && !is_cancelled;
    if (is_cancelled && !request->receipt.room)
        traffic_cancel_send(call, request->entry.handle);
    if (is_cancelled && request->is_named)
        log_named(call, request->entry.handle, LOG_CANCELLED, is_logged);
}

// For a request of which the log needs more than that it is done.
static void log_outcome(const MpiCall *call, const Request *request, ptrdiff_t status_index) {
    const int32_t *status = needs_status(request) ? status_of(call, request, status_index) : NULL;
    const uint32_t id = (uint32_t)request->serial;
    if (status) {
        const uint8_t flags = request->is_cancelling && abi_is_cancelled(status) ? LOG_CANCELLED : 0;
        log_done(call, id, flags, status[abi.status_source], status[abi.status_tag]);
    } else {
        // One that was cancelled only while this call waited for it had no message until then.
        const uint8_t flags = status_index == NO_STATUS ? LOG_FREED
                              : request->is_cancelling  ? LOG_CANCELLED
                              : request->wildcard       ? LOG_UNTOLD
                                                        : 0;
        log_done(call, id, flags, LOG_ANY, LOG_ANY);
        if (receives_partitions(request))
            log_done(call, request->start.partitions->messages[0].id, flags, LOG_ANY, LOG_ANY);
    }
}

CALL_INLINE void finish(MpiCall *call, const MpiFunction *function, size_t index, ptrdiff_t status_index,
                        bool *is_logged) {
    if (index >= call->request_count) // MPI_UNDEFINED
        return;
    const Word handle = call->requests[index];
    TableEntry **link = table_find(&requests_table, handle);
    while (*link && ((Request *)*link)->serial > call->newest_request)
        link = table_seek(&(*link)->next, handle);
    Request *request = (Request *)*link;
    if (!request) {
        if (__builtin_expect(call->may_be_held, 0) && status_index != NO_STATUS)
            finish_unknown(call, handle, function->keeps_requests || handle != request_at(call, function, index),
                           is_logged);
        return;
    }
    call->group = request->group;
    const bool is_plain = !request->is_cancelling && status_index != NO_STATUS;
    if (__builtin_expect(!is_plain, 0))
        finish_withdrawn(call, request, status_index, is_logged);
    else if (request->is_named && call->may_be_held)
        log_named(call, handle, 0, is_logged);
    if (request->receipt.is_due)
        count_receipt(call, request, status_index);
    if (request->is_pending) {
        log_call(call, is_logged);
        if (!is_plain || request->wildcard || receives_partitions(request))
            log_outcome(call, request, status_index);
        else
            log_done(call, (uint32_t)request->serial, 0, 0, (int)(request->serial % DONE_TAGS));
    }
    if ((!request->is_persistent && !function->keeps_requests) || status_index == NO_STATUS)
        forget(link);
    else
        request->receipt.is_due = request->is_pending = request->is_named = request->is_cancelling = false;
}

CALL_INLINE void finish_all(MpiCall *call, const MpiFunction *function, bool has_succeeded, bool *is_logged) {
    if (!has_succeeded || function->kind == KIND_FREE_REQUEST) {
        for (size_t i = 0; i < call->request_count; i++)
            if (call->requests[i] != request_at(call, function, i))
                finish(call, function, i, NO_STATUS, is_logged);
    } else if (function->done_index) {
        const int *indices = abi_pointer(call->arguments[function->done_index]);
        const int count = function->done_count ? call_answer(call, function->done_count) : 1;
        for (int i = 0; i < count; i++)
            finish(call, function, (size_t)indices[i], i, is_logged);
    } else {
        for (size_t i = 0; i < call->request_count; i++)
            finish(call, function, i, (ptrdiff_t)i, is_logged);
    }
}

static inline bool is_slow(const MpiCall *call) {
    const LogRecord *tests = log_empty_run();
    return call->left - call->entered + (tests ? tests[1].ticks - tests[0].ticks : 0) >= polls_limits.hold;
}

CALL_INLINE void after(MpiCall *call, const MpiFunction *function, bool has_succeeded) {
    bool is_logged = false;
    if (!has_succeeded && call->has_lent_statuses && call->id == FUNCTION_Waitall)
        finish_failed_waitall(call);
    call->group = traffic_thread(call)->latest_group;
    if (!(has_succeeded && function->flag && !call_answer(call, function->flag))) {
        call->may_be_held = requests_have_names && is_slow(call);
        table_lock(&requests_table);
        finish_all(call, function, has_succeeded, &is_logged);
        table_unlock(&requests_table);
    }
    traffic_count_operation(call, call->group, 0);
    if (!is_logged)
        log_empty_call(call->thread, call->id, call->entered, call->left);
}

void requests_finish(MpiCall *call, bool has_succeeded) {
    SPECIALISE(after, call, has_succeeded);
}
