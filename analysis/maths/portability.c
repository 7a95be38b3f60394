#include "analysis/maths/portability.h"

#include <math.h>

#include "analysis/maths/statistics.h"

Portability portability_of(const double *efficiencies, size_t count) {
    Portability result = {.stddev_over_mean = NAN, .min_over_max = NAN};
    double reciprocals = 0;
    for (size_t i = 0; i < count; i++) {
        result.supported += efficiencies[i] > 0;
        result.unsupported += efficiencies[i] <= 0;
        reciprocals += efficiencies[i] > 0 ? 1 / efficiencies[i] : 0;
    }
    result.unknown = count - result.supported - result.unsupported;
    result.pp_supported = result.supported ? (double)result.supported / reciprocals : NAN;
    result.pp = result.unsupported ? 0 : result.unknown ? NAN : result.pp_supported;
    if (count > 1 && result.supported && !result.unknown) {
        const Statistics spread = statistics_of(efficiencies, count);
        result.stddev_over_mean = spread.deviation * sqrt((double)count / (double)(count - 1)) / spread.mean;
        result.min_over_max = spread.low / spread.high;
    }
    return result;
}
