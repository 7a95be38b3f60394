// The angle between two vectors, as in "Quantitative Performance Assessment of Proxy Apps and Parents" (ECP Proxy
// App project, section 5). NaN is a missing component, and only the components that both vectors have count.
#pragma once

#include "base/memory.h"

// One event has no direction: it would make any two runs identical.
enum { ANGLE_LEAST_SHARED = 2 };

// The components to look at.
typedef struct {
    const size_t *items;
    size_t count;
} AngleColumns;

typedef struct {
    double degrees; // NaN if too few components are shared, or either vector is zero on them
    size_t shared;
    double dot, left_norm, right_norm;
} Angle;

Angle angle_between(const double *left, const double *right, AngleColumns columns);
// One component's share of the squared distance between the two unit vectors, which is 2 - 2 cos(angle).
// The shares sum to 1. NaN if the component is missing, or if there is no difference to share out.
double angle_difference_share(const Angle *angle, double left, double right);
