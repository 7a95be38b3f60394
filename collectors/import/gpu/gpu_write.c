// Writes a GpuProfile to the sink.
#include <math.h>

#include "base/text.h"
#include "collectors/import/gpu/gpu_profile.h"

enum { CONFIG_WIDTH = 48 };

// The regions of one run.
typedef struct {
    GpuProfile *profile;
    Sink *sink;
    const GpuRegion *regions;
    size_t count;
    size_t first_node;
} GpuRun;

// A metric is defined only once it has a value.
static void write_value(const GpuRun *part, const Metric *metric, size_t region, double value) {
    if (doubts_is_given(value))
        sink_summary(part->sink, sink_metric(part->sink, metric), part->first_node + region,
                     &(Summary){value, NAN, NAN});
}

static void write_regions(GpuRun *part, const char *time_name, const char *visits_name) {
    static const char *const roles[] = {[GPU_KERNEL] = "kernel", [GPU_TRANSFER] = "transfer", [GPU_API] = "api",
                                        [GPU_MPI] = "",          [GPU_RANGE] = "code",        [GPU_ENCLOSING] = "code"};
    part->first_node = sink_outline(part->sink)->nodes.count;
    for (size_t i = 0; i < part->count; i++) {
        const GpuRegion *region = &part->regions[i];
        const char *paradigm = region->role == GPU_MPI  ? "mpi"
                               : region->role > GPU_MPI ? "user"
                                                        : part->profile->paradigm;
        const Region definition = {region->name, paradigm, roles[region->role]};
        sink_new_node(part->sink, NO_INDEX, sink_region(part->sink, &definition));
        write_value(part,
                    region->role == GPU_ENCLOSING ? &(Metric){"inclusive_time", "s", AGGREGATE_MAX}
                                                  : &(Metric){time_name, "s"},
                    i, region->seconds);
        write_value(part, &(Metric){visits_name, ""}, i, region->visits);
        write_value(part, &(Metric){"bytes_transferred", "bytes"}, i, region->bytes_moved);
    }
}

// Cycles where every kernel has them, else seconds, else launches.
static double find_divisor(const GpuRun *part, const char **per) {
    static const char *const names[] = {"GPU cycle", "second of kernel time", "kernel launch"};
    double sums[COUNT_OF(names)] = {0};
    for (const GpuRegion *region = part->regions; region < part->regions + part->count; region++)
        if (region->counts.count > 0) {
            sums[0] += region->cycles;
            sums[1] += region->seconds;
            sums[2] += region->visits;
        }
    const size_t choice = sums[0] > 0 ? 0 : sums[1] > 0 ? 1 : 2;
    *per = names[choice];
    return sums[choice];
}

static void write_counters(const GpuRun *part) {
    GpuProfile *profile = part->profile;
    const char *per = NULL;
    const double divisor = find_divisor(part, &per);
    bool has_pass = false, has_gaps = false;
    for (size_t counter = 0; counter < profile->counters.count && sink_ok(part->sink); counter++) {
        const char *name = profile->counters.items[counter];
        double sum = NAN;
        for (size_t i = 0; i < part->count; i++) {
            const GpuRegion *region = &part->regions[i];
            const double total = gpu_profile_total(region, counter);
            write_value(part, &(Metric){name, ""}, i, total);
            gpu_profile_add(&sum, total);
            has_gaps |= !isnan(total) && region->counts.items[counter].launches < region->visits;
        }
        if (!isnan(sum) && divisor > 0) {
            sink_count(part->sink, name, sum / divisor);
            has_pass = true;
        }
    }
    sink_end_pass(part->sink, ORIGIN_MEASURED, per);
    if (has_pass)
        sink_note(part->sink, "counters", "%s's counts are summed over the kernels, per %s; ratios are left out.",
                  profile->tool, per);
    if (has_gaps)
        sink_note(part->sink, "", "Some counters cover only part of a kernel's launches, and are scaled to all.");
}

// Devices work side by side, so the elapsed time is their mean.
static void write_one_work(Sink *sink, KernelWork work, double seconds, size_t device_count) {
    work.devices = (double)MAX_OF(device_count, 1);
    work.seconds = seconds / work.devices;
    // Few kernels use the narrow formats, so their zeros are not stored.
    for (size_t i = WORK_FP32 + 1; i < WORK_PRECISION_COUNT; i++)
        work.flops[i] = work.flops[i] > 0 ? work.flops[i] : (double)NAN;
    work_write(sink, &work);
}

static void write_work(const GpuRun *part) {
    KernelWork all = work_blank(REGION_ALL, ORIGIN_MEASURED, part->profile->tool);
    double seconds = 0;
    size_t kernels = 0, written = 0, devices = 0;
    for (const GpuRegion *region = part->regions; region < part->regions + part->count; region++) {
        if (region->role != GPU_KERNEL)
            continue;
        // What one kernel lacks is unknown for the whole.
        for (size_t i = 0; i < WORK_PRECISION_COUNT; i++)
            all.flops[i] = (kernels ? all.flops[i] : 0) + gpu_profile_flops(region->work.flops, i);
        for (size_t i = 0; i < WORK_LEVEL_COUNT; i++)
            all.bytes[i] = (kernels ? all.bytes[i] : 0) + region->work.bytes[i];
        kernels++;
        seconds += region->seconds;
        devices = MAX_OF(devices, region->device_count);
        if (!isnan(work_flops(&region->work))) {
            write_one_work(part->sink, region->work, region->seconds, region->device_count);
            written++;
        }
    }
    if (kernels > 1 && written == kernels)
        write_one_work(part->sink, all, seconds, devices);
    if (written && part->profile->work_note)
        sink_note(part->sink, WORK_KIND, "%s", part->profile->work_note);
}

static void widen(DeviceInterval *window, const DeviceIntervals *intervals) {
    for (size_t i = 0; i < intervals->count; i++)
        *window = (DeviceInterval){fmin(window->start, intervals->items[i].start),
                                   fmax(window->end, intervals->items[i].end)};
}

static void write_device_times(GpuProfile *profile, Sink *sink) {
    static const int ranks[] = {0};
    DeviceTime *times = ARENA_NEW(&profile->arena, DeviceTime, profile->devices.count + 1);
    DeviceInterval window = {NAN, NAN};
    bool has_transfers = profile->lists_transfers;
    for (size_t i = 0; i < profile->devices.count; i++) {
        GpuActivity *device = &profile->devices.items[i];
        widen(&window, &device->kernels);
        widen(&window, &device->transfers);
        has_transfers |= device->transfers.count > 0;
        times[i] = (DeviceTime){profile->device_keys.items[i], ranks, 1, device_times_unite(&device->kernels),
                                device_times_uncovered(&device->transfers, &device->kernels)};
    }
    if (isnan(window.start))
        return;
    for (size_t i = 0; i < profile->devices.count && !has_transfers; i++)
        times[i].transfer = NAN;
    device_times_write(
        sink, REGION_ALL,
        &(DeviceTimes){times, profile->devices.count, .window = window.end - window.start, .origin = ORIGIN_MEASURED});
    sink_note(sink, "pop",
              "The time is that from the trace's first GPU activity to its last, and idle devices are not seen.");
}

static void write_part(GpuRun *part, const char *time_name, const char *visits_name) {
    const GpuProfile *profile = part->profile;
    write_regions(part, time_name, visits_name);
    write_counters(part);
    write_work(part);
    doubts_join(sink_doubts(part->sink), &profile->doubts);
    for (size_t i = 0; i < profile->notes.count; i++)
        sink_note(part->sink, profile->notes.items[i].topic, "%s", profile->notes.items[i].text);
}

static Run *begin_run(const GpuProfile *profile, Sink *sink) {
    Run *run = sink_begin_run(sink, profile->source);
    run->app = profile->app ? profile->app : run->app;
    run->machine = profile->device_name ? profile->device_name : run->machine;
    return run;
}

// Short, but unlike those before it, or the runs would count as repeats.
static const char *kernel_config(GpuProfile *profile, const char *name, Names *taken) {
    Buffer folded = {0};
    text_add_folded_name(&folded, name + (text_starts(name, "void ") ? sizeof "void" : 0), CONFIG_WIDTH);
    if (names_find(taken, buffer_text(&folded)) != NO_INDEX)
        buffer_format(&folded, " #%zu", taken->count + 1);
    const size_t index = names_add(taken, &profile->arena, buffer_text(&folded));
    buffer_free(&folded);
    return taken->items[index];
}

static bool write_each_kernel(GpuProfile *profile, Sink *sink, Error *error) {
    Names taken = {0};
    for (size_t i = 0; i < profile->regions.count && sink_ok(sink); i++) {
        const GpuRegion *region = &profile->regions.items[i];
        if (region->role != GPU_KERNEL)
            continue;
        begin_run(profile, sink)->config = kernel_config(profile, region->name, &taken);
        sink_set(sink, "kernel", region->name);
        write_part(&(GpuRun){profile, sink, region, 1}, "time", "visits");
        sink_end_run(sink);
    }
    return taken.count > 0 || error_set(error, "it lists no kernel; import it without --per-kernel");
}

static void write_whole(GpuProfile *profile, Sink *sink) {
    size_t calls = 0, totals = 0;
    for (size_t i = 0; i < profile->regions.count; i++) {
        totals += profile->regions.items[i].role == GPU_ENCLOSING;
        calls += profile->regions.items[i].role >= GPU_API && profile->regions.items[i].role != GPU_ENCLOSING;
    }
    gpu_profile_share_spans(profile);
    begin_run(profile, sink);
    write_part(&(GpuRun){profile, sink, profile->regions.items, profile->regions.count}, "time", "visits");
    write_device_times(profile, sink);
    if (calls > 0 && calls + totals < profile->regions.count)
        sink_note(sink, "profile", "The host's calls overlap the GPU's work, so the times add up to more than passed.");
    if (totals)
        sink_note(sink, "profile",
                  "The totals of marked ranges and of domains may contain each other, so they are the metric "
                  "inclusive_time, not time; a trace gives each range its own time.");
    sink_end_run(sink);
}

bool gpu_profile_write_machine(const GpuProfile *profile, Sink *sink) {
    if (!profile->ceilings.count || !profile->device_name)
        return false;
    ceilings_begin_run(sink, profile->source, profile->device_name, profile->ceilings.items, profile->ceilings.count);
    sink_end_run(sink);
    return true;
}

bool gpu_profile_import(GpuProfile *profile, Sink *sink, const Options *options, Error *error) {
    const char *unread = doubts_note(&profile->doubts, DOUBT_UNREAD, &profile->arena);
    if (profile->regions.count == 0 && unread)
        return error_set(error, "it lists no kernel, transfer or call; add a report of those. %s", unread);
    if (profile->regions.count == 0)
        return error_set(error, "it lists no kernel, transfer or call; check that the program used the GPU under %s",
                         profile->tool);
    if (!options_given(options, "per-kernel"))
        write_whole(profile, sink);
    else if (!write_each_kernel(profile, sink, error))
        return false;
    if (!options_given(options, "into") && !options_given(options, "join"))
        gpu_profile_write_machine(profile, sink);
    return true;
}

void gpu_profile_attach(GpuProfile *profile, Sink *sink) {
    if (profile->device_name) // the run's machine is the host; this names the one with the kernels' roofs
        sink_set(sink, "gpu", profile->device_name);
    write_part(&(GpuRun){profile, sink, profile->regions.items, profile->regions.count}, "kernel_time",
               "kernel_launches");
}
