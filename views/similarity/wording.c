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

static NumberText ratio_text(double ratio) {
    return ratio < 0.01 || ratio >= 1000 ? number_real(ratio)
                                         : number_fixed(ratio, ratio < 0.995  ? 2
                                                               : ratio < 9.95 ? 1
                                                                              : 0);
}

void wording_add_magnitude(Buffer *out, const Comparison *comparison) {
    const Magnitude magnitude = magnitude_of(comparison);
    if (magnitude.misses_of)
        buffer_format(out, "misses in %s", magnitude.misses_of);
    else if (text_equal(comparison->group.path, CONCEPT_ALL))
        buffer_add(out, "events");
    else
        buffer_format(out, "%s events", concept_title(comparison->group.path));
    const double factor = magnitude_factor(magnitude);
    buffer_format(out, " are %s times as frequent in %s", factor >= 1000 ? "over 1000" : ratio_text(factor).text,
                  (magnitude.ratio > 1 ? comparison->left : comparison->right)->run->label);
}

void wording_add_verdict(Buffer *out, const Comparison *comparison) {
    const bool objects = magnitude_objects(comparison);
    buffer_format(out, "%s%s (", wording_verdict(comparison->set, comparison->angle.degrees),
                  objects ? " in angle" : "");
    wording_add_degrees(out, comparison);
    buffer_add(out, objects ? "), but " : ")");
    if (objects)
        wording_add_magnitude(out, comparison);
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

static void explain_magnitude(Buffer *out, const Comparison *comparison) {
    const Magnitude magnitude = magnitude_of(comparison);
    if (isnan(magnitude.ratio)) {
        if (!isnan(comparison->angle.degrees))
            buffer_add(out,
                       "\n\nThe ratio of magnitudes is unknown, since the two runs' counts have different divisors.");
        return;
    }
    buffer_format(out,
                  "\n\nratio of magnitudes = |a| / |b| of the unscaled rates, over the group or over the misses of one "
                  "subgroup, whichever is farthest from 1. It is %s, where a factor of %g is the limit: ",
                  ratio_text(magnitude.ratio).text, comparison->set->max_ratio);
    wording_add_magnitude(out, comparison);
    buffer_add(out, ".");
}

void wording_add_explanation(Buffer *out, const Comparison *comparison) {
    const Angle *angle = &comparison->angle;
    buffer_add(out, "angle = acos(a.b / (|a| |b|)), over the events that both runs have\n\n");
    double share = 0;
    const size_t dominant = comparison_heaviest_event(comparison, &share);
    if (dominant == NO_INDEX) {
        buffer_format(out, "There is no angle here: %s.", wording_obstacle(comparison));
        explain_magnitude(out, comparison);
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
    explain_magnitude(out, comparison);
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

Cell wording_ratio_cell(const Comparison *comparison, Arena *arena) {
    const Magnitude magnitude = comparison->left ? magnitude_of(comparison) : (Magnitude){NAN};
    if (isnan(magnitude.ratio))
        return (Cell){NAN, "n/a ", ROLE_DIM};
    const bool differs = magnitude_differs(comparison->set, magnitude);
    return (Cell){magnitude.ratio, arena_format(arena, "%sx%c", ratio_text(magnitude.ratio).text, differs ? '!' : ' '),
                  differs ? ROLE_BAD : ROLE_PLAIN};
}

Cell wording_stands_in_cell(const Comparison *comparison) {
    static const Cell cells[] = {[STANDS_IN_UNKNOWN] = {NAN, ""},
                                 [STANDS_IN_YES] = {NAN, "yes", ROLE_GOOD},
                                 [STANDS_IN_NO] = {NAN, "no", ROLE_BAD}};
    return cells[magnitude_stands_in(comparison)];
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
