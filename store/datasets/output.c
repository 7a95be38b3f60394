#include "store/datasets/output.h"

#include <math.h>

enum { STEP, RANK, LEVEL, BYTES, METADATA, COLUMN_COUNT };

static const char *const column_names[COLUMN_COUNT] = {"step", "rank", "level", "bytes", "metadata"};

static int compare(const void *left, const void *right, const void *context) {
    (void)context;
    const Output *a = left, *b = right;
    return a->step != b->step     ? COMPARE(a->step, b->step)
           : a->level != b->level ? COMPARE(a->level, b->level)
                                  : COMPARE(a->rank, b->rank);
}

void output_sort(OutputList *outputs) {
    memory_sort(outputs->items, outputs->count, sizeof *outputs->items, compare, NULL);
}

static double cell_of(const Output *output, size_t column) {
    const double cells[COLUMN_COUNT] = {output->step, output->rank, output->level, output->bytes, output->is_metadata};
    return cells[column] < 0 ? (double)NAN : cells[column];
}

void output_write(Sink *sink, OutputList *outputs) {
    output_sort(outputs);
    Arena arena = {0};
    DataColumn columns[COLUMN_COUNT];
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        double *numbers = ARENA_NEW(&arena, double, outputs->count);
        for (size_t i = 0; i < outputs->count; i++)
            numbers[i] = cell_of(&outputs->items[i], column);
        columns[column] = (DataColumn){column_names[column], numbers, NULL};
    }
    sink_dataset(sink, OUTPUT_KIND, &(Dataset){columns, COLUMN_COUNT, outputs->count});
    arena_free(&arena);
}

static int index_below(double value, int limit) {
    return value >= 0 && value < limit ? (int)value : OUTPUT_UNKNOWN;
}

OutputList output_read(Store *store, Arena *arena, int64_t run) {
    Arena scratch = {0};
    const Dataset dataset = read_dataset(store, &scratch, run, OUTPUT_KIND);
    const double *columns[COLUMN_COUNT];
    size_t rows = dataset.row_count;
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        rows = (columns[column] = run_dataset_numbers(&dataset, column_names[column])) ? rows : 0;
    OutputList outputs = {ARENA_NEW(arena, Output, rows), 0, rows};
    for (size_t i = 0; i < rows; i++) {
        const double step = columns[STEP][i], bytes = columns[BYTES][i];
        if (step >= 0 && step < OUTPUT_STEP_LIMIT)
            outputs.items[outputs.count++] =
                (Output){step, bytes >= 0 && bytes < OUTPUT_BYTE_LIMIT ? bytes : (double)NAN,
                         index_below(columns[RANK][i], SINK_LOCATION_LIMIT),
                         index_below(columns[LEVEL][i], OUTPUT_LEVEL_LIMIT), columns[METADATA][i] > 0};
    }
    arena_free(&scratch);
    output_sort(&outputs);
    return outputs;
}
