#include <math.h>
#include <stdlib.h>

#include "analysis/maths/all_pairs/all_pairs.h"
#include "analysis/maths/linkage.h"
#include "base/task.h"
#include "base/text.h"
#include "views/similarity/comparison.h"
#include "views/similarity/structure/members.h"
#include "views/widgets/branches.h"
#include "views/widgets/table.h"

// All angles are held at once: 1.6 GB at this many.
enum { RUN_LIMIT = 20000 };

// Neighbouring lines of the tree that are joined at or below the cut.
typedef struct {
    size_t first, size;
    size_t number; // from 1; 0 for a run that is alone
    const Fingerprint *typical;
    double degrees; // of its last merge
} Cluster;

typedef struct {
    Members members;
    Linkage linkage;
    double cut;
    BranchesLeaf *leaves;
    size_t *first_merges; // for each line, the merge that takes in its run
    LIST(Cluster) clusters;
    size_t *cluster_of; // for each line
    size_t numbered;
} Tree;

static const Fingerprint *print_at(const Tree *tree, size_t line) {
    return tree->members.prints[tree->linkage.order[line]];
}

// Drops the run that lacks most angles until every pair has one, and closes up the triangle.
static void drop_incomparable(Build *build, Members *members, double *degrees) {
    const size_t count = members->count;
    size_t *lacks = ARENA_NEW(build->arena, size_t, count);
    bool *dropped = ARENA_NEW(build->arena, bool, count);
    for (size_t a = 0, at = 0; a < count; a++)
        for (size_t b = a + 1; b < count; b++)
            if (isnan(degrees[at++]))
                lacks[a]++, lacks[b]++;
    for (;;) {
        size_t worst = 0;
        for (size_t i = 1; i < count; i++)
            if (lacks[i] >= lacks[worst])
                worst = i;
        if (lacks[worst] == 0)
            break;
        dropped[worst] = true;
        lacks[worst] = 0;
        for (size_t i = 0; i < count; i++)
            if (!dropped[i] && isnan(degrees[all_pairs_index(count, i, worst)]))
                lacks[i]--;
    }
    for (size_t a = 0, from = 0, to = 0; a < count; a++)
        for (size_t b = a + 1; b < count; b++, from++)
            if (!dropped[a] && !dropped[b])
                degrees[to++] = degrees[from];
    members_drop(
        build, members, dropped,
        "for lack of an angle to the others (only zeros, too few shared events, or simulated beside measured)");
}

static bool link_runs(Build *build, Tree *tree) {
    Members *members = &tree->members;
    if (members->count > RUN_LIMIT)
        return error_set(build->error, "%zu runs are more than the %d that a dendrogram takes; narrow the scope",
                         members->count, RUN_LIMIT);
    bool *kinds = ARENA_NEW(build->arena, bool, members->count);
    for (size_t i = 0; i < members->count; i++)
        kinds[i] = members->prints[i]->is_simulated;
    double *degrees = all_pairs_angles(&(AllPairs){members->rows, members->count, members->columns, kinds});
    if (degrees)
        drop_incomparable(build, members, degrees);
    const bool ok = degrees && linkage_average(degrees, members->count, build->arena, &tree->linkage);
    free(degrees);
    if (!ok)
        error_raise(build->error, ERROR_CANCELLED, "cancelled");
    return ok;
}

// The member closest to the mean of the members' unit vectors.
static const Fingerprint *find_typical(const Tree *tree, const Cluster *cluster) {
    const AngleColumns columns = tree->members.columns;
    double *mean = memory_alloc(2 * tree->members.set.events.count, sizeof *mean), least = INFINITY;
    double *counts = mean + tree->members.set.events.count;
    for (size_t line = cluster->first; line < cluster->first + cluster->size; line++) {
        const double *rates = print_at(tree, line)->rates, norm = angle_between(rates, rates, columns).left_norm;
        for (size_t i = 0; i < columns.count; i++) {
            const size_t event = columns.items[i];
            if (!isnan(rates[event]))
                mean[event] += (rates[event] / norm - mean[event]) / ++counts[event];
        }
    }
    const Fingerprint *typical = print_at(tree, cluster->first);
    for (size_t line = cluster->first; line < cluster->first + cluster->size; line++) {
        const double degrees = angle_between(print_at(tree, line)->rates, mean, columns).degrees;
        if (degrees < least - 1e-4) { // the first of equals, whatever the rounding
            least = degrees;
            typical = print_at(tree, line);
        }
    }
    free(mean);
    return typical;
}

static void lay_out(Tree *tree, Arena *arena) {
    const Linkage *linkage = &tree->linkage;
    tree->leaves = ARENA_NEW(arena, BranchesLeaf, linkage->count);
    tree->first_merges = ARENA_NEW(arena, size_t, linkage->count);
    for (size_t i = 0; i + 1 < linkage->count; i++) {
        const LinkageMerge *merge = &linkage->merges[i];
        const size_t upper = linkage->starts[merge->left], lower = linkage->starts[merge->right];
        tree->leaves[lower] = (BranchesLeaf){.height = merge->degrees, .joins = upper};
        if (merge->left < linkage->count)
            tree->first_merges[upper] = i;
        if (merge->right < linkage->count)
            tree->first_merges[lower] = i;
    }
}

static void cut_tree(Tree *tree, Arena *arena) {
    const size_t count = tree->linkage.count;
    tree->cluster_of = ARENA_NEW(arena, size_t, count);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        Cluster cluster = {first};
        for (; end < count && tree->leaves[end].height <= tree->cut; end++)
            cluster.degrees = fmax(cluster.degrees, tree->leaves[end].height);
        cluster.size = end - first;
        cluster.number = cluster.size > 1 ? ++tree->numbered : 0;
        cluster.typical = find_typical(tree, &cluster);
        const char *name =
            cluster.number ? arena_format(arena, "%zu: %s", cluster.number, cluster.typical->run->label) : "alone";
        for (size_t line = first; line < end; line++) {
            BranchesLeaf *leaf = &tree->leaves[line];
            leaf->label = print_at(tree, line)->run->label;
            leaf->run = print_at(tree, line)->run->id;
            leaf->cluster = name;
            leaf->style = cluster.number ? (Style)(look_series(cluster.number - 1) | STYLE_LINE) : (Style)ROLE_DIM;
            tree->cluster_of[line] = tree->clusters.count;
        }
        ARENA_PUSH(arena, &tree->clusters, cluster);
    }
}

static void open_cluster(const void *context, Spot spot, Link *link) {
    const Tree *tree = context;
    const Cluster *cluster = &tree->clusters.items[tree->cluster_of[spot.row]];
    if (cluster->size == 1) {
        buffer_format(&link->message, "%s is alone at %g degrees; c moves the cut.", cluster->typical->run->label,
                      tree->cut);
        return;
    }
    link_open(link, "angles");
    settings_keep(link);
    for (size_t line = cluster->first; line < cluster->first + cluster->size; line++)
        fingerprint_link_runs(link, print_at(tree, line));
}

static void describe_line(const void *context, Spot spot, Buffer *out) {
    const Tree *tree = context;
    const Linkage *linkage = &tree->linkage;
    const LinkageMerge *merge = &linkage->merges[tree->first_merges[spot.row]];
    const size_t other = merge->left == linkage->order[spot.row] ? merge->right : merge->left;
    buffer_format(out, "%s joins %s", tree->leaves[spot.row].label, tree->leaves[linkage->starts[other]].label);
    if (merge->size > 2)
        buffer_format(out, " and %zu more", merge->size - 2);
    buffer_format(out, " at %.1f deg", merge->degrees);
    const Cluster *cluster = &tree->clusters.items[tree->cluster_of[spot.row]];
    if (cluster->number)
        buffer_format(out, "; cluster %zu: %zu runs, joined by %.1f", cluster->number, cluster->size, cluster->degrees);
}

static void explain_line(const void *context, Spot spot, Buffer *out) {
    const Tree *tree = context;
    describe_line(context, spot, out);
    buffer_format(out,
                  ".\n\nAverage linkage joins the two closest clusters again and again, where\n\n"
                  "angle(A, B) = sum of angle(a, b) over all a in A and b in B / (|A| |B|)\n\n"
                  "The %zu runs are compared on the events that each two share, of %zu. A cluster is what is joined at "
                  "%g degrees or less. That is a mean, so two of its runs can be farther apart. It is named after the "
                  "run closest to its mean direction.",
                  tree->members.count, tree->members.columns.count, tree->cut);
}

static void state_finding(Page *page, const Tree *tree) {
    const Cluster *largest = &tree->clusters.items[0];
    for (size_t i = 1; i < tree->clusters.count; i++)
        if (tree->clusters.items[i].size > largest->size)
            largest = &tree->clusters.items[i];
    const size_t count = tree->members.count, alone = tree->clusters.count - tree->numbered;
    const char *typical = largest->typical->run->label;
    if (tree->numbered == 0)
        page_finding(page, "At %g deg all %zu runs stand alone; the first two join at %.1f.", tree->cut, count,
                     tree->linkage.merges[0].degrees);
    else if (largest->size == count)
        page_finding(page, "At %g deg all %zu runs form one cluster, around %s; it splits below %.1f.", tree->cut,
                     count, typical, largest->degrees);
    else
        page_finding(page, "At %g deg there %s %zu cluster%s%s; %s has %zu of %zu runs, around %s.", tree->cut,
                     tree->numbered == 1 ? "is" : "are", tree->numbered, text_plural(tree->numbered),
                     alone ? arena_format(&page->arena, " and %zu lone run%s", alone, text_plural(alone)) : "",
                     tree->numbered == 1 ? "the cluster" : "the largest", largest->size, count, typical);
}

// Of the angles between neighbouring lines, since a second look at all pairs would take as long as the tree did.
static void note_thin(Page *page, const Tree *tree) {
    ThinCount count = {0};
    for (size_t line = 1; line < tree->linkage.count; line++) {
        const Angle angle = fingerprint_angle(print_at(tree, line - 1), print_at(tree, line), tree->members.columns);
        comparison_count_thin(&count, &angle);
    }
    comparison_note_thin(page, count);
}

static void add_merges(Page *page, const Tree *tree) {
    static const Column columns[] = {{"left", .format = FORMAT_INTEGER},
                                     {"right", .format = FORMAT_INTEGER},
                                     {"degrees", .format = FORMAT_REAL},
                                     {"size", .format = FORMAT_INTEGER},
                                     {"node", .format = FORMAT_INTEGER},
                                     {"left_run"},
                                     {"right_run"},
                                     {0}};
    Table *table = table_new_data(page, columns);
    const size_t count = tree->linkage.count;
    for (size_t i = 0; i + 1 < count; i++) {
        const LinkageMerge *merge = &tree->linkage.merges[i];
        table_row(table, i);
        table_number(table, (double)merge->left);
        table_number(table, (double)merge->right);
        table_number(table, merge->degrees);
        table_number(table, (double)merge->size);
        table_number(table, (double)(count + i));
        table_text(table, merge->left < count ? tree->members.prints[merge->left]->run->label : "");
        table_text(table, merge->right < count ? tree->members.prints[merge->right]->run->label : "");
    }
}

static void add_clusters(Page *page, const Tree *tree) {
    static const Column columns[] = {
        {"run"}, {"cluster", .format = FORMAT_INTEGER}, {"typical_run"}, {"size", .format = FORMAT_INTEGER}, {0}};
    Table *table = table_new_data(page, columns);
    for (size_t line = 0; line < tree->linkage.count; line++) {
        const Cluster *cluster = &tree->clusters.items[tree->cluster_of[line]];
        table_row(table, line);
        table_text(table, tree->leaves[line].label);
        table_count(table, (int)cluster->number);
        table_text(table, cluster->typical->run->label);
        table_number(table, (double)cluster->size);
    }
}

static void add_branches(Page *page, const Tree *tree) {
    Branches *branches = branches_new(page);
    *branches = (Branches){branches->block, tree->leaves, tree->linkage.count, "degrees", tree->cut};
    branches->block->context = tree;
    branches->block->link = open_cluster;
    branches->block->detail = describe_line;
    branches->block->explain = explain_line;
}

static bool build_dendrogram(Build *build) {
    Tree *tree = ARENA_NEW(build->arena, Tree, 1);
    if (!members_load(build, &tree->members) || !link_runs(build, tree))
        return false;
    members_state_context(build, &tree->members, "average linkage");
    tree->cut = options_given(build->options, "cut") ? options_number(build->options, "cut")
                                                     : tree->members.set.bands[BAND_SIMILAR].limit;
    lay_out(tree, build->arena);
    cut_tree(tree, build->arena);
    if (tree->members.count < 2) {
        page_finding(build->page, "A tree needs two runs with an angle between them, and there are none here.");
    } else {
        state_finding(build->page, tree);
        note_thin(build->page, tree);
        add_branches(build->page, tree);
    }
    if (options_is(build->options, "table", "clusters"))
        add_clusters(build->page, tree);
    else
        add_merges(build->page, tree);
    return true;
}

const View dendrogram_view = {
    .name = "dendrogram",
    .summary = "which runs belong together, as a tree of their angles",
    .manual = "Clusters the runs by average linkage on the angles between their counter fingerprints. Two branches "
              "join at the mean angle between their runs. What is joined at the cut or below is a cluster, named "
              "after its most typical run. Runs that lack an angle to the others are left out. It takes up to 20,000 "
              "runs.\n\n"
              "CSV and JSON hold the merges. Their columns left, right, degrees and size are SciPy's linkage matrix: "
              "of n runs, nodes 0 to n-1 are the runs named in left_run and right_run, and each merge makes the next "
              "node. With --table clusters they hold each run's cluster, which is empty for a run that is alone.",
    .subject = VIEW_OF_RUNS,
    .needs = "counters",
    .lack = FINGERPRINT_LACK,
    .options = (const Option[]){{"cut", OPTION_REAL, "DEGREES",
                                 .help = "cut the tree here; by default at the threshold for similar runs", .key = 'c',
                                 .maximum = 180},
                                {"table", OPTION_CHOICE, "merges|clusters", "merges", .help = "what CSV and JSON hold"},
                                {0}},
    .shared_options = similarity_options,
    .keys = (const ViewKey[]){{LINK_ENTER, "heatmap", "open the angles inside the run's cluster"}, {0}},
    .steps = "group",
    .build = build_dendrogram,
};
