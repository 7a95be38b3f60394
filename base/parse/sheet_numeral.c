#include "base/parse/sheet_numeral.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

enum { NUMERAL_LIMIT = 400 };

static const char digits[] = "0123456789";

// The length of the mark between groups of digits at `text`, or 0.
static size_t group_mark(const char *text, char decimal) {
    static const char *const marks[] = {" ", "'", "_", "\u00a0", "\u2009", "\u202f", "\u2019"};
    if (*text == (decimal == '.' ? ',' : '.'))
        return 1;
    if (*text == decimal || !*text)
        return 0;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (text_starts(text, marks[i]))
            return strlen(marks[i]);
    return 0;
}

// Copies the whole part without its grouping: 1,234,567, or 12,34,567 as in India. NULL if it is neither.
static const char *copy_whole_part(const char *text, char decimal, char **out) {
    size_t length = strspn(text, digits), mark = 0, groups = 0;
    const bool may_be_grouped = length >= 1 && length <= 3 && *text != '0';
    for (;; groups++) {
        *out = mempcpy(*out, text, length);
        text += length;
        if (!may_be_grouped || !(mark = group_mark(text, decimal)))
            break;
        const size_t next = strspn(text + mark, digits);
        if (next != 2 && next != 3)
            break;
        text += mark;
        length = next;
    }
    return groups == 0 || length == 3 ? text : NULL;
}

static double read_with(const char *text, char decimal) {
    char plain[NUMERAL_LIMIT + 1], *out = plain;
    if (*text == '-' || *text == '+') {
        *out++ = *text++;
    } else if (text_starts(text, "\u2212")) {
        *out++ = '-';
        text += strlen("\u2212");
    }
    if (!(text = copy_whole_part(text, decimal, &out)))
        return NAN;
    if (*text == decimal) {
        *out++ = '.';
        text++;
    }
    const size_t rest = strspn(text, "0123456789eE+-");
    *(char *)mempcpy(out, text, rest) = '\0';
    text += rest;
    const bool is_percent = text_equal(text, "%") || text_equal(text, " %") || text_equal(text, "\u00a0%");
    double value = NAN;
    if ((*text && !is_percent) || !number_parse(plain, &value))
        return NAN;
    return is_percent ? value / 100 : value;
}

SheetNumeral sheet_numeral_read(const char *cell) {
    if (strlen(cell) > NUMERAL_LIMIT)
        return (SheetNumeral){NAN, NAN};
    const double with_point = read_with(cell, '.');
    return (SheetNumeral){with_point, strpbrk(cell, ".,") ? read_with(cell, ',') : with_point};
}
