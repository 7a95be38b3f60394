#include "collectors/record/readers/readers.h"

#include <math.h>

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

CodePlace readers_code_at(const Reading *reading, const Process *process, uint64_t address) {
    const SpoolMapping *mapping = spool_mapping(process, address);
    if (!mapping || !mapping->path[0])
        return (CodePlace){0};
    CodePlace place = {mapping->path, address - mapping->start + mapping->offset};
    place.symbols = mapping->path[0] == '/' ? symbols_of(reading->symbols, mapping->path, reading->arena) : NULL;
    place.symbol = place.symbols ? symbols_find(place.symbols, place.offset) : NULL;
    return place;
}

static void run_steps(Reading *reading, bool has_efficiencies) {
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
