// A heatmap. Its values are asked for a row's window at a time, so it may be far larger than memory.
#pragma once

#include "views/page.h"
#include "views/widgets/cell.h"

// A value falls in the first band whose limit it does not exceed, else in the last.
typedef struct {
    double limit;
    char mark; // repeats the colour as text; 0 for a blank
    Style style;
    const char *label; // for the legend; NULL to leave it out
} MatrixBand;

// Writes `count` values of one row, from `first_column` on. NaN is unknown. It runs on the UI thread.
typedef void MatrixFill(const void *context, size_t row, size_t first_column, size_t count, double *values);

typedef struct Matrix {
    Block *block; // its context goes to `fill` too
    size_t row_count, column_count;
    const char *corner; // names the row labels' column, in exports too
    const char *const *row_labels, *const *column_labels;
    const int64_t *row_runs;  // optional: the run that each row stands for
    const uint64_t *row_keys; // optional: the rows' identities, if their labels may change
    MatrixFill *fill;
    const MatrixBand *bands;
    size_t band_count;
    const char *legend; // what the bands measure, such as "degrees:"
    Format format;
    double widest; // the value that takes most room to print; 0 for 99
    // The columns are the rows again: both are numbered, and the diagonal is blank.
    bool is_square;
    // Marks without numbers, as narrow as one character; the head then shows a label every few columns.
    bool is_dense;
    // NaN is nothing rather than unknown, and shows as a dot. A dense cell has its mark once, not across its width.
    bool is_sparse;
    NumberText (*shorten)(double value); // optional: writes a cell's number in place of `format`
    size_t start_row, start_column;      // the cursor at first
    struct Matrix *const *sizes;         // from matrix_sizes_join
    size_t size_count;
} Matrix;

Matrix *matrix_new(Page *page);
// Makes the page's last blocks into one: a dense matrix in several resolutions, with the fewest columns first. A pane
// shows the finest that fits its width, and its height too if they differ in their rows. The array must live as long as
// the page.
void matrix_sizes_join(Page *page, Matrix *const *sizes, size_t count);
