#include "views/similarity/heatmap.h"

#include <stdlib.h>

#include "analysis/maths/all_pairs/all_pairs.h"
#include "analysis/maths/linkage.h"
#include "base/task.h"
#include "base/text.h"
#include "views/similarity/kinship.h"

// Clustering holds all angles at once: 400 MB at its limit. An export holds one stripe of rows.
enum { CLUSTERING_LIMIT = 10000, STRIPE_ROWS = 512 };

typedef struct {
    size_t first_row; // NO_INDEX while it holds nothing
    double *degrees;  // allocated on first use, since most pages are never exported
} Stripe;

typedef struct {
    const Heatmap *map;
    Arena *arena;
    Stripe *stripe;
} Exporter;

Comparison heatmap_compare(const Heatmap *map, Spot spot) {
    const Fingerprint *prints = map->set.prints.items;
    return comparison_of(&map->set, &prints[spot.row], &prints[spot.column], map->columns);
}

void heatmap_fill_window(const void *context, size_t row, size_t first_column, size_t count, double *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = heatmap_compare(context, (Spot){row, first_column + i}).angle.degrees;
}

typedef struct {
    size_t first, count;
} Span;

// All pairs among the rows of both spans, numbered one span after the other. The caller frees it; NULL if cancelled.
static double *angles_among(const Heatmap *map, Span one, Span other) {
    const size_t count = one.count + other.count;
    Arena scratch = {0};
    const double **rows = ARENA_NEW(&scratch, const double *, count);
    bool *kinds = ARENA_NEW(&scratch, bool, count);
    for (size_t i = 0; i < count; i++) {
        const Fingerprint *print = &map->set.prints.items[i < one.count ? one.first + i : other.first + i - one.count];
        rows[i] = print->rates;
        kinds[i] = print->is_simulated;
    }
    double *degrees = all_pairs_angles(&(AllPairs){rows, count, map->columns, kinds});
    arena_free(&scratch);
    return degrees;
}

static Span stripe_at(const Heatmap *map, size_t first) {
    return (Span){first, MIN_OF(map->set.prints.count - first, (size_t)STRIPE_ROWS)};
}

static bool fill_stripe(const Heatmap *map, Span rows, double *out) {
    const size_t width = map->set.prints.count;
    for (size_t first = 0; first < width; first += STRIPE_ROWS) {
        const Span columns = stripe_at(map, first);
        double *degrees = angles_among(map, rows, columns);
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
    const Exporter *exporter = context;
    const Heatmap *map = exporter->map;
    Stripe *stripe = exporter->stripe;
    const size_t width = map->set.prints.count, first_row = row - row % STRIPE_ROWS;
    if (width > STRIPE_ROWS && stripe->first_row != first_row) {
        if (!stripe->degrees)
            stripe->degrees = ARENA_NEW(exporter->arena, double, width *STRIPE_ROWS);
        stripe->first_row = fill_stripe(map, stripe_at(map, first_row), stripe->degrees) ? first_row : NO_INDEX;
    }
    if (stripe->first_row != first_row) {
        heatmap_fill_window(map, row, first_column, count, values);
        return;
    }
    for (size_t i = 0, column = first_column; i < count; i++, column++)
        values[i] = column == row ? heatmap_compare(map, (Spot){row, row}).angle.degrees
                                  : stripe->degrees[(row - first_row) * width + column];
}

void heatmap_add_data(Build *build, const Heatmap *map, const char *const *labels) {
    Exporter *exporter = ARENA_NEW(build->arena, Exporter, 1);
    *exporter = (Exporter){map, build->arena, ARENA_NEW(build->arena, Stripe, 1)};
    exporter->stripe->first_row = NO_INDEX;
    Matrix *matrix = matrix_new(build->page);
    matrix->row_count = matrix->column_count = map->set.prints.count;
    matrix->corner = "run";
    matrix->row_labels = matrix->column_labels = labels;
    matrix->fill = fill_export;
    matrix->block->context = exporter;
    matrix->block->is_hidden = true;
    build->page->data = matrix->block;
}

static int compare_labels(const void *left, const void *right, const void *context) {
    const Fingerprint *prints = context;
    return text_compare_natural(prints[*(const size_t *)left].run->label, prints[*(const size_t *)right].run->label);
}

// The first row of the family: the parent that has none, or some row of a ring of parents.
static size_t ancestor_of(const Heatmap *map, size_t row) {
    for (size_t steps = 0; map->parents[row] != NO_INDEX && steps < map->pair_count; steps++)
        row = map->parents[row];
    return row;
}

// Each parent is followed by its proxies, and the runs that are neither come last.
static void order_by_pairs(const Heatmap *map, size_t *order, Arena *scratch) {
    const size_t count = map->set.prints.count;
    LIST(size_t) *proxies = arena_alloc(scratch, count, sizeof *proxies), stack = {0};
    bool *is_placed = ARENA_NEW(scratch, bool, count);
    for (size_t row = count; row-- > 0;)
        if (map->parents[row] != NO_INDEX)
            ARENA_PUSH(scratch, &proxies[map->parents[row]], row);
    size_t placed = 0;
    for (size_t row = 0; row < count; row++) {
        if (!is_placed[row] && map->parents[row] != NO_INDEX)
            ARENA_PUSH(scratch, &stack, ancestor_of(map, row));
        while (stack.count) {
            const size_t next = stack.items[--stack.count];
            if (is_placed[next])
                continue;
            is_placed[next] = true;
            order[placed++] = next;
            for (size_t i = 0; i < proxies[next].count; i++)
                ARENA_PUSH(scratch, &stack, proxies[next].items[i]);
        }
    }
    for (size_t row = 0; row < count; row++)
        if (!is_placed[row])
            order[placed++] = row;
}

static bool order_by_clustering(Build *build, const Heatmap *map, size_t *order, Arena *scratch) {
    const size_t count = map->set.prints.count;
    if (count > CLUSTERING_LIMIT)
        return error_set(build->error, "clustering takes up to %d runs, and there are %zu; narrow the scope",
                         CLUSTERING_LIMIT, count);
    if (count < 2)
        return true;
    double *degrees = angles_among(map, (Span){0, count}, (Span){0});
    Linkage linkage;
    const bool is_done = degrees && linkage_average(degrees, count, scratch, &linkage);
    free(degrees);
    for (size_t i = 0; is_done && i < count; i++)
        order[i] = linkage.order[i];
    return is_done || task_check(build->error);
}

static void reorder(Heatmap *map, const size_t *order, Arena *scratch) {
    const size_t count = map->set.prints.count;
    const Fingerprint *prints = arena_copy(scratch, map->set.prints.items, count, sizeof *prints);
    const size_t *parents = arena_copy(scratch, map->parents, count, sizeof *parents);
    size_t *places = ARENA_NEW(scratch, size_t, count);
    for (size_t row = 0; row < count; row++)
        places[order[row]] = row;
    for (size_t row = 0; row < count; row++) {
        map->set.prints.items[row] = prints[order[row]];
        map->parents[row] = parents[order[row]] == NO_INDEX ? NO_INDEX : places[parents[order[row]]];
    }
}

bool heatmap_arrange(Build *build, Heatmap *map) {
    const size_t count = map->set.prints.count;
    const KinshipList pairs = kinship_find(build, &map->set);
    Arena scratch = {0};
    size_t *order = ARENA_NEW(&scratch, size_t, count);
    map->parents = ARENA_NEW(build->arena, size_t, count);
    map->pair_count = pairs.count;
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        map->parents[i] = NO_INDEX;
    }
    for (size_t i = 0; i < pairs.count; i++)
        map->parents[pairs.items[i].proxy] = pairs.items[i].parent;
    map->order = options_text(build->options, "order");
    if (text_equal(map->order, "auto"))
        map->order = pairs.count ? "pairs" : "scope";
    if (text_equal(map->order, "name"))
        memory_sort(order, count, sizeof *order, compare_labels, map->set.prints.items);
    else if (text_equal(map->order, "pairs"))
        order_by_pairs(map, order, &scratch);
    const bool ok = !text_equal(map->order, "clustering") || order_by_clustering(build, map, order, &scratch);
    reorder(map, order, &scratch);
    arena_free(&scratch);
    return ok;
}
