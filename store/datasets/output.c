#include "store/datasets/output.h"

#include <math.h>

static int compare(const void *left, const void *right, const void *context) {
    (void)context;
    const Output *a = left, *b = right;
    return a->step != b->step     ? COMPARE(a->step, b->step)
           : a->level != b->level ? COMPARE(a->level, b->level)
                                  : COMPARE(a->rank, b->rank);
}

void output_write(Sink *sink, OutputList *outputs) {
    memory_sort(outputs->items, outputs->count, sizeof(Output), compare, NULL);
    dataset_write(sink, &output_dataset, outputs->items, outputs->count);
}

OutputList output_read(Store *store, Arena *arena, int64_t run) {
    OutputList outputs;
    DATASET_READ(store, arena, run, &output_dataset, &outputs);
    size_t kept = 0;
    for (size_t i = 0; i < outputs.count; i++) {
        Output output = outputs.items[i];
        output.bytes = output.bytes >= 0 && output.bytes < OUTPUT_BYTE_LIMIT ? output.bytes : (double)NAN;
        output.rank = output.rank < SINK_LOCATION_LIMIT ? output.rank : OUTPUT_UNKNOWN;
        output.level = output.level < OUTPUT_LEVEL_LIMIT ? output.level : OUTPUT_UNKNOWN;
        if (output.step >= 0 && output.step < OUTPUT_STEP_LIMIT)
            outputs.items[kept++] = output;
    }
    outputs.count = kept;
    memory_sort(outputs.items, outputs.count, sizeof(Output), compare, NULL);
    return outputs;
}
