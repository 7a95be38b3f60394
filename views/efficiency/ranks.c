#include <math.h>

#include "base/phrase.h"
#include "base/text.h"
#include "views/catalogue/located.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

enum { OUTLIERS_NAMED = 4, HISTOGRAM_BINS = 8, HISTOGRAM_FROM = 32, BARS_ON_A_SCREEN = 12 };

typedef struct {
    const Run *run;
    Places places;
    bool is_per_rank;
    Located located;
    const char *subject; // "useful time of solve"
    Dispersion all;
    LIST(size_t) outliers; // the furthest from the median first
    size_t bin_count, bins[HISTOGRAM_BINS];
} Ranks;

static NumberText text_of(const Ranks *ranks, double value) {
    return profile_text(&ranks->located.metric, value);
}

static const char *unit_of(const Ranks *ranks) {
    return ranks->places.has_threads ? "threads" : "ranks";
}

static double imbalance_of(const Ranks *ranks) {
    return dispersion_above_mean(&ranks->all, ranks->located.values[ranks->all.highest]);
}

static int compare_distances(const void *left, const void *right, const void *context) {
    const Ranks *ranks = context;
    const double *values = ranks->located.values, median = ranks->all.median;
    return COMPARE(fabs(values[*(const size_t *)right] - median), fabs(values[*(const size_t *)left] - median));
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const Ranks *ranks = context;
    const Location *location = &ranks->places.items[spot.row];
    const double value = ranks->located.values[spot.row];
    places_add_name(&ranks->places, spot.row, out);
    buffer_format(out, "%s%s: %s%s; the median is %s", *location->host ? " on " : "", location->host,
                  text_of(ranks, value).text, dispersion_is_outlier(&ranks->all, value) ? ", an outlier" : "",
                  text_of(ranks, ranks->all.median).text);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const Ranks *ranks = context;
    const Dispersion *all = &ranks->all;
    const double value = ranks->located.values[spot.row];
    buffer_format(out, "The %s on ", ranks->subject);
    places_add_name(&ranks->places, spot.row, out);
    buffer_format(out,
                  "\n\n%s\n\nabove mean = value / mean - 1 = %s / %s - 1 = %s\n"
                  "|value - median| = |%s - %s| = %s\nMAD, the median of those distances = %s\n"
                  "tolerance = max(3.5 MAD / 0.6745, 5%% of the median, or of the mean if that is 0) = %s\n"
                  "An outlier is further from the median than the tolerance. It takes %d values to tell.",
                  ranks->located.definition, number_real(value).text, number_real(all->mean).text,
                  number_percent(dispersion_above_mean(all, value)).text, number_real(value).text,
                  number_real(all->median).text, number_real(fabs(value - all->median)).text,
                  number_real(all->median_deviation).text, number_real(all->tolerance).text,
                  DISPERSION_LEAST_FOR_OUTLIERS);
}

static void open_timeline(const void *context, Spot spot, Link *link) {
    const Ranks *ranks = context;
    if (!run_has(ranks->run, "timeline")) {
        buffer_add(&link->message, "This run has no timeline.");
        return;
    }
    link_open(link, "timeline");
    link_add_run(link, ranks->run->id);
    link_set(link, "rank", number_fixed(ranks->places.items[spot.row].rank, 0).text);
}

static void add_bars(Build *build, const Ranks *ranks) {
    const Metric *metric = &ranks->located.metric;
    const double *values = ranks->located.values;
    const Column columns[] = {
        {"rank", .format = FORMAT_INTEGER, .flags = COLUMN_ASCENDING | COLUMN_LABEL},
        {"thread", .format = FORMAT_INTEGER,
         .flags = COLUMN_ASCENDING | (ranks->places.has_threads ? 0U : COLUMN_EXPORT_ONLY)},
        {"kind", .flags = COLUMN_EXPORT_ONLY},
        {"host", .flags = COLUMN_OPTIONAL},
        {"metric", .flags = COLUMN_EXPORT_ONLY},
        {"value", metric->name, .format = profile_format(metric)},
        {"unit", .flags = COLUMN_EXPORT_ONLY},
        {"above_mean", "% vs mean", .format = FORMAT_PERCENT},
        {"outlier", .flags = ranks->outliers.count ? 0U : COLUMN_EXPORT_ONLY},
        {"bar", "", .format = FORMAT_METER, .full = ranks->all.known ? values[ranks->all.highest] : 1},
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
    for (size_t i = 0; i < ranks->places.count && ranks->all.known; i++) {
        const Location *location = &ranks->places.items[i];
        const bool is_outlier = dispersion_is_outlier(&ranks->all, values[i]);
        table_row(table, (uint64_t)location->rank << 32 | (uint32_t)location->thread);
        table_number(table, location->rank);
        table_number(table, ranks->is_per_rank ? (double)NAN : location->thread);
        table_text(table, ranks->is_per_rank ? "rank" : location->kind);
        table_text(table, location->host)->style = ROLE_DIM;
        table_text(table, metric->name);
        table_number(table, values[i])->style = is_outlier ? ROLE_STRONG : ROLE_PLAIN;
        table_text(table, metric->unit);
        table_number(table, dispersion_above_mean(&ranks->all, values[i]));
        table_text(table, !is_outlier ? "" : values[i] > ranks->all.median ? "high" : "low")->style = ROLE_WARNING;
        table_number(table, values[i])->style = ranks->located.style;
    }
}

static double bin_edge(const Ranks *ranks, size_t bin) {
    const double lowest = ranks->located.values[ranks->all.lowest], highest = ranks->located.values[ranks->all.highest];
    return bin == ranks->bin_count ? highest : lowest + (highest - lowest) * (double)bin / (double)ranks->bin_count;
}

static void describe_bin(const void *context, Spot spot, Buffer *out) {
    const Ranks *ranks = context;
    buffer_format(out, "%zu of the %zu %s have from %s %s %s", ranks->bins[spot.row], ranks->all.known, unit_of(ranks),
                  text_of(ranks, bin_edge(ranks, spot.row)).text, spot.row + 1 < ranks->bin_count ? "to under" : "to",
                  text_of(ranks, bin_edge(ranks, spot.row + 1)).text);
}

static void add_histogram(Build *build, Ranks *ranks) {
    const bool is_wanted = options_given(build->options, "histogram");
    const double *values = ranks->located.values;
    if (!ranks->all.known || (!is_wanted && ranks->all.known < HISTOGRAM_FROM))
        return;
    ranks->bin_count = values[ranks->all.highest] > values[ranks->all.lowest] ? HISTOGRAM_BINS : 1;
    size_t fullest = 0;
    for (size_t i = 0; i < ranks->places.count; i++) {
        size_t bin = 0;
        while (bin + 1 < ranks->bin_count && values[i] >= bin_edge(ranks, bin + 1))
            bin++;
        ranks->bins[bin] += isnan(values[i]) ? 0U : 1U;
        fullest = MAX_OF(fullest, ranks->bins[bin]);
    }
    const Format format = profile_format(&ranks->located.metric);
    Table *table = table_new(build->page, (const Column[]){{"from", .format = format},
                                                           {"to", .format = format},
                                                           {"count", unit_of(ranks), FORMAT_COUNT},
                                                           {"bar", "", FORMAT_METER, .full = (double)fullest},
                                                           {0}});
    table->is_fixed = true;
    table->block->context = ranks;
    table->block->detail = table->block->explain = describe_bin;
    if (is_wanted)
        build->page->data = table->block;
    for (size_t bin = 0; bin < ranks->bin_count; bin++) {
        table_row(table, bin);
        table_number(table, bin_edge(ranks, bin));
        table_number(table, bin_edge(ranks, bin + 1));
        table_number(table, (double)ranks->bins[bin]);
        table_number(table, (double)ranks->bins[bin])->style = ROLE_TEAL;
    }
}

static void add_facts(Build *build, const Ranks *ranks) {
    const Dispersion *all = &ranks->all;
    const double *values = ranks->located.values;
    if (all->known < 2)
        return;
    Prose *prose = prose_new(build->page);
    prose_add(prose, "spread", "median %s, mean %s, deviation %s, imbalance %s", text_of(ranks, all->median).text,
              text_of(ranks, all->mean).text, text_of(ranks, all->deviation).text,
              number_percent(imbalance_of(ranks)).text);
    prose_add(prose, "extremes", "%s on %s; %s on %s", text_of(ranks, values[all->lowest]).text,
              places_name(&ranks->places, all->lowest, build->arena), text_of(ranks, values[all->highest]).text,
              places_name(&ranks->places, all->highest, build->arena));
    if (ranks->outliers.count < 2)
        return;
    const char *named[OUTLIERS_NAMED];
    for (size_t i = 0; i < MIN_OF(ranks->outliers.count, COUNT_OF(named)); i++)
        named[i] =
            arena_format(build->arena, "%s (%s)", places_name(&ranks->places, ranks->outliers.items[i], build->arena),
                         text_of(ranks, values[ranks->outliers.items[i]]).text);
    prose_add(prose, "outliers", "%s", phrase_of_names(named, ranks->outliers.count, COUNT_OF(named), build->arena));
}

static void state_finding(Build *build, const Ranks *ranks) {
    Page *page = build->page;
    const Dispersion *all = &ranks->all;
    if (all->known == 0) {
        page_finding(page, "The run holds no %s by rank.", ranks->subject);
        return;
    }
    const size_t first = ranks->outliers.count ? ranks->outliers.items[0] : all->highest;
    const char *place = places_name(&ranks->places, first, build->arena);
    const NumberText value = text_of(ranks, ranks->located.values[first]), median = text_of(ranks, all->median);
    if (all->known == 1)
        page_finding(page, "Only %s has a value of %s: %s.", place, ranks->subject, value.text);
    else if (ranks->outliers.count == 1)
        page_finding(page, "In %s, %s is an outlier: %s against a median of %s.", ranks->subject, place, value.text,
                     median.text);
    else if (ranks->outliers.count)
        page_finding(page, "In %s, %zu of %zu %s are outliers, led by %s: %s against a median of %s.", ranks->subject,
                     ranks->outliers.count, all->known, unit_of(ranks), place, value.text, median.text);
    else if (imbalance_of(ranks) >= DISPERSION_EVEN)
        page_finding(page, "In %s, %s leads, %s above the mean; %s.", ranks->subject, place,
                     number_percent(imbalance_of(ranks)).text,
                     isnan(all->tolerance) ? "there are too few values to name outliers" : "there is no outlier");
    else
        page_finding(page, "In %s, the %zu %s %s %s.", ranks->subject, all->known, unit_of(ranks),
                     all->mean > 0 || all->deviation == 0 ? "are even, at" : "average", text_of(ranks, all->mean).text);
}

static bool read_metric(Build *build, Ranks *ranks) {
    const Profile *profile = profile_read(build);
    if (!profile)
        return false;
    LocatedPart part = {NO_INDEX, NO_INDEX, options_given(build->options, "inclusive")};
    if (options_given(build->options, "region")) {
        const ProfileValues time = profile_values(profile, build->store, "time", build->arena);
        if (!profile_find_entry(build, profile, &time, &part.entry))
            return false;
    }
    Located located;
    if (!located_read(build, profile, &ranks->places, options_text(build->options, "metric"), part, &located))
        return false;
    ranks->located = located;
    const Names names = located_names(build, profile, part);
    for (size_t i = 0; i < names.count; i++)
        page_add_step(build->page, "metric", names.items[i]);
    ranks->subject = ranks->located.words;
    if (part.entry != NO_INDEX)
        ranks->subject =
            arena_format(build->arena, "%s%s of %s", part.is_inclusive ? "inclusive " : "", ranks->subject,
                         profile_short_name(profile->entries.items[part.entry].region->name, build->arena));
    return true;
}

static void join_threads(Ranks *ranks, Arena *arena) {
    const Places threads = ranks->places;
    size_t *place_of = ARENA_NEW(arena, size_t, threads.count);
    ranks->places = places_by_rank(&threads, place_of, arena);
    ranks->located.values = located_by_rank(&ranks->located.metric, ranks->located.values, place_of, threads.count,
                                            ranks->places.count, arena);
}

// As with MPI time where only the first threads call MPI, which makes them all outliers.
static bool is_on_first_threads_only(const Ranks *ranks) {
    for (size_t i = 0; i < ranks->places.count; i++)
        if (ranks->places.items[i].thread > 0 && ranks->located.values[i] != 0)
            return false;
    return ranks->places.has_threads && ranks->all.zeros < ranks->all.known;
}

static bool build_ranks(Build *build) {
    Ranks *ranks = ARENA_NEW(build->arena, Ranks, 1);
    *ranks = (Ranks){&build->runs.items[0], places_read(build), options_given(build->options, "per-rank")};
    if (!read_metric(build, ranks))
        return false;
    if (ranks->is_per_rank)
        join_threads(ranks, build->arena);
    ranks->all = dispersion_of(ranks->located.values, ranks->places.count);
    for (size_t i = 0; i < ranks->places.count; i++)
        if (dispersion_is_outlier(&ranks->all, ranks->located.values[i]))
            ARENA_PUSH(build->arena, &ranks->outliers, i);
    memory_sort(ranks->outliers.items, ranks->outliers.count, sizeof(size_t), compare_distances, ranks);
    const Metric *metric = &ranks->located.metric;
    page_context(build->page, "%s; %s", build->page->context, metric->name);
    state_finding(build, ranks);
    if (is_on_first_threads_only(ranks))
        page_note(build->page, "Only the ranks' first threads have any; --per-rank compares the ranks.");
    analysis_note_runs(build->analysis, ranks->run, 1, text_equal(metric->name, "useful") ? "pop" : "profile");
    if (metric->origin != ORIGIN_MEASURED)
        page_note(build->page, "The values of %s are %s.", metric->name, run_origin_name(metric->origin));
    places_note_gaps(&ranks->places, &ranks->all, build->page);
    // The cursor starts in the first block, so the bars lead unless they would push the rest off the screen.
    const bool do_bars_lead = ranks->places.count <= BARS_ON_A_SCREEN;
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
