// Bytes written by step, rank and refinement level, as imported. Recorded runs have theirs in store/datasets/steps.h.
#pragma once

#include "store/datasets/dataset.h"

#define OUTPUT_KIND "output" // the dataset, and the topic of its notes

enum { OUTPUT_LEVEL_LIMIT = 32, OUTPUT_ROW_LIMIT = 8 * 1000 * 1000, OUTPUT_UNKNOWN = -1 };
#define OUTPUT_STEP_LIMIT 1e15
#define OUTPUT_BYTE_LIMIT 1e21

typedef struct {
    double step, bytes; // bytes may be NaN
    int rank, level;    // or OUTPUT_UNKNOWN
    bool is_metadata;
} Output;
DATASET(output, Output, FIELD(Output, step), FIELD(Output, rank), FIELD(Output, level), FIELD(Output, bytes),
        FIELD_NAMED(Output, is_metadata, "metadata"));

typedef LIST(Output) OutputList;

// Sorts them by step, level and rank, so that their order in a file does not make another run.
void output_write(Sink *sink, OutputList *outputs);
// Sorted, and within the limits.
OutputList output_read(Store *store, Arena *arena, int64_t run);
