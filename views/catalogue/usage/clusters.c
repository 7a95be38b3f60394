#include <inttypes.h>
#include <math.h>

#include "analysis/maths/ckmeans.h"
#include "base/phrase.h"
#include "base/text.h"
#include "views/catalogue/usage/gauge.h"
#include "views/widgets/table.h"

enum { K_LIMIT = 1000, NAMED_MEMBERS = 12 };

static const char *const usual_metrics[] = {"wall_s",   "mpi_share",    "openmp_share",  "user_share",
                                            "parallel", "load_balance", "communication", "ranks"};

typedef struct {
    Gauge gauge;
    ClusterList clusters;
    double within, total; // sums of squares
} Grouping;

static const Reading *member(const Grouping *grouping, size_t index) {
    return &grouping->gauge.readings.items[index];
}

static void follow(const void *context, Spot spot, Link *link) {
    const Grouping *grouping = context;
    const Cluster *cluster = &grouping->clusters.items[spot.row];
    if (link->key == LINK_ENTER) {
        link_open(link, "runs");
        for (size_t i = 0; i < cluster->count; i++)
            link_add_run(link, member(grouping, cluster->first + i)->run->id);
    } else if (link->key == 's') {
        link_open(link, "summary");
        link_add_run(link, member(grouping, cluster->representative)->run->id);
    } else {
        const double k = (double)grouping->clusters.count + (link->key == '+' ? 1 : -1);
        link_change(link);
        link_set(link, "k", number_fixed(CLAMP(k, 1, K_LIMIT), 0).text);
    }
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const Grouping *grouping = context;
    const Cluster *cluster = &grouping->clusters.items[spot.row];
    Arena scratch = {0};
    const char *named[NAMED_MEMBERS];
    for (size_t i = 0; i < MIN_OF(cluster->count, COUNT_OF(named)); i++) {
        const Reading *reading = member(grouping, cluster->first + i);
        named[i] =
            arena_format(&scratch, "%s: %s", reading->run->label, gauge_text(&grouping->gauge, reading->value).text);
    }
    phrase_add_names(out, named, cluster->count, COUNT_OF(named));
    arena_free(&scratch);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const Grouping *grouping = context;
    describe(context, spot, out);
    buffer_format(out,
                  "\n\nThe clusters have the least possible sum of squared deviations from their means: %s, of which "
                  "this one has %s. Around the mean of all runs it is %s.\n"
                  "variance explained = 1 - the first / the last\nThe representative is the run nearest the mean.",
                  number_real(grouping->within).text, number_real(grouping->clusters.items[spot.row].squares).text,
                  number_real(grouping->total).text);
}

static void add_table(Build *build, const Grouping *grouping) {
    const Format format = grouping->gauge.format;
    const Column columns[] = {{"cluster", "#", FORMAT_INTEGER, COLUMN_ASCENDING},
                              {"representative", .flags = COLUMN_LABEL},
                              {"runs", .format = FORMAT_INTEGER},
                              {"meter", "", FORMAT_METER, .full = (double)grouping->gauge.readings.count},
                              {"minimum", "from", format},
                              {"mean", NULL, format},
                              {"maximum", "to", format},
                              {0}};
    Table *table = table_new(build->page, columns);
    table->block->context = grouping;
    table->block->link = follow;
    table->block->detail = describe;
    table->block->explain = explain;
    for (size_t i = 0; i < grouping->clusters.count; i++) {
        const Cluster *cluster = &grouping->clusters.items[i];
        const Run *run = member(grouping, cluster->representative)->run;
        table_row(table, i)->run = run->id;
        table_number(table, (double)i + 1)->style = ROLE_DIM;
        table_text(table, run->label);
        table_number(table, (double)cluster->count);
        table_number(table, (double)cluster->count);
        table_number(table, member(grouping, cluster->first)->value);
        table_number(table, cluster->mean);
        table_number(table, member(grouping, cluster->first + cluster->count - 1)->value);
    }
}

static void open_member(const void *context, Spot spot, Link *link) {
    if (link->key != LINK_ENTER && link->key != 's') {
        follow(context, (Spot){0}, link);
        return;
    }
    link_open(link, "summary");
    link_add_run(link, member(context, spot.row)->run->id);
}

static void describe_member(const void *context, Spot spot, Buffer *out) {
    const Grouping *grouping = context;
    const Reading *reading = member(grouping, spot.row);
    buffer_format(out, "run %" PRId64 ", %s: %s is %s", reading->run->id, reading->run->label, grouping->gauge.name,
                  number_exact(reading->value).text);
}

static void add_members(Build *build, const Grouping *grouping) {
    const Column columns[] = {
        {"cluster", "#", FORMAT_INTEGER, COLUMN_ASCENDING},
        {"id", NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY},
        {"run", "member", .flags = COLUMN_LABEL},
        {"app", .flags = COLUMN_EXPORT_ONLY},
        {"metric", .flags = COLUMN_EXPORT_ONLY},
        {"value", NULL, grouping->gauge.format},
        {"meter", "", FORMAT_METER, .full = fabs(member(grouping, grouping->gauge.readings.count - 1)->value)},
        {"mean", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY},
        {"is_representative", NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY},
        {0}};
    Table *table = table_new(build->page, columns);
    build->page->data = table->block;
    table->block->context = grouping;
    table->block->link = open_member;
    table->block->detail = table->block->explain = describe_member;
    for (size_t i = 0; i < grouping->clusters.count; i++) {
        const Cluster *cluster = &grouping->clusters.items[i];
        for (size_t j = cluster->first; j < cluster->first + cluster->count; j++) {
            const Reading *reading = member(grouping, j);
            table_row(table, (uint64_t)reading->run->id)->run = reading->run->id;
            table_number(table, (double)i + 1)->style = ROLE_DIM;
            table_number(table, (double)reading->run->id);
            table_text(table, reading->run->label)->style = j == cluster->representative ? ROLE_STRONG : ROLE_PLAIN;
            table_text(table, reading->run->app);
            table_text(table, grouping->gauge.name);
            table_number(table, reading->value);
            table_number(table, reading->value)->style = look_series(i);
            table_number(table, cluster->mean);
            table_number(table, j == cluster->representative);
        }
    }
}

static void state_finding(Build *build, const Grouping *grouping) {
    const Gauge *gauge = &grouping->gauge;
    const size_t count = gauge->readings.count, k = grouping->clusters.count;
    if (grouping->total > 0)
        page_finding(build->page, "By %s, %zu runs fall into %zu cluster%s, which explain%s %s of the variance.",
                     gauge->name, count, k, text_plural(k), k == 1 ? "s" : "",
                     number_percent(1 - grouping->within / grouping->total).text);
    else
        page_finding(build->page, "There is nothing to part: %s is %s in %s.", gauge->name,
                     gauge_text(gauge, member(grouping, 0)->value).text,
                     count == 1 ? "the only run that has it" : "every run that has it");
}

static void cluster_runs(Build *build, Grouping *grouping) {
    const size_t count = grouping->gauge.readings.count;
    const size_t k =
        options_given(build->options, "k") ? (size_t)options_number(build->options, "k") : ckmeans_default_k(count);
    double *values = ARENA_NEW(build->arena, double, count);
    Run *runs = ARENA_NEW(build->arena, Run, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = member(grouping, i)->value;
        runs[i] = *member(grouping, i)->run;
    }
    grouping->total = ckmeans_cluster(values, count, 1, build->arena).items[0].squares;
    grouping->clusters = ckmeans_cluster(values, count, k, build->arena);
    for (size_t i = 0; i < grouping->clusters.count; i++)
        grouping->within += grouping->clusters.items[i].squares;
    if (grouping->clusters.count < k && grouping->total > 0)
        page_note(build->page, "There are only %zu different values, so not %zu clusters.", grouping->clusters.count,
                  k);
    if (count < build->runs.count)
        page_note(build->page, "Left out: %zu of the %zu runs, which have no %s.", build->runs.count - count,
                  build->runs.count, grouping->gauge.name);
    analysis_note_runs(build->analysis, runs, count, "");
}

static bool build_clusters(Build *build) {
    Grouping *grouping = ARENA_NEW(build->arena, Grouping, 1);
    const char *name = options_text(build->options, "metric");
    if (!gauge_read(build, name, &grouping->gauge))
        return false;
    bool is_usual = false;
    for (size_t i = 0; i < COUNT_OF(usual_metrics); i++) {
        page_add_step(build->page, "metric", usual_metrics[i]);
        is_usual |= text_equal(name, usual_metrics[i]);
    }
    const char *per = grouping->gauge.per;
    page_context(build->page, "%s%s%s", name, per ? " per " : "", per ? per : "");
    if (!grouping->gauge.readings.count && !is_usual)
        return error_set(build->error,
                         "no run in scope has a number '%.200s'; try wall_s, mpi_share, parallel, a numeric tag, "
                         "event:NAME or region:NAME",
                         name);
    if (!is_usual)
        page_add_step(build->page, "metric", name);
    if (!grouping->gauge.readings.count) { // no error, so that `[` and `]` can step past it
        page_finding(build->page, "No run in scope has %s; --metric chooses another number.", name);
        return true;
    }
    cluster_runs(build, grouping);
    add_table(build, grouping);
    add_members(build, grouping);
    state_finding(build, grouping);
    return true;
}

const View clusters_view = {
    .name = "clusters",
    .summary = "group the runs by any one number, with optimal k-means",
    .manual = "Parts the runs into the k clusters with the least sum of squared deviations (Ckmeans), and names the "
              "run nearest each cluster's mean as its representative.\n\n"
              "The metric is a numeric field or tag, such as wall_s or ranks; a POP efficiency, such as parallel; a "
              "paradigm group's share or time, such as mpi_share or mpi.collective_s; a stored figure; event:NAME, the "
              "rate of a counter event; or region:NAME, a region's exclusive time. Runs that lack it are left out.\n\n"
              "CSV has one row for each run, with the columns cluster, id, run, app, metric, value, mean and "
              "is_representative. Clusters are numbered from the lowest values up.",
    .subject = VIEW_OF_RUNS,
    .options = (const Option[]){{"metric", OPTION_TEXT, "NAME", "wall_s", "the number to cluster by", .key = 'm'},
                                {"k", OPTION_INTEGER, "N", .help = "how many clusters; sqrt(runs / 2) unless given",
                                 .minimum = 1, .maximum = K_LIMIT},
                                {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "scope", "make the cluster the scope, and list its runs"},
                              {'+', "more", "one cluster more"},
                              {'-', "fewer", "one cluster fewer"},
                              {'s', "summary", "open the summary of the representative"},
                              {0}},
    .steps = "metric",
    .build = build_clusters,
};
