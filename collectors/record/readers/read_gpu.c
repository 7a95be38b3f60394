// What the GPU module left: kernels and transfers as regions on device locations, and the times behind the GPU rows.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/record/readers/readers.h"
#include "collectors/record/symbols/demangle.h"
#include "collectors/spool/gpu.h"
#include "store/datasets/device_times.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `section` is declared
#define EACH_SECTION(section, process, wanted, least)                                                                  \
    for (const Section *section = (process)->sections.items;                                                           \
         section < (process)->sections.items + (process)->sections.count; section++)                                   \
        if (section->kind == (wanted) && section->size >= (least))
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
    size_t location;
    const GpuTotal *total;
} Share;

typedef struct {
    const char *symbol;
    LIST(Share) shares;
} Activity;

typedef struct {
    Names symbols;
    LIST(Activity) activities;
} Profile;

static void add_total(Profile *profile, const GpuTotal *total, size_t location, Arena *arena) {
    const size_t index = names_add(&profile->symbols, arena, total->name);
    if (index == profile->activities.count)
        ARENA_PUSH(arena, &profile->activities, (Activity){total->name});
    ARENA_PUSH(arena, &profile->activities.items[index].shares, (Share){location, total});
}

static void name_kernels(Profile *profile, Arena *arena) {
    DemangledName *names = ARENA_NEW(arena, DemangledName, profile->activities.count);
    for (size_t i = 0; i < profile->activities.count; i++) {
        const char **symbol = &profile->activities.items[i].symbol;
        names[i] = (DemangledName){symbol, text_starts(*symbol, "_Z")};
        *symbol = names[i].is_function ? demangle_symbol(*symbol, arena) : *symbol;
    }
    demangle_shorten_all(names, profile->activities.count, arena);
}

static void store_profile(const Reading *reading, const Profile *profile) {
    Sink *sink = reading->sink;
    const size_t metrics[] = {
        reading->time_metric, reading->visits_metric,
        sink_metric(sink, &(Metric){"bytes_transferred", "bytes", AGGREGATE_SUM, ORIGIN_MEASURED})};
    double *values = readers_new_values(reading, 0);
    for (size_t i = 0; i < profile->activities.count; i++) {
        const Activity *activity = &profile->activities.items[i];
        const bool is_kernel = activity->shares.items->total->kind == GPU_KERNEL;
        const Region region = {activity->symbol, "cuda", is_kernel ? "kernel" : "transfer"};
        const size_t node = sink_new_node(sink, NO_INDEX, sink_region(sink, &region));
        for (size_t metric = 0; metric < COUNT_OF(metrics) - is_kernel; metric++) {
            memset(values, 0, reading->spool->location_count * sizeof *values);
            for (size_t j = 0; j < activity->shares.count; j++) {
                const GpuTotal *total = activity->shares.items[j].total;
                const double amounts[] = {(double)total->nanoseconds * 1e-9, (double)total->count,
                                          (double)total->bytes};
                values[activity->shares.items[j].location] += amounts[metric];
            }
            sink_values(sink, metrics[metric], node, values);
        }
    }
}

void readers_gpu_regions(const Reading *reading) {
    const Spool *spool = reading->spool;
    Profile profile = {0};
    size_t location = spool->location_count - spool->device_count;
    double dropped = 0;
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        EACH_SECTION(state, process, GPU_SPOOL_STATE, sizeof(GpuState))
        dropped += (double)((const GpuState *)state->bytes)->dropped;
        EACH_SECTION(device, process, GPU_SPOOL_DEVICE, sizeof(GpuDevice)) {
            EACH_SECTION(section, process, GPU_SPOOL_TOTAL, sizeof(GpuTotal) + 1) {
                const GpuTotal *total = section->bytes;
                if (total->device == ((const GpuDevice *)device->bytes)->number && total->count &&
                    ((const char *)section->bytes)[section->size - 1] == '\0')
                    add_total(&profile, total, location, reading->arena);
            }
            location++;
        }
    }
    if (dropped > 0)
        readers_warn(reading, "GPU times are too low: %s of CUPTI's records were dropped or unfinished.",
                     number_count(dropped).text);
    if (!profile.activities.count)
        return;
    name_kernels(&profile, reading->arena);
    store_profile(reading, &profile);
    sink_note(reading->sink, "profile", "Kernels and transfers run beside the threads, so their times overlap.");
}

typedef struct {
    DeviceIntervals kernels, transfers;
    LIST(int) ranks;
} Device;

typedef struct {
    Arena *arena;
    Names names;
    LIST(Device) devices;
} Devices;

// One without a UUID is taken to be its process's alone.
static Device *device_of(Devices *devices, const Process *process, const GpuDevice *own) {
    Buffer name = {0};
    bool has_uuid = false;
    for (size_t i = 0; i < sizeof own->uuid; i++) {
        buffer_format(&name, "%s%02x", i == 0 ? "GPU-" : i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", own->uuid[i]);
        has_uuid |= own->uuid[i] != 0;
    }
    const char *uuid = buffer_into_arena(&name, devices->arena);
    const size_t index =
        names_add(&devices->names, devices->arena,
                  has_uuid ? uuid : arena_format(devices->arena, "GPU %u of rank %d", own->number, process->rank));
    if (index == devices->devices.count)
        ARENA_PUSH(devices->arena, &devices->devices, (Device){0});
    Device *device = &devices->devices.items[index];
    if (!device->ranks.count || device->ranks.items[device->ranks.count - 1] != process->rank)
        ARENA_PUSH(devices->arena, &device->ranks, process->rank);
    return device;
}

// In seconds of its host's monotonic clock.
static double window_start(const Process *process) {
    const SpoolProcess *header = process->header;
    return (double)header->start.nanoseconds * 1e-9 + spool_seconds(process, header->start.ticks, header->window_begin);
}

static void add_spans(const Process *process, GpuKind kind, uint32_t device, double length_s, DeviceIntervals *to) {
    const double from = window_start(process), until = from + fmin(length_s, spool_window_seconds(process));
    EACH_SECTION(section, process, GPU_SPOOL_SPANS, sizeof(GpuSpan)) {
        const GpuSpan *spans = section->bytes;
        for (size_t i = 0; i < section->size / sizeof *spans; i++)
            if (spans[i].kind == kind && spans[i].device == device)
                device_times_add(to, fmax((double)spans[i].start * 1e-9, from),
                                 fmin((double)spans[i].end * 1e-9, until));
    }
}

static DeviceHostTime host_time(const Process *process, double length_s) {
    DeviceIntervals calls = {0};
    add_spans(process, GPU_HOST_CALL, 0, length_s, &calls);
    const double runtime = device_times_unite(&calls), window = spool_window_seconds(process);
    free(calls.items);
    double useful = 0;
    for (size_t thread = 0; thread < process->threads.count; thread++)
        if (spool_is_worker(process, thread))
            useful = fmax(useful, spool_useful_seconds(process, thread));
    return (DeviceHostTime){runtime, window > length_s ? useful * length_s / window : useful};
}

static void store_times(const Reading *reading, double length_s) {
    const Spool *spool = reading->spool;
    Devices all = {reading->arena};
    DeviceHostTime *hosts = ARENA_NEW(reading->arena, DeviceHostTime, spool->processes.count);
    double *runtimes = readers_new_values(reading, NAN);
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        hosts[i] = host_time(process, length_s);
        runtimes[process->first_location] = hosts[i].runtime;
        EACH_SECTION(section, process, GPU_SPOOL_DEVICE, sizeof(GpuDevice)) {
            const GpuDevice *own = section->bytes;
            Device *device = device_of(&all, process, own);
            add_spans(process, GPU_KERNEL, own->number, length_s, &device->kernels);
            add_spans(process, GPU_TRANSFER, own->number, length_s, &device->transfers);
        }
    }
    DeviceTime *times = ARENA_NEW(reading->arena, DeviceTime, all.devices.count);
    for (size_t i = 0; i < all.devices.count; i++) {
        Device *device = &all.devices.items[i];
        times[i] = (DeviceTime){all.names.items[i], device->ranks.items, device->ranks.count,
                                device_times_unite(&device->kernels)};
        times[i].transfer = device_times_uncovered(&device->transfers, &device->kernels);
        free(device->kernels.items);
        free(device->transfers.items);
    }
    const Metric runtime = {"gpu_runtime", "s", AGGREGATE_SUM, ORIGIN_MEASURED};
    sink_values(reading->sink, sink_metric(reading->sink, &runtime), NODE_WHOLE_RUN, runtimes);
    device_times_write(reading->sink, REGION_ALL,
                       &(DeviceTimes){times, all.devices.count, hosts,
                                      (size_t)spool->rank_count == spool->processes.count ? spool->processes.count : 0,
                                      length_s, ORIGIN_MEASURED});
}

void readers_gpu_times(const Reading *reading) {
    const Spool *spool = reading->spool;
    if (!spool->device_count)
        return;
    double window_s = 0, logged_s = INFINITY;
    bool has_pause = false;
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        window_s = fmax(window_s, spool_window_seconds(process));
        has_pause |= process->header->gaps || process->header->gap_begin;
        EACH_SECTION(section, process, GPU_SPOOL_STATE, sizeof(GpuState)) {
            const uint64_t cut = ((const GpuState *)section->bytes)->cut;
            logged_s = cut ? fmin(logged_s, (double)cut * 1e-9 - window_start(process)) : logged_s;
        }
    }
    if (has_pause || logged_s <= 0) {
        sink_note(reading->sink, "pop", "No GPU efficiencies: %s.",
                  has_pause ? "the measurement was paused" : "the log of GPU activity was full before MPI_Init");
        return;
    }
    if (logged_s < window_s)
        sink_note(reading->sink, "pop", "The GPU rows cover only the first %s of the run, when their log was full.",
                  number_percent(logged_s / window_s).text);
    store_times(reading, fmin(window_s, logged_s));
}
