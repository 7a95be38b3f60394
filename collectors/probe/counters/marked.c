// Counts for each marked region, from readings at its edges. The counters cover the whole process, so only the main
// thread's regions get any, and those include what its other threads do meanwhile.
#include <string.h>

#include "collectors/probe/counters/counting.h"
#include "collectors/probe/probe.h"
#include "collectors/spool/markers.h"

enum { LINE_LIMIT = COUNTING_FIRST_EVENT_LINE + COUNTING_EVENT_LIMIT };

static CountingRegion *records[MARKING_PATH_LIMIT + 1];
static int64_t since[LINE_LIMIT], now[LINE_LIMIT];
static size_t line_count;

static void cross_marker(ProbeThread *thread, uint32_t left, uint32_t entered) {
    if (thread->index)
        return;
    if (entered && !records[entered]) {
        records[entered] =
            probe_spool_add(COUNTING_SPOOL_REGION, thread, sizeof(CountingRegion) + line_count * sizeof *now);
        if (records[entered])
            records[entered]->path = entered;
    }
    counting_read_lines(now);
    for (size_t i = 0; records[left] && i < line_count; i++) {
        int64_t *count = &records[left]->counts[i];
        *count = *count < 0 || since[i] < 0 || now[i] < since[i] ? -1 : *count + (now[i] - since[i]);
    }
    memcpy(since, now, line_count * sizeof *now);
}

// A forked child is counted by its parent.
static bool start_process(void) {
    if (line_count)
        return false;
    line_count = counting_line_count();
    return line_count && line_count <= LINE_LIMIT;
}

const ProbeModule region_counts_module = {
    .name = "region counts", .process_start = start_process, .marker = cross_marker};
