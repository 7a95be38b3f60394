// What importers of counters add to the profile builder: the counter passes, and values that include the children's.
//
//   sink_begin_run, (CounterRun){sink}, { counter_run_place, counter_run_metric, counter_run_add }..., counter_run_end
#pragma once

#include "base/map.h"
#include "base/names.h"
#include "store/sink.h"

typedef struct {
    size_t node, place;
    double value;
} CounterRunTerm;

typedef struct {
    Metric metric;
    int pass;                 // events with the same number were counted together; 0 for what is no event
    size_t stored;            // in the sink; NO_INDEX until it has a value
    double sum, ranks;        // outside all regions or in the outermost, and the ranks that counted it there
    bool has_number, has_gap; // among its terms
    LIST(CounterRunTerm) terms;
    size_t stored_terms; // the others wait for its first number
} CounterRunMetric;

// The time of one location in one outermost region.
typedef struct {
    size_t node, place;
    double seconds;
} CounterRunSpan;

typedef struct {
    Sink *sink;
    bool lacks_locations; // set this to write only the passes
    bool has_values;
    bool lists_outer_first; // set this if a region comes before those inside it
    Names flat_regions;     // by node
    Arena arena;
    Names metric_keys;
    LIST(CounterRunMetric) metrics;
    LIST(Location) places; // the sink gets them with the first value
    LIST(CounterRunSpan *) spans;
    Map counting_ranks, span_keys;
} CounterRun;

// These copy their texts. A place is always added; a metric is known by its name and pass.
size_t counter_run_place(CounterRun *run, Location location);
size_t counter_run_metric(CounterRun *run, Metric metric, int pass);
// The node of a region, for a tool that does not say which lie inside others. A run has only such nodes, or none.
size_t counter_run_region(CounterRun *run, const char *name);
// Adds to a value, which includes the node's children. The node may be NODE_WHOLE_RUN.
// A term that is NaN or impossible makes a sum unknown, there and in the pass.
void counter_run_add(CounterRun *run, size_t metric, size_t node, size_t place, double value);
// Adds seconds and visits, where they are not NaN.
void counter_run_add_time(CounterRun *run, size_t node, size_t place, double seconds, double visits);
// In counter_nesting.c. Once all values are added, takes each such region out of the one that evidently encloses it.
void counter_run_unnest(CounterRun *run);
// The most time that a location spent in outermost regions; NaN if there is none.
double counter_run_longest_time(const CounterRun *run);
// Writes the passes and ends the sink's run. A location without a value is unknown.
void counter_run_end(CounterRun *run);
void counter_run_free(CounterRun *run);

// "Clock [MHz]" becomes clock_mhz, for a figure's name.
const char *counter_run_slug(const char *text, Arena *arena);
