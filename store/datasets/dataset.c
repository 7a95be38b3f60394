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

void dataset_write(Sink *sink, const DatasetKind *kind, const void *rows, size_t count) {
    Arena arena = {0};
    LIST(DataColumn) columns = {0};
    for (const Field *field = kind->fields; field->name; field++) {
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

// A column at a time, so that a long dataset is not in memory twice.
void *dataset_read(Store *store, Arena *arena, int64_t run, const DatasetKind *kind, size_t *count) {
    char *rows = NULL;
    *count = 0;
    for (const Field *field = kind->fields; field->name && (*count || !rows); field++) {
        Arena scratch = {0};
        const bool is_text = field->type == FIELD_TEXT;
        const Dataset data = read_dataset_column(store, is_text ? arena : &scratch, run, kind->name, field->name);
        const double *numbers = run_dataset_numbers(&data, field->name);
        const char *const *texts = run_dataset_texts(&data, field->name);
        if (!rows)
            rows = arena_alloc(arena, *count = data.row_count, kind->row_size);
        if (data.column_count ? data.row_count != *count || (is_text ? !texts : !numbers) : !field->may_be_absent)
            *count = 0;
        for (size_t i = 0; i < *count; i++) {
            void *member = rows + i * kind->row_size + field->offset;
            if (is_text)
                *(const char **)member = texts ? texts[i] : "";
            else
                set_number(field->type, member, numbers ? numbers[i] : (double)NAN);
        }
        arena_free(&scratch);
    }
    return rows;
}
