#include "collectors/import/gpu/gpu_profile.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

size_t gpu_profile_region(GpuProfile *profile, const char *name, GpuRole role) {
    const size_t index = names_add(&profile->region_keys, &profile->arena, name);
    if (index == profile->regions.count) {
        name = profile->region_keys.items[index];
        LIST_PUSH(&profile->regions,
                  (GpuRegion){name, role, NAN, NAN, NAN, NAN, work_blank(name, ORIGIN_MEASURED, profile->tool)});
    }
    return index;
}

size_t gpu_profile_device(GpuProfile *profile, const char *key, size_t region) {
    const size_t device = names_add(&profile->device_keys, &profile->arena, key), known = profile->pairs.count;
    if (device == profile->devices.count)
        LIST_PUSH(&profile->devices, (GpuActivity){0});
    char pair[48];
    snprintf(pair, sizeof pair, "%zx %zx", device, region);
    profile->regions.items[region].device_count += names_add(&profile->pairs, &profile->arena, pair) == known;
    return device;
}

bool gpu_profile_is_count(const GpuProfile *profile, const char *counter) {
    const char *kind = dictionary_lookup(profile->rules, counter);
    return kind && text_equal(kind, "count");
}

void gpu_profile_add(double *sum, double value) {
    if (!isnan(value))
        *sum = isnan(*sum) ? value : *sum + value;
}

double gpu_profile_flops(const double flops[WORK_PRECISION_COUNT], size_t precision) {
    bool has_any = false;
    for (size_t i = 0; i < WORK_PRECISION_COUNT; i++)
        has_any |= !isnan(flops[i]);
    return has_any && precision > WORK_FP32 ? fmax(flops[precision], 0) : flops[precision];
}

bool gpu_profile_claims(uint64_t *owner, uint64_t report) {
    if (!*owner)
        *owner = report;
    return *owner == report;
}

bool gpu_profile_time(GpuRegion *region, uint64_t report, double visits, double seconds) {
    if (!region->time_report)
        region->visits = region->seconds = 0;
    if (!gpu_profile_claims(&region->time_report, report))
        return false;
    region->visits += visits;
    region->seconds += seconds;
    return true;
}

void gpu_profile_count(GpuRegion *region, size_t counter, size_t launch, double launches, double sum) {
    if (isnan(sum))
        return;
    while (region->counts.count <= counter)
        LIST_PUSH(&region->counts, (GpuCount){0});
    GpuCount *count = &region->counts.items[counter];
    count->sum += sum;
    count->launches += count->last_launch == launch + 1 ? 0 : launches;
    count->last_launch = launch + 1;
}

double gpu_profile_total(const GpuRegion *region, size_t counter) {
    const GpuCount *count = counter < region->counts.count ? &region->counts.items[counter] : NULL;
    if (!count || count->launches <= 0)
        return NAN;
    return count->launches != region->visits ? count->sum * region->visits / count->launches : count->sum;
}

void gpu_profile_interval(GpuProfile *profile, size_t device, GpuRole role, double start, double end) {
    GpuActivity *found = &profile->devices.items[device];
    if (!isnan(end - start))
        device_times_add(role == GPU_KERNEL ? &found->kernels : &found->transfers, start, end);
}

void gpu_profile_note(GpuProfile *profile, const char *topic, const char *text) {
    for (size_t i = 0; i < profile->notes.count; i++)
        if (text_equal(profile->notes.items[i].text, text))
            return;
    ARENA_PUSH(&profile->arena, &profile->notes, (Note){topic, text});
}

void gpu_profile_free(GpuProfile *profile) {
    for (size_t i = 0; i < profile->regions.count; i++)
        free(profile->regions.items[i].counts.items);
    for (size_t i = 0; i < profile->devices.count; i++) {
        free(profile->devices.items[i].kernels.items);
        free(profile->devices.items[i].transfers.items);
    }
    free(profile->regions.items);
    free(profile->spans.items);
    doubts_free(&profile->doubts);
    free(profile->devices.items);
    arena_free(&profile->arena);
}
