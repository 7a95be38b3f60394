#include <stdio.h>

#include "analysis/maths/statistics.h"
#include "analysis/studies/similarity/components.h"
#include "base/text.h"
#include "views/similarity/wording.h"
#include "views/widgets/plot.h"

enum { TOP_EVENTS = 3, COMPONENT_LIMIT = 100 };

typedef struct {
    const FingerprintSet *set;
    bool is_standardised;
    Pca study;
    const PrincipalComponent *x, *y; // on the axes; y is NULL if there is only one
} PcaPage;

static double score_of(const PrincipalComponent *component, size_t row) {
    return component ? component->scores[row] : 0;
}

static const char *event_of(const FingerprintSet *set, size_t column) {
    return set->events.items[set->group.columns.items[column]].name;
}

static const char *run_of(const PcaPage *pca, size_t row) {
    return pca->set->prints.items[row].run->label;
}

static size_t nearest_on_plot(const PcaPage *pca, size_t row) {
    size_t nearest = row;
    double least = INFINITY;
    for (size_t i = 0; i < pca->set->prints.count; i++) {
        const double distance =
            hypot(score_of(pca->x, i) - score_of(pca->x, row), score_of(pca->y, i) - score_of(pca->y, row));
        if (i != row && distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

static void open_neighbour(const void *context, Spot spot, Link *link) {
    const FingerprintSet *set = ((const PcaPage *)context)->set;
    const Comparison pair = comparison_of(set, spot.column, nearest_on_plot(context, spot.column), set->group);
    settings_link_pair(link, &pair);
}

static void describe_point(const void *context, Spot spot, Buffer *out) {
    const PcaPage *pca = context;
    buffer_format(out, "%s: PC%zu %.3g", run_of(pca, spot.column), pca->x->number, pca->x->scores[spot.column]);
    if (pca->y)
        buffer_format(out, ", PC%zu %.3g", pca->y->number, pca->y->scores[spot.column]);
    buffer_format(out, "; nearest here is %s", run_of(pca, nearest_on_plot(pca, spot.column)));
}

static void add_loadings_text(Buffer *out, const PcaPage *pca, const PrincipalComponent *component) {
    buffer_format(out, "\n\nPC%zu has a variance of %.4g, of %.4g in all. Its largest loadings:", component->number,
                  component->variance, pca->study.total);
    for (size_t i = 0; i < component->top_count; i++)
        buffer_format(out, "\n%+.3f %s", component->loadings[component->top[i]], event_of(pca->set, component->top[i]));
}

static void add_formula(Buffer *out, const PcaPage *pca) {
    buffer_format(out, "score = sum over %zu events of loading x (rate - mean of %zu runs)%s",
                  pca->set->group.columns.count, pca->set->prints.count,
                  pca->is_standardised ? " / standard deviation" : "");
}

static void explain_point(const void *context, Spot spot, Buffer *out) {
    const PcaPage *pca = context;
    describe_point(context, spot, out);
    buffer_add(out, "\n\n");
    add_formula(out, pca);
    add_loadings_text(out, pca, pca->x);
    if (pca->y)
        add_loadings_text(out, pca, pca->y);
}

static void explain_component(const void *context, Spot spot, Buffer *out) {
    const PcaPage *pca = context;
    add_formula(out, pca);
    add_loadings_text(out, pca, &pca->study.components.items[spot.row]);
}

static void describe_component(const void *context, Spot spot, Buffer *out) {
    const PcaPage *pca = context;
    const Statistics scores = statistics_moments(pca->study.components.items[spot.row].scores, pca->set->prints.count);
    buffer_format(out, "PC%zu goes from %s (%.3g) to %s (%.3g)", spot.row + 1, run_of(pca, scores.lowest), scores.low,
                  run_of(pca, scores.highest), scores.high);
}

static void plot_component(const void *context, Spot spot, Link *link) {
    const PcaPage *pca = context;
    const PrincipalComponent *component = &pca->study.components.items[spot.row];
    if (component == pca->x || component == pca->y) {
        buffer_format(&link->message, "PC%zu is in the plot already.", spot.row + 1);
        return;
    }
    char number[24];
    snprintf(number, sizeof number, "%zu", spot.row + 1);
    link_change(link);
    link_set(link, "vertical", number);
}

static const char *axis_title(const PrincipalComponent *component, Arena *arena) {
    return component ? arena_format(arena, "PC%zu (%.0f%%)", component->number, 100 * component->share)
                     : "no other component";
}

static void add_plot(Page *page, const PcaPage *pca) {
    Plot *plot = plot_new(page);
    plot->x.title = axis_title(pca->x, &page->arena);
    plot->y.title = axis_title(pca->y, &page->arena);
    plot->share = 0.7;
    const size_t series = plot_add_series(plot, &(PlotSeries){NULL, 'o', look_series(0)});
    for (size_t row = 0; row < pca->set->prints.count; row++)
        plot_add_point(plot, series, score_of(pca->x, row), score_of(pca->y, row), run_of(pca, row));
    plot->block->context = pca;
    plot->block->link = open_neighbour;
    plot->block->detail = describe_point;
    plot->block->explain = explain_point;
}

static Cell top_events_of(const PrincipalComponent *component, const FingerprintSet *set, Arena *arena) {
    Buffer events = {0};
    for (size_t i = 0; i < MIN_OF(component->top_count, (size_t)TOP_EVENTS); i++)
        buffer_format(&events, "%s%s %+.2f", i ? ", " : "", event_of(set, component->top[i]),
                      component->loadings[component->top[i]]);
    return cell_text(buffer_into_arena(&events, arena));
}

GETTER(component_name, PrincipalComponent, cell_text(arena_format(arena, "PC%zu", item->number)))
GETTER(top_events, PrincipalComponent, top_events_of(item, column->context, arena))

static Table *add_components(Page *page, const PcaPage *pca) {
    const Column columns[] = {
        {"component", "", FORMAT_TEXT, COLUMN_LABEL, component_name},
        {"variance", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY, MEMBER(PrincipalComponent, variance)},
        {"share", "variance %", FORMAT_PERCENT, MEMBER(PrincipalComponent, share)},
        {"cumulative_share", "sum %", FORMAT_PERCENT, MEMBER(PrincipalComponent, cumulative_share)},
        {"top_events", "top events, with their loadings", .get = top_events, .context = pca->set},
        {0},
    };
    Table *table = table_new(page, columns);
    table->is_fixed = true;
    for (size_t k = 0; k < pca->study.components.count; k++)
        table_add(table, k, &pca->study.components.items[k]);
    table->block->context = pca;
    table->block->link = plot_component;
    table->block->detail = describe_component;
    table->block->explain = explain_component;
    return table;
}

GETTER(run_at, size_t, cell_text(run_of(column->context, *item)))
GETTER(event_at, size_t, cell_text(event_of(column->context, *item)))
GETTER(number_at, size_t, cell_number(((const double *)column->context)[*item]))

// A line for each run, or for each event, and a column for each component.
static void add_numbers(Page *page, const PcaPage *pca, bool of_events) {
    const FingerprintSet *set = pca->set;
    Table *table = table_new_data(page, NULL);
    table_add_column(table, of_events ? &(Column){"event", .get = event_at, .context = set}
                                      : &(Column){"run", .get = run_at, .context = pca});
    for (size_t k = 0; k < pca->study.components.count; k++) {
        const PrincipalComponent *component = &pca->study.components.items[k];
        table_add_column(table,
                         &(Column){arena_format(&page->arena, "pc%zu", k + 1), NULL, FORMAT_REAL, .get = number_at,
                                   .context = of_events ? component->loadings : component->scores});
    }
    for (size_t i = 0; i < (of_events ? set->group.columns.count : set->prints.count); i++)
        table_add(table, i, &i);
}

static void state_finding(Page *page, const PcaPage *pca) {
    const char *leader = event_of(pca->set, pca->x->top[0]);
    if (pca->y)
        page_finding(page, "PC%zu and PC%zu hold %.0f%% of the variance; %s weighs most in PC%zu.", pca->x->number,
                     pca->y->number, 100 * (pca->x->share + pca->y->share), leader, pca->x->number);
    else
        page_finding(page, "One component holds all the variance; %s weighs most in it.", leader);
}

static const char *obstacle(const FingerprintSet *set) {
    if (set->prints.count < 2)
        return "they need two runs of one kind";
    return set->group.columns.count ? "the runs do not differ in these events"
                                    : "no event is shared by all runs; narrow the scope";
}

// The defaults give way when there are too few components; what the user asked for does not.
static bool choose_axes(Build *build, PcaPage *pca, size_t x, size_t y) {
    const size_t count = pca->study.components.count;
    const bool has_y = options_given(build->options, "vertical");
    if (!has_y)
        y = count == 1 ? NO_INDEX : x == 1 ? 0 : 1;
    if (x >= count || (has_y && y >= count))
        return error_usage(build->error, "these runs have %zu component%s; --horizontal and --vertical go up to that",
                           count, text_plural(count));
    if (x == y)
        return error_usage(build->error, "--horizontal and --vertical are both %zu; choose two components", x + 1);
    pca->x = &pca->study.components.items[x];
    pca->y = y == NO_INDEX ? NULL : &pca->study.components.items[y];
    return true;
}

static bool build_pca(Build *build) {
    const size_t x = (size_t)options_number(build->options, "horizontal") - 1;
    const size_t y = (size_t)options_number(build->options, "vertical") - 1;
    const size_t wanted = MAX_OF((size_t)options_number(build->options, "components"), MAX_OF(x, y) + 1);
    FingerprintSet *set = settings_load(build);
    PcaPage *pca = ARENA_NEW(build->arena, PcaPage, 1);
    *pca = (PcaPage){set, options_given(build->options, "standardise")};
    if (!set || !components_study(build->analysis, set, pca->is_standardised, wanted, &pca->study))
        return false;
    settings_step_siblings(build->page, set);
    wording_state_context(build->page, set, pca->is_standardised ? "standardised" : "centred");
    if (pca->study.components.count == 0) {
        page_finding(build->page, "There are no components: %s.", obstacle(set));
    } else {
        if (!choose_axes(build, pca, x, y))
            return false;
        state_finding(build->page, pca);
        add_plot(build->page, pca);
    }
    build->page->data = add_components(build->page, pca)->block;
    if (!options_is(build->options, "table", "variance"))
        add_numbers(build->page, pca, options_is(build->options, "table", "loadings"));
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
    SIMILARITY_VIEW,
    .options =
        (const Option[]){
            {"standardise", OPTION_FLAG, .help = "divide each event by its standard deviation", .key = 'z'},
            {"horizontal", OPTION_INTEGER, "N", "1", "the component across the plot", 'X', 1, COMPONENT_LIMIT},
            {"vertical", OPTION_INTEGER, "N", "2", "the component up the plot", 'Y', 1, COMPONENT_LIMIT},
            {"components", OPTION_INTEGER, "N", "10", "how many components to find", 0, 2, COMPONENT_LIMIT},
            {"table", OPTION_CHOICE, "scores|loadings|variance", "scores", .help = "what CSV and JSON hold"},
            {0}},
    .keys =
        (const ViewKey[]){{LINK_ENTER, "open", "compare a run with its nearest in the plot, or plot a component"}, {0}},
    .steps = "group",
    .build = build_pca,
};
