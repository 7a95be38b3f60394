// The FLOPs and bytes that the program declared, for each marked region and for the whole run.
#include <math.h>
#include <string.h>

#include "collectors/record/readers/marked.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/markers.h"
#include "store/datasets/work.h"

static void fill_work(const Process *process, size_t thread, const MarkedPaths *paths, size_t width, double *values) {
    (void)process;
    (void)thread;
    for (size_t i = 0; i < paths->count; i++)
        memcpy(values + i * width, paths->items[i].work, width * sizeof *values);
}

// No bytes at all means that the program does not know them.
static void write_work(const Reading *reading, const char *region, const double *counts, double seconds) {
    if (!(counts[MARKING_FP64] + counts[MARKING_FP32] + counts[MARKING_BYTES] > 0))
        return;
    KernelWork work = work_blank(region, ORIGIN_TYPED, WORK_DECLARED);
    work.flops[WORK_FP64] = counts[MARKING_FP64];
    work.flops[WORK_FP32] = counts[MARKING_FP32];
    work.bytes[WORK_ANY] = counts[MARKING_BYTES] > 0 ? counts[MARKING_BYTES] : (double)NAN;
    work.seconds = seconds;
    work_write(reading->sink, &work);
}

static void add_thread(const Process *process, size_t thread, double *total) {
    const Section *head = spool_section(process, MARKING_THREAD, (int)thread);
    if (!head || head->size != sizeof(MarkingThread))
        return;
    Arena arena = {0};
    const MarkedPaths paths = marked_paths(process, thread, &arena);
    for (size_t k = 0; k < MARKING_WORK_COUNT; k++) {
        total[k] += ((const MarkingThread *)head->bytes)->work[k];
        for (size_t i = 0; i < paths.count; i++)
            total[k] += paths.items[i].work[k];
    }
    arena_free(&arena);
}

void readers_work(const Reading *reading) {
    double total[MARKING_WORK_COUNT] = {0}, seconds = 0;
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const Process *process = &reading->spool->processes.items[i];
        for (size_t thread = 0; thread < process->threads.count; thread++)
            add_thread(process, thread, total);
        if (process->threads.count) // not the window, since work in a pause counts too
            seconds = fmax(seconds, spool_thread_seconds(process, 0));
    }
    write_work(reading, REGION_ALL, total, seconds);
    const MarkedSums sums = marked_sums(reading->spool, SIZE_MAX, MARKING_WORK_COUNT, fill_work, reading->arena);
    for (const MarkedSum *sum = sums.items; sum && sum < sums.items + sums.count; sum++)
        write_work(reading, marked_stored_name(sum->name), sum->values, sum->seconds);
}
