#include <inttypes.h>
#include <stdlib.h>

#include "analysis/maths/all_pairs/all_pairs.h"
#include "analysis/studies/similarity/angle_map.h"
#include "base/hash.h"
#include "base/text.h"
#include "views/similarity/wording.h"

static Comparison compare_at(const FingerprintSet *set, Spot spot) {
    return comparison_of(set, spot.row, spot.column, set->group);
}

static void fill_window(const void *context, size_t row, size_t first_column, size_t count, double *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = compare_at(context, (Spot){row, first_column + i}).angle.degrees;
}

static void offer_parent(const FingerprintSet *set, Spot spot, Link *link) {
    const Comparison cell = compare_at(set, spot);
    const char *proxy = cell.left->run->label, *parent = cell.right->run->app;
    if (text_equal(cell.left->run->app, parent)) {
        buffer_add(&link->message, "Move to the column of another application: it becomes this row's parent.");
        return;
    }
    const size_t present = cell.left->parent;
    const bool is_parent = present != NO_INDEX && text_equal(set->prints.items[present].run->app, parent);
    link->kind = LINK_COMMAND;
    words_add(&link->command, "set");
    for (size_t i = 0; i < cell.left->repeats.count; i++)
        words_format(&link->command, "%" PRId64, cell.left->repeats.items[i].run->id);
    words_format(&link->command, "parent=%s", is_parent ? "" : parent);
    buffer_format(&link->message, is_parent ? "%s is the proxy of %s. Part them?" : "Make %s the proxy of %s?", proxy,
                  parent);
}

static void follow_cell(const void *context, Spot spot, Link *link) {
    const Comparison cell = compare_at(context, spot);
    double share = 0;
    if (link->key == 'p')
        offer_parent(context, spot, link);
    else if (link->key == 'x')
        settings_link_exclusion(link, &cell, comparison_heaviest_event(&cell, &share));
    else if (spot.row == spot.column)
        buffer_add(&link->message, "This is a run against itself; move off the diagonal.");
    else if (cell.angle.shared == 0)
        buffer_format(&link->message, "There is nothing to compare: %s.", wording_obstacle(&cell));
    else
        settings_link_pair(link, &cell);
}

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    const Comparison cell = compare_at(context, spot);
    const char *relation = cell.left->parent == spot.column ? "its parent "
                           : cell.right->parent == spot.row ? "its proxy "
                                                            : "";
    if (spot.row == spot.column && cell.left->repeats.count > 1) {
        buffer_format(out, "%s: the mean of %zu repeats, which differ by up to %s deg", cell.left->run->label,
                      cell.left->repeats.count, number_fixed(comparison_noise(&cell), 1).text);
        return;
    }
    buffer_format(out, "%s x %s%s: ", cell.left->run->label, relation,
                  spot.row == spot.column ? "itself" : cell.right->run->label);
    wording_add_detail(out, &cell);
}

static void explain_cell(const void *context, Spot spot, Buffer *out) {
    const Comparison cell = compare_at(context, spot);
    wording_add_explanation(out, &cell);
}

// False if no proxy has an angle to its parent.
static bool state_pairs(Page *page, const FingerprintSet *set) {
    const ProxyTotals totals = proxies_total(set);
    const Comparison *widest = &totals.farthest;
    if (totals.compared == 0)
        return false;
    Buffer text = {0};
    if (totals.compared == 1) {
        buffer_format(&text, "%s and its parent %s are ", widest->left->run->label, widest->right->run->label);
        wording_add_verdict(&text, widest);
    } else {
        buffer_format(&text, "%zu of %zu proxies %s similar to the parent", totals.similar, totals.compared,
                      totals.similar == 1 ? "is" : "are");
        if (totals.unequal)
            buffer_format(&text, " in angle, but %zu of them not in magnitude", totals.unequal);
        else if (totals.within_noise)
            buffer_format(&text, ", %zu within the repeats' noise", totals.within_noise);
        buffer_format(&text, "; %s is farthest from %s (", widest->left->run->label, widest->right->run->label);
        wording_add_degrees(&text, widest);
        buffer_add(&text, ")");
    }
    page_finding(page, "%s.", buffer_into_arena(&text, &page->arena));
    return true;
}

static void state_finding(Page *page, const FingerprintSet *set, const AngleMap *map) {
    const Comparison closest = map->closest;
    if (map->run_count == 1) {
        if (isnan(comparison_noise(&closest)))
            page_finding(page, "Only %s has a fingerprint; an angle needs a second run.", closest.left->run->label);
        else
            page_finding(page, "The %zu repeats of %s differ by up to %.1f deg; there is no other run to compare.",
                         closest.left->repeats.count, closest.left->run->label, comparison_noise(&closest));
        return;
    }
    if (isnan(closest.angle.degrees)) {
        page_finding(page, "No two runs can be compared here: %s.",
                     map->run_count == 2 ? wording_obstacle(&closest)
                                         : "none share two events of one kind that are not all zero");
        return;
    }
    Buffer text = {0};
    if (map->run_count < set->prints.count)
        buffer_format(&text, "Among the first %zu runs, ", map->run_count);
    buffer_format(&text, "%s and %s are %s", closest.left->run->label, closest.right->run->label,
                  map->run_count > 2 ? "closest, " : "");
    wording_add_verdict(&text, &closest);
    if (map->outlier != NO_INDEX)
        buffer_format(&text, "; %s %s (%.0f deg or more)", set->prints.items[map->outlier].run->label,
                      map->outlier_degrees > set->limits[BAND_BORDERLINE] ? "is unlike all" : "is similar to none",
                      map->outlier_degrees);
    page_finding(page, "%s.", buffer_into_arena(&text, &page->arena));
}

static void state_coverage(Page *page, const FingerprintSet *set, const AngleMap *map) {
    const char *basis = wording_basis(set, &page->arena);
    const size_t least = map->least_shared, most = map->most_shared, all = set->group.columns.count;
    if (most == 0) {
        page_context(page, "%s, %zu event%s", basis, all, text_plural(all));
    } else if (least == most) {
        page_context(page, "%s, %zu of %zu events shared", basis, most, all);
    } else {
        page_context(page, "%s, %zu to %zu of %zu events shared", basis, least, most, all);
        page_note(page, "Each angle uses the events that its two runs share, so they rest on different events.");
    }
    if (map->pairs_without_angle && most)
        page_note(page, "n/a: the runs share fewer than two events of one kind, or one has only zeros.");
}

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

// The page's CSV and JSON, which are computed a stripe of rows at a time.
static void add_export(Page *page, const FingerprintSet *set, const char *const *labels) {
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

// The label, marked if it is a proxy's below its parent, and with the noise of its repeats.
static const char *row_label(Page *page, const FingerprintSet *set, size_t row, bool is_by_pairs) {
    const Fingerprint *print = &set->prints.items[row];
    const bool is_marked = is_by_pairs && print->parent != NO_INDEX;
    const double noise = comparison_own_noise(print, set->group.columns);
    if (is_marked)
        page_note(page, "^ marks a proxy, below its parent.");
    if (print->repeats.count > 1)
        page_note(page, "~ marks a mean of repeats, with their noise: the widest angle between two of them.");
    return arena_format(&page->arena, "%s%s%s%s", is_marked ? "^ " : "", print->run->label,
                        print->repeats.count > 1 ? " ~" : "", isnan(noise) ? "" : number_fixed(noise, 1).text);
}

static void add_matrix(Page *page, const FingerprintSet *set, bool is_by_pairs) {
    const size_t count = set->prints.count;
    const char **labels = ARENA_NEW(&page->arena, const char *, count);
    const char **marked = ARENA_NEW(&page->arena, const char *, count);
    int64_t *ids = ARENA_NEW(&page->arena, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        labels[i] = set->prints.items[i].run->label;
        marked[i] = row_label(page, set, i, is_by_pairs);
        ids[i] = set->prints.items[i].run->id;
    }
    Matrix *matrix = wording_heatmap(page, set, "run", labels, count);
    matrix->row_labels = marked;
    matrix->row_runs = ids;
    matrix->row_keys = (const uint64_t *)ids;
    matrix->fill = fill_window;
    matrix->block->context = set;
    matrix->block->link = follow_cell;
    matrix->block->detail = describe_cell;
    matrix->block->explain = explain_cell;
    add_export(page, set, labels);
}

GETTER(omission_reason, Omission, cell_text(omission_reasons[item->reason].name))
GETTER(omission_run, Omission, cell_text(item->first->label))
GETTER(omission_evidence, Omission, cell_styled(cell_text(item->evidence ? item->evidence : ""), ROLE_DIM))

static const Column omission_columns[] = {
    {"event", .flags = COLUMN_LABEL, MEMBER(Omission, event)},
    {"reason", .get = omission_reason},
    {"runs", .format = FORMAT_INTEGER, MEMBER(Omission, run_count)},
    {"first_run", "first in", .flags = COLUMN_OPTIONAL, .get = omission_run},
    {"evidence", .flags = COLUMN_OPTIONAL, .get = omission_evidence},
    {0},
};

static void describe_omission(const void *context, Spot spot, Buffer *out) {
    const Omission *omission = &((const Omission *)context)[spot.row];
    buffer_format(out, "%s: %s", omission->event, omission_reasons[omission->reason].meaning);
}

static void add_omissions(Page *page, const Omissions *omissions) {
    Omission *rows = ARENA_NEW(&page->arena, Omission, omissions->list.count);
    Table *table = table_new(page, omission_columns);
    Buffer counts = {0};
    for (OmissionReason reason = 0; reason < OMITTED_REASON_COUNT; reason++) {
        const size_t before = table->rows.count;
        for (size_t i = 0; i < omissions->list.count; i++) {
            const Omission *omission = &omissions->list.items[i];
            if (omission->reason != reason)
                continue;
            rows[table->rows.count] = *omission;
            table_add(table, hash_of_text(omission->event) + reason, omission);
        }
        if (table->rows.count > before)
            buffer_format(&counts, "%s%zu %s", before ? ", " : "", table->rows.count - before,
                          omission_reasons[reason].name);
    }
    if (table->rows.count)
        page_finding(page, "Events left out of the angles: %s.", buffer_into_arena(&counts, &page->arena));
    else
        page_finding(page, "No event is left out of the angles.");
    page->title = "left out";
    table->block->context = rows;
    table->block->detail = table->block->explain = describe_omission;
}

static bool build_angles(Build *build) {
    Page *page = build->page;
    const bool lists_omissions = options_given(build->options, "left-out");
    FingerprintRequest request = settings_request(build);
    request.group = lists_omissions ? NULL : request.group;
    FingerprintSet *set = fingerprint_load(build->analysis, build->runs.items, build->runs.count, request);
    if (set && lists_omissions) {
        add_omissions(page, &set->omissions);
        return true;
    }
    AngleMap map;
    if (!set || !angle_map_of(build->analysis, set, options_text(build->options, "order"), &map))
        return false;
    if (!text_equal(set->group.path, CONCEPT_ALL))
        page->title = concept_title(set->group.path);
    const bool is_by_pairs = text_equal(map.order, "pairs");
    if (!is_by_pairs || !state_pairs(page, set))
        state_finding(page, set, &map);
    settings_step_siblings(page, set);
    add_matrix(page, set, is_by_pairs);
    state_coverage(page, set, &map);
    if (options_given(build->options, "order"))
        page_context(page, "%s, by %s", page->context, map.order);
    if (is_by_pairs && map.proxy_count == 0)
        page_note(page,
                  "No proxy here has a parent in scope; p on a cell, or `perfkin set RUN parent=APP`, names one.");
    return true;
}

const View angles_view = {
    .name = "angles",
    .summary = "how alike the runs' counters are, as a heatmap of angles",
    .manual = "The angle between the counter fingerprints of every two runs: 0 degrees is the same behaviour, and 90 "
              "nothing in common. Up to 10 is highly similar, 15 moderately similar, 22 similar, 30 borderline (-), "
              "38 dissimilar (+), 45 moderately dissimilar (*), and more highly dissimilar (#).\n\n"
              "Each event is divided by the cycles of its pass, or by the instructions when simulated. An angle uses "
              "the events that its two runs share. It is n/a between a simulated and a measured run, on fewer than "
              "two events, and for a run with only zeros. A note counts the angles that rest on only two or three.\n\n"
              "Repeats make one row, their mean, with their own angle as the noise after a ~. Events that are dead, "
              "negative, wrapped or unstable across repeats are left out; --left-out lists them, with the CSV columns "
              "event, reason, runs, first_run and evidence.\n\n"
              "Once `perfkin set RUN parent=APP` has named a proxy's parent, the proxy sits below it, marked ^. "
              "Clustering is the order of the dendrogram, for up to 10,000 runs.\n\n"
              "The groups are cache, branch, pipeline, mix (instruction mix), memory, tlb (virtual memory), cycles, "
              "system and other, with subgroups such as cache/l2. See perfkin-metrics(7).",
    SIMILARITY_VIEW,
    .tab = '6',
    .options =
        (const Option[]){{"order", OPTION_CHOICE, "auto|name|clustering|scope|pairs", "auto",
                          .help = "the order of the runs; auto is pairs if there are any, else the scope's",
                          .key = 'o'},
                         {"left-out", OPTION_FLAG, .help = "list the events that are left out, and why", .key = 'X'},
                         {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "groups", "open the pair's angle for each group"},
                              {'x', "exclude", "leave out the event that weighs most in this cell; u undoes it"},
                              {'p', "proxy", "make the row the proxy of the column, or part them again"},
                              {0}},
    .steps = "group",
    .build = build_angles,
};
