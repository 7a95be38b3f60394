// One metric's ID.index and ID.data in a CUBE4 file: rows of a value for each location, read one at a time.
#pragma once

#include "collectors/import/profiles/cube_anchor.h"

typedef enum { CUBE_REAL, CUBE_SIGNED, CUBE_UNSIGNED } CubeNumber;

typedef struct {
    const char *name;
    size_t bytes;
    CubeNumber number;
    Aggregation aggregation;
} CubeValueType;

typedef struct {
    uint64_t offset, size;
} CubeBlock;

typedef struct {
    Arena arena;
    const CubeValueType *type;
    const TarMember *data;
    size_t row_count, column_count;
    bool is_swapped;
    uint32_t *row_at;  // by position in the walk of the call tree: the row's number + 1, or 0 for a row of zeros
    CubeBlock *blocks; // NULL unless the rows are compressed
    unsigned char *raw, *packed;

} CubeRows;

// NULL for a type that is no single number.
const CubeValueType *cube_rows_type(const CubeMetric *metric);
// The metric must have such a type. Close the rows even after a failure.
bool cube_rows_open(CubeRows *rows, const Tar *tar, const CubeAnchor *anchor, const CubeMetric *metric, Error *error);
void cube_rows_close(CubeRows *rows);
bool cube_rows_has(const CubeRows *rows, size_t position);
// Gives zeros where the file has no row. An unsigned value that has wrapped around is negative.
bool cube_rows_read(CubeRows *rows, size_t position, double *values, Error *error);
