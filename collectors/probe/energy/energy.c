// Reads the node's energy meter at a process's exit, and at the edges of its main thread's marked regions.
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "collectors/probe/core.h"
#include "collectors/probe/probe.h"
#include "collectors/spool/energy.h"
#include "collectors/spool/markers.h"

enum { LONGEST_WAIT_NS = 100000 };

typedef struct {
    MeterPath *record;
    MeterReading begun;
    bool is_open;
} Visit;

static Meter *meter;
static Visit visits[MARKING_PATH_LIMIT + 1];
static bool has_visits;

static bool start_process(void) {
    if (has_visits)
        memset(visits, 0, sizeof visits);
    has_visits = false;
    static bool has_looked;
    if (!has_looked && !spool_is_shared) {
        char path[SPOOL_PATH_SIZE];
        probe_join(path, spool_directory, "/../" METER_FILE, NULL);
        meter = meter_map(AT_FDCWD, path);
    }
    has_looked = true;
    return meter != NULL;
}

static void advance(void) {
    const int saved_errno = errno;
    meter_advance(meter);
    errno = saved_errno;
}

static void end_process(void) {
    advance();
    const MeterReading reading = meter_latest(meter);
    for (MeterPart part = 0; part < METER_PART_COUNT; part++)
        meter_raise(&meter->closing.microjoules[part], reading.microjoules[part]);
    meter_raise(&meter->closing.nanoseconds, reading.nanoseconds);
}

static bool is_stale(uint64_t now) {
    return __atomic_load_n(&meter->latest_ns, __ATOMIC_ACQUIRE) + METER_STALE_NS < now;
}

// Ranks that leave a barrier together would all interrupt the same cores, so one reads and the others wait a moment.
static void refresh(uint64_t now) {
    uint64_t claimed = __atomic_load_n(&meter->claimed_ns, __ATOMIC_RELAXED);
    if (claimed + METER_STALE_NS < now &&
        __atomic_compare_exchange_n(&meter->claimed_ns, &claimed, now, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        advance();
        return;
    }
    while (is_stale(now) && meter_clock() < claimed + LONGEST_WAIT_NS)
        continue;
}

static void cross_marker(ProbeThread *thread, uint32_t left, uint32_t entered) {
    if (thread->index != 0)
        return;
    const bool is_entering = entered && !visits[entered].is_open;
    const uint32_t path = is_entering ? entered : left;
    Visit *visit = &visits[path];
    if (!visit->record && !(visit->record = probe_spool_add(METER_SECTION_PATH, thread, sizeof *visit->record)))
        return;
    const uint64_t now = meter_clock();
    if (is_stale(now))
        refresh(now);
    const MeterReading reading = meter_latest(meter);
    MeterPath *record = visit->record;
    has_visits = true;
    record->path = path;
    record->blur_ns += METER_COUNTER_NS + (now > reading.nanoseconds ? now - reading.nanoseconds : 0);
    if (is_entering) {
        visit->begun = reading;
    } else if (visit->is_open) {
        record->drawn.nanoseconds += reading.nanoseconds - visit->begun.nanoseconds;
        for (MeterPart part = 0; part < METER_PART_COUNT; part++)
            record->drawn.microjoules[part] += reading.microjoules[part] - visit->begun.microjoules[part];
    }
    visit->is_open = is_entering;
}

const ProbeModule energy_module = {
    .name = "energy", .process_start = start_process, .process_end = end_process, .marker = cross_marker};
