// The one reader of numbers as locales spell them: decimal commas, and groups of digits.
#pragma once

#include <stdbool.h>

// A value if the decimal mark is a point, and if it is a comma; NaN where it cannot be read that way.
typedef struct {
    double with_point, with_comma;
} Numeral;

// The whole text, in which 12% is 0.12.
Numeral numeral_read(const char *text);

// nan or inf, as printf and scripts spell them.
bool numeral_is_undefined(const char *text);

// These are for a tool's output, which settles what 1,234 means. They give NaN where there is no number.
// The whole text, from a tool that never groups digits.
double numeral_ungrouped(const char *text);
// The same, but infinite where the tool printed nan or inf, which doubts_amount then names.
double numeral_printed(const char *text);
// The number that the text starts with, from a tool that never prints three decimals. Moves the text past it.
double numeral_take_grouped(const char **text);
