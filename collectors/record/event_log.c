// The option --log-budget, which reaches the probe through the environment.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "collectors/record/measurement.h"
#include "collectors/spool/log_buffer.h"

extern const Measurement event_log_measurement;

static const double BUDGET_LIMIT = 0x1p60;

// A number of bytes, or of K, M, G or T, which are powers of 1024 however they are spelt.
static bool parse_size(const char *text, uint64_t *bytes) {
    static const char *const prefixes[] = {"", "K", "M", "G", "T"};
    const size_t digits = strspn(text, "0123456789.");
    const char *unit = text + digits + strspn(text + digits, " ");
    char *end;
    double size = strtod(text, &end);
    for (size_t i = 0; digits && end == text + digits && i < COUNT_OF(prefixes); i++) {
        const size_t length = strlen(prefixes[i]);
        const char *rest = strncasecmp(unit, prefixes[i], length) == 0 ? unit + length : NULL;
        if (rest && (!rest[0] || strcasecmp(rest, "B") == 0 || (length && strcasecmp(rest, "iB") == 0))) {
            *bytes = (uint64_t)MIN_OF(size, BUDGET_LIMIT);
            return true;
        }
        size *= 1024;
    }
    return false;
}

static bool plan(Recording *recording, Error *error) {
    const char *text = options_text(recording->options, "log-budget");
    uint64_t bytes = LOG_DEFAULT_BUDGET;
    if (text && !parse_size(text, &bytes))
        return error_usage(error, "--log-budget needs a size such as 500M or 2G, or 0 for no log, not '%s'", text);
    ARENA_PUSH(recording->arena, &recording->environment,
               arena_format(recording->arena, LOG_BUDGET_VARIABLE "=%" PRIu64, bytes));
    return true;
}

const Measurement event_log_measurement = {.name = "log", .plan = plan};
