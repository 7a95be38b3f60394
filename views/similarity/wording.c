#include "views/similarity/wording.h"

#include "base/text.h"

const char *wording_verdict(const FingerprintSet *set, double degrees) {
    static const char *const verdicts[ANGLE_BANDS] = {
        "highly similar", "moderately similar",    "similar",           "borderline",
        "dissimilar",     "moderately dissimilar", "highly dissimilar",
    };
    return verdicts[comparison_band(set, degrees)];
}

const char *wording_obstacle(const Comparison *comparison) {
    const Angle *angle = &comparison->angle;
    if (comparison->left->is_simulated != comparison->right->is_simulated)
        return "one is simulated, one measured";
    if (angle->shared < ANGLE_LEAST_SHARED)
        return angle->shared ? "only one shared event" : "no shared event";
    return angle->left_norm == 0 && angle->right_norm == 0 ? "all zero in both runs" : "all zero in one run";
}

const char *wording_basis(const FingerprintSet *set, Arena *arena) {
    const Fingerprint *first = &set->prints.items[0];
    bool has_one_divisor = true;
    for (size_t i = 1; i < set->prints.count; i++) {
        if (set->prints.items[i].is_simulated != first->is_simulated)
            return set->request.is_scaled ? "partly simulated, scaled" : "partly simulated";
        has_one_divisor &= text_equal(set->prints.items[i].per, first->per);
    }
    const char *basis = !has_one_divisor ? "mixed divisors" : *first->per ? "per " : "as given";
    return arena_format(arena, "%s%s%s%s", first->is_simulated ? "simulated, " : "", basis,
                        has_one_divisor ? first->per : "", set->request.is_scaled ? ", scaled" : "");
}

void wording_state_context(Page *page, const FingerprintSet *set, const char *method) {
    const char *basis = wording_basis(set, &page->arena), *path = set->group.path;
    const size_t count = set->group.columns.count;
    const bool is_all = text_equal(path, CONCEPT_ALL);
    if (method)
        page_context(page, "%s, %zu %s%sevent%s, %s", basis, count, is_all ? "" : path, is_all ? "" : " ",
                     text_plural(count), method);
    else
        page_context(page, "%s, %zu event%s%s%s", basis, count, text_plural(count), is_all ? "" : " of ",
                     is_all ? "" : concept_title(path));
}

void wording_add_degrees(Buffer *out, const Comparison *comparison) {
    const double noise = comparison_noise(comparison);
    buffer_format(out, "%.1f deg", comparison->angle.degrees);
    if (comparison->angle.degrees <= noise)
        buffer_format(out, ", within the repeats' noise of %.1f", noise);
    else if (!isnan(noise))
        buffer_format(out, "; repeats differ by %.1f", noise);
}

void wording_add_detail(Buffer *out, const Comparison *comparison) {
    double share = 0;
    const size_t dominant = comparison_heaviest_event(comparison, &share);
    if (dominant == NO_INDEX) {
        buffer_format(out, "n/a (%s)", wording_obstacle(comparison));
        return;
    }
    wording_add_degrees(out, comparison);
    buffer_format(out, ", %s%zu %sevents; heaviest (%.0f%%): %s", comparison_is_thin(&comparison->angle) ? "only " : "",
                  comparison->angle.shared, comparison->left->is_simulated ? "simulated " : "", 100 * share,
                  comparison->set->events.items[dominant].name);
}

static void add_vector(Buffer *out, const char *symbol, const Fingerprint *print, double norm, AngleColumns columns) {
    buffer_format(out, "%s = %s: %scounts %s%s; |%s| = %s\n", symbol, print->run->label,
                  print->is_simulated ? "simulated " : "", *print->per ? "per " : "as given", print->per, symbol,
                  number_real(norm).text);
    if (print->repeats.count > 1)
        buffer_format(out, "    the mean of %zu repeats, which differ by up to %s degrees\n", print->repeats.count,
                      number_fixed(comparison_own_noise(print, columns), 2).text);
}

void wording_add_explanation(Buffer *out, const Comparison *comparison) {
    const Angle *angle = &comparison->angle;
    buffer_add(out, "angle = acos(a.b / (|a| |b|)), over the events that both runs have\n\n");
    double share = 0;
    const size_t dominant = comparison_heaviest_event(comparison, &share);
    if (dominant == NO_INDEX) {
        buffer_format(out, "There is no angle here: %s.", wording_obstacle(comparison));
        return;
    }
    add_vector(out, "a", comparison->left, angle->left_norm, comparison->group.columns);
    add_vector(out, "b", comparison->right, angle->right_norm, comparison->group.columns);
    if (comparison->set->request.is_scaled)
        buffer_add(out, "Each event is divided by its maximum in the scope.\n");
    buffer_format(out, "a.b = %s over %zu of %zu events\nangle = %.2f degrees: %s\n\n", number_real(angle->dot).text,
                  angle->shared, comparison->group.columns.count, angle->degrees,
                  wording_verdict(comparison->set, angle->degrees));
    const FingerprintEvent *events = comparison->set->events.items;
    buffer_format(out, "Frequent events weigh most: %s holds %.0f%% of one run's squared norm.", events[dominant].name,
                  100 * share);
    const size_t top = comparison_top_event(comparison);
    if (top != NO_INDEX)
        buffer_format(out, " %s accounts for %.0f%% of the difference.", events[top].name,
                      100 * comparison_share(comparison, top));
}

_Static_assert((int)ANGLE_BANDS == (int)HEAT_STEPS, "each band has a colour");
static const char marks[ANGLE_BANDS + 1] = "   -+*#";

Style wording_style(const FingerprintSet *set, double degrees) {
    return (Style)(isnan(degrees) ? ROLE_DIM : ROLE_HEAT + comparison_band(set, degrees));
}

Cell wording_angle_cell(const FingerprintSet *set, double degrees, Arena *arena) {
    return (Cell){degrees,
                  isnan(degrees) ? "n/a "
                                 : arena_format(arena, "%4.1f%c", degrees, marks[comparison_band(set, degrees)]),
                  wording_style(set, degrees)};
}

static const char *band_label(const FingerprintSet *set, size_t band, Arena *arena) {
    return band + 1 < ANGLE_BANDS ? arena_format(arena, "<=%g", set->limits[band])
                                  : arena_format(arena, ">%g", set->limits[band - 1]);
}

void wording_add_legend(Table *table, const FingerprintSet *set) {
    for (size_t i = 0; i < ANGLE_BANDS; i++)
        table_add_legend(table, arena_slice(table->arena, marks + i, 1), band_label(set, i, table->arena),
                         (Style)(ROLE_HEAT + i));
}

Matrix *wording_heatmap(Page *page, const FingerprintSet *set, const char *corner, const char *const *labels,
                        size_t count) {
    MatrixBand *bands = ARENA_NEW(&page->arena, MatrixBand, ANGLE_BANDS);
    for (size_t i = 0; i < ANGLE_BANDS; i++)
        bands[i] = (MatrixBand){set->limits[i], marks[i] == ' ' ? '\0' : marks[i], (Style)(ROLE_HEAT + i),
                                band_label(set, i, &page->arena)};
    Matrix *matrix = matrix_new(page);
    matrix->corner = corner;
    matrix->row_labels = matrix->column_labels = labels;
    matrix->row_count = matrix->column_count = count;
    matrix->is_square = true;
    matrix->start_column = count > 1;
    matrix->bands = bands;
    matrix->band_count = ANGLE_BANDS;
    matrix->legend = "degrees:";
    return matrix;
}
