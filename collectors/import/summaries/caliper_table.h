// The measurements of a Caliper file in either format, and what their column names mean.
#pragma once

#include "base/names.h"
#include "collectors/import/stacks.h"

typedef struct {
    size_t column, node;
    int rank, thread; // rank is -1 if the record names none
    double value;
} CaliperValue;

// Set the first three, and zero the rest.
typedef struct {
    Arena *arena;
    Sink *sink;
    Run *run; // as sink_begin_run gave it
    Names columns;
    Names second_columns; // those whose unit the file gives as seconds
    LIST(CaliperValue) values;
    size_t record_start; // in values
    LIST(Attribute) globals;
    bool is_sampled;
} CaliperTable;

// A record is its numbers, then its region: NO_INDEX outside any.
void caliper_table_value(CaliperTable *table, const char *column, double value);
void caliper_table_end_record(CaliperTable *table, size_t node);
void caliper_table_global(CaliperTable *table, const char *key, const char *value);
// Ends the run. The caller frees `values.items`.
bool caliper_table_write(CaliperTable *table, Error *error);
