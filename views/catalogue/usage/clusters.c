#include <inttypes.h>

#include "analysis/studies/clusters/run_clusters.h"
#include "base/phrase.h"
#include "base/text.h"
#include "views/view.h"
#include "views/widgets/table.h"

enum { K_LIMIT = 1000, NAMED_MEMBERS = 12 };

static const char *const usual_metrics[] = {"wall_s",   "mpi_share",    "openmp_share",  "user_share",
                                            "parallel", "load_balance", "communication", "ranks"};

static const RunValue *member(const RunClusters *grouping, size_t index) {
    return &grouping->members.items[index];
}

static Format format_of(const RunClusters *grouping) {
    return grouping->is_time ? FORMAT_TIME : FORMAT_REAL;
}

static void follow(const void *context, Spot spot, Link *link) {
    const RunClusters *grouping = context;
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
    const RunClusters *grouping = context;
    const Cluster *cluster = &grouping->clusters.items[spot.row];
    Arena scratch = {0};
    const char *named[NAMED_MEMBERS];
    for (size_t i = 0; i < MIN_OF(cluster->count, COUNT_OF(named)); i++) {
        const RunValue *reading = member(grouping, cluster->first + i);
        named[i] = arena_format(&scratch, "%s: %s", reading->run->label,
                                cell_format(format_of(grouping), reading->value, 0).text);
    }
    phrase_add_names(out, named, cluster->count, COUNT_OF(named));
    arena_free(&scratch);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const RunClusters *grouping = context;
    describe(context, spot, out);
    buffer_format(out,
                  "\n\nThe clusters have the least possible sum of squared deviations from their means: %s, of which "
                  "this one has %s. Around the mean of all runs it is %s.\n"
                  "variance explained = 1 - the first / the last\nThe representative is the run nearest the mean.",
                  number_real(grouping->within).text, number_real(grouping->clusters.items[spot.row].squares).text,
                  number_real(grouping->total).text);
}

// A cluster with its representative, or with one of its members.
typedef struct {
    Run run;
    const char *metric;
    size_t index;
    Cluster cluster;
    double value, minimum, maximum;
    int is_representative;
} ClusterRow;

GETTER(get_number, ClusterRow, cell_styled(cell_number((double)item->index + 1), ROLE_DIM))
GETTER(get_member, ClusterRow,
       cell_styled(cell_text(item->run.label), item->is_representative ? ROLE_STRONG : ROLE_PLAIN))
GETTER(get_meter, ClusterRow, cell_styled(cell_number(item->value), look_series(item->index)))

static void add_row(Table *table, uint64_t key, const RunClusters *grouping, size_t index, size_t shown) {
    const Cluster *cluster = &grouping->clusters.items[index];
    const RunValue *first = member(grouping, cluster->first), *one = member(grouping, shown);
    const ClusterRow row = {*one->run,
                            grouping->name,
                            index,
                            *cluster,
                            one->value,
                            first->value,
                            first[cluster->count - 1].value,
                            shown == cluster->representative};
    table_add(table, key, &row)->run = one->run->id;
}

static void add_table(Build *build, const RunClusters *grouping) {
    const Format format = format_of(grouping);
    const Column columns[] = {
        {"cluster", "#", FORMAT_INTEGER, COLUMN_ASCENDING, get_number},
        {"representative", .flags = COLUMN_LABEL, MEMBER(ClusterRow, run.label)},
        {"runs", NULL, FORMAT_INTEGER, MEMBER(ClusterRow, cluster.count)},
        {"meter", "", FORMAT_METER, MEMBER(ClusterRow, cluster.count), .full = (double)grouping->members.count},
        {"minimum", "from", format, MEMBER(ClusterRow, minimum)},
        {"mean", NULL, format, MEMBER(ClusterRow, cluster.mean)},
        {"maximum", "to", format, MEMBER(ClusterRow, maximum)},
        {0}};
    Table *table = table_new(build->page, columns);
    table->block->context = grouping;
    table->block->link = follow;
    table->block->detail = describe;
    table->block->explain = explain;
    for (size_t i = 0; i < grouping->clusters.count; i++)
        add_row(table, i, grouping, i, grouping->clusters.items[i].representative);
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
    const RunClusters *grouping = context;
    const RunValue *reading = member(grouping, spot.row);
    buffer_format(out, "run %" PRId64 ", %s: %s is %s", reading->run->id, reading->run->label, grouping->name,
                  number_exact(reading->value).text);
}

static void add_members(Build *build, const RunClusters *grouping) {
    const Column columns[] = {
        {"cluster", "#", FORMAT_INTEGER, COLUMN_ASCENDING, get_number},
        {"id", NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY, MEMBER(ClusterRow, run.id)},
        {"run", "member", .flags = COLUMN_LABEL, get_member},
        {"app", .flags = COLUMN_EXPORT_ONLY, MEMBER(ClusterRow, run.app)},
        {"metric", .flags = COLUMN_EXPORT_ONLY, MEMBER(ClusterRow, metric)},
        {"value", NULL, format_of(grouping), MEMBER(ClusterRow, value)},
        {"meter", "", FORMAT_METER, 0, get_meter, .full = fabs(member(grouping, grouping->members.count - 1)->value)},
        {"mean", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY, MEMBER(ClusterRow, cluster.mean)},
        {"is_representative", NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY, MEMBER(ClusterRow, is_representative)},
        {0}};
    Table *table = table_new(build->page, columns);
    build->page->data = table->block;
    table->block->context = grouping;
    table->block->link = open_member;
    table->block->detail = table->block->explain = describe_member;
    for (size_t i = 0; i < grouping->clusters.count; i++) {
        const Cluster *cluster = &grouping->clusters.items[i];
        for (size_t j = cluster->first; j < cluster->first + cluster->count; j++)
            add_row(table, (uint64_t)member(grouping, j)->run->id, grouping, i, j);
    }
}

static void state_finding(Build *build, const RunClusters *grouping) {
    const size_t count = grouping->members.count, k = grouping->clusters.count;
    if (grouping->total > 0)
        page_finding(build->page, "By %s, %zu runs fall into %zu cluster%s, which explain%s %s of the variance.",
                     grouping->name, count, k, text_plural(k), k == 1 ? "s" : "",
                     number_percent(1 - grouping->within / grouping->total).text);
    else
        page_finding(build->page, "There is nothing to part: %s is %s in %s.", grouping->name,
                     cell_format(format_of(grouping), member(grouping, 0)->value, 0).text,
                     count == 1 ? "the only run that has it" : "every run that has it");
}

static bool build_clusters(Build *build) {
    const char *name = options_text(build->options, "metric");
    const size_t k = options_given(build->options, "k") ? (size_t)options_number(build->options, "k") : 0;
    const RunClusters *grouping = run_clusters_find(build->analysis, &build->runs, name, k);
    if (!grouping)
        return false;
    bool is_usual = false;
    for (size_t i = 0; i < COUNT_OF(usual_metrics); i++) {
        page_add_step(build->page, "metric", usual_metrics[i]);
        is_usual |= text_equal(name, usual_metrics[i]);
    }
    const char *per = grouping->per;
    page_context(build->page, "%s%s%s", name, per ? " per " : "", per ? per : "");
    if (!grouping->members.count && !is_usual)
        return error_set(build->error,
                         "no run in scope has a number '%.200s'; try wall_s, mpi_share, parallel, a numeric tag, "
                         "event:NAME or region:NAME",
                         name);
    if (!is_usual)
        page_add_step(build->page, "metric", name);
    if (!grouping->members.count) { // no error, so that `[` and `]` can step past it
        page_finding(build->page, "No run in scope has %s; --metric chooses another number.", name);
        return true;
    }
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
