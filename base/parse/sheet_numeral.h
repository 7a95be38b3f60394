// The spellings of a number in a table. Private to sheet.c.
#pragma once

#include "base/memory.h"

// A cell's value if the decimal mark is a point, and if it is a comma; NaN where it cannot be read that way.
typedef struct {
    double with_point, with_comma;
} SheetNumeral;

SheetNumeral sheet_numeral_read(const char *cell);
