// The components are the eigenvectors of X'X, X being the centred data. XX' has the same eigenvalues, so the smaller
// of the two is taken.
#include "analysis/maths/pca.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/maths/all_pairs/all_pairs.h"
#include "analysis/maths/pca_eigen.h"
#include "base/order.h"

// Less than this is rounding error: as a deviation beside its mean, and as a variance beside the first component's.
static const double negligible = 1e-13;

// The centred data, as the lines whose dot products are taken: its rows or its columns.
typedef struct {
    double *values;
    size_t count, length;
    bool are_rows;
} Lines;

static double *cell_of(const Lines *lines, size_t row, size_t column) {
    return &lines->values[lines->are_rows ? row * lines->length + column : column * lines->length + row];
}

// Returns the sum of all squares.
static double centre(const PcaRequest *request, const Lines *lines) {
    const size_t width = request->columns.count, *columns = request->columns.items;
    double *means = memory_alloc(3 * width, sizeof *means), *squares = means + width, *factors = squares + width;
    double total = 0;
    for (size_t row = 0; row < request->count; row++)
        for (size_t i = 0; i < width; i++)
            means[i] += (request->rows[row][columns[i]] - means[i]) / (double)(row + 1);
    for (size_t row = 0; row < request->count; row++)
        for (size_t i = 0; i < width; i++)
            squares[i] += pow(request->rows[row][columns[i]] - means[i], 2);
    for (size_t i = 0; i < width; i++) {
        const double deviation = sqrt(squares[i] / (double)request->count);
        if (deviation > negligible * fabs(means[i]) && isfinite(deviation)) {
            factors[i] = request->standardises ? 1 / deviation : 1;
            total += squares[i] * factors[i] * factors[i];
        }
    }
    for (size_t row = 0; row < request->count; row++)
        for (size_t i = 0; i < width; i++)
            *cell_of(lines, row, i) = factors[i] > 0 ? (request->rows[row][columns[i]] - means[i]) * factors[i] : 0;
    free(means);
    return total;
}

static double *multiply(const Lines *lines) {
    const double **starts = memory_alloc(lines->count, sizeof *starts);
    size_t *places = memory_alloc(lines->length, sizeof *places);
    for (size_t i = 0; i < lines->count; i++)
        starts[i] = lines->values + i * lines->length;
    for (size_t i = 0; i < lines->length; i++)
        places[i] = i;
    double *products = all_pairs_dots(&(AllPairs){starts, lines->count, {places, lines->length}});
    free((void *)starts);
    free(places);
    return products;
}

// An eigenvector is the direction of the scores or of the loadings, and the lines' sum by its weights is the other.
static void add_component(const Lines *lines, const double *vector, double eigenvalue, double *scores,
                          double *loadings) {
    const size_t width = lines->are_rows ? lines->length : lines->count;
    const size_t height = lines->are_rows ? lines->count : lines->length;
    double *own = lines->are_rows ? scores : loadings, *other = lines->are_rows ? loadings : scores;
    const double length = lines->are_rows ? sqrt(eigenvalue) : 1;
    for (size_t i = 0; i < lines->count; i++) {
        own[i] = vector[i] * length;
        const double weight = vector[i] / length, *line = lines->values + i * lines->length;
        for (size_t j = 0; j < lines->length; j++)
            other[j] += weight * line[j];
    }
    size_t largest = 0;
    for (size_t i = 1; i < width; i++)
        if (fabs(loadings[i]) > fabs(loadings[largest]) * (1 + 1e-9)) // the first of equals, whatever the rounding
            largest = i;
    const double sign = copysign(1, loadings[largest]);
    for (size_t i = 0; i < width; i++)
        loadings[i] = loadings[i] * sign + 0.0; // adding zero turns -0 into 0
    for (size_t i = 0; i < height; i++)
        scores[i] = scores[i] * sign + 0.0;
}

static double loading_size(const void *loadings, size_t column) {
    return fabs(((const double *)loadings)[column]);
}

static void find_top(PrincipalComponent *component, size_t columns) {
    size_t *order = order_new(columns);
    order_by_number(order, columns, loading_size, component->loadings, true);
    for (size_t i = 0; i < MIN_OF(columns, (size_t)PCA_TOP_COLUMNS); i++)
        if (loading_size(component->loadings, order[i]) >= 1e-9)
            component->top[component->top_count++] = order[i];
    free(order);
}

bool pca_compute(const PcaRequest *request, Arena *arena, Pca *pca) {
    const size_t height = request->count, width = request->columns.count;
    *pca = (Pca){0};
    if (height < 2 || width == 0)
        return true;
    const size_t wanted = MIN_OF(request->wanted, MIN_OF(height - 1, width));
    const Lines lines = {memory_alloc(height * width, sizeof(double)), MIN_OF(height, width), MAX_OF(height, width),
                         height < width};
    pca->total = centre(request, &lines) / (double)(height - 1);
    double *products = multiply(&lines), *values = memory_alloc(wanted * (lines.count + 1), sizeof *values);
    double *vectors = values + wanted;
    const bool ok = products && pca_eigen(products, lines.count, wanted, values, vectors);
    double sum = 0;
    for (size_t k = 0; ok && k < wanted && values[k] > negligible * values[0]; k++) {
        const double variance = values[k] / (double)(height - 1), share = variance / pca->total;
        sum += share;
        PrincipalComponent component = {k + 1,
                                        variance,
                                        share,
                                        sum,
                                        .loadings = ARENA_NEW(arena, double, width),
                                        .scores = ARENA_NEW(arena, double, height)};
        add_component(&lines, vectors + k * lines.count, values[k], component.scores, component.loadings);
        find_top(&component, width);
        ARENA_PUSH(arena, &pca->components, component);
    }
    free(values);
    free(products);
    free(lines.values);
    return ok;
}
