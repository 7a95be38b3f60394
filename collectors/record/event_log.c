// The option --log-budget, which reaches the probe through the environment.
#include "base/parse/units.h"
#include "collectors/record/measurement.h"
#include "collectors/spool/log_buffer.h"

extern const Measurement event_log_measurement;

static const double BUDGET_LIMIT = 0x1p60;

static bool plan(Recording *recording, Error *error) {
    const char *text = options_text(recording->options, "log-budget");
    const double bytes = text ? units_parse(text, UNIT_BYTES) : (double)LOG_DEFAULT_BUDGET;
    if (!(bytes >= 0))
        return error_usage(error, "--log-budget needs a size such as 500M or 2G, or 0 for no log, not '%s'", text);
    ARENA_PUSH(recording->arena, &recording->environment,
               arena_format(recording->arena, LOG_BUDGET_VARIABLE "=%" PRIu64, (uint64_t)MIN_OF(bytes, BUDGET_LIMIT)));
    return true;
}

const Measurement event_log_measurement = {.name = "log", .plan = plan};
