// Time steps: counted for each thread that marks them, handed to the series, and a region of the log.
#include <string.h>

#include "collectors/probe/markers/markers.h"
#include "collectors/probe/series/series.h"

typedef struct {
    uint64_t *record; // how many have finished
    uint32_t log_id;
    bool is_open;
} Series;

static Series all_series[PROBE_THREAD_LIMIT];
static bool is_used;

static void end_step(ProbeThread *thread) {
    Series *series = &all_series[thread->index];
    if (!is_used || !series->is_open)
        return;
    const MarkingTime now = markers_now(thread);
    ++*series->record;
    series_step_end(thread, now);
    series->is_open = false;
    if (series->log_id != REGIONS_NO_ID)
        markers_log(thread, LOG_REGION_END, series->log_id, now.elapsed);
}

void steps_begin(void) {
    ProbeThread *thread = markers_thread();
    if (!thread)
        return;
    Series *series = &all_series[thread->index];
    if (!series->record) {
        is_used = true;
        series->record = probe_spool_add(MARKING_STEPS, thread, sizeof *series->record);
        if (!series->record)
            return;
        series->log_id = regions_log_id(MARKING_STEP_REGION);
    }
    end_step(thread);
    const MarkingTime now = markers_now(thread);
    series->is_open = true;
    series_step_begin(thread, now);
    markers_log(thread, LOG_STEP, 0, now.elapsed);
    if (series->log_id != REGIONS_NO_ID)
        markers_log(thread, LOG_REGION_BEGIN, series->log_id, now.elapsed);
}

void steps_end(void) {
    ProbeThread *thread = markers_thread();
    if (thread)
        end_step(thread);
}

static bool start_process(void) {
    if (is_used)
        memset(all_series, 0, sizeof all_series);
    is_used = false;
    return true;
}

const ProbeModule steps_module = {
    .name = "steps",
    .process_start = start_process,
    .thread_end = end_step,
    .window_end = end_step,
};
