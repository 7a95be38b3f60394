// The general reads that views are built from. Results live in the arena. A failed read gives nothing, and leaves
// its cause for store_check. Indices in what is read have been checked, so a damaged store cannot mislead a view.
#pragma once

#include "store/store.h"

typedef LIST(Attribute) AttributeList;
typedef LIST(Note) NoteList;
typedef LIST(Figure) FigureList;
typedef LIST(Location) LocationList;
typedef LIST(Metric) MetricList;
typedef LIST(CounterPass) CounterPassList;

typedef struct {
    LIST(Region) regions;
    LIST(Node) nodes;
} CallTree;

// Oldest first, without the removed ones. Views use scope_select instead.
RunList read_runs(Store *store, Arena *arena);
RunList read_oldest_runs(Store *store, Arena *arena, size_t limit);
// With `last_only`, those that the latest removal took.
RunList read_removed_runs(Store *store, Arena *arena, bool last_only);
bool read_run(Store *store, Arena *arena, int64_t id, Run *run);
// The id of the run with this UUID, or 0.
int64_t read_run_id(Store *store, const char *uuid);

// The store's settings whose key starts with the prefix.
AttributeList read_settings(Store *store, Arena *arena, const char *prefix);

AttributeList read_attributes(Store *store, Arena *arena, int64_t run);
// NULL if it is not set.
const char *read_attribute(Store *store, Arena *arena, int64_t run, const char *key);
NoteList read_notes(Store *store, Arena *arena, int64_t run);
// By region, then name.
FigureList read_figures(Store *store, Arena *arena, int64_t run);
// That of the whole run; NaN if it has none.
double read_figure(Store *store, int64_t run, const char *name);
// NULL if the list has no such figure.
const Figure *read_find_figure(const FigureList *figures, const char *region, const char *name);

LocationList read_locations(Store *store, Arena *arena, int64_t run);
MetricList read_metrics(Store *store, Arena *arena, int64_t run);
// NO_INDEX if the list has no such metric.
size_t read_find_metric(const MetricList *metrics, const char *name);
CallTree read_call_tree(Store *store, Arena *arena, int64_t run);
// One for each node; NaN where the node has no value. `metric` may be NO_INDEX.
Summary *read_summaries(Store *store, Arena *arena, int64_t run, size_t metric, size_t node_count);
// Sets the total of each node that has one, and leaves the others.
void read_totals(Store *store, int64_t run, size_t metric, double *totals, size_t node_count);
// `node` may be NODE_WHOLE_RUN.
Summary read_summary(Store *store, int64_t run, size_t metric, size_t node);
// Visits, in order, each node that is `wanted` (NULL for all) and has values per location. It costs what they hold.
typedef void RowVisitor(void *context, size_t node, const SparseRow *row);
void read_sparse_rows(Store *store, int64_t run, size_t metric, const bool *wanted, size_t node_count,
                      size_t location_count, RowVisitor *visit, void *context);
// For one node or the whole run: fills in one value for each location. False, with all NaN, if only a summary or
// nothing is known.
bool read_values(Store *store, int64_t run, size_t metric, size_t node, double *values, size_t location_count);

// Passes over the same events share one `events` pointer, which lives as long as the store is open.
CounterPassList read_counter_passes(Store *store, Arena *arena, int64_t run);
// It has no columns if the run lacks it.
Dataset read_dataset(Store *store, Arena *arena, int64_t run, const char *name);
// The same with `only` that column, which spares unpacking the others; with all if it is "".
Dataset read_dataset_column(Store *store, Arena *arena, int64_t run, const char *name, const char *only);
size_t read_dataset_row_count(Store *store, int64_t run, const char *name);
// Whether two datasets of the run hold the very same in that column.
bool read_has_same_column(Store *store, int64_t run, const char *first, const char *second, const char *column);
