#include "base/parse/rate.h"

#include <math.h>
#include <string.h>

#include "base/parse/sheet.h"
#include "base/text.h"

static double scale_of(const char *unit, const char *bases) {
    static const char prefixes[] = "kmgtp";
    const char *prefix = *unit ? strchr(prefixes, text_lower(*unit)) : NULL;
    if (!prefix)
        return sheet_is_named(unit, bases) ? 1 : 0;
    const bool is_binary = text_lower(unit[1]) == 'i';
    return sheet_is_named(unit + 1 + is_binary, bases) ? pow(is_binary ? 1024 : 1000, (double)(prefix - prefixes) + 1)
                                                       : 0;
}

double rate_flops_per_second(const char *unit) {
    return scale_of(unit, "f/s flop/s flops flops/s flop/sec flop_s");
}

double rate_bytes_per_second(const char *unit) {
    return scale_of(unit, "b/s byte/s bytes/s bytes/sec b/sec b_s");
}

double rate_bytes(const char *unit) {
    return scale_of(unit, "b byte bytes");
}

double rate_per_second(const char *unit) {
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
