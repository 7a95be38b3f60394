#include "analysis/studies/similarity/dendrogram.h"
#include "base/text.h"
#include "views/similarity/wording.h"
#include "views/widgets/branches.h"

// Nodes below the count of runs are runs.
static Cell run_at(const Dendrogram *tree, size_t node) {
    return cell_text(node < tree->linkage.count ? tree->set->prints.items[node].run->label : "");
}

static Cell node_of(const Dendrogram *tree, const LinkageMerge *merge) {
    return cell_number((double)(tree->linkage.count + (size_t)(merge - tree->linkage.merges)));
}

GETTER(merge_node, LinkageMerge, node_of(column->context, item))
GETTER(merge_left, LinkageMerge, run_at(column->context, item->left))
GETTER(merge_right, LinkageMerge, run_at(column->context, item->right))
GETTER(line_run, DendrogramLine, cell_text(item->print->run->label))
GETTER(line_cluster, DendrogramLine, cell_count((int)item->cluster->number))
GETTER(line_typical, DendrogramLine, cell_text(item->cluster->typical->run->label))
GETTER(line_size, DendrogramLine, cell_number((double)item->cluster->size))

static void open_cluster(const void *context, Spot spot, Link *link) {
    const Dendrogram *tree = context;
    const RunCluster *cluster = tree->lines[spot.row].cluster;
    if (cluster->size == 1) {
        buffer_format(&link->message, "%s is alone at %g degrees; c moves the cut.", cluster->typical->run->label,
                      tree->cut);
        return;
    }
    settings_open(link, "angles", false);
    for (size_t line = cluster->first; line < cluster->first + cluster->size; line++)
        settings_link_runs(link, tree->lines[line].print);
}

static void describe_line(const void *context, Spot spot, Buffer *out) {
    const Dendrogram *tree = context;
    const Linkage *linkage = &tree->linkage;
    const LinkageMerge *merge = tree->lines[spot.row].first_merge;
    const size_t other = merge->left == linkage->order[spot.row] ? merge->right : merge->left;
    buffer_format(out, "%s joins %s", tree->lines[spot.row].print->run->label,
                  tree->lines[linkage->starts[other]].print->run->label);
    if (merge->size > 2)
        buffer_format(out, " and %zu more", merge->size - 2);
    buffer_format(out, " at %.1f deg", merge->degrees);
    const RunCluster *cluster = tree->lines[spot.row].cluster;
    if (cluster->number)
        buffer_format(out, "; cluster %zu: %zu runs, joined by %.1f", cluster->number, cluster->size, cluster->degrees);
}

static void explain_line(const void *context, Spot spot, Buffer *out) {
    const Dendrogram *tree = context;
    describe_line(context, spot, out);
    buffer_format(out,
                  ".\n\nAverage linkage joins the two closest clusters again and again, where\n\n"
                  "angle(A, B) = sum of angle(a, b) over all a in A and b in B / (|A| |B|)\n\n"
                  "The %zu runs are compared on the events that each two share, of %zu. A cluster is what is joined at "
                  "%g degrees or less. That is a mean, so two of its runs can be farther apart. It is named after the "
                  "run closest to its mean direction.",
                  tree->linkage.count, tree->set->group.columns.count, tree->cut);
}

static void state_finding(Page *page, const Dendrogram *tree) {
    const RunCluster *largest = tree->largest;
    const size_t count = tree->linkage.count, alone = tree->alone;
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

static void add_merges(Page *page, const Dendrogram *tree) {
    const Column columns[] = {
        {"left", .format = FORMAT_INTEGER, MEMBER(LinkageMerge, left)},
        {"right", .format = FORMAT_INTEGER, MEMBER(LinkageMerge, right)},
        {"degrees", .format = FORMAT_REAL, MEMBER(LinkageMerge, degrees)},
        {"size", .format = FORMAT_INTEGER, MEMBER(LinkageMerge, size)},
        {"node", .format = FORMAT_INTEGER, .get = merge_node, .context = tree},
        {"left_run", .get = merge_left, .context = tree},
        {"right_run", .get = merge_right, .context = tree},
        {0},
    };
    Table *table = table_new_data(page, columns);
    for (size_t i = 0; i + 1 < tree->linkage.count; i++)
        table_add(table, i, &tree->linkage.merges[i]);
}

static void add_clusters(Page *page, const Dendrogram *tree) {
    static const Column columns[] = {
        {"run", .get = line_run},
        {"cluster", .format = FORMAT_INTEGER, .get = line_cluster},
        {"typical_run", .get = line_typical},
        {"size", .format = FORMAT_INTEGER, .get = line_size},
        {0},
    };
    Table *table = table_new_data(page, columns);
    for (size_t line = 0; line < tree->linkage.count; line++)
        table_add(table, line, &tree->lines[line]);
}

static void add_branches(Page *page, const Dendrogram *tree) {
    BranchesLeaf *leaves = ARENA_NEW(&page->arena, BranchesLeaf, tree->linkage.count);
    for (size_t i = 0; i < tree->linkage.count; i++) {
        const DendrogramLine *line = &tree->lines[i];
        const size_t number = line->cluster->number;
        const char *name =
            number ? arena_format(&page->arena, "%zu: %s", number, line->cluster->typical->run->label) : "alone";
        const Style style = (Style)(number ? look_series(number - 1) | STYLE_LINE : ROLE_DIM);
        leaves[i] =
            (BranchesLeaf){line->print->run->label, name, line->print->run->id, style, line->height, line->joins};
    }
    Branches *branches = branches_new(page);
    *branches = (Branches){branches->block, leaves, tree->linkage.count, "degrees", tree->cut};
    branches->block->context = tree;
    branches->block->link = open_cluster;
    branches->block->detail = describe_line;
    branches->block->explain = explain_line;
}

static bool build_dendrogram(Build *build) {
    FingerprintSet *set = settings_load(build);
    Dendrogram *tree = ARENA_NEW(build->arena, Dendrogram, 1);
    if (!set || !dendrogram_study(build->analysis, set, settings_degrees(build, "cut", set), tree))
        return false;
    settings_step_siblings(build->page, set);
    wording_state_context(build->page, set, "average linkage");
    if (tree->linkage.count < 2) {
        page_finding(build->page, "A tree needs two runs with an angle between them, and there are none here.");
    } else {
        state_finding(build->page, tree);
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
    SIMILARITY_VIEW,
    .options = (const Option[]){{"cut", OPTION_REAL, "DEGREES",
                                 .help = "cut the tree here; by default at the threshold for similar runs", .key = 'c',
                                 .maximum = 180},
                                {"table", OPTION_CHOICE, "merges|clusters", "merges", .help = "what CSV and JSON hold"},
                                {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "heatmap", "open the angles inside the run's cluster"}, {0}},
    .steps = "group",
    .build = build_dendrogram,
};
