// What the names in a counter table mean, and whether a table is one at all.
#pragma once

#include "base/parse/sheet.h"
#include "store/dictionary/concept.h"

typedef enum {
    COUNTER_NAME_BLANK,
    COUNTER_NAME_FIELD, // a field or tag of the run
    COUNTER_NAME_KNOWN_EVENT,
    COUNTER_NAME_LIKE_EVENT, // not in the dictionary, but spelt as events are
    COUNTER_NAME_UNKNOWN,
} CounterName;

typedef enum { COUNTER_SHAPE_NONE, COUNTER_SHAPE_RUN_PER_ROW, COUNTER_SHAPE_EVENT_PER_ROW } CounterShape;

CounterName counter_header_classify(const Concepts *concepts, const char *name);
// The field or tag that a column of this name sets, or NULL.
const char *counter_header_field(const char *name);
// The name as a key that a scope can address.
const char *counter_header_tag(const char *name, Arena *arena);
// The text of a field or tag in the present row, which is checked while its line is known. `number` is NaN where the
// cell keeps its spelling.
const char *counter_header_value(Sheet *sheet, const char *key, const char *cell, double number, bool is_app,
                                 Arena *arena);
// A spreadsheet's sum is neither a run nor an event.
bool counter_header_is_total(const char *name);
// The column that names the rows, or NO_INDEX.
size_t counter_header_label(const Concepts *concepts, const SheetRow *header, const SheetRow *first);
// With `is_insisted`, any names over numbers will do, since the user has said that they are counters.
CounterShape counter_header_shape(const Concepts *concepts, const SheetRow *header, const SheetRow *first,
                                  bool is_insisted);
