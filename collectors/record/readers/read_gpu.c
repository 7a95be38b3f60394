// What the GPU module left: kernels and transfers as regions on device locations, and the times behind the GPU rows.
#include <math.h>
#include <stdlib.h>

#include "base/names.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/record/readers/readers.h"
#include "collectors/record/symbols/demangle.h"
#include "collectors/spool/gpu.h"
#include "store/datasets/device_times.h"

// Overloads keep their parameters, so no name is final, and none can go to the sink, until all are known.
typedef struct {
    const GpuTotal *total;
    size_t symbol, location;
} DeviceTotal;

static void name_kernels(const char **symbols, size_t count, Arena *arena) {
    DemangledName *names = ARENA_NEW(arena, DemangledName, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = (DemangledName){&symbols[i], text_starts(symbols[i], "_Z")};
        symbols[i] = names[i].is_function ? demangle_symbol(symbols[i], arena) : symbols[i];
    }
    demangle_shorten_all(names, count, arena);
}

static void store_total(const Reading *reading, const GpuTotal *total, const char *name, size_t location) {
    Sink *sink = reading->sink;
    const size_t bytes_metric =
        sink_metric(sink, &(Metric){"bytes_transferred", "bytes", AGGREGATE_SUM, ORIGIN_MEASURED});
    const bool is_kernel = total->kind == GPU_KERNEL;
    const size_t node =
        sink_node(sink, NO_INDEX, sink_region(sink, &(Region){name, "cuda", is_kernel ? "kernel" : "transfer"}));
    sink_add(sink, reading->time_metric, node, location, (double)total->nanoseconds * 1e-9);
    sink_add(sink, reading->visits_metric, node, location, (double)total->count);
    if (!is_kernel)
        sink_add(sink, bytes_metric, node, location, (double)total->bytes);
}

void readers_gpu_regions(const Reading *reading) {
    const Spool *spool = reading->spool;
    Arena *arena = reading->arena;
    Names symbols = {0};
    LIST(DeviceTotal) totals = {0};
    size_t location = spool->location_count - spool->device_count;
    double dropped = 0;
    EACH_PROCESS (process, spool) {
        EACH_SECTION (state, process, GPU_SPOOL_STATE, sizeof(GpuState))
            dropped += (double)((const GpuState *)state->bytes)->dropped;
        EACH_SECTION (device, process, GPU_SPOOL_DEVICE, sizeof(GpuDevice)) {
            EACH_SECTION (section, process, GPU_SPOOL_TOTAL, sizeof(GpuTotal) + 1) {
                const GpuTotal *total = section->bytes;
                if (total->device == ((const GpuDevice *)device->bytes)->number && total->count &&
                    ((const char *)section->bytes)[section->size - 1] == '\0')
                    ARENA_PUSH(arena, &totals, (DeviceTotal){total, names_add(&symbols, arena, total->name), location});
            }
            location++;
        }
    }
    if (dropped > 0)
        readers_warn(reading, "GPU times are too low: %s of CUPTI's records were dropped or unfinished.",
                     number_count(dropped).text);
    if (!totals.count)
        return;
    name_kernels(symbols.items, symbols.count, arena);
    for (const DeviceTotal *at = totals.items; at < totals.items + totals.count; at++)
        store_total(reading, at->total, symbols.items[at->symbol], at->location);
    sink_note(reading->sink, "profile", "Kernels and transfers run beside the threads, so their times overlap.");
}

typedef struct {
    DeviceIntervals kernels, transfers;
    LIST(int) ranks;
} SharedGpu;

typedef struct {
    Arena *arena;
    Names names;
    LIST(SharedGpu) devices;
} SharedGpus;

// One without a UUID is taken to be its process's alone.
static SharedGpu *device_of(SharedGpus *devices, const Process *process, const GpuDevice *own) {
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
        ARENA_PUSH(devices->arena, &devices->devices, (SharedGpu){0});
    SharedGpu *device = &devices->devices.items[index];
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
    EACH_SECTION (section, process, GPU_SPOOL_SPANS, sizeof(GpuSpan)) {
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
    static const Metric runtime = {"gpu_runtime", "s", AGGREGATE_SUM, ORIGIN_MEASURED};
    const Spool *spool = reading->spool;
    SharedGpus all = {reading->arena};
    DeviceHostTime *hosts = ARENA_NEW(reading->arena, DeviceHostTime, spool->processes.count);
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        hosts[i] = host_time(process, length_s);
        readers_add(reading->sink, &runtime, process->first_location, hosts[i].runtime);
        EACH_SECTION (section, process, GPU_SPOOL_DEVICE, sizeof(GpuDevice)) {
            const GpuDevice *own = section->bytes;
            SharedGpu *device = device_of(&all, process, own);
            add_spans(process, GPU_KERNEL, own->number, length_s, &device->kernels);
            add_spans(process, GPU_TRANSFER, own->number, length_s, &device->transfers);
        }
    }
    DeviceTime *times = ARENA_NEW(reading->arena, DeviceTime, all.devices.count);
    for (size_t i = 0; i < all.devices.count; i++) {
        SharedGpu *device = &all.devices.items[i];
        times[i] = (DeviceTime){all.names.items[i], device->ranks.items, device->ranks.count,
                                device_times_unite(&device->kernels)};
        times[i].transfer = device_times_uncovered(&device->transfers, &device->kernels);
        free(device->kernels.items);
        free(device->transfers.items);
    }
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
    EACH_PROCESS (process, spool) {
        window_s = fmax(window_s, spool_window_seconds(process));
        has_pause |= process->header->gaps || process->header->gap_begin;
        EACH_SECTION (section, process, GPU_SPOOL_STATE, sizeof(GpuState)) {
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
