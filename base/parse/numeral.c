#include "base/parse/numeral.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

enum { NUMERAL_LIMIT = 4096 };

// The length of the mark between groups of digits at `text`, or 0.
static size_t group_mark(const char *text, char decimal) {
    static const char *const marks[] = {" ", "'", "_", "\u2009", "\u202f", "\u2019"};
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
static const char *copy_whole_part(const char *text, char decimal, bool has_groups, char **out) {
    size_t length = strspn(text, TEXT_DIGITS), mark = 0, groups = 0;
    const bool may_be_grouped = has_groups && length >= 1 && length <= 3 && *text != '0';
    for (;; groups++) {
        *out = mempcpy(*out, text, length);
        text += length;
        if (!may_be_grouped || !(mark = group_mark(text, decimal)))
            break;
        const size_t next = strspn(text + mark, TEXT_DIGITS);
        if (next != 2 && next != 3)
            break;
        text += mark;
        length = next;
    }
    return groups == 0 || length == 3 ? text : NULL;
}

// Reads the number at the start of a text, and moves past it.
static double take(const char **start, char decimal, bool has_groups) {
    char plain[NUMERAL_LIMIT + 1], *out = plain;
    const char *text = *start;
    if (*text == '-' || *text == '+') {
        *out++ = *text++;
    } else if (text_starts(text, "\u2212")) {
        *out++ = '-';
        text += strlen("\u2212");
    }
    if (strlen(text) > NUMERAL_LIMIT || !(text = copy_whole_part(text, decimal, has_groups, &out)))
        return NAN;
    if (*text == decimal) {
        *out++ = '.';
        text++;
    }
    const size_t rest = strspn(text, TEXT_DIGITS "eE+-");
    *(char *)mempcpy(out, text, rest) = '\0';
    double value = NAN;
    if (!number_parse(plain, &value))
        return NAN;
    *start = text + rest;
    return value;
}

static double read_with(const char *text, char decimal) {
    const double value = take(&text, decimal, true);
    const bool is_percent = text_equal(text, "%") || text_equal(text, " %");
    return is_percent ? value / 100 : *text ? (double)NAN : value;
}

Numeral numeral_read(const char *text) {
    const double with_point = read_with(text, '.');
    return (Numeral){with_point, strpbrk(text, ".,") ? read_with(text, ',') : with_point};
}

double numeral_ungrouped(const char *text) {
    const double value = take(&text, strchr(text, ',') ? ',' : '.', false);
    return *text ? (double)NAN : value;
}

bool numeral_is_undefined(const char *text) {
    text += *text == '-' || *text == '+';
    return text_equal_nocase(text, "nan") || text_equal_nocase(text, "inf") || text_equal_nocase(text, "infinity");
}

double numeral_printed(const char *text) {
    return numeral_is_undefined(text) ? (double)INFINITY : numeral_ungrouped(text);
}

// The reading that explains more of the text, or else the one in which the mark groups.
double numeral_take_grouped(const char **text) {
    const char *after_point = *text, *after_comma = *text;
    const double with_point = take(&after_point, '.', true), with_comma = take(&after_comma, ',', true);
    *text = MAX_OF(after_point, after_comma);
    const bool is_comma = after_comma == after_point ? fabs(with_comma) > fabs(with_point) : after_comma > after_point;
    return is_comma ? with_comma : with_point;
}
