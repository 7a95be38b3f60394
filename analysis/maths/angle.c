#include "analysis/maths/angle.h"

#include <math.h>

// Below this an angle is rounding error: acos turns a cosine's last bit into 1e-6 degrees.
static const double least_difference_degrees = 1e-4;

Angle angle_between(const double *left, const double *right, AngleColumns columns) {
    Angle angle = {.degrees = NAN};
    double left_squares = 0, right_squares = 0;
    for (size_t i = 0; i < columns.count; i++) {
        const double a = left[columns.items[i]], b = right[columns.items[i]];
        if (isnan(a) || isnan(b))
            continue;
        angle.shared++;
        angle.dot += a * b;
        left_squares += a * a;
        right_squares += b * b;
    }
    angle.left_norm = sqrt(left_squares);
    angle.right_norm = sqrt(right_squares);
    // One root of the product makes the cosine of equal vectors exactly 1; otherwise rounding can push it past that.
    const double norms = sqrt(left_squares * right_squares);
    if (angle.shared >= ANGLE_LEAST_SHARED && norms > 0 && isfinite(norms))
        angle.degrees = acos(CLAMP(angle.dot / norms, -1, 1)) * 180 / M_PI;
    return angle;
}

double angle_difference_share(const Angle *angle, double left, double right) {
    if (!(angle->degrees >= least_difference_degrees))
        return NAN;
    const double part = (left / angle->left_norm - right / angle->right_norm) / (2 * sin(angle->degrees * M_PI / 360));
    return part * part;
}
