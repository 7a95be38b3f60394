#include "views/catalogue/region_spread.h"

#include <inttypes.h>

#include "analysis/studies/profile/location_values.h"
#include "base/text.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

typedef struct {
    const Profile *profile;
    Metric metric;
    size_t entry, path; // the path is NO_INDEX for all the entry's
    Locations locations;
    double *values, *visits;
    Statistics all;
} RegionSpread;

static bool choose(Build *build, const ProfileValues *values, RegionSpread *spread) {
    const Profile *profile = spread->profile;
    const char *name = options_text(build->options, "region"), *paradigm = options_text(build->options, "paradigm");
    if (!options_given(build->options, "path"))
        return profile_find_region(build->analysis, profile, values, name, paradigm, &spread->entry);
    spread->path = (size_t)options_number(build->options, "path");
    if (spread->path >= profile->tree.nodes.count)
        return error_set(build->error, "run %" PRId64 " has no call path %zu; `--tree --format csv` numbers them",
                         profile->run->id, spread->path);
    spread->entry = profile->entry_of_node[spread->path];
    return !name || text_has_nocase(profile->entries.items[spread->entry].region->name, name) ||
           error_set(build->error, "call path %zu does not end in '%.200s'; leave out --path or --region", spread->path,
                     name);
}

static double above_mean(const RegionSpread *spread, size_t location) {
    return statistics_above_mean(&spread->all, spread->values[location]);
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const RegionSpread *spread = context;
    const char *host = spread->locations.items[spot.row].host;
    locations_add_name(&spread->locations, spot.row, out);
    buffer_format(out, "%s%s: %s %s; the mean is %s", *host ? " on " : "", host, spread->metric.name,
                  profile_text(&spread->metric, spread->values[spot.row]).text,
                  profile_text(&spread->metric, spread->all.mean).text);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const RegionSpread *spread = context;
    buffer_format(out, "%s\n\nExclusive %s on ", spread->profile->entries.items[spread->entry].region->name,
                  spread->metric.name);
    locations_add_name(&spread->locations, spot.row, out);
    buffer_format(out,
                  ".\nabove mean = value / mean - 1 = %s / %s - 1 = %s\n"
                  "imbalance = highest / mean - 1 = %s / %s - 1 = %s\n"
                  "The mean is over the %zu locations whose value is known, zeros included.",
                  number_real(spread->values[spot.row]).text, number_real(spread->all.mean).text,
                  number_percent(above_mean(spread, spot.row)).text, number_real(spread->all.high).text,
                  number_real(spread->all.mean).text, number_percent(above_mean(spread, spread->all.highest)).text,
                  spread->all.known);
}

typedef struct {
    Location location;
    const char *metric;
    double visits, value, above_mean;
    Style emphasis, colour;
} SpreadRow;

GETTER(get_host, SpreadRow, cell_styled(cell_text(item->location.host), ROLE_DIM))
GETTER(get_value, SpreadRow, cell_styled(cell_number(item->value), item->emphasis))
GETTER(get_above_mean, SpreadRow, cell_styled(cell_number(item->above_mean), item->emphasis))
GETTER(get_bar, SpreadRow, cell_styled(cell_number(item->value), item->colour))

static void add_bars(Build *build, const RegionSpread *spread) {
    const bool has_values = spread->all.known > 0;
    const unsigned for_threads = spread->locations.has_threads ? 0 : COLUMN_EXPORT_ONLY;
    const unsigned for_visits = text_equal(spread->metric.name, "visits") ? COLUMN_EXPORT_ONLY : COLUMN_OPTIONAL;
    const Column columns[] = {
        {"rank", NULL, FORMAT_INTEGER, COLUMN_ASCENDING | COLUMN_LABEL, MEMBER(SpreadRow, location.rank)},
        {"thread", NULL, FORMAT_INTEGER, COLUMN_ASCENDING | for_threads, MEMBER(SpreadRow, location.thread)},
        {"kind", .flags = COLUMN_EXPORT_ONLY, MEMBER(SpreadRow, location.kind)},
        {"host", .flags = COLUMN_OPTIONAL, get_host},
        {"visits", NULL, FORMAT_COUNT, for_visits, MEMBER(SpreadRow, visits)},
        {"metric", .flags = COLUMN_EXPORT_ONLY, MEMBER(SpreadRow, metric)},
        {"value", spread->metric.name, profile_format(&spread->metric), 0, get_value},
        {"above_mean", "% vs mean", FORMAT_PERCENT, 0, get_above_mean},
        {"bar", "", FORMAT_METER, 0, get_bar, .full = has_values ? spread->all.high : 1},
        {0},
    };
    Table *table = table_new(build->page, columns);
    table->block->context = spread;
    table->block->detail = describe;
    table->block->explain = explain;
    table->block->is_hidden = !has_values;
    build->page->data = table->block;
    const Style style = profile_style(&spread->profile->entries.items[spread->entry].class);
    for (size_t i = 0; i < spread->locations.count && has_values; i++) {
        const bool stands_out = i == spread->all.highest && above_mean(spread, i) >= STATISTICS_EVEN;
        table_add(table, i,
                  &(SpreadRow){spread->locations.items[i], spread->metric.name, spread->visits[i], spread->values[i],
                               above_mean(spread, i), stands_out ? ROLE_STRONG : ROLE_PLAIN, style});
    }
}

static void add_callers(Prose *prose, const RegionSpread *spread) {
    enum { CALLERS_SHOWN = 4 };
    const CallTree *tree = &spread->profile->tree;
    Buffer text = {0};
    size_t node = tree->nodes.items[spread->path].parent;
    for (size_t shown = 0; node != NO_INDEX && shown < CALLERS_SHOWN; shown++, node = tree->nodes.items[node].parent) {
        buffer_separate(&text, " < ");
        buffer_add(&text, profile_short_name(tree->regions.items[tree->nodes.items[node].region].name, prose->arena));
    }
    if (text.length)
        prose_add(prose, "called from", "%s%s", buffer_text(&text), node == NO_INDEX ? "" : " < ...");
    buffer_free(&text);
}

// A region that only master threads run is uneven over the threads, and may yet be even over the ranks.
static void add_rank_imbalance(Prose *prose, const RegionSpread *spread) {
    size_t *rank_of = ARENA_NEW(prose->arena, size_t, spread->locations.count);
    const Locations ranks = locations_by_rank(&spread->locations, rank_of, prose->arena);
    if (ranks.count < 2 || ranks.count == spread->locations.count || spread->metric.aggregation != AGGREGATE_SUM)
        return;
    const double *sums = location_values_by_rank(&spread->metric, spread->values, rank_of, spread->locations.count,
                                                 ranks.count, prose->arena);
    const Statistics by_rank = statistics_moments(sums, ranks.count);
    if (by_rank.mean > 0)
        prose_add(prose, "by rank", "an imbalance of %s with each rank's threads added; rank %d leads",
                  number_percent(statistics_above_mean(&by_rank, by_rank.high)).text,
                  ranks.items[by_rank.highest].rank);
}

static void add_facts(Build *build, const RegionSpread *spread) {
    const Metric *metric = &spread->metric;
    if (spread->all.known < 2 && spread->path == NO_INDEX)
        return;
    Prose *prose = prose_new(build->page);
    if (spread->all.known > 1) {
        prose_add(prose, "mean", "%s over %zu %s, with a standard deviation of %s",
                  profile_text(metric, spread->all.mean).text, spread->all.known,
                  spread->locations.has_threads ? "threads" : "ranks",
                  profile_text(metric, spread->all.deviation).text);
        prose_add(prose, "extremes", "%s on %s; %s on %s", profile_text(metric, spread->all.low).text,
                  locations_name(&spread->locations, spread->all.lowest, build->arena),
                  profile_text(metric, spread->all.high).text,
                  locations_name(&spread->locations, spread->all.highest, build->arena));
        add_rank_imbalance(prose, spread);
    }
    if (spread->path != NO_INDEX)
        add_callers(prose, spread);
}

static void state_finding(Build *build, const RegionSpread *spread, double total) {
    Page *page = build->page;
    const Metric *metric = &spread->metric;
    const double imbalance = spread->all.known ? above_mean(spread, spread->all.highest) : (double)NAN;
    if (isnan(total))
        page_finding(page, "%s has no %s.", page->title, metric->name);
    else if (spread->all.known == 0)
        page_finding(page, "The %s of %s is %s in all; the run holds no values by rank.", metric->name, page->title,
                     profile_text(metric, total).text);
    else if (spread->all.known == 1)
        page_finding(page, "The %s of %s is %s, all on %s.", metric->name, page->title,
                     profile_text(metric, total).text,
                     locations_name(&spread->locations, spread->all.highest, build->arena));
    else if (imbalance >= STATISTICS_EVEN)
        page_finding(page, "The exclusive %s of %s has an imbalance of %s: %s is that far above the mean.",
                     metric->name, page->title, number_percent(imbalance).text,
                     locations_name(&spread->locations, spread->all.highest, build->arena));
    else
        page_finding(page, "The %s of %s is %s, at %s on average.", metric->name, page->title,
                     spread->all.mean < 0 ? "negative" : "evenly spread", profile_text(metric, spread->all.mean).text);
    locations_note_gaps(build->analysis, &spread->locations, &spread->all);
}

bool region_spread_build(Build *build, const Profile *profile, const ProfileValues *values) {
    RegionSpread *spread = ARENA_NEW(build->arena, RegionSpread, 1);
    *spread = (RegionSpread){.profile = profile, .metric = values->metric, .path = NO_INDEX};
    if (!choose(build, values, spread))
        return false;
    const ProfilePart part = {spread->entry, spread->path};
    spread->locations = locations_read(build->analysis, profile->run);
    spread->values = location_values_gather(build->analysis, profile, &spread->locations, values->index, part);
    spread->visits = location_values_gather(build->analysis, profile, &spread->locations,
                                            read_find_metric(&profile->metrics, "visits"), part);
    spread->all = statistics_moments(spread->values, spread->locations.count);
    build->page->title = profile_short_name(profile->entries.items[spread->entry].region->name, build->arena);
    state_finding(build, spread,
                  spread->path == NO_INDEX ? values->by_entry[spread->entry] : values->by_node[spread->path]);
    add_facts(build, spread);
    add_bars(build, spread);
    return true;
}
