#include "views/similarity/angles_export.h"

#include <stdlib.h>

#include "analysis/maths/all_pairs/all_pairs.h"

enum { STRIPE_ROWS = 512 };

typedef struct {
    const FingerprintSet *set;
    Arena *arena;
    size_t first_row; // NO_INDEX while it holds nothing
    double *degrees;  // allocated on first use, since most pages are never exported
} AngleStripe;

static FingerprintSpan stripe_at(const FingerprintSet *set, size_t first) {
    return (FingerprintSpan){first, MIN_OF(set->prints.count - first, (size_t)STRIPE_ROWS)};
}

static bool fill_stripe(const FingerprintSet *set, FingerprintSpan rows, double *out) {
    const size_t width = set->prints.count;
    for (size_t first = 0; first < width; first += STRIPE_ROWS) {
        const FingerprintSpan columns = stripe_at(set, first);
        double *degrees = comparison_all(set, rows, columns);
        if (!degrees)
            return false;
        for (size_t row = 0; row < rows.count; row++)
            for (size_t column = 0; column < columns.count; column++)
                out[row * width + first + column] =
                    degrees[all_pairs_index(rows.count + columns.count, row, rows.count + column)];
        free(degrees);
    }
    return true;
}

static void fill_export(const void *context, size_t row, size_t first_column, size_t count, double *values) {
    AngleStripe *stripe = (AngleStripe *)context;
    const FingerprintSet *set = stripe->set;
    const size_t width = set->prints.count, first_row = row - row % STRIPE_ROWS;
    if (width > STRIPE_ROWS && stripe->first_row != first_row) {
        if (!stripe->degrees)
            stripe->degrees = ARENA_NEW(stripe->arena, double, (width * STRIPE_ROWS));
        stripe->first_row = fill_stripe(set, stripe_at(set, first_row), stripe->degrees) ? first_row : NO_INDEX;
    }
    for (size_t i = 0, column = first_column; i < count; i++, column++)
        values[i] = column == row || stripe->first_row != first_row
                        ? comparison_of(set, row, column, set->group).angle.degrees
                        : stripe->degrees[(row - first_row) * width + column];
}

void angles_add_export(Page *page, const FingerprintSet *set, const char *const *labels) {
    Matrix *matrix = matrix_new(page);
    matrix->row_count = matrix->column_count = set->prints.count;
    matrix->corner = "run";
    matrix->row_labels = matrix->column_labels = labels;
    matrix->fill = fill_export;
    matrix->block->context =
        arena_copy(&page->arena, &(AngleStripe){set, &page->arena, NO_INDEX}, 1, sizeof(AngleStripe));
    matrix->block->is_hidden = true;
    page->data = matrix->block;
}
