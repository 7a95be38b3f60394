#include "collectors/record/readers/readers.h"

void readers_all(Reading *reading) {
    const bool has_efficiencies = readers_outcome(reading);
    if (!reading->spool->processes.count)
        return;
    reading->time_metric = sink_metric(reading->sink, &(Metric){"time", "s", AGGREGATE_SUM, ORIGIN_MEASURED});
    reading->visits_metric = sink_metric(reading->sink, &(Metric){"visits", "", AGGREGATE_SUM, ORIGIN_MEASURED});
#define READER(name) name(reading);
#define EFFICIENCY_READER(name) has_efficiencies ? name(reading) : (void)0;
#include "collectors/record/readers/readers.def"
}
