// The option --interval, which reaches the probe through the environment.
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "collectors/record/measurement.h"
#include "collectors/spool/series.h"

extern const Measurement interval_measurement;

// Below the kernel's tick, samples would come too seldom to tell intervals apart.
static const double SHORTEST_S = 0.01, LONGEST_S = 86400;

static bool plan(Recording *recording, Error *error) {
    const char *text = options_text(recording->options, "interval");

    if (!text || !text[0])
        return true;
    double seconds;
    if (!number_parse(text, &seconds) || !(seconds >= SHORTEST_S && seconds <= LONGEST_S))
        return error_usage(error, "--interval needs seconds from %g to %g, such as 0.5, not '%s'", SHORTEST_S,
                           LONGEST_S, text);
    ARENA_PUSH(recording->arena, &recording->environment,
               arena_format(recording->arena, SERIES_INTERVAL_VARIABLE "=%.0f", round(seconds * 1e9)));
    return true;
}

const Measurement interval_measurement = {.name = "interval", .plan = plan};
