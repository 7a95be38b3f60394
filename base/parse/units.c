#include "base/parse/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse/sheet.h"
#include "base/text.h"

enum { UNIT_LIMIT = 32 };

// 1 for k, 2 for M, and so on; 0 for any other letter.
static double prefix_power(char letter) {
    static const char prefixes[] = "kmgtp";
    const char *prefix = letter ? strchr(prefixes, text_lower(letter)) : NULL;
    return prefix ? (double)(prefix - prefixes) + 1 : 0;
}

double units_scale(const char *unit, UnitKind kind) {
    static const char *const bases[] = {
        [UNIT_BYTES] = "b byte bytes",
        [UNIT_BYTES_PER_SECOND] = "b/s byte/s bytes/s bytes/sec b/sec b_s",
        [UNIT_FLOPS_PER_SECOND] = "f/s flop/s flops flops/s flop/sec flop_s",
        [UNIT_EVENTS] = "hz cycle inst sector request warp thread",
    };
    if (kind == UNIT_SECONDS)
        return units_per_second(unit) > 0 ? 1 / units_per_second(unit) : 0;
    if (sheet_is_named(unit, bases[kind]))
        return 1;
    const double power = prefix_power(*unit);
    if (power > 0 && sheet_is_named(unit + 1, bases[kind]))
        return pow(1000, power);
    return power > 0 && text_lower(unit[1]) == 'i' && sheet_is_named(unit + 2, bases[kind]) ? pow(1024, power) : 0;
}

double units_per_second(const char *unit) {
    static const struct {
        const char *names;
        double per_second;
    } units[] = {
        {"s sec secs second seconds", 1}, {"ms msec msecond", 1e3},       {"us usec usecond \u00b5s \u03bcs", 1e6},
        {"ns nsec nsecond", 1e9},         {"min mins minutes", 1.0 / 60}, {"h hours", 1.0 / 3600},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (sheet_is_named(unit, units[i].names))
            return units[i].per_second;
    return 0;
}

double units_factor(const char *unit) {
    const char *slash = strrchr(unit, '/');
    if (slash) {
        char above[UNIT_LIMIT];
        snprintf(above, sizeof above, "%.*s", (int)(slash - unit), unit);
        return units_factor(above) / units_factor(slash + 1);
    }
    double scale = 0;
    for (UnitKind kind = 0; kind <= UNIT_EVENTS && scale == 0; kind++)
        scale = units_scale(unit, kind);
    return scale > 0 ? scale : 1;
}

double units_parse(const char *text, UnitKind kind) {
    const char *after = text + strspn(text, TEXT_DIGITS "."), *unit = after + strspn(after, " ");
    const bool is_bare_prefix = kind == UNIT_BYTES && prefix_power(*unit) > 0 && !unit[1];
    const double scale = !*unit ? 1 : is_bare_prefix ? pow(1024, prefix_power(*unit)) : units_scale(unit, kind);
    char *end = NULL;
    const double number = strtod(text, &end);
    return end > text && end == after && scale > 0 ? number * scale : (double)NAN;
}

double units_parse_kernel_size(const char *text) {
    return units_parse(text, UNIT_BYTES) / (text_ends(text, "kB") ? 1000 : 1) * (text_ends(text, "kB") ? 1024 : 1);
}
