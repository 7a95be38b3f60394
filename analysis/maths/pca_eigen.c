// Householder tridiagonalisation, then implicit QR steps with Wilkinson's shift: Golub and Van Loan, "Matrix
// Computations", section 8.3. The transformations are kept and applied to the wanted vectors alone, which saves most
// of the work.
#include "analysis/maths/pca_eigen.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/task.h"

// In the plane of `at` and the next coordinate.
typedef struct {
    size_t at;
    double cosine, sine;
} Rotation;

typedef struct {
    double *matrix; // row k ends up with the unit vector of reflection k, right of the diagonal
    size_t size;
    double *diagonal, *beside;
    LIST(Rotation) rotations;
} Reduction;

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

// Turns x into the unit vector whose reflection takes x to a multiple of the first axis, and returns the multiple.
static double make_reflection(double *x, size_t count) {
    const double multiple = -copysign(sqrt(dot(x, x, count)), x[0]);
    x[0] -= multiple;
    const double length = sqrt(dot(x, x, count));
    for (size_t i = 0; i < count; i++)
        x[i] = length > DBL_EPSILON * DBL_EPSILON ? x[i] / length : 0;
    return multiple;
}

// Reflects the upper triangle of a corner of the matrix from both sides.
static void reflect_corner(double *corner, size_t line_size, const double *v, size_t count, double *w) {
    memset(w, 0, count * sizeof *w);
    for (size_t i = 0; i < count; i++) {
        const double *line = corner + i * line_size, factor = v[i];
        double sum = line[i] * factor;
        for (size_t j = i + 1; j < count; j++) {
            sum += line[j] * v[j];
            w[j] += line[j] * factor;
        }
        w[i] += sum;
    }
    const double along = dot(w, v, count);
    for (size_t i = 0; i < count; i++)
        w[i] = 2 * (w[i] - along * v[i]);
    for (size_t i = 0; i < count; i++) {
        double *line = corner + i * line_size;
        const double v_i = v[i], w_i = w[i];
        for (size_t j = i; j < count; j++)
            line[j] -= v_i * w[j] + w_i * v[j];
    }
}

static bool tridiagonalise(Reduction *reduction) {
    const size_t size = reduction->size;
    double *scratch = memory_alloc(size, sizeof *scratch);
    for (size_t k = 0; k < size && task_progress("finding components", (double)k / (double)size); k++) {
        double *pivot = reduction->matrix + k * size + k;
        reduction->diagonal[k] = *pivot;
        if (k + 1 < size) {
            reduction->beside[k] = make_reflection(pivot + 1, size - k - 1);
            reflect_corner(pivot + size + 1, size, pivot + 1, size - k - 1, scratch);
        }
    }
    free(scratch);
    return !task_cancelled();
}

static void chase_bulge(Reduction *reduction, size_t first, size_t last) {
    double *d = reduction->diagonal, *e = reduction->beside;
    const double half = (d[last - 1] - d[last]) / 2;
    const double shift = d[last] - e[last - 1] * e[last - 1] / (half + copysign(hypot(half, e[last - 1]), half));
    double x = d[first] - shift, z = e[first];
    for (size_t k = first; k < last; k++) {
        const double length = hypot(x, z), c = length > 0 ? x / length : 1, s = length > 0 ? z / length : 0;
        const double upper = d[k], lower = d[k + 1], off = e[k];
        if (k > first)
            e[k - 1] = length;
        d[k] = c * c * upper + 2 * c * s * off + s * s * lower;
        d[k + 1] = s * s * upper - 2 * c * s * off + c * c * lower;
        x = e[k] = c * s * (lower - upper) + (c * c - s * s) * off;
        if (k + 1 < last) {
            z = s * e[k + 1];
            e[k + 1] *= c;
        }
        LIST_PUSH(&reduction->rotations, (Rotation){k, c, s});
    }
}

// The matrix was scaled so that its largest entry is 1, which makes DBL_EPSILON negligible everywhere.
static bool diagonalise(Reduction *reduction) {
    for (size_t last = reduction->size - 1; last > 0 && !task_cancelled();) {
        size_t first = last;
        while (first > 0 && fabs(reduction->beside[first - 1]) > DBL_EPSILON)
            first--;
        if (first == last)
            last--;
        else
            chase_bulge(reduction, first, last);
    }
    return !task_cancelled();
}

static void find_vector(const Reduction *reduction, size_t index, double *vector) {
    const size_t size = reduction->size;
    memset(vector, 0, size * sizeof *vector);
    vector[index] = 1;
    for (size_t i = reduction->rotations.count; i-- > 0;) {
        const Rotation *rotation = &reduction->rotations.items[i];
        const double a = vector[rotation->at], b = vector[rotation->at + 1];
        vector[rotation->at] = rotation->cosine * a - rotation->sine * b;
        vector[rotation->at + 1] = rotation->sine * a + rotation->cosine * b;
    }
    for (size_t k = size - 1; k-- > 0;) {
        const double *v = reduction->matrix + k * size + k + 1, twice = 2 * dot(v, vector + k + 1, size - k - 1);
        for (size_t i = 0; i < size - k - 1; i++)
            vector[k + 1 + i] -= twice * v[i];
    }
}

bool pca_eigen(double *matrix, size_t size, size_t wanted, double *values, double *vectors) {
    double scale = DBL_MIN, *bands = memory_alloc(2 * size, sizeof *bands);
    for (size_t i = 0; i < size * size; i++)
        scale = MAX_OF(scale, fabs(matrix[i]));
    for (size_t i = 0; i < size * size; i++)
        matrix[i] /= scale;
    Reduction reduction = {matrix, size, bands, bands + size};
    const bool ok = size == 0 || (tridiagonalise(&reduction) && diagonalise(&reduction));
    for (size_t k = 0; ok && k < MIN_OF(wanted, size); k++) {
        size_t largest = 0;
        for (size_t i = 1; i < size; i++)
            if (reduction.diagonal[i] > reduction.diagonal[largest])
                largest = i;
        values[k] = reduction.diagonal[largest] * scale;
        reduction.diagonal[largest] = -INFINITY;
        find_vector(&reduction, largest, vectors + k * size);
    }
    free(reduction.rotations.items);
    free(bands);
    return ok;
}
