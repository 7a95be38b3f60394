#include "collectors/record/node/powercap.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/files.h"
#include "base/names.h"
#include "base/text.h"
#include "store/jobs/listing.h"

// AMD's zones have this name too. Those of intel-rapl-mmio repeat the packages.
#define ZONE_PREFIX "intel-rapl:"

static PowercapState add_zone(Meter *meter, const char *entry, MeterPart part, Arena *arena, Error *error) {
    MeterZone zone = {.part = part};
    const char *counter = arena_format(arena, "%s/energy_uj", entry);
    const char *range = arena_format(arena, "%s/max_energy_range_uj", entry);
    snprintf(zone.path, sizeof zone.path, "%s", counter);
    errno = 0;
    if (!meter_read_number(zone.path, &zone.first_uj)) {
        const int cause = errno;
        error_raise(error, ERROR_FAILED, "cannot read %s: %s", counter, cause ? strerror(cause) : "it holds no number");
        return cause == EACCES || cause == EPERM ? POWERCAP_DENIED : POWERCAP_FAULTY;
    }
    if (!meter_read_number(range, &zone.modulus_uj) || !zone.modulus_uj || zone.modulus_uj > INT64_MAX / 2) {
        error_raise(error, ERROR_FAILED, "%s does not say where the counter wraps around", range);
        return POWERCAP_FAULTY;
    }
    if (meter->zone_count == METER_ZONE_LIMIT) {
        error_raise(error, ERROR_FAILED, POWERCAP_DIRECTORY " has more than %d zones", METER_ZONE_LIMIT);
        return POWERCAP_FAULTY;
    }
    zone.modulus_uj++;
    meter->zones[meter->zone_count++] = zone;
    return POWERCAP_READABLE;
}

// The zones core and uncore are parts of a package, and psys contains the packages.
PowercapState powercap_start(Meter *meter, Error *error) {
    Arena arena = {0};
    const PathList entries = listing_of(POWERCAP_DIRECTORY, ZONE_PREFIX "*", &arena);
    Names packages = {0};
    PowercapState state = POWERCAP_READABLE;
    *meter = (Meter){.started_ns = meter_clock()};
    meter->latest_ns = meter->started_ns;
    for (size_t i = 0; i < entries.count && state == POWERCAP_READABLE; i++) {
        const char *name = text_trim(files_text(arena_format(&arena, "%s/name", entries.items[i]), 4096, &arena));
        const size_t known = packages.count;
        if (text_equal(name, "dram"))
            state = add_zone(meter, entries.items[i], METER_DRAM, &arena, error);
        else if (text_starts(name, "package-") && names_add(&packages, &arena, name) == known)
            state = add_zone(meter, entries.items[i], METER_PACKAGE, &arena, error);
    }
    if (state == POWERCAP_READABLE && !packages.count) {
        error_raise(error, ERROR_FAILED, POWERCAP_DIRECTORY " has no processor package");
        state = POWERCAP_ABSENT;
    }
    arena_free(&arena);
    return state;
}

void powercap_create_meter(int directory, const char *host) {
    Meter meter;
    if (faccessat(directory, METER_FILE, F_OK, 0) == 0 || powercap_start(&meter, &(Error){0}) != POWERCAP_READABLE)
        return;
    snprintf(meter.host, sizeof meter.host, "%s", host);
    const int file = openat(directory, METER_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    files_write_all(file, &meter, sizeof meter); // a part of a meter is never mapped
    close(file);
}

void powercap_copy_meter(int directory, const char *spool) {
    Meter *meter = meter_map(directory, METER_FILE);
    if (!meter)
        return;
    if (!meter_advance(meter))
        meter->has_failed = true;
    char *path = memory_format("%s/%s.%020" PRIu64 METER_SUFFIX, spool, meter->host, meter->started_ns);
    files_replace(path, meter, sizeof *meter, &(Error){0});
    free(path);
    munmap(meter, sizeof *meter);
}
