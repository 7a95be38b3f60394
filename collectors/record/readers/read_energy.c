// The hosts' energy meters become the figures that analysis/studies/energy/energy.h describes.
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/names.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/record/readers/marked.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/energy.h"

// A region whose edges are uncertain by more than this share of its time gets no energy of its own.
static const double MOST_BLUR = 0.25;
// The most that one zone is expected to draw, which says how soon its counter can wrap around.
static const double FASTEST_W = 1000;

typedef struct {
    double joules[METER_PART_COUNT], seconds;
} Draw;

typedef struct {
    Draw draw;
    size_t process_count;
    uint64_t last_sign_ns, covered_ns; // of its processes; the end of its meters so far
    bool is_cut_short, has_dram, has_failed;
} HostDraw;

typedef struct {
    Draw draw;
    double elapsed_s, blur_s;
    double at_mean_power_j;
} RegionDraw;

typedef struct {
    const Reading *reading;
    Names hosts, regions;
    LIST(HostDraw) of_hosts;
    LIST(RegionDraw) shares;
    size_t measured_count;
    bool has_dram;
} EnergyAccount;

static HostDraw *host_named(EnergyAccount *account, const char *host) {
    const size_t index = names_add(&account->hosts, account->reading->arena, host);
    if (index == account->of_hosts.count)
        ARENA_PUSH(account->reading->arena, &account->of_hosts, (HostDraw){.process_count = 0});
    return &account->of_hosts.items[index];
}

static bool is_measured(const HostDraw *host) {
    return !host->has_failed && host->draw.joules[METER_PACKAGE] > 0 && host->draw.seconds > 0;
}

static void add_draw(Draw *sum, const MeterReading *drawn, double weight) {
    for (MeterPart part = 0; part < METER_PART_COUNT; part++)
        sum->joules[part] += weight * 1e-6 * (double)drawn->microjoules[part];
    sum->seconds += weight * 1e-9 * (double)drawn->nanoseconds;
}

static void add_meter(EnergyAccount *account, const Meter *meter) {
    enum { EXIT_NS = 20000000 };
    HostDraw *host = host_named(account, meter->host);
    if (meter->started_ns < host->covered_ns) // containers on one host have a meter each
        return;
    // The meter's process notices the end late, so the reading that the last process took at its exit is the better.
    const bool is_closed =
        host->process_count && !host->is_cut_short && meter->closing.nanoseconds + EXIT_NS > host->last_sign_ns;
    MeterReading drawn = is_closed ? meter->closing : meter_latest(meter);
    host->covered_ns = drawn.nanoseconds;
    drawn.nanoseconds -= MIN_OF(meter->started_ns, drawn.nanoseconds);
    add_draw(&host->draw, &drawn, 1);
    host->has_dram = drawn.microjoules[METER_DRAM] > 0;
    host->has_failed |= meter->has_failed != 0;
    const double gap_s = 1e-9 * (double)meter->longest_gap_ns;
    bool may_have_wrapped = false;
    for (uint32_t i = 0; i < meter->zone_count; i++)
        may_have_wrapped |= gap_s * FASTEST_W > 1e-6 * (double)meter->zones[i].modulus_uj;
    if (meter->has_failed)
        readers_warn(account->reading, "The energy of %s is not measured: a counter was reset or became unreadable.",
                     meter->host);
    else if (may_have_wrapped)
        sink_note(account->reading->sink, "energy",
                  "The energy may be too low: %s was not read for %s, in which a counter can wrap around.", meter->host,
                  number_seconds(gap_s).text);
}

static void add_meters(EnergyAccount *account) {
    const Reading *reading = account->reading;
    const SpoolFiles *files = &reading->spool->files;
    for (const SpoolFile *file = files->all.items; file < files->all.items + files->all.count; file++) {
        Meter meter;
        if (text_ends(file->name, METER_SUFFIX) && spool_files_read(file, 0, &meter, sizeof meter) == sizeof meter) {
            meter.host[sizeof meter.host - 1] = '\0';
            if (meter.zone_count <= METER_ZONE_LIMIT)
                add_meter(account, &meter);
        }
    }
}

// Each process of a host stands for an equal part of it.
static void add_regions(EnergyAccount *account, const Process *process) {
    Arena *arena = account->reading->arena;
    const HostDraw *host = host_named(account, process->header->host);
    const MarkedPaths paths = is_measured(host) ? marked_paths(process, 0, arena) : (MarkedPaths){0};
    const double weight = 1 / (double)host->process_count;
    const double watts = (host->draw.joules[METER_PACKAGE] + host->draw.joules[METER_DRAM]) / host->draw.seconds;
    const MeterPath **records = ARENA_NEW(arena, const MeterPath *, paths.count + 1);
    for (size_t i = 0; i < process->sections.count; i++) {
        const Section *section = &process->sections.items[i];
        const MeterPath *record = section->bytes;
        if (section->kind == METER_SECTION_PATH && section->size == sizeof *record && record->path <= paths.count)
            records[record->path] = record;
    }
    for (size_t i = paths.count; i-- > 0;) {
        const MarkedPath *path = &paths.items[i];
        if (path->parent != NO_INDEX)
            paths.items[path->parent].elapsed_s += path->elapsed_s;
        if (marked_is_within_itself(&paths, i))
            continue;
        const size_t index = names_add(&account->regions, arena, marked_stored_name(path->name));
        if (index == account->shares.count)
            ARENA_PUSH(arena, &account->shares, (RegionDraw){.elapsed_s = 0});
        RegionDraw *share = &account->shares.items[index];
        share->elapsed_s += weight * path->elapsed_s;
        share->at_mean_power_j += weight * path->elapsed_s * watts;
        if (records[i + 1]) {
            add_draw(&share->draw, &records[i + 1]->drawn, weight);
            share->blur_s += weight * 1e-9 * (double)records[i + 1]->blur_ns;
        }
    }
}

static void put(const EnergyAccount *account, const char *region, const char *name, double value, Origin origin) {
    sink_figure(account->reading->sink, &(Figure){region, name, value, origin, "powercap, node-wide"});
}

static void put_draw(const EnergyAccount *account, const char *region, const Draw *draw, double scale, Origin origin) {
    put(account, region, "energy.total_j", scale * (draw->joules[METER_PACKAGE] + draw->joules[METER_DRAM]), origin);
    put(account, region, "energy.package_j", scale * draw->joules[METER_PACKAGE], origin);
    if (account->has_dram)
        put(account, region, "energy.dram_j", scale * draw->joules[METER_DRAM], origin);
}

static void put_region(const EnergyAccount *account, const char *name, const RegionDraw *share, double scale,
                       Origin origin) {
    if (!(share->elapsed_s > 0))
        return;
    const double missed_s = fmax(share->blur_s, fabs(share->elapsed_s - share->draw.seconds));
    if (missed_s <= MOST_BLUR * share->elapsed_s)
        put_draw(account, name, &share->draw, scale * share->elapsed_s / share->draw.seconds, origin);
    else
        put(account, name, "energy.total_j", scale * share->at_mean_power_j, ORIGIN_SAMPLED);
    put(account, name, "energy.time_s", share->elapsed_s / (double)account->measured_count, ORIGIN_MEASURED);
}

void readers_energy(const Reading *reading) {
    const Spool *spool = reading->spool;
    EnergyAccount account = {reading};
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        HostDraw *host = host_named(&account, process->header->host);
        host->process_count++;
        host->is_cut_short |= !process->header->has_ended && !process->is_replaced;
        host->last_sign_ns = MAX_OF(host->last_sign_ns, process->header->latest.nanoseconds);
    }
    add_meters(&account);
    Draw total = {{0}, 0};
    for (size_t i = 0; i < account.of_hosts.count; i++) {
        const HostDraw *host = &account.of_hosts.items[i];
        if (!is_measured(host))
            continue;
        account.measured_count++;
        account.has_dram |= host->has_dram;
        for (MeterPart part = 0; part < METER_PART_COUNT; part++)
            total.joules[part] += host->draw.joules[part];
        total.seconds = fmax(total.seconds, host->draw.seconds);
    }
    if (!account.measured_count)
        return;
    const size_t host_count = account.of_hosts.count;
    const double scale = (double)host_count / (double)account.measured_count;
    const Origin origin = account.measured_count == host_count ? ORIGIN_MEASURED : ORIGIN_SAMPLED;
    if (origin == ORIGIN_SAMPLED)
        sink_note(reading->sink, "energy",
                  "The energy is an estimate, scaled up from the %zu of %zu nodes that gave it.",
                  account.measured_count, host_count);
    put_draw(&account, REGION_ALL, &total, scale, origin);
    put(&account, REGION_ALL, "energy.time_s", total.seconds, ORIGIN_MEASURED);
    put(&account, REGION_ALL, "energy.nodes", (double)host_count, ORIGIN_MEASURED);
    for (size_t i = 0; i < spool->processes.count; i++)
        add_regions(&account, &spool->processes.items[i]);
    for (size_t i = 0; i < account.shares.count; i++)
        put_region(&account, account.regions.items[i], &account.shares.items[i], scale, origin);
}
