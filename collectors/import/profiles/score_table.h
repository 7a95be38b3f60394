// The tables that scorep-score prints, picked out of whatever surrounds them.
#pragma once

#include "base/parse/input.h"

// A number whose column the layout lacks is NaN.
typedef struct {
    const char *type, *name;
    double buffer_bytes, visits, hits, time_s, visit_us;
} ScoreRow;

typedef struct {
    ScoreRow all;
    LIST(ScoreRow) groups;
    LIST(ScoreRow) regions; // each of the type of a group
    ScoreRow filtered;      // what a filter would remove; its type is NULL without a filter
} ScoreTable;

typedef LIST(ScoreTable) ScoreTables;

bool score_table_is_header(const char *line, const void *context);
// One table for each profile; of several about one profile, that with the most regions. They live in the input's arena.
bool score_table_read(Input *input, ScoreTables *tables, Error *error);
