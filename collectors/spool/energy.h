// A node's energy meter: one small file that the daemon and every rank map. Any of them may bring it up to date,
// without a lock, so the node's energy is counted once however many read it. collectors/record/node/powercap.c makes
// it.
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "collectors/spool/spool.h"

#include "collectors/spool/kernel_files.h"

#define METER_FILE "meter"     // beside a host's spool directory
#define METER_SUFFIX ".energy" // of its copy in the spool

enum { METER_SECTION_PATH = 900 }; // MeterPath
enum { METER_ZONE_LIMIT = 64 };
enum {
    METER_STALE_NS = 5000000,   // a marker takes a reading that is younger than this as it is
    METER_COUNTER_NS = 1000000, // the processor updates its counters about this often
    METER_IMPLAUSIBLE_W = 5000, // no zone draws this much, so its counter was reset
};

typedef enum { METER_PACKAGE, METER_DRAM, METER_PART_COUNT } MeterPart;

typedef struct {
    char path[96];
    uint64_t part, modulus_uj, first_uj;
    uint64_t total_uj; // with first_uj it also gives the counter's last value, so one word holds all that changes
} MeterZone;

typedef struct {
    uint64_t nanoseconds, microjoules[METER_PART_COUNT];
} MeterReading;

typedef struct {
    char host[72];
    uint64_t started_ns, latest_ns, longest_gap_ns;
    uint64_t claimed_ns;  // when a marker last set out to take a reading
    MeterReading closing; // at the latest exit of a process
    uint32_t zone_count, has_failed;
    MeterZone zones[METER_ZONE_LIMIT];
} Meter;

// What the whole node drew while the main thread was in a marked region, or in those inside it.
typedef struct {
    uint64_t path;
    MeterReading drawn;
    uint64_t blur_ns; // by how much the readings may have missed the region's edges, in all
} MeterPath;

static inline uint64_t meter_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// NULL if there is none.
static inline Meter *meter_map(int directory, const char *path) {
    const int file = openat(directory, path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return NULL;
    KernelFile status;
    const bool is_whole = kernel_files_status(file, &status) && status.size == sizeof(Meter);
    void *memory = is_whole ? mmap(NULL, sizeof(Meter), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    return memory == MAP_FAILED ? NULL : memory;
}

static inline bool meter_read_number(const char *path, uint64_t *value) {
    char text[32] = "";
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool is_read = read(file, text, sizeof text - 1) > 0;
    close(file);
    return is_read && kernel_files_parse_number(text, value);
}

static inline void meter_raise(uint64_t *word, uint64_t value) { // NOLINT(readability-non-const-parameter)
    uint64_t old = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (old < value && !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

// The total is loaded before the counter is read, so the counter is never the older. False if it cannot be read.
static inline bool meter_advance_zone(Meter *meter, MeterZone *zone, uint64_t since_ns) {
    uint64_t total = __atomic_load_n(&zone->total_uj, __ATOMIC_ACQUIRE), counter = 0;
    if (!meter_read_number(zone->path, &counter))
        return false;
    const uint64_t last = (zone->first_uj + total) % zone->modulus_uj;
    const uint64_t step = (counter + zone->modulus_uj - last) % zone->modulus_uj;
    const uint64_t longest_us = (meter_clock() - since_ns) / 1000 + 1000000;
    if (step / METER_IMPLAUSIBLE_W > longest_us)
        __atomic_store_n(&meter->has_failed, 1, __ATOMIC_RELAXED);
    __atomic_compare_exchange_n(&zone->total_uj, &total, total + step, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    return true;
}

static inline bool meter_advance(Meter *meter) {
    const uint64_t since = __atomic_load_n(&meter->latest_ns, __ATOMIC_ACQUIRE), now = meter_clock();
    for (uint32_t i = 0; i < meter->zone_count; i++)
        if (!meter_advance_zone(meter, &meter->zones[i], since))
            return false;
    meter_raise(&meter->longest_gap_ns, now > since ? now - since : 0);
    meter_raise(&meter->latest_ns, now);
    return true;
}

static inline MeterReading meter_latest(const Meter *meter) {
    MeterReading reading = {__atomic_load_n(&meter->latest_ns, __ATOMIC_ACQUIRE), {0}};
    for (uint32_t i = 0; i < meter->zone_count; i++)
        reading.microjoules[meter->zones[i].part == METER_DRAM] +=
            __atomic_load_n(&meter->zones[i].total_uj, __ATOMIC_RELAXED);
    return reading;
}
