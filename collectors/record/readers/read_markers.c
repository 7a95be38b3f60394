// Marked regions become a tree of the profile. A region's time is what its thread spent in it outside the runtimes and
// the regions within, so no time counts twice.
#include <inttypes.h>

#include "base/text.h"
#include "collectors/record/readers/marked.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/markers.h"

static void add_thread(const Reading *reading, const Process *process, size_t thread) {
    static const Metric elapsed = {"elapsed", "s", AGGREGATE_SUM, ORIGIN_MEASURED};
    Sink *sink = reading->sink;
    Arena scratch = {0};
    const MarkedPaths paths = marked_paths(process, thread, &scratch);
    const size_t location = process->first_location + thread;
    size_t *nodes = ARENA_NEW(&scratch, size_t, paths.count);
    for (size_t i = 0; i < paths.count; i++) {
        const MarkedPath *path = &paths.items[i];
        const size_t parent = path->parent == NO_INDEX ? NO_INDEX : nodes[path->parent];
        nodes[i] = sink_node(sink, parent, sink_region(sink, &(Region){path->name, "user", "marker"}));
        sink_add(sink, reading->time_metric, nodes[i], location, path->useful_s);
        sink_add(sink, reading->visits_metric, nodes[i], location, path->visits);
        sink_add(sink, sink_metric(sink, &elapsed), nodes[i], location, path->elapsed_s);
    }
    arena_free(&scratch);
}

static void report_faults(const Reading *reading, MarkingFaultKind kind, const char *what, const char *outcome) {
    uint64_t count = 0;
    const MarkingFault *first = NULL;
    int rank = 0;
    EACH_PROCESS (process, reading->spool) {
        EACH_SECTION (section, process, MARKING_THREAD, sizeof(MarkingThread)) {
            const MarkingFault *fault = &((const MarkingThread *)section->bytes)->faults[kind];
            if (fault->count && !first) {
                first = fault;
                rank = process->rank;
            }
            count += fault->count;
        }
    }
    if (first)
        readers_warn(reading, "%s %" PRIu64 " time%s, first '%.*s' on rank %d; %s.", what, count, text_plural(count),
                     MARKING_NAME_LIMIT, first->first_name, rank, outcome);
}

void readers_markers(const Reading *reading) {
    EACH_PROCESS (process, reading->spool)
        for (size_t thread = 0; thread < process->threads.count; thread++)
            add_thread(reading, process, thread);
    report_faults(reading, MARKING_NOT_BEGUN, "Unbalanced markers: a region that was not open was ended",
                  "that is ignored");
    report_faults(reading, MARKING_NOT_ENDED, "Unbalanced markers: a region was left open",
                  "it ends with the region or thread around it");
    report_faults(reading, MARKING_TOO_MANY,
                  arena_format(reading->arena, "A marked region was past a thread's %d paths", MARKING_PATH_LIMIT),
                  "its time counts for the one around it");
    report_faults(reading, MARKING_BAD_WORK, "perfkin_work was given a negative count or no number", "that is ignored");
}
