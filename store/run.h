// The run model. Only identity is mandatory; an unknown number is NaN, an unknown count 0, unknown text "".
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum { RUN_COMPLETE, RUN_PARTIAL, RUN_FAILED } RunStatus;

typedef struct {
    int64_t id;
    const char *uuid;
    const char *app, *version, *problem, *config, *machine;
    int ranks, threads; // threads per rank
    double wall_s;
    RunStatus status;
    const char *source;      // the importer's name, or "record"
    const char *content;     // the kinds of data it has; see run_has
    const char *counter_set; // equal for runs that counted the same events in the same way
    int64_t created;         // seconds since 1970
    const char *label;       // set by run_label_all
} Run;

typedef LIST(Run) RunList;

typedef enum { ORIGIN_MEASURED, ORIGIN_SAMPLED, ORIGIN_SIMULATED, ORIGIN_REPORTED, ORIGIN_TYPED } Origin;
typedef enum { AGGREGATE_SUM, AGGREGATE_MIN, AGGREGATE_MAX, AGGREGATE_MEAN } Aggregation;

// Something with a value per location, for each node of the call tree (exclusive) or for the whole run.
// Views know these names: time (s), visits, bytes_sent, bytes_received.
typedef struct {
    const char *name, *unit;
    Aggregation aggregation;
    Origin origin;
} Metric;

typedef struct {
    int rank, thread;
    const char *kind; // "thread"; "device" for a GPU stream; "metric" for one that only carries counters
    const char *host;
    int cpu; // -1 when unknown
} Location;

// Paradigm and role are the producer's own words; store/dictionary/classify.h turns them into groups.
typedef struct {
    const char *name, *paradigm, *role, *file;
    int line;            // where it is defined
    const char *library; // the executable or shared library that holds it; stored, but not read back
} Region;

// A call path. Parents come before their children; a flat profile has roots only.
typedef struct {
    size_t parent; // NO_INDEX for a root
    size_t region;
} Node;

// In place of a node: the values belong to the whole run.
#define NODE_WHOLE_RUN NO_INDEX

// One metric at one node: `count` locations in rising order have these values, and all others have `rest`.
typedef struct {
    size_t count;
    const size_t *locations;
    double *values;
    double rest;
} SparseRow;

// One metric at one node, over the locations. `total` follows the metric's aggregation.
typedef struct {
    double total, minimum, maximum;
} Summary;

// One number about a region or the whole run, such as pop.runtime.
typedef struct {
    const char *region; // REGION_ALL for the whole run
    const char *name;
    double value;
    Origin origin;
    const char *model; // who defined it, for a reported figure
} Figure;

#define REGION_ALL "all"

// The events that were counted together, averaged over ranks. An event that could not be read is NaN.
typedef struct {
    const char *const *events;
    const double *counts;
    size_t event_count;
    Origin origin;
    const char *per; // "" for plain counts; else what they were already divided by, such as "cycle"
} CounterPass;

// A column of a dataset: a named table for anything else that a run holds. It has numbers or texts.
typedef struct {
    const char *name;
    const double *numbers;
    const char *const *texts;
} DataColumn;

typedef struct {
    const DataColumn *columns;
    size_t column_count, row_count;
} Dataset;

typedef struct {
    const char *key, *value;
} Attribute;

// A caveat. Pages show those of their topic (pop, profile, counters, ...) and those whose topic is "".
typedef struct {
    const char *topic, *text;
} Note;

const char *run_status_name(RunStatus status);
const char *run_origin_name(Origin origin);
const char *run_aggregation_name(Aggregation aggregation);
RunStatus run_status_named(const char *name);
Origin run_origin_named(const char *name);
Aggregation run_aggregation_named(const char *name);

// Joins two values by the aggregation's rule, passing over an unknown one. Means of parts are added.
double run_join(Aggregation aggregation, double left, double right);

// A run with nothing known.
Run run_blank(void);

// Whether the run has any of the blank-separated kinds of data: profile (values on nodes), spread (those per
// location), locations, counters, simulated, notes, each dataset's name, and each figure's name up to its first dot.
bool run_has(const Run *run, const char *kinds);

// The fields of a Run that scopes and assignments address by name; any other key is an attribute.
bool run_is_field(const char *key);
const char *run_field(const Run *run, const char *key, Arena *arena);
bool run_assign(Run *run, const char *key, const char *value, Arena *arena, Error *error);
// Splits KEY=VALUE, and checks both.
bool run_parse_assignment(const char *assignment, Attribute *out, Arena *arena, Error *error);

// The same app, version and machine.
bool run_same_series(const Run *left, const Run *right);
// The same identity, scale and counter set.
bool run_is_repeat(const Run *left, const Run *right);
// "8x2", "8" for one thread a rank, or "" when unknown.
const char *run_scale(const Run *run, Arena *arena);
// Labels each run with its app, followed by what tells it from the others of that name.
void run_label_all(Run *runs, size_t count, Arena *arena);

// NULL if the dataset has no such column of that type.
const double *run_dataset_numbers(const Dataset *dataset, const char *name);
const char *const *run_dataset_texts(const Dataset *dataset, const char *name);
