// The configurations of an energy study over two of its parameters.
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "views/hardware/energy/energy.h"
#include "views/widgets/matrix.h"

enum { AXIS_LIMIT = 1000, PARAMETER_LIMIT = 32, BAND_COUNT = 6 };

typedef struct {
    size_t parameter;
    Names values; // in order
} ParameterAxis;

typedef struct {
    EnergyGrid grid; // each cell has its best configuration
    ParameterAxis rows, columns;
} EnergyHeatmap;

static int compare_values(const void *left, const void *right, const void *context) {
    (void)context;
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    double x = 0, y = 0;
    const bool a_is_number = number_parse(a, &x), b_is_number = number_parse(b, &y);
    return a_is_number && b_is_number   ? COMPARE(x, y)
           : a_is_number != b_is_number ? COMPARE(b_is_number, a_is_number)
                                        : text_compare_natural(a, b);
}

static ParameterAxis axis_of(const EnergyStudy *study, size_t parameter, Arena *arena) {
    ParameterAxis axis = {parameter};
    const char **values = ARENA_NEW(arena, const char *, study->settings.count);
    for (size_t i = 0; i < study->settings.count; i++)
        values[i] = study->settings.items[i].values[parameter];
    memory_sort((void *)values, study->settings.count, sizeof *values, compare_values, NULL);
    for (size_t i = 0; i < study->settings.count; i++)
        names_add(&axis.values, arena, values[i]);
    return axis;
}

static size_t cell_of(const ParameterAxis *rows, const ParameterAxis *columns, const EnergySetting *setting) {
    return names_find(&rows->values, setting->values[rows->parameter]) * columns->values.count +
           names_find(&columns->values, setting->values[columns->parameter]);
}

// The fuller and larger the grid, the higher; 0 if one parameter follows from the other.
static double merit(const EnergyStudy *study, const ParameterAxis *rows, const ParameterAxis *columns) {
    const size_t cell_count = rows->values.count * columns->values.count;
    bool *is_filled = memory_alloc(cell_count, sizeof *is_filled);
    size_t filled = 0;
    for (size_t i = 0; i < study->settings.count; i++) {
        bool *cell = &is_filled[cell_of(rows, columns, &study->settings.items[i])];
        filled += !*cell;
        *cell = true;
    }
    free(is_filled);
    const char *one = study->names.items[rows->parameter], *other = study->names.items[columns->parameter];
    // A problem mostly repeats a sweep's parameters.
    const double weight = text_equal(one, "problem") || text_equal(other, "problem") ? 1e-6 : 1;
    return filled > MAX_OF(rows->values.count, columns->values.count)
               ? weight * (double)filled * (double)filled / (double)cell_count
               : 0;
}

static bool find_wanted(Build *build, const EnergyStudy *study, const char *option, size_t *wanted) {
    const char *name = options_text(build->options, option);
    *wanted = name ? names_find(&study->names, name) : NO_INDEX;
    if (!name || *wanted != NO_INDEX)
        return true;
    Buffer known = {0};
    for (size_t i = 0; i < study->names.count; i++)
        buffer_format(&known, "%s%s", i ? ", " : "", study->names.items[i]);
    return error_usage(build->error, "--%s: '%s' does not vary among these runs; %s%s", option, name,
                       study->names.count ? "choose from " : "nothing does", buffer_into_arena(&known, build->arena));
}

static bool choose_axes(Build *build, EnergyHeatmap *map, size_t wanted_rows, size_t wanted_columns) {
    const EnergyStudy *study = map->grid.study;
    const size_t count = study->names.count;
    ParameterAxis *axes = ARENA_NEW(build->arena, ParameterAxis, count);
    for (size_t i = 0; i < count; i++)
        if (i < PARAMETER_LIMIT || i == wanted_rows || i == wanted_columns)
            axes[i] = axis_of(study, i, build->arena);
    double best = wanted_rows == NO_INDEX && wanted_columns == NO_INDEX ? 0 : -1;
    bool is_found = false;
    for (size_t row = 0; row < count; row++)
        for (size_t column = 0; column < count; column++) {
            const size_t height = axes[row].values.count, width = axes[column].values.count;
            if (row == column || (wanted_rows != NO_INDEX && row != wanted_rows) ||
                (wanted_columns != NO_INDEX && column != wanted_columns) || !MIN_OF(height, width) ||
                MAX_OF(height, width) > AXIS_LIMIT)
                continue;
            const double score = merit(study, &axes[row], &axes[column]);
            if (score > best) {
                best = score;
                map->rows = axes[row];
                map->columns = axes[column];
                is_found = true;
            }
        }
    return is_found;
}

static void fill(const void *context, size_t row, size_t first_column, size_t count, double *values) {
    const EnergyGrid *grid = context;
    for (size_t i = 0; i < count; i++) {
        const size_t index = grid->cells[row * grid->width + first_column + i];
        values[i] =
            index == NO_INDEX ? (double)NAN : grid->study->settings.items[index].of[grid->study->choice.measure].median;
    }
}

// By how much a value is worse than the best.
static const MatrixBand *bands_of(const EnergyStudy *study, Arena *arena) {
    static const MatrixBand worse[BAND_COUNT] = {
        {1, '*', ROLE_HEAT | STYLE_BOLD, "best "}, {1.05, 0, ROLE_HEAT + 1, "<=5%"},
        {1.15, '.', ROLE_HEAT + 2, "<=15% "},      {1.5, '-', ROLE_HEAT + 3, "<=50% "},
        {2, '+', ROLE_HEAT + 5, "<=2x "},          {INFINITY, '#', ROLE_HEAT + 6, ">2x "}};
    const double best = study->settings.items[study->best].of[study->choice.measure].median;
    const bool is_reversed = energy_measures[study->choice.measure].is_rate;
    MatrixBand *bands = ARENA_NEW(arena, MatrixBand, BAND_COUNT);
    for (size_t i = 0; i < BAND_COUNT; i++) {
        const size_t at = is_reversed ? BAND_COUNT - 1 - i : i;
        bands[i] = worse[at];
        bands[i].limit = !is_reversed ? best * worse[at].limit
                         : at         ? nextafter(best / worse[at - 1].limit, 0)
                                      : (double)INFINITY;
    }
    return bands;
}

static void place_settings(Build *build, EnergyHeatmap *map, Matrix *matrix) {
    const EnergyStudy *study = map->grid.study;
    const size_t cell_count = matrix->row_count * matrix->column_count;
    size_t estimate_count = 0;
    int widest = 0;
    map->grid.cells = ARENA_NEW(build->arena, size_t, cell_count);
    for (size_t i = 0; i < cell_count; i++)
        map->grid.cells[i] = NO_INDEX;
    for (size_t i = 0; i < study->settings.count; i++) {
        const EnergySetting *setting = &study->settings.items[i];
        size_t *cell = &map->grid.cells[cell_of(&map->rows, &map->columns, setting)];
        if (*cell != NO_INDEX)
            page_note(build->page, "Where several configurations share a cell of the heatmap, it shows the best.");
        if (*cell == NO_INDEX || energy_is_better(study, study->choice.measure, i, *cell))
            *cell = i;
        estimate_count += setting->newest.energy.is_estimate;
        const int width = text_width(number_real(setting->of[study->choice.measure].median).text);
        matrix->widest = width > widest ? setting->of[study->choice.measure].median : matrix->widest;
        widest = MAX_OF(widest, width);
    }
    matrix->block->title = arena_format(build->arena, "%s in %s%s, by %s (down) and %s (across)",
                                        energy_measures[study->choice.measure].words, study->unit,
                                        !estimate_count                           ? ""
                                        : estimate_count == study->settings.count ? ", estimated"
                                                                                  : ", partly estimated",
                                        matrix->corner, study->names.items[map->columns.parameter]);
}

bool energy_add_heatmap(Build *build, const EnergyStudy *study) {
    size_t wanted_rows = NO_INDEX, wanted_columns = NO_INDEX;
    if (!find_wanted(build, study, "rows", &wanted_rows) || !find_wanted(build, study, "columns", &wanted_columns))
        return false;
    EnergyHeatmap *map = &(EnergyHeatmap){{study}};
    if (study->best == NO_INDEX || !choose_axes(build, map, wanted_rows, wanted_columns)) {
        if (wanted_rows != NO_INDEX || wanted_columns != NO_INDEX)
            page_note(build->page, "A heatmap needs the metric, and two parameters of 2 to %d values.", AXIS_LIMIT);
        return true;
    }
    Matrix *matrix = matrix_new(build->page);
    matrix->row_count = map->rows.values.count;
    matrix->column_count = map->grid.width = map->columns.values.count;
    matrix->corner = study->names.items[map->rows.parameter];
    matrix->row_labels = map->rows.values.items;
    matrix->column_labels = map->columns.values.items;
    matrix->fill = fill;
    matrix->legend = "worse by:";
    matrix->format = FORMAT_REAL;
    matrix->bands = bands_of(study, build->arena);
    matrix->band_count = BAND_COUNT;
    const size_t best = cell_of(&map->rows, &map->columns, &study->settings.items[study->best]);
    matrix->start_row = best / matrix->column_count;
    matrix->start_column = best % matrix->column_count;
    place_settings(build, map, matrix);
    energy_serve_cursor(matrix->block, &map->grid, build->arena);
    return true;
}
