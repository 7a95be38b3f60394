// Ranks send each other nothing, so they agree by the clock. The time since the first epoch ended is divided into
// slots that grow with it, a fixed number for each doubling. A thread keeps the records that reach into a new slot and
// a quota after them, and drops the rest of the slot. analysis/replay/windows.c finds the epochs that all have kept.
//
// All this is decided when a buffer is full, where dropping costs less than packing.
#include "collectors/probe/log_windows/log_windows.h"

#include <string.h>

enum {
    DOUBLINGS = 8,          // one doubling of the time may take this part of the room that is left
    LEAST_QUOTA = 6 * 1024, // two buffers of records, so that the ranks' windows overlap
    MOST_RETAINED = LOG_BUFFER_RECORDS / 4,
};

typedef struct {
    uint64_t slot;      // in which its previous records ended
    uint64_t quota_end; // a value of `packed_end`
} ThreadWindow;

LogWindows log_windows;

static ThreadWindow windows[PROBE_THREAD_LIMIT];

// A doubling has two to this power of slots. It depends only on what all ranks know.
static int slot_bits(uint64_t share) {
    return share < 2 << 20 ? 2 : share < 8 << 20 ? 3 : share < 128 << 20 ? 4 : 5;
}

// The time at which the present slot began.
static uint64_t present_slot(int bits) {
    const uint64_t ns = probe_nanoseconds() - log_windows.origin_ns + (UINT64_C(1) << bits);
    const int shift = 63 - __builtin_clzll(ns) - bits;
    return ns >> shift << shift;
}

// Half of the room goes to the start. Windows are of use only if they can hold whole epochs.
static bool is_wanted(ThreadWindow *window, const LogBuffer *buffer, uint64_t share, uint64_t thread_count) {
    const uint64_t buffers = thread_count * sizeof(LogBuffer) - sizeof(LogBuffer) / 2; // which hold some of the log
    const uint64_t room = share > buffers ? share - buffers : 0;
    const uint64_t packed = __atomic_load_n(&log_windows.packed, __ATOMIC_RELAXED);
    const uint64_t epochs = __atomic_load_n(&log_windows.epochs, __ATOMIC_ACQUIRE);
    if (packed < room / 2 || !epochs)
        return true;
    const int bits = slot_bits(share);
    const uint64_t even_quota = ((room > packed ? room - packed : 0) / DOUBLINGS >> bits) / thread_count;
    const uint64_t quota = even_quota > LEAST_QUOTA ? even_quota : LEAST_QUOTA;
    if (!__atomic_load_n(&log_windows.is_on, __ATOMIC_RELAXED) && 2 * packed / epochs > quota * thread_count)
        return true;
    __atomic_store_n(&log_windows.is_on, true, __ATOMIC_RELAXED);
    const uint64_t slot = present_slot(bits);
    if (slot != window->slot)
        *window = (ThreadWindow){slot, buffer->packed_end + quota};
    return buffer->packed_end < window->quota_end;
}

static bool is_switch(unsigned kind) {
    return kind == LOG_REGION_BEGIN || kind == LOG_REGION_END || kind == LOG_PAUSE || kind == LOG_RESUME;
}

static bool undoes(const LogRecord *record, const LogRecord *earlier) {
    const unsigned kinds = 1U << record->kind | 1U << earlier->kind;
    return record->id == earlier->id &&
           (kinds == (1U << LOG_REGION_BEGIN | 1U << LOG_REGION_END) || kinds == (1U << LOG_PAUSE | 1U << LOG_RESUME));
}

// The records may begin with a gap, which then grows. Returns how many are left.
static uint32_t make_gap(LogRecord *records, uint32_t count) {
    LogRecord begin = {LOG_CUT, LOG_GAP_BEGIN}, end = {LOG_CUT, LOG_GAP_END}, state = {LOG_MOMENT};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        const LogRecord *record = &records[i];
        begin.id += log_epochs(record);
        end.id += log_balance(record);
        if (record->kind <= LOG_LAST_TIMED) {
            begin.ticks = begin.ticks ? begin.ticks : record->ticks;
            end.ticks = record->ticks;
        }
        if (record->kind <= LOG_THREAD_END)
            state = *record;
        else if (is_switch(record->kind) && kept && undoes(record, &records[kept - 1]))
            kept--;
        else if (is_switch(record->kind) || record->kind == LOG_COMM_SIZE || record->kind == LOG_COMM)
            records[kept++] = *record;
    }
    memmove(records + 1, records, kept * sizeof *records);
    state.ticks = end.ticks;
    records[0] = begin;
    records[kept + 1] = state;
    records[kept + 2] = end;
    return kept + 3;
}

// A gap needs a time, and the places of three records that it drops.
static bool can_drop(const LogBuffer *buffer) {
    uint32_t changes = 0;
    for (uint32_t i = 0; i < buffer->used && changes < 3; i++)
        changes += buffer->records[i].kind <= LOG_THREAD_END;
    return changes == 3;
}

bool log_windows_drop(const ProbeThread *thread, LogBuffer *buffer, uint64_t share, uint64_t thread_count) {
    if (is_wanted(&windows[thread->index], buffer, share, thread_count) || !can_drop(buffer))
        return false;
    const uint32_t count = buffer->used;
    __atomic_store_n(&buffer->used, 0, __ATOMIC_RELEASE); // a death meanwhile only ends the log earlier
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    const uint32_t left = make_gap(buffer->records, count);
    buffer->saved += count - left;
    buffer->empty_end = 0;
    __atomic_store_n(&buffer->used, left, __ATOMIC_RELEASE);
    return left <= MOST_RETAINED;
}
