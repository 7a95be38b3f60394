// One value of a table or an export.
#pragma once

#include <math.h>

#include "base/number.h"
#include "views/widgets/paint/look.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_NAME,    // a function's name: text that folds its templates when it is short of room
    FORMAT_INTEGER, // 12345
    FORMAT_COUNT,   // 12,345 or 12.3 G
    FORMAT_SECONDS, // 12.30, with the decimals that suit the column; say "s" in its title
    FORMAT_TIME,    // 4.56 ms
    FORMAT_BYTES,   // 1.50 MiB
    FORMAT_PERCENT, // the fraction 0.123 as 12.3; say "%" in the title
    FORMAT_DECIMAL, // 12.3
    FORMAT_REAL,    // four significant digits
    FORMAT_METER,   // a bar, full at the column's `full`
    FORMAT_STACK,   // a bar of the row's columns that have a `mark`, likewise
} Format;

typedef struct {
    double number;    // NaN when unknown, and in a text cell
    const char *text; // in a column of numbers: shown in place of the number, which still sorts and exports
    Style style;
    uint8_t format; // a Format that overrides the column's, unless 0
} Cell;

static inline Cell cell_number(double number) {
    return (Cell){number};
}

static inline Cell cell_text(const char *text) {
    return (Cell){NAN, text};
}

// For a count of which 0 means unknown.
static inline Cell cell_count(int count) {
    return (Cell){count ? count : (double)NAN};
}

static inline Cell cell_styled(Cell cell, Style style) {
    cell.style = style;
    return cell;
}

bool cell_is_text(Format format);
// `decimals` serves FORMAT_SECONDS.
NumberText cell_format(Format format, double number, int decimals);
