#include "collectors/record/readers/readers.h"

#include <math.h>

#include "base/number.h"
#include "collectors/record/spool/short_processes.h"
#include "collectors/record/symbols/places.h"

void readers_add(Sink *sink, const Metric *metric, size_t location, double value) {
    sink_add(sink, sink_metric(sink, metric), NODE_WHOLE_RUN, location, value);
}

static void leave_others_unknown(void *context, size_t metric, size_t node, SparseRow *row) {
    (void)context, (void)metric;
    if (node == NODE_WHOLE_RUN)
        row->rest = NAN;
}

void readers_flush(Sink *sink) {
    sink_flush(sink, leave_others_unknown, NULL);
}

static void add_short_processes(Reading *reading) {
    Spool *spool = arena_copy(reading->arena, reading->spool, 1, sizeof *spool);
    const ShortProcesses found = short_processes_add(spool, reading->pass->elapsed_s, reading->arena);
    reading->spool = spool;
    if (found.cpu_s > 0)
        sink_note(reading->sink, "profile", "Processes of under %d ms each used %s of CPU time, %s.",
                  SPOOL_BUSY_US / 1000, number_seconds(found.cpu_s).text,
                  found.is_added ? "and show together as the last threads" : "which is left out");
}

static void run_steps(Reading *reading, bool has_efficiencies) {
    add_short_processes(reading);
    places_name_all(reading);
    reading->time_metric = sink_metric(reading->sink, &(Metric){"time", "s", AGGREGATE_SUM, ORIGIN_MEASURED});
    reading->visits_metric = sink_metric(reading->sink, &(Metric){"visits", "", AGGREGATE_SUM, ORIGIN_MEASURED});
#define READER(name) name(reading);
#define EFFICIENCY_READER(name) has_efficiencies ? name(reading) : (void)0;
#include "collectors/record/readers/readers.def"
    readers_flush(reading->sink);
}

void readers_all(Reading *reading) {
    reading->symbols = ARENA_NEW(reading->arena, SymbolCache, 1);
    const bool has_efficiencies = readers_outcome(reading);
    if (reading->spool->processes.count)
        run_steps(reading, has_efficiencies);
    symbols_close_all(reading->symbols);
}
