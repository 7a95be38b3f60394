// What the columns of a general table mean, and whether a table is one at all.
#pragma once

#include "collectors/import/counters/counter_header.h"
#include "collectors/import/importer.h"

typedef enum {
    TABLE_IGNORED,
    TABLE_KEY,   // a field or tag; rows that differ in one belong to different runs
    TABLE_LABEL, // the application, unless another column says it
    TABLE_REGION,
    TABLE_PARADIGM,
    TABLE_RANK,
    TABLE_THREAD,
    TABLE_METRIC,      // a number about the row's region or rank
    TABLE_REGION_TIME, // the time of the region that the column is named after
    TABLE_EVENT,
    TABLE_NAME, // of what the value is
    TABLE_VALUE,
    TABLE_UNIT,
    TABLE_ROLE_COUNT,
} TableRole;

typedef struct {
    TableRole role;
    const char *name;
    double per_second; // of its time unit; 1 for any other number
} TableColumn;

typedef struct {
    TableColumn *columns;
    size_t count;
    size_t first[TABLE_ROLE_COUNT]; // the first column of each role, or NO_INDEX
    size_t app;                     // or NO_INDEX
    bool is_long;                   // a run has several rows
} TableHeader;

typedef enum {
    TABLE_FIT_NONE,
    TABLE_FIT_WEAK, // applications with fields, as in a table of counters too
    TABLE_FIT_STRONG,
} TableFit;

TableHeader table_header_read(const Concepts *concepts, const SheetRow *names, const SheetRow *first, Arena *arena);
TableFit table_header_fit(const Concepts *concepts, const SheetRow *names, const SheetRow *first);
// For a test whose context is the Concepts.
Sniff table_header_sniff(const Input *input, SheetTest *test);
// What a column's name means, or a name in the column of metrics. `of_part` is true beside a region or a rank.
TableColumn table_header_quantity(const Concepts *concepts, const char *name, bool of_part, Arena *arena);
