// Exponential growth, fitted by least squares on the logarithms: size = first * factor ^ (x - x[0]).
#pragma once

#include <stddef.h>

// The factor needs two points and the errors three; NaN otherwise.
typedef struct {
    double first, factor;
    double factor_error; // its standard error
    double error, worst; // of fitted / size - 1: the root mean square, and the largest magnitude
    size_t worst_at;
} Growth;

// The sizes are positive, and x rises.
Growth growth_fit(const double *x, const double *sizes, size_t count);
