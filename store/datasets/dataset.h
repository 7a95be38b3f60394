// A dataset is a named table that a run holds beside its profile. It is declared once, in a header of this folder, as a
// struct for a row and the members that are its columns; writers and readers then deal in arrays of that struct.
//
//   typedef struct { size_t location; const char *region; double time_s; } PathShare;
//   DATASET(critical_path, PathShare, FIELD(PathShare, location), FIELD(PathShare, region), ...);
//
//   dataset_write(sink, &critical_path_dataset, rows, count);
//   LIST(PathShare) shares;
//   DATASET_READ(store, arena, run, &critical_path_dataset, &shares);
//
// Stores keep the names, so they never change, and a column that is added later, or that a run may lack, is a
// FIELD_LATER. Reading takes the memory of the rows and of one column.
#pragma once

#include "store/read.h"
#include "store/sink.h"

// All but text are stored as numbers. Unknown, and whatever the type cannot hold, is NO_INDEX in a size_t and -1 in an
// int.
typedef enum { FIELD_DOUBLE, FIELD_TEXT, FIELD_SIZE, FIELD_INT, FIELD_BOOL } FieldType;

typedef struct {
    const char *name;
    FieldType type;
    size_t offset;
    bool may_be_absent; // it then reads as unknown, or ""
} Field;

typedef struct {
    const char *name; // also a kind of data, for run_has
    size_t row_size;
    const Field *fields; // ends with a NULL name
} DatasetKind;

#define FIELD_OF(Row, member)                                                                                          \
    _Generic(((Row *)0)->member, double: FIELD_DOUBLE, const char *: FIELD_TEXT, size_t: FIELD_SIZE, int: FIELD_INT, bool: FIELD_BOOL), offsetof(Row, member)
#define FIELD(Row, member)                                                                                             \
    { #member, FIELD_OF(Row, member) }
#define FIELD_NAMED(Row, member, name)                                                                                 \
    { name, FIELD_OF(Row, member) }
#define FIELD_LATER(Row, member) FIELD_LATER_NAMED(Row, member, #member)
#define FIELD_LATER_NAMED(Row, member, name)                                                                           \
    { name, FIELD_OF(Row, member), true }

// Defines NAME_dataset.
#define DATASET(name, Row, ...)                                                                                        \
    __attribute__((unused)) static const DatasetKind name##_dataset = {#name, sizeof(Row),                             \
                                                                       (const Field[]){__VA_ARGS__, {0}}}

// `rows` may be NULL if there are none. A text may be NULL, meaning "".
void dataset_write(Sink *sink, const DatasetKind *kind, const void *rows, size_t count);
// Only the first `field_count` columns; the others must be FIELD_LATER.
void dataset_write_first(Sink *sink, const DatasetKind *kind, size_t field_count, const void *rows, size_t count);
// There are no rows if the run lacks the dataset or one of its columns. Members that are no column are 0.
void *dataset_read(Store *store, Arena *arena, int64_t run, const DatasetKind *kind, size_t *count);
// Adds the other columns of `kind` to all the rows of `base`, a dataset of the same struct. False, at little cost,
// unless the columns that both have hold the very same.
bool dataset_join(Store *store, Arena *arena, int64_t run, const DatasetKind *base, const DatasetKind *kind, void *rows,
                  size_t count);

#define DATASET_READ(store, arena, run, kind, list)                                                                    \
    ((list)->items = dataset_read(store, arena, run, kind, &(list)->count), (list)->capacity = (list)->count)
