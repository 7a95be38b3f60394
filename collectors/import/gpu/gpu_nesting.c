// The host's calls and ranges in a trace. One may lie inside another, and each moment of a thread counts once: for the
// one that began last.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "collectors/import/gpu/gpu_profile.h"

void gpu_profile_span(GpuProfile *profile, size_t region, uint64_t report, const char *process, const char *thread,
                      double start, double seconds) {
    char key[64];
    snprintf(key, sizeof key, "%s %s", process, thread);
    const bool counts =
        gpu_profile_time(&profile->regions.items[region], report, 1, isnan(start + seconds) ? (double)NAN : 0);
    if (!isnan(start + seconds))
        LIST_PUSH(&profile->spans, (HostSpan){names_add(&profile->threads, &profile->arena, key),
                                              counts ? region : NO_INDEX, start, start + seconds});
}

// An outer span comes before those that start with it.
static int compare_spans(const void *left, const void *right, const void *context) {
    (void)context;
    const HostSpan *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
           : a->start != b->start ? COMPARE(a->start, b->start)
                                  : COMPARE(b->end, a->end);
}

void gpu_profile_share_spans(GpuProfile *profile) {
    const size_t count = profile->spans.count;
    HostSpan *spans = profile->spans.items;
    if (!count)
        return;
    memory_sort(spans, count, sizeof *spans, compare_spans, NULL);
    size_t *open = memory_alloc(count, sizeof *open), depth = 0;
    double now = 0;
    for (size_t next = 0; next <= count; next++) {
        const bool is_same_thread = next > 0 && next < count && spans[next].thread == spans[next - 1].thread;
        const double until = is_same_thread ? spans[next].start : (double)INFINITY;
        for (; depth; depth--) {
            const HostSpan *top = &spans[open[depth - 1]];
            const double reached = fmax(now, fmin(top->end, until));
            if (top->region != NO_INDEX)
                profile->regions.items[top->region].seconds += reached - now;
            now = reached;
            if (top->end > until)
                break;
        }
        if (next < count) {
            open[depth++] = next;
            now = spans[next].start;
        }
    }
    free(open);
    profile->spans.count = 0;
}
