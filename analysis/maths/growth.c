#include "analysis/maths/growth.h"

#include <math.h>

Growth growth_fit(const double *x, const double *sizes, size_t count) {
    Growth growth = {count ? sizes[0] : (double)NAN, NAN, NAN, NAN, NAN, 0};
    if (count < 2)
        return growth;
    // Relative to the first point, so that a constant size gives exactly 1.
    double mean_x = 0, mean_y = 0, spread = 0, covariance = 0;
    for (size_t i = 0; i < count; i++) {
        mean_x += (x[i] - x[0]) / (double)count;
        mean_y += log(sizes[i] / sizes[0]) / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        const double offset = x[i] - x[0] - mean_x;
        spread += offset * offset;
        covariance += offset * (log(sizes[i] / sizes[0]) - mean_y);
    }
    const double slope = covariance / spread;
    growth.first = sizes[0] * exp(mean_y - slope * mean_x);
    growth.factor = exp(slope);
    if (count < 3)
        return growth;
    double squares = 0, log_squares = 0;
    growth.worst = 0;
    for (size_t i = 0; i < count; i++) {
        const double residual = log(growth.first / sizes[i]) + slope * (x[i] - x[0]), miss = fabs(expm1(residual));
        log_squares += residual * residual;
        squares += miss * miss;
        growth.worst_at = miss > growth.worst ? i : growth.worst_at;
        growth.worst = fmax(growth.worst, miss);
    }
    growth.error = sqrt(squares / (double)count);
    growth.factor_error = growth.factor * sqrt(log_squares / (double)(count - 2) / spread);
    return growth;
}
