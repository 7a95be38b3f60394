#include "store/datasets/device_times.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/text.h"

static int compare_starts(const void *left, const void *right) {
    return COMPARE(((const DeviceInterval *)left)->start, ((const DeviceInterval *)right)->start);
}

double device_times_unite(DeviceIntervals *intervals) {
    if (intervals->count == 0)
        return 0;
    DeviceInterval *items = intervals->items;
    qsort(items, intervals->count, sizeof *items, compare_starts);
    size_t last = 0;
    double length = 0;
    for (size_t i = 1; i < intervals->count; i++) {
        if (items[i].start <= items[last].end) {
            items[last].end = fmax(items[last].end, items[i].end);
            continue;
        }
        length += items[last].end - items[last].start;
        items[++last] = items[i];
    }
    intervals->count = last + 1;
    return length + (items[last].end - items[last].start);
}

void device_times_add(DeviceIntervals *intervals, double start, double end) {
    if (!(end > start) || !isfinite(end - start))
        return;
    if (intervals->count > 0 && intervals->count == intervals->capacity) {
        device_times_unite(intervals);
        if (intervals->count > intervals->capacity / 2) // or the next few would sort it again
            intervals->items =
                memory_grow(intervals->items, intervals->capacity, &intervals->capacity, sizeof *intervals->items);
    }
    LIST_PUSH(intervals, (DeviceInterval){start, end});
}

double device_times_uncovered(DeviceIntervals *intervals, DeviceIntervals *cover) {
    double length = device_times_unite(intervals);
    device_times_unite(cover);
    for (size_t i = 0, j = 0; i < intervals->count && j < cover->count;) {
        const DeviceInterval own = intervals->items[i], other = cover->items[j];
        length -= fmax(fmin(own.end, other.end) - fmax(own.start, other.start), 0);
        if (own.end < other.end)
            i++;
        else
            j++;
    }
    return fmax(length, 0);
}

// Unlike fmax, it keeps an unknown.
static double larger(double left, double right) {
    return isnan(left) || left > right ? left : right;
}

static void take_devices(const DeviceTimes *times, double *of) {
    of[POP_GPUS] = (double)times->device_count;
    of[POP_GPU_WINDOW] = times->window;
    of[POP_KERNEL_AVG] = of[POP_KERNEL_MAX] = of[POP_ACTIVE_MAX] = 0;
    for (const DeviceTime *device = times->devices; device < times->devices + times->device_count; device++) {
        of[POP_KERNEL_AVG] += device->kernel / of[POP_GPUS];
        of[POP_KERNEL_MAX] = larger(of[POP_KERNEL_MAX], device->kernel);
        of[POP_ACTIVE_MAX] = larger(of[POP_ACTIVE_MAX], device->kernel + device->transfer);
    }
}

static void take_hosts(const DeviceTimes *times, double *of) {
    of[POP_HOSTS] = (double)times->host_count;
    of[POP_HOST_OUTSIDE_MPI] = of[POP_HOST_OWN_AVG] = of[POP_HOST_OWN_MAX] = 0;
    for (const DeviceHostTime *host = times->hosts; host < times->hosts + times->host_count; host++) {
        const double own = larger(host->outside_mpi - host->runtime, 0);
        of[POP_HOST_OUTSIDE_MPI] += host->outside_mpi / of[POP_HOSTS];
        of[POP_HOST_OWN_AVG] += own / of[POP_HOSTS];
        of[POP_HOST_OWN_MAX] = larger(of[POP_HOST_OWN_MAX], own);
    }
}

static const char *list_ranks(const DeviceTime *device, Arena *arena) {
    Buffer text = {0};
    for (size_t i = 0; i < device->rank_count; i++)
        buffer_format(&text, "%s%d", i ? " " : "", device->ranks[i]);
    return buffer_into_arena(&text, arena);
}

static void write_dataset(Sink *sink, const DeviceTimes *times) {
    Arena arena = {0};
    const size_t count = times->device_count;
    DeviceRow *rows = ARENA_NEW(&arena, DeviceRow, count);
    size_t shared = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        const DeviceTime *device = &times->devices[i];
        rows[i] = (DeviceRow){device->name, list_ranks(device, &arena), device->kernel, device->transfer};
        shared += device->rank_count > 1;
        most = MAX_OF(most, device->rank_count);
    }
    dataset_write(sink, &devices_dataset, rows, count);
    if (count == 1 && shared)
        sink_note(sink, "pop", "The GPU is shared by %zu ranks, and counts once.", most);
    else if (shared)
        sink_note(sink, "pop", "Up to %zu ranks share a GPU (%zu of the %zu GPUs); each counts once.", most, shared,
                  count);
    arena_free(&arena);
}

void device_times_write(Sink *sink, const char *region, const DeviceTimes *times) {
    if (times->device_count == 0)
        return;
    PopTimes figures = pop_times_blank();
    figures.origin = times->origin;
    take_devices(times, figures.of);
    if (times->host_count > 0)
        take_hosts(times, figures.of);
    pop_times_write(sink, region, &figures, NULL);
    if (text_equal(region, REGION_ALL))
        write_dataset(sink, times);
}
