#include "collectors/record/spool/short_processes.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "collectors/spool/markers.h"

// Their CPU time, and its share of all, from which they are mentioned, and from which they are part of the program.
static const double LEAST_S = 0.05, NOTED_SHARE = 0.02, ADDED_SHARE = 0.1;

enum { FILE_LIMIT = 64 << 20, COPY_LIMIT = 1024, OFFSET_BITS = 36 };

typedef struct {
    Arena *arena;
    Process process;
    Names files;
    LIST(SpoolSample) samples;
} Merger;

static void *add_section(Merger *merger, uint32_t kind, int thread, size_t size) {
    void *bytes = arena_alloc(merger->arena, size, 1);
    ARENA_PUSH(merger->arena, &merger->process.sections, (Section){kind, thread, bytes, size});
    return bytes;
}

// Each file gets a range of addresses.
static void add_sample(Merger *merger, const SpoolShortSample *sample, const char *path) {
    char *key = memory_format("%" PRIx64 " %.*s", sample->origin.stamp, (int)sample->path_size, path);
    const size_t known = merger->files.count, file = names_add(&merger->files, merger->arena, key);
    const uint64_t start = (uint64_t)(file + 1) << OFFSET_BITS, size = UINT64_C(1) << OFFSET_BITS;
    free(key);
    if (file == known) {
        SpoolOrigin *origin = add_section(merger, SPOOL_ORIGIN, SPOOL_NO_THREAD, sizeof *origin);
        SpoolMapping *mapping =
            add_section(merger, SPOOL_MAPPING, SPOOL_NO_THREAD, sizeof *mapping + sample->path_size + 1);
        *origin = sample->origin;
        origin->start = mapping->start = start;
        mapping->end = start + size;
        memcpy(mapping->path, path, sample->path_size);
    }
    ARENA_PUSH(merger->arena, &merger->samples, (SpoolSample){start + sample->offset % size, sample->periods});
}

static void add_file(Merger *merger, const SpoolFile *file) {
    char *bytes = memory_alloc(MIN_OF(file->size, FILE_LIMIT) + 1, 1);
    const size_t size = spool_files_read(file, 0, bytes, FILE_LIMIT);
    SpoolShortSample sample;
    for (size_t at = 0; size - at >= sizeof sample; at += sample.path_size) {
        memcpy(&sample, bytes + at, sizeof sample);
        at += sizeof sample;
        if (sample.path_size > MIN_OF(size - at, PATH_MAX) ||
            sample.origin.build_id_size > sizeof sample.origin.build_id)
            break;
        add_sample(merger, &sample, bytes + at);
    }
    free(bytes);
}

// One of `count` equal parts. Each has all the samples, with a period that is shorter by as much.
static Process merge(const Spool *spool, double cpu_s, size_t count, Arena *arena) {
    const Process *first = spool->processes.items;
    SpoolProcess *header = arena_copy(arena, first->header, 1, sizeof *header);
    header->usage = (SpoolUsage){0};
    header->has_ended = true;
    header->window_thread = 0;
    header->sample_period_ns /= (uint32_t)count;
    // It counts as replaced, since its resource usage is not known.
    Merger merger = {arena,
                     {header, .rank = first->rank, .is_replaced = true, .tick_s = 1e-9, .end = header->start.ticks}};
    for (size_t i = 0; i < spool->files.all.count; i++)
        if (text_ends(spool->files.all.items[i].name, SPOOL_SHORT_SUFFIX))
            add_file(&merger, &spool->files.all.items[i]);
    SpoolThread *thread = add_section(&merger, SPOOL_THREAD, 0, sizeof *thread);
    MarkingActivity *activity = add_section(&merger, MARKING_ACTIVITY, 0, sizeof *activity);
    thread->lifetime = thread->cpu_ns = activity->cpu_ns = (uint64_t)(cpu_s * 1e9 / (double)count);
    ARENA_PUSH(arena, &merger.process.threads, thread);
    ARENA_PUSH(arena, &merger.process.sections,
               (Section){SPOOL_SAMPLES, 0, merger.samples.items, merger.samples.count * sizeof(SpoolSample)});
    return merger.process;
}

static double cpu_seconds(const Spool *spool) {
    double seconds = 0;
    NodeAccount account;
    for (size_t i = 0; i < spool->files.all.count; i++)
        if (text_ends(spool->files.all.items[i].name, ACCOUNT_SUFFIX) &&
            spool_files_read(&spool->files.all.items[i], 0, &account, sizeof account) == sizeof account)
            seconds += (double)account.short_cpu * ACCOUNT_SHORT_CPU_US * 1e-6;
    return seconds;
}

ShortProcesses short_processes_add(Spool *spool, double elapsed_s, Arena *arena) {
    const double cpu_s = cpu_seconds(spool);
    double all_s = cpu_s;
    EACH_PROCESS (process, spool)
        all_s += process->is_replaced
                     ? 0
                     : (double)(process->header->usage.user_us + process->header->usage.system_us) * 1e-6;
    if (cpu_s < MAX_OF(LEAST_S, NOTED_SHARE * all_s))
        return (ShortProcesses){0};
    // Which rank they worked for is not known.
    if (cpu_s < ADDED_SHARE * all_s || spool->uses_mpi || spool->rank_count > 1 || spool->device_count)
        return (ShortProcesses){cpu_s};
    const size_t count = (size_t)fmax(fmin(ceil(cpu_s / elapsed_s), COPY_LIMIT), 1);
    Process process = merge(spool, cpu_s, count, arena);
    for (size_t i = 0; i < count; i++) {
        process.first_location = spool->location_count++;
        ARENA_PUSH(arena, &spool->processes, process);
    }
    return (ShortProcesses){cpu_s, true};
}
