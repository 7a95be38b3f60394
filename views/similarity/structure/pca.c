#include "analysis/maths/pca.h"

#include <math.h>
#include <stdio.h>

#include "base/task.h"
#include "base/text.h"
#include "views/similarity/structure/members.h"
#include "views/widgets/plot.h"
#include "views/widgets/table.h"

enum { TOP_EVENTS = 3, EXPLAINED_EVENTS = 10, COMPONENT_LIMIT = 100 };

typedef struct {
    Members members;
    Pca pca;
    bool is_standardised;
    size_t x, y; // the components on the axes; y is NO_INDEX if there is only one
} Study;

static const double *loadings_of(const Study *study, size_t component) {
    return study->pca.loadings + component * study->members.columns.count;
}

static double score_of(const Study *study, size_t component, size_t row) {
    return component == NO_INDEX ? 0 : study->pca.scores[component * study->members.count + row];
}

static double share_of(const Study *study, size_t component) {
    return study->pca.variances[component] / study->pca.total;
}

static const FingerprintEvent *event_of(const Study *study, size_t column) {
    return &study->members.set.events.items[study->members.columns.items[column]];
}

// Fills `top` with the columns of the largest loadings that are not zero, and returns how many there are.
static size_t find_top(const Study *study, size_t component, size_t *top, size_t limit) {
    const double *loadings = loadings_of(study, component);
    size_t count = 0;
    for (size_t column = 0; column < study->members.columns.count; column++) {
        if (fabs(loadings[column]) < 1e-9)
            continue;
        size_t place = count;
        for (; place > 0 && fabs(loadings[column]) > fabs(loadings[top[place - 1]]); place--)
            if (place < limit)
                top[place] = top[place - 1];
        if (place < limit)
            top[place] = column;
        count = MIN_OF(count + 1, limit);
    }
    return count;
}

static bool are_alike(const Fingerprint *a, const Fingerprint *b) {
    return a->is_simulated == b->is_simulated && text_equal(a->per, b->per);
}

// Unlike an angle, a component depends on the vectors' lengths, so they must all have one divisor.
static void keep_commonest_kind(Build *build, Members *members) {
    bool *counted = ARENA_NEW(build->arena, bool, members->count);
    size_t commonest = 0, most = 0;
    for (size_t i = 0; i < members->count; i++) {
        size_t count = 0;
        for (size_t other = members->count; !counted[i] && other-- > i;)
            if (are_alike(members->prints[i], members->prints[other])) {
                counted[other] = true;
                count++;
            }
        if (count > most) {
            most = count;
            commonest = i;
        }
    }
    bool *dropped = ARENA_NEW(build->arena, bool, members->count);
    for (size_t i = 0; i < members->count; i++)
        dropped[i] = !are_alike(members->prints[i], members->prints[commonest]);
    members_drop(build, members, dropped, "since simulated and measured counts, or different divisors, do not mix");
}

static void keep_shared_events(Build *build, Members *members) {
    const AngleColumns all = members->columns;
    bool *is_empty = ARENA_NEW(build->arena, bool, members->count);
    size_t *haves = ARENA_NEW(build->arena, size_t, all.count), *kept = ARENA_NEW(build->arena, size_t, all.count);
    for (size_t row = 0; row < members->count; row++) {
        is_empty[row] = true;
        for (size_t i = 0; i < all.count; i++)
            if (isfinite(members->rows[row][all.items[i]])) {
                haves[i]++;
                is_empty[row] = false;
            }
    }
    members_drop(build, members, is_empty, "for having none of these events");
    size_t count = 0, partial = 0;
    for (size_t i = 0; i < all.count; i++)
        if (haves[i] == members->count)
            kept[count++] = all.items[i];
        else if (haves[i] > 0)
            partial++;
    members->columns = (AngleColumns){kept, count};
    if (partial)
        page_note(build->page, "Left out: %zu event%s that not every run has.", partial, text_plural(partial));
}

static size_t nearest_on_plot(const Study *study, size_t row) {
    size_t nearest = row;
    double least = INFINITY;
    for (size_t i = 0; i < study->members.count; i++) {
        const double distance = hypot(score_of(study, study->x, i) - score_of(study, study->x, row),
                                      score_of(study, study->y, i) - score_of(study, study->y, row));
        if (i != row && distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

static void open_neighbour(const void *context, Spot spot, Link *link) {
    const Study *study = context;
    fingerprint_link_pair(link, study->members.prints[spot.column],
                          study->members.prints[nearest_on_plot(study, spot.column)], study->members.group);
}

static void describe_point(const void *context, Spot spot, Buffer *out) {
    const Study *study = context;
    buffer_format(out, "%s: PC%zu %.3g", study->members.prints[spot.column]->run->label, study->x + 1,
                  score_of(study, study->x, spot.column));
    if (study->y != NO_INDEX)
        buffer_format(out, ", PC%zu %.3g", study->y + 1, score_of(study, study->y, spot.column));
    buffer_format(out, "; nearest here is %s", study->members.prints[nearest_on_plot(study, spot.column)]->run->label);
}

static void add_loadings_text(Buffer *out, const Study *study, size_t component) {
    size_t top[EXPLAINED_EVENTS];
    buffer_format(out, "\n\nPC%zu has a variance of %.4g, of %.4g in all. Its largest loadings:", component + 1,
                  study->pca.variances[component], study->pca.total);
    for (size_t i = 0, count = find_top(study, component, top, COUNT_OF(top)); i < count; i++)
        buffer_format(out, "\n%+.3f %s", loadings_of(study, component)[top[i]], event_of(study, top[i])->name);
}

static void add_formula(Buffer *out, const Study *study) {
    buffer_format(out, "score = sum over %zu events of loading x (rate - mean of %zu runs)%s",
                  study->members.columns.count, study->members.count,
                  study->is_standardised ? " / standard deviation" : "");
}

static void explain_point(const void *context, Spot spot, Buffer *out) {
    const Study *study = context;
    describe_point(context, spot, out);
    buffer_add(out, "\n\n");
    add_formula(out, study);
    add_loadings_text(out, study, study->x);
    if (study->y != NO_INDEX)
        add_loadings_text(out, study, study->y);
}

static void explain_component(const void *context, Spot spot, Buffer *out) {
    add_formula(out, context);
    add_loadings_text(out, context, spot.row);
}

static void describe_component(const void *context, Spot spot, Buffer *out) {
    const Study *study = context;
    size_t low = 0, high = 0;
    for (size_t row = 1; row < study->members.count; row++) {
        low = score_of(study, spot.row, row) < score_of(study, spot.row, low) ? row : low;
        high = score_of(study, spot.row, row) > score_of(study, spot.row, high) ? row : high;
    }
    buffer_format(out, "PC%zu goes from %s (%.3g) to %s (%.3g)", spot.row + 1, study->members.prints[low]->run->label,
                  score_of(study, spot.row, low), study->members.prints[high]->run->label,
                  score_of(study, spot.row, high));
}

static void plot_component(const void *context, Spot spot, Link *link) {
    const Study *study = context;
    if (spot.row == study->x || spot.row == study->y) {
        buffer_format(&link->message, "PC%zu is in the plot already.", spot.row + 1);
        return;
    }
    char number[24];
    snprintf(number, sizeof number, "%zu", spot.row + 1);
    link_change(link);
    link_set(link, "vertical", number);
}

static const char *axis_title(const Study *study, size_t component, Arena *arena) {
    return component == NO_INDEX
               ? "no other component"
               : arena_format(arena, "PC%zu (%.0f%%)", component + 1, 100 * share_of(study, component));
}

static void add_plot(Page *page, const Study *study) {
    Plot *plot = plot_new(page);
    plot->x.title = axis_title(study, study->x, &page->arena);
    plot->y.title = axis_title(study, study->y, &page->arena);
    plot->share = 0.7;
    const size_t series = plot_add_series(plot, &(PlotSeries){NULL, 'o', look_series(0)});
    for (size_t row = 0; row < study->members.count; row++)
        plot_add_point(plot, series, score_of(study, study->x, row), score_of(study, study->y, row),
                       study->members.prints[row]->run->label);
    plot->block->context = study;
    plot->block->link = open_neighbour;
    plot->block->detail = describe_point;
    plot->block->explain = explain_point;
}

static Table *add_components(Page *page, const Study *study) {
    static const Column columns[] = {{"component", "", FORMAT_TEXT, COLUMN_LABEL},
                                     {"variance", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY},
                                     {"share", "variance %", FORMAT_PERCENT},
                                     {"cumulative_share", "sum %", FORMAT_PERCENT},
                                     {"top_events", "top events, with their loadings", FORMAT_TEXT},
                                     {0}};
    Table *table = table_new(page, columns);
    table->is_fixed = true;
    double sum = 0;
    for (size_t k = 0; k < study->pca.count; k++) {
        Buffer events = {0};
        size_t top[TOP_EVENTS];
        for (size_t i = 0, count = find_top(study, k, top, COUNT_OF(top)); i < count; i++)
            buffer_format(&events, "%s%s %+.2f", i ? ", " : "", event_of(study, top[i])->name,
                          loadings_of(study, k)[top[i]]);
        sum += share_of(study, k);
        table_row(table, k);
        table_text(table, arena_format(&page->arena, "PC%zu", k + 1));
        table_number(table, study->pca.variances[k]);
        table_number(table, share_of(study, k));
        table_number(table, sum);
        table_text(table, buffer_into_arena(&events, &page->arena));
    }
    table->block->context = study;
    table->block->link = plot_component;
    table->block->detail = describe_component;
    table->block->explain = explain_component;
    return table;
}

// A line for each run, or for each event, and a column for each component.
static void add_numbers(Page *page, const Study *study, bool of_events) {
    Table *table = table_new_data(page, (const Column[]){{of_events ? "event" : "run"}, {0}});
    for (size_t k = 0; k < study->pca.count; k++)
        table_add_column(table, &(Column){arena_format(&page->arena, "pc%zu", k + 1), NULL, FORMAT_REAL});
    for (size_t i = 0; i < (of_events ? study->members.columns.count : study->members.count); i++) {
        table_row(table, i);
        table_text(table, of_events ? event_of(study, i)->name : study->members.prints[i]->run->label);
        for (size_t k = 0; k < study->pca.count; k++)
            table_number(table, of_events ? loadings_of(study, k)[i] : score_of(study, k, i));
    }
}

static void state_finding(Page *page, const Study *study) {
    size_t top = 0;
    find_top(study, study->x, &top, 1);
    const char *leader = event_of(study, top)->name;
    if (study->y == NO_INDEX)
        page_finding(page, "One component holds all the variance; %s weighs most in it.", leader);
    else
        page_finding(page, "PC%zu and PC%zu hold %.0f%% of the variance; %s weighs most in PC%zu.", study->x + 1,
                     study->y + 1, 100 * (share_of(study, study->x) + share_of(study, study->y)), leader, study->x + 1);
}

static const char *obstacle(const Members *members) {
    if (members->count < 2)
        return "they need two runs of one kind";
    return members->columns.count ? "the runs do not differ in these events"
                                  : "no event is shared by all runs; narrow the scope";
}

// The defaults give way when there are too few components; what the user asked for does not.
static bool choose_axes(Build *build, Study *study) {
    const size_t count = study->pca.count;
    const bool has_y = options_given(build->options, "vertical");
    if (!has_y)
        study->y = count == 1 ? NO_INDEX : study->x == 1 ? 0 : 1;
    if (study->x >= count || (has_y && study->y >= count))
        return error_usage(build->error, "these runs have %zu component%s; --horizontal and --vertical go up to that",
                           count, text_plural(count));
    if (study->x == study->y)
        return error_usage(build->error, "--horizontal and --vertical are both %zu; choose two components",
                           study->x + 1);
    return true;
}

static bool build_pca(Build *build) {
    Study *study = ARENA_NEW(build->arena, Study, 1);
    Members *members = &study->members;
    if (!members_load(build, members))
        return false;
    keep_commonest_kind(build, members);
    keep_shared_events(build, members);
    study->is_standardised = options_given(build->options, "standardise");
    study->x = (size_t)options_number(build->options, "horizontal") - 1;
    study->y = (size_t)options_number(build->options, "vertical") - 1;
    const size_t wanted = MAX_OF((size_t)options_number(build->options, "components"), MAX_OF(study->x, study->y) + 1);
    const PcaRequest request = {members->rows, members->count, members->columns, study->is_standardised, wanted};
    if (!pca_compute(&request, build->arena, &study->pca))
        return task_check(build->error);
    members_state_context(build, members, study->is_standardised ? "standardised" : "centred");
    if (study->pca.count == 0) {
        page_finding(build->page, "There are no components: %s.", obstacle(members));
    } else {
        if (!choose_axes(build, study))
            return false;
        state_finding(build->page, study);
        add_plot(build->page, study);
    }
    build->page->data = add_components(build->page, study)->block;
    if (!options_is(build->options, "table", "variance"))
        add_numbers(build->page, study, options_is(build->options, "table", "loadings"));
    return true;
}

const View pca_view = {
    .name = "pca",
    .summary = "the runs on their principal components, and the events behind them",
    .manual = "Principal component analysis of the counter fingerprints: a scatter plot of the runs on two "
              "components, then each component's share of the variance and the events that weigh most in it. Each "
              "event is centred on its mean, so frequent events count most; --standardise gives all the same weight. "
              "It uses the events that every run has, and the runs of the commonest kind, simulated or measured, and "
              "divisor.\n\n"
              "CSV and JSON hold the scores (run, pc1, pc2, ...), the loadings (event, pc1, pc2, ...) or the variance "
              "(component, variance, share, cumulative_share, top_events), as --table says.",
    .subject = VIEW_OF_RUNS,
    .needs = "counters",
    .lack = FINGERPRINT_LACK,
    .options =
        (const Option[]){
            {"standardise", OPTION_FLAG, .help = "divide each event by its standard deviation", .key = 'z'},
            {"horizontal", OPTION_INTEGER, "N", "1", "the component across the plot", 'X', 1, COMPONENT_LIMIT},
            {"vertical", OPTION_INTEGER, "N", "2", "the component up the plot", 'Y', 1, COMPONENT_LIMIT},
            {"components", OPTION_INTEGER, "N", "10", "how many components to find", 0, 2, COMPONENT_LIMIT},
            {"table", OPTION_CHOICE, "scores|loadings|variance", "scores", .help = "what CSV and JSON hold"},
            {0}},
    .shared_options = similarity_options,
    .keys =
        (const ViewKey[]){{LINK_ENTER, "open", "compare a run with its nearest in the plot, or plot a component"}, {0}},
    .steps = "group",
    .build = build_pca,
};
