#include <math.h>
#include <string.h>

#include "analysis/studies/imbalance/imbalance.h"
#include "base/phrase.h"
#include "base/text.h"
#include "store/datasets/replay.h"
#include "views/efficiency/wording.h"
#include "views/profile_display.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

enum { OUTLIERS_NAMED = 4, HISTOGRAM_FROM = 32, BARS_ON_A_SCREEN = 12 };

static NumberText text_of(const Imbalance *ranks, double value) {
    return profile_text(&ranks->of.metric, value);
}

static const char *unit_of(const Imbalance *ranks) {
    return ranks->locations.has_threads ? "threads" : "ranks";
}

// "useful time of solve"
static const char *subject_of(const Imbalance *ranks, Arena *arena) {
    if (!ranks->region)
        return ranks->of.words;
    return arena_format(arena, "%s%s of %s", ranks->choice.is_inclusive ? "inclusive " : "", ranks->of.words,
                        profile_short_name(ranks->region, arena));
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const Imbalance *ranks = context;
    const Location *location = &ranks->locations.items[spot.row];
    const double value = ranks->of.values[spot.row];
    locations_add_name(&ranks->locations, spot.row, out);
    buffer_format(out, "%s%s: %s%s; the median is %s", *location->host ? " on " : "", location->host,
                  text_of(ranks, value).text, statistics_is_outlier(&ranks->all, value) ? ", an outlier" : "",
                  text_of(ranks, ranks->all.median).text);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const Imbalance *ranks = context;
    const Statistics *all = &ranks->all;
    const double value = ranks->of.values[spot.row];
    Arena arena = {0};
    buffer_format(out, "The %s on ", subject_of(ranks, &arena));
    arena_free(&arena);
    locations_add_name(&ranks->locations, spot.row, out);
    buffer_format(out,
                  "\n\n%s\n\nabove mean = value / mean - 1 = %s / %s - 1 = %s\n"
                  "|value - median| = |%s - %s| = %s\nMAD, the median of those distances = %s\n"
                  "tolerance = max(3.5 MAD / 0.6745, 5%% of the median, or of the mean if that is 0) = %s\n"
                  "An outlier is further from the median than the tolerance. It takes %d values to tell.",
                  ranks->of.definition, number_real(value).text, number_real(all->mean).text,
                  number_percent(statistics_above_mean(all, value)).text, number_real(value).text,
                  number_real(all->median).text, number_real(fabs(value - all->median)).text,
                  number_real(all->median_deviation).text, number_real(all->tolerance).text,
                  STATISTICS_LEAST_FOR_OUTLIERS);
}

static void open_timeline(const void *context, Spot spot, Link *link) {
    const Imbalance *ranks = context;
    if (!run_has(ranks->run, timeline_dataset.name)) {
        buffer_add(&link->message, "This run has no timeline.");
        return;
    }
    link_open(link, "timeline");
    link_add_run(link, ranks->run->id);
    link_set(link, "rank", number_fixed(ranks->locations.items[spot.row].rank, 0).text);
}

typedef struct {
    Location location; // its thread is -1 for a whole rank
    Metric metric;
    double above_mean;
    Cell value, outlier, bar;
} RankRow;

GETTER(host_cell, RankRow, cell_styled(cell_text(item->location.host), ROLE_DIM))

static void add_bars(Build *build, const Imbalance *ranks) {
    const Metric *metric = &ranks->of.metric;
    const Column columns[] = {
        {"rank", NULL, FORMAT_INTEGER, COLUMN_ASCENDING | COLUMN_LABEL, MEMBER(RankRow, location.rank)},
        {"thread", NULL, FORMAT_INTEGER, COLUMN_ASCENDING | (ranks->locations.has_threads ? 0U : COLUMN_EXPORT_ONLY),
         MEMBER(RankRow, location.thread)},
        {"kind", .flags = COLUMN_EXPORT_ONLY, MEMBER(RankRow, location.kind)},
        {"host", .flags = COLUMN_OPTIONAL, .get = host_cell},
        {"metric", .flags = COLUMN_EXPORT_ONLY, MEMBER(RankRow, metric.name)},
        {"value", metric->name, profile_format(metric), MEMBER(RankRow, value)},
        {"unit", .flags = COLUMN_EXPORT_ONLY, MEMBER(RankRow, metric.unit)},
        {"above_mean", "% vs mean", FORMAT_PERCENT, MEMBER(RankRow, above_mean)},
        {"outlier", .flags = ranks->outliers.count ? 0U : COLUMN_EXPORT_ONLY, MEMBER(RankRow, outlier)},
        {"bar", "", FORMAT_METER, MEMBER(RankRow, bar), .full = ranks->all.high},
        {0},
    };
    Table *table = table_new(build->page, columns);
    *table->block = (Block){table->block->widget,
                            table,
                            .is_hidden = !ranks->all.known,
                            .context = ranks,
                            .link = open_timeline,
                            .detail = describe,
                            .explain = explain};
    if (!build->page->data)
        build->page->data = table->block;
    for (size_t i = 0; i < ranks->locations.count && ranks->all.known; i++) {
        const Location *location = &ranks->locations.items[i];
        const double value = ranks->of.values[i];
        const bool is_outlier = statistics_is_outlier(&ranks->all, value);
        const char *side = !is_outlier ? "" : value > ranks->all.median ? "high" : "low";
        RankRow row = {*location,
                       *metric,
                       statistics_above_mean(&ranks->all, value),
                       .value = {value, NULL, is_outlier ? ROLE_STRONG : ROLE_PLAIN},
                       .outlier = {NAN, side, ROLE_WARNING},
                       .bar = {value, NULL, profile_style(&ranks->of.class)}};
        if (ranks->choice.is_per_rank)
            row.location = (Location){location->rank, -1, "rank", location->host};
        table_add(table, (uint64_t)location->rank << 32 | (uint32_t)location->thread, &row);
    }
}

static void describe_bin(const void *context, Spot spot, Buffer *out) {
    const Imbalance *ranks = context;
    const ImbalanceBin *bin = &ranks->bins[spot.row];
    buffer_format(out, "%zu of the %zu %s have from %s %s %s", bin->count, ranks->all.known, unit_of(ranks),
                  text_of(ranks, bin->from).text, spot.row + 1 < ranks->bin_count ? "to under" : "to",
                  text_of(ranks, bin->to).text);
}

GETTER(bin_bar, ImbalanceBin, cell_styled(cell_number((double)item->count), ROLE_TEAL))

static void add_histogram(Build *build, const Imbalance *ranks) {
    const bool is_wanted = options_given(build->options, "histogram");
    if (!ranks->all.known || (!is_wanted && ranks->all.known < HISTOGRAM_FROM))
        return;
    size_t fullest = 0;
    for (size_t bin = 0; bin < ranks->bin_count; bin++)
        fullest = MAX_OF(fullest, ranks->bins[bin].count);
    const Format format = profile_format(&ranks->of.metric);
    Table *table =
        table_new(build->page, (const Column[]){{"from", NULL, format, MEMBER(ImbalanceBin, from)},
                                                {"to", NULL, format, MEMBER(ImbalanceBin, to)},
                                                {"count", unit_of(ranks), FORMAT_COUNT, MEMBER(ImbalanceBin, count)},
                                                {"bar", "", FORMAT_METER, .get = bin_bar, .full = (double)fullest},
                                                {0}});
    table->is_fixed = true;
    table->block->context = ranks;
    table->block->detail = table->block->explain = describe_bin;
    if (is_wanted)
        build->page->data = table->block;
    for (size_t bin = 0; bin < ranks->bin_count; bin++)
        table_add(table, bin, &ranks->bins[bin]);
}

static void add_facts(Build *build, const Imbalance *ranks) {
    const Statistics *all = &ranks->all;
    const double *values = ranks->of.values;
    if (all->known < 2)
        return;
    Prose *prose = prose_new(build->page);
    prose_add(prose, "spread", "median %s, mean %s, deviation %s, imbalance %s", text_of(ranks, all->median).text,
              text_of(ranks, all->mean).text, text_of(ranks, all->deviation).text,
              number_percent(ranks->above_mean).text);
    prose_add(prose, "extremes", "%s on %s; %s on %s", text_of(ranks, all->low).text,
              locations_name(&ranks->locations, all->lowest, build->arena), text_of(ranks, all->high).text,
              locations_name(&ranks->locations, all->highest, build->arena));
    if (ranks->outliers.count < 2)
        return;
    const char *named[OUTLIERS_NAMED];
    for (size_t i = 0; i < MIN_OF(ranks->outliers.count, COUNT_OF(named)); i++)
        named[i] = arena_format(build->arena, "%s (%s)",
                                locations_name(&ranks->locations, ranks->outliers.items[i], build->arena),
                                text_of(ranks, values[ranks->outliers.items[i]]).text);
    prose_add(prose, "outliers", "%s", phrase_of_names(named, ranks->outliers.count, COUNT_OF(named), build->arena));
}

static void state_finding(Build *build, const Imbalance *ranks) {
    Page *page = build->page;
    const char *subject = subject_of(ranks, build->arena);
    const Statistics *all = &ranks->all;
    if (all->known == 0) {
        page_finding(page, "The run holds no %s by rank.", subject);
        return;
    }
    const size_t first = ranks->outliers.count ? ranks->outliers.items[0] : all->highest;
    const char *place = locations_name(&ranks->locations, first, build->arena);
    const NumberText value = text_of(ranks, ranks->of.values[first]), median = text_of(ranks, all->median);
    if (all->known == 1)
        page_finding(page, "Only %s has a value of %s: %s.", place, subject, value.text);
    else if (ranks->outliers.count == 1)
        page_finding(page, "In %s, %s is an outlier: %s against a median of %s.", subject, place, value.text,
                     median.text);
    else if (ranks->outliers.count)
        page_finding(page, "In %s, %zu of %zu %s are outliers, led by %s: %s against a median of %s.", subject,
                     ranks->outliers.count, all->known, unit_of(ranks), place, value.text, median.text);
    else if (ranks->above_mean >= STATISTICS_EVEN)
        page_finding(page, "In %s, %s leads, %s above the mean; %s.", subject, place,
                     number_percent(ranks->above_mean).text,
                     isnan(all->tolerance) ? "there are too few values to name outliers" : "there is no outlier");
    else
        page_finding(page, "In %s, the %zu %s %s %s.", subject, all->known, unit_of(ranks),
                     all->mean > 0 || all->deviation == 0 ? "are even, at" : "average", text_of(ranks, all->mean).text);
}

// Waiting that was not measured makes uneven work look even.
static void doubt_times(Build *build, const Imbalance *ranks) {
    RunEfficiency run;
    if (ranks->region || !text_equal(ranks->of.metric.unit, "s") || ranks->all.known < 2 ||
        !run_has(ranks->run, "pop") || !run_efficiency(build->analysis, ranks->run, REGION_ALL, POP_CPU, &run))
        return;
    Buffer text = {0};
    buffer_format(&text, "%.*s", (int)strlen(build->page->finding) - 1, build->page->finding);
    wording_unseen_waiting(&text, run.unseen_wait_s, run.times.of[POP_RUNTIME]);
    page_finding(build->page, "%s.", buffer_into_arena(&text, build->arena));
}

static bool build_ranks(Build *build) {
    const Options *options = build->options;
    const ImbalanceChoice choice = {options_text(options, "metric"), options_text(options, "region"),
                                    options_text(options, "paradigm"), options_given(options, "inclusive"),
                                    options_given(options, "per-rank")};
    const Imbalance *ranks = imbalance_study(build->analysis, build->runs.items, choice);
    if (!ranks)
        return false;
    for (size_t i = 0; i < ranks->metrics.count; i++)
        page_add_step(build->page, "metric", ranks->metrics.items[i]);
    page_context(build->page, "%s; %s", build->page->context, ranks->of.metric.name);
    state_finding(build, ranks);
    doubt_times(build, ranks);
    // The cursor starts in the first block, so the bars lead unless they would push the rest off the screen.
    const bool do_bars_lead = ranks->locations.count <= BARS_ON_A_SCREEN;
    if (do_bars_lead)
        add_bars(build, ranks);
    add_facts(build, ranks);
    add_histogram(build, ranks);
    if (!do_bars_lead)
        add_bars(build, ranks);
    return true;
}

const View ranks_view = {
    .name = "ranks",
    .summary = "show any metric over ranks and threads, and name the outliers",
    .manual =
        "One bar for each rank and thread, with the median, the mean, the standard deviation, the imbalance and the "
        "extremes; from 32 values on, a histogram too. An outlier is further from the median than 5.19 times the "
        "median of such distances, and than 5% of the median; see perfkin-metrics(7).\n\n"
        "The metric is useful (the default), time.GROUP for a paradigm group, such as time.mpi, or any that the run "
        "holds, such as time, visits, bytes_sent or max_rss. With --region it is the region's own value, and time by "
        "default; useful and time.GROUP then cover all that the region calls.\n\n"
        "CSV has the columns rank, thread, kind, host, metric, value, unit, above_mean and outlier (high, low or "
        "empty). With --histogram it has from, to and count.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = "locations",
    .lack = "values by rank; record a run, or import a .cubex file",
    .options =
        (const Option[]){
            {"metric", OPTION_TEXT, "NAME", .help = "show this metric, such as time.mpi or max_rss"},
            {"region", OPTION_TEXT, "NAME", .help = "only in this region; a unique part of its name will do",
             .key = 'R'},
            {"paradigm", OPTION_TEXT, "NAME", .help = "with --region: choose among regions of one name, such as mpi"},
            {"inclusive", OPTION_FLAG, .help = "with --region: add all that it calls"},
            {"per-rank", OPTION_FLAG, .help = "join each rank's threads", .key = 'p'},
            {"histogram", OPTION_FLAG, .help = "show the histogram however few the values, and make it the CSV"},
            {0},
        },
    .keys = (const ViewKey[]){{LINK_ENTER, "timeline", "show this rank's timeline"}, {0}},
    .steps = "metric",
    .build = build_ranks,
};
