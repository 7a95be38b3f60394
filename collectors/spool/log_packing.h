// How records are packed in a log file. Writing costs about a nanosecond a byte, and packing much less.
//
// The low two bits of an entry give its form. A LOG_ENTER or LOG_LEAVE soon after the timed record before is one
// 32-bit word. For the rest, since programs repeat their calls, both sides remember recent records in a small table,
// and one byte names a place in it: the record found there, as it is or advanced by the 32 bits that follow; or a new
// one for that place, which follows whole. What advances is the ticks of a timed record, and the id of any other. Each
// buffer is packed by itself, after a byte that empties the table.
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "analysis/replay/log_format.h"

enum { LOG_PLACES = 64, LOG_PACKED_MOST = 1 + sizeof(LogRecord) };
enum { LOG_FORM_SAME, LOG_FORM_BRIEF, LOG_FORM_ADVANCED, LOG_FORM_WHOLE };
// A brief word, from its low end: the form, whether it is a LOG_LEAVE, the call, and the ticks since the record before.
enum { LOG_BRIEF_CALL_SHIFT = 3, LOG_BRIEF_CALLS = 1024, LOG_BRIEF_TICKS_SHIFT = 13 };
enum { LOG_TOKEN_RESET = 0 }; // LOG_FORM_SAME at place 0, which therefore always takes another form

_Static_assert(LOG_LEAVE == LOG_ENTER + 1, "one bit tells them apart");

typedef struct {
    LogRecord recent[LOG_PLACES];
    uint64_t ticks;
} LogTable;

// Kind, flags, call and id, from the low end.
static inline uint64_t log_head(const LogRecord *record) {
#if __BYTE_ORDER == __LITTLE_ENDIAN
    uint64_t head;
    memcpy(&head, record, sizeof head);
    return head;
#else
    return record->kind | (uint64_t)record->flags << 8 | (uint64_t)record->call << 16 | (uint64_t)record->id << 32;
#endif
}

static inline uint8_t *log_put_word(uint8_t *at, uint64_t value) {
    const uint32_t word = htole32((uint32_t)value);
    memcpy(at, &word, sizeof word);
    return at + sizeof word;
}

static inline uint32_t log_get_word(const uint8_t *at) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return le32toh(word);
}

// `fixed` is what must be equal, beside kind, flags and call, for a remembered record to serve.
static inline uint8_t *log_pack_remembered(LogRecord *recent, const LogRecord *record, bool is_timed, uint64_t elapsed,
                                           uint8_t *at) {
    const uint32_t head = (uint32_t)log_head(record);
    const uint64_t fixed = is_timed ? record->id : record->object;
    const unsigned place = mix_cheaply(fixed * 0x10001 + head) >> 26;
    LogRecord *known = &recent[place];
    const uint64_t step = is_timed ? elapsed : (uint32_t)(record->id - known->id);
    if ((uint32_t)log_head(known) != head || (is_timed ? known->id : known->object) != fixed || step >> 32) {
        *known = *record;
        *at = (uint8_t)(place << 2 | LOG_FORM_WHOLE);
        memcpy(at + 1, record, sizeof *record);
        return at + LOG_PACKED_MOST;
    }
    if (!step && place) {
        *at = (uint8_t)(place << 2 | LOG_FORM_SAME);
        return at + 1;
    }
    known->id = record->id;
    *at = (uint8_t)(place << 2 | LOG_FORM_ADVANCED);
    return log_put_word(at + 1, step);
}

// `out` needs room for 1 + count * LOG_PACKED_MOST bytes. Returns how many it took.
static inline size_t log_pack_with(LogRecord recent[LOG_PLACES], const LogRecord *records, size_t count, uint8_t *out) {
    memset(recent, 0, LOG_PLACES * sizeof *recent);
    uint64_t ticks = 0;
    uint8_t *at = out;
    *at++ = LOG_TOKEN_RESET;
    for (const LogRecord *record = records; record < records + count; record++) {
        const uint64_t head = log_head(record) - LOG_ENTER, elapsed = record->ticks - ticks;
        if (!(head & ~(uint64_t)((LOG_BRIEF_CALLS - 1) << 16 | 1)) && elapsed < 1 << (32 - LOG_BRIEF_TICKS_SHIFT)) {
            ticks = record->ticks;
            at = log_put_word(at, LOG_FORM_BRIEF + (head & 1) * 4 + (head >> (16 - LOG_BRIEF_CALL_SHIFT)) +
                                      (elapsed << LOG_BRIEF_TICKS_SHIFT));
        } else if (record->kind > LOG_LAST_TIMED) {
            at = log_pack_remembered(recent, record, false, 0, at);
        } else {
            ticks = record->ticks;
            at = log_pack_remembered(recent, record, true, elapsed, at);
        }
    }
    return (size_t)(at - out);
}

static inline size_t log_pack(const LogRecord *records, size_t count, uint8_t *out) {
    LogRecord recent[LOG_PLACES];
    return log_pack_with(recent, records, count, out);
}

static inline LogRecord log_unpack_one(LogTable *table, const uint8_t *at) {
    const unsigned form = *at & 3;
    if (form == LOG_FORM_BRIEF) {
        const uint32_t word = log_get_word(at);
        table->ticks += word >> LOG_BRIEF_TICKS_SHIFT;
        return (LogRecord){word & 4 ? LOG_LEAVE : LOG_ENTER, .ticks = table->ticks,
                           .call = (uint16_t)(word >> LOG_BRIEF_CALL_SHIFT & (LOG_BRIEF_CALLS - 1))};
    }
    LogRecord *known = &table->recent[*at >> 2];
    const uint32_t step = form == LOG_FORM_ADVANCED ? log_get_word(at + 1) : 0;
    if (form == LOG_FORM_WHOLE)
        memcpy(known, at + 1, sizeof *known);
    else if (known->kind <= LOG_LAST_TIMED)
        known->ticks = table->ticks + step;
    else
        known->id += step;
    table->ticks = known->kind <= LOG_LAST_TIMED ? known->ticks : table->ticks;
    return *known;
}

// Unpacks up to `capacity` records, as far as the bytes hold whole ones, and advances `*bytes` past them.
static inline size_t log_unpack(LogTable *table, const uint8_t **bytes, const uint8_t *end, LogRecord *records,
                                size_t capacity) {
    static const uint8_t sizes[] = {
        [LOG_FORM_SAME] = 1, [LOG_FORM_BRIEF] = 4, [LOG_FORM_ADVANCED] = 5, [LOG_FORM_WHOLE] = LOG_PACKED_MOST};
    const uint8_t *at = *bytes;
    size_t count = 0;
    for (; count < capacity && at < end && sizes[*at & 3] <= end - at; at += sizes[*at & 3]) {
        if (*at == LOG_TOKEN_RESET)
            *table = (LogTable){0};
        else
            records[count++] = log_unpack_one(table, at);
    }
    *bytes = at;
    return count;
}
