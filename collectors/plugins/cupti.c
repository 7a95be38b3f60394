// NVIDIA's GPUs through CUPTI's activity interface. Newer records only add fields, so the oldest that serve are read.
#include <cupti.h>
#include <stdlib.h>
#include <string.h>

#include "collectors/probe/gpu/backend.h"

enum { BUFFER_SIZE = 1024 * 1024, BUFFER_LIMIT = 32 };

static const CUpti_ActivityKind kinds[] = {
    CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
    CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_RUNTIME,
    CUPTI_ACTIVITY_KIND_DRIVER,
};

static const GpuCollector *collector;
static int buffer_count;

// Without a buffer CUPTI drops records, and counts them.
static void give_buffer(uint8_t **buffer, size_t *size, size_t *record_limit) {
    *buffer = __atomic_add_fetch(&buffer_count, 1, __ATOMIC_RELAXED) <= BUFFER_LIMIT ? calloc(1, BUFFER_SIZE) : NULL;
    *size = *buffer ? BUFFER_SIZE : 0;
    *record_limit = 0;
    if (!*buffer)
        __atomic_sub_fetch(&buffer_count, 1, __ATOMIC_RELAXED);
}

static const char *direction(uint8_t kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return "[copy host to device]";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return "[copy device to host]";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return "[copy between devices]";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
        return "[copy within host]";
    case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN:
        return "[copy]";
    default:
        return "[copy within device]";
    }
}

static void take_device(const CUpti_ActivityDevice4 *record) {
    GpuDevice device = {.number = record->id};
    memcpy(device.uuid, record->isMigEnabled ? record->migUuid.bytes : record->uuid.bytes, sizeof device.uuid);
    if (record->isCudaVisible)
        collector->device(&device);
}

static void take_record(const CUpti_Activity *record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const CUpti_ActivityKernel4 *kernel = (const void *)record;
        collector->activity(&(GpuSpan){kernel->start, kernel->end, kernel->deviceId, GPU_KERNEL}, kernel->name, 0);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY || record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const CUpti_ActivityMemcpy *copy = (const void *)record; // a copy between devices starts alike
        collector->activity(&(GpuSpan){copy->start, copy->end, copy->deviceId, GPU_TRANSFER}, direction(copy->copyKind),
                            copy->bytes);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset *set = (const void *)record;
        collector->activity(&(GpuSpan){set->start, set->end, set->deviceId, GPU_TRANSFER}, "[memset]", set->bytes);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_RUNTIME || record->kind == CUPTI_ACTIVITY_KIND_DRIVER) {
        const CUpti_ActivityAPI *call = (const void *)record;
        collector->activity(&(GpuSpan){call->start, call->end, 0, GPU_HOST_CALL}, NULL, 0);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE) {
        take_device((const void *)record);
    }
}

static void count_dropped(CUcontext context, uint32_t stream) {
    size_t dropped = 0;
    if (cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS)
        collector->dropped(dropped);
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
    (void)size;
    CUpti_Activity *record = NULL;
    while (filled > 0 && cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS)
        take_record(record);
    count_dropped(context, stream);
    if (buffer)
        __atomic_sub_fetch(&buffer_count, 1, __ATOMIC_RELAXED);
    free(buffer);
}

static void ignore_callback(void *context, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    (void)context, (void)domain, (void)id, (void)data;
}

static const char *describe(CUptiResult result) {
    const char *text = NULL;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return "another tool is using CUPTI";
    if (result == CUPTI_ERROR_UNKNOWN) // as on a host without a driver
        return "CUPTI could not start; check the driver with nvidia-smi";
    if (result == CUPTI_ERROR_NOT_INITIALIZED)
        return "CUPTI found no driver, or one that is older than its toolkit";
    return cuptiGetResultString(result, &text) == CUPTI_SUCCESS && text ? text : "CUPTI failed";
}

static const char *start(const GpuCollector *given) {
    CUpti_SubscriberHandle subscriber;
    collector = given;
    CUptiResult result = cuptiSubscribe(&subscriber, ignore_callback, NULL); // fails if another tool came first
    if (result != CUPTI_SUCCESS)
        return describe(result);
    result = cuptiActivityRegisterTimestampCallback(collector->now);
    if (result == CUPTI_SUCCESS)
        result = cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    size_t tried = 0;
    while (result == CUPTI_SUCCESS && tried < sizeof kinds / sizeof *kinds)
        result = cuptiActivityEnable(kinds[tried++]);
    if (result == CUPTI_SUCCESS)
        return NULL;
    while (tried > 0)
        cuptiActivityDisable(kinds[--tried]);
    cuptiUnsubscribe(subscriber);
    return describe(result);
}

static void flush(bool is_last) {
    cuptiActivityFlushAll(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    count_dropped(NULL, 0);
}

__attribute__((visibility("default"))) const GpuBackend perfkin_gpu_backend_1 = {start, flush};
