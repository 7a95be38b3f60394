#include "store/datasets/dataset.h"

#include <limits.h>
#include <math.h>

static double number_of(FieldType type, const void *member) {
    switch (type) {
    case FIELD_SIZE:
        return *(const size_t *)member == NO_INDEX ? (double)NAN : (double)*(const size_t *)member;
    case FIELD_INT:
        return *(const int *)member < 0 ? (double)NAN : *(const int *)member;
    case FIELD_BOOL:
        return *(const bool *)member;
    default:
        return *(const double *)member;
    }
}

void dataset_write_first(Sink *sink, const DatasetKind *kind, size_t field_count, const void *rows, size_t count) {
    Arena arena = {0};
    LIST(DataColumn) columns = {0};
    for (const Field *field = kind->fields; field->name && columns.count < field_count; field++) {
        const char **texts = field->type == FIELD_TEXT ? ARENA_NEW(&arena, const char *, count) : NULL;
        double *numbers = texts ? NULL : ARENA_NEW(&arena, double, count);
        for (size_t i = 0; i < count; i++) {
            const void *member = (const char *)rows + i * kind->row_size + field->offset;
            if (texts)
                texts[i] = *(const char *const *)member;
            else
                numbers[i] = number_of(field->type, member);
        }
        ARENA_PUSH(&arena, &columns, (DataColumn){field->name, numbers, texts});
    }
    sink_dataset(sink, kind->name, &(Dataset){columns.items, columns.count, count});
    arena_free(&arena);
}

void dataset_write(Sink *sink, const DatasetKind *kind, const void *rows, size_t count) {
    dataset_write_first(sink, kind, SIZE_MAX, rows, count);
}

static void set_number(FieldType type, void *member, double number) {
    if (type == FIELD_SIZE)
        *(size_t *)member = number >= 0 && number < 0x1p53 ? (size_t)number : NO_INDEX;
    else if (type == FIELD_INT)
        *(int *)member = number >= 0 && number <= INT_MAX ? (int)number : -1;
    else if (type == FIELD_BOOL)
        *(bool *)member = number > 0;
    else
        *(double *)member = number;
}

// The first column makes the rows. False if this one is missing, or does not fit them.
static bool read_field(Store *store, Arena *arena, int64_t run, const DatasetKind *kind, const Field *field,
                       void **rows, size_t *count) {
    Arena scratch = {0};
    const FieldType type = field->type;
    const Dataset data =
        read_dataset_column(store, type == FIELD_TEXT ? arena : &scratch, run, kind->name, field->name);
    const double *numbers = run_dataset_numbers(&data, field->name);
    const char *const *texts = run_dataset_texts(&data, field->name);
    if (!*rows)
        *rows = arena_alloc(arena, *count = data.row_count, kind->row_size);
    const bool fits = data.column_count ? data.row_count == *count && (type == FIELD_TEXT ? !!texts : !!numbers)
                                        : field->may_be_absent;
    char *const members = (char *)*rows + (*count ? field->offset : 0);
    const size_t end = fits ? *count : 0, size = kind->row_size;
    for (size_t i = 0; type == FIELD_TEXT && i < end; i++)
        *(const char **)(members + i * size) = texts ? texts[i] : "";
    for (size_t i = 0; type != FIELD_TEXT && i < end; i++)
        set_number(type, members + i * size, numbers ? numbers[i] : (double)NAN);
    arena_free(&scratch);
    return fits;
}

void *dataset_read(Store *store, Arena *arena, int64_t run, const DatasetKind *kind, size_t *count) {
    void *rows = NULL;
    *count = 0;
    // An absent column cannot tell how many rows there are, so those that may be absent come last.
    for (int may_be_absent = 0; may_be_absent < 2; may_be_absent++)
        for (const Field *field = kind->fields; field->name && (*count || !rows); field++)
            if (field->may_be_absent == may_be_absent && !read_field(store, arena, run, kind, field, &rows, count))
                *count = 0;
    return rows;
}

bool dataset_join(Store *store, Arena *arena, int64_t run, const DatasetKind *base, const DatasetKind *kind, void *rows,
                  size_t count) {
    for (const Field *field = kind->fields; field->name; field++) {
        const Field *shared = base->fields;
        while (shared->name && shared->offset != field->offset)
            shared++;
        if (shared->name ? !read_has_same_column(store, run, base->name, kind->name, field->name)
                         : !read_field(store, arena, run, kind, field, &rows, &count))
            return false;
    }
    return true;
}
