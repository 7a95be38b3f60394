#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"
#include "store/sink.h"
#include "views/catalogue/located.h"
#include "views/catalogue/scalasca.h"
#include "views/catalogue/spread.h"
#include "views/widgets/table.h"

typedef struct {
    const Profile *profile;
    ProfileValues chosen, time, visits, sent, received;
    Scalasca scalasca;
    const char **types;       // scorep-score's, by entry
    bool is_tree, shows_time; // whether the chosen metric is time
    double *inclusive;        // in a tree, by node: the chosen metric with all below the node
    LIST(size_t) rows;        // the node, or in a flat list the entry, that each row stands for
} Listing;

static double value_at(const Listing *listing, const ProfileValues *values, size_t item) {
    return listing->is_tree ? values->by_node[item] : values->by_entry[item];
}

static size_t entry_at(const Listing *listing, size_t item) {
    return listing->is_tree ? listing->profile->entry_of_node[item] : item;
}

static void open_spread(const void *context, Spot spot, Link *link) {
    const Listing *listing = context;
    if (link->key != LINK_ENTER)
        return;
    const size_t item = listing->rows.items[spot.row], entry = entry_at(listing, item);
    link_open(link, "regions");
    link_add_run(link, listing->profile->run->id);
    link_keep(link, "metric");
    profile_link_entry(listing->profile, entry, link);
    if (listing->is_tree && listing->profile->entries.items[entry].path_count > 1)
        link_set(link, "path", number_fixed((double)item, 0).text);
}

static void add_source(const Region *region, const char *before, const char *file, Buffer *out) {
    if (*region->file && !text_equal_nocase(region->file, region->paradigm)) // Score-P says that MPI's file is MPI
        buffer_format(out, region->line ? "%s%s:%d" : "%s%s", before, file, region->line);
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const Listing *listing = context;
    const size_t item = listing->rows.items[spot.row];
    const Region *region = listing->profile->entries.items[entry_at(listing, item)].region;
    const double visits = value_at(listing, &listing->visits, item), time = value_at(listing, &listing->time, item);
    const double sent = value_at(listing, &listing->sent, item);
    buffer_add(out, region->name);
    if (visits > 0)
        buffer_format(out, ": %s visit%s", number_count(visits).text, visits == 1 ? "" : "s");
    if (visits > 1 && !isnan(time))
        buffer_format(out, " of %s", number_seconds(time / visits).text);
    if (sent > 0)
        buffer_format(out, "; sent %s", number_bytes(sent).text);
    add_source(region, "; ", files_base_name(region->file), out);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    static const char *const uses[] = {[USE_USEFUL] = "count its time as useful",
                                       [USE_NOT_USEFUL] = "count its time as not useful",
                                       [USE_OUTSIDE] = "leave it out, with all that it calls"};
    const Listing *listing = context;
    const ProfileValues *chosen = &listing->chosen;
    const size_t item = listing->rows.items[spot.row],
                 paths = listing->profile->entries.items[entry_at(listing, item)].path_count;
    const ProfileEntry *entry = &listing->profile->entries.items[entry_at(listing, item)];
    const double value = value_at(listing, chosen, item);
    buffer_add(out, entry->region->name);
    add_source(entry->region, "\n", entry->region->file, out);
    buffer_format(out, "\n\nExclusive %s: %s, the %s over all locations", chosen->metric.name,
                  profile_text(&chosen->metric, value).text, run_aggregation_name(chosen->metric.aggregation));
    if (listing->is_tree)
        buffer_format(out, " on call path %zu.\nInclusive, with all that it calls: %s.\n", item,
                      profile_text(&chosen->metric, listing->inclusive[item]).text);
    else
        buffer_format(out, " and %zu call path%s.\n", paths, text_plural(paths));
    if (!isnan(profile_share(chosen, value)))
        buffer_format(out, "share = exclusive / total of all regions = %s / %s = %s\n",
                      profile_text(&chosen->metric, value).text, profile_text(&chosen->metric, chosen->total).text,
                      number_percent(profile_share(chosen, value)).text);
    scalasca_explain(&listing->scalasca, value_at(listing, &listing->scalasca.critical_path, item),
                     value_at(listing, &listing->scalasca.delay, item), out);
    buffer_format(out, "\nIts paradigm '%s' and role '%s' put it in the group %s%s%s. The POP metrics %s.",
                  entry->region->paradigm, entry->region->role, entry->class.group, *entry->class.subgroup ? ", " : "",
                  entry->class.subgroup, uses[entry->class.use]);
    if (*listing->types[entry_at(listing, item)])
        buffer_format(out, " Its type in scorep-score's terms is %s.", listing->types[entry_at(listing, item)]);
}

static void add_columns(Table *table, const Listing *listing, double largest) {
    const Metric *metric = &listing->chosen.metric;
    const bool is_tree = listing->is_tree, shows_time = listing->shows_time;
    const Format format = shows_time ? FORMAT_SECONDS : profile_format(metric);
    const unsigned for_time = shows_time ? 0 : COLUMN_EXPORT_ONLY, for_other = shows_time ? COLUMN_EXPORT_ONLY : 0;
    const unsigned for_shares = isnan(profile_share(&listing->chosen, 1)) ? COLUMN_EXPORT_ONLY : 0;
    const bool is_analysis = shows_time && scalasca_is_present(&listing->scalasca);
    const unsigned for_analysis = is_analysis ? 0 : COLUMN_EXPORT_ONLY;
    const Column columns[] = {
        {"region", .format = FORMAT_NAME, .flags = COLUMN_LABEL},
        {"group", .flags = is_tree || is_analysis ? COLUMN_SPARE : 0},
        {"subgroup", .flags = is_tree || is_analysis ? COLUMN_SPARE : 0},
        {"visits", .format = FORMAT_COUNT,
         .flags = text_equal(metric->name, "visits") ? COLUMN_EXPORT_ONLY
                  : is_analysis                      ? COLUMN_SPARE
                                                     : COLUMN_OPTIONAL},
        {"time_s", is_tree ? "excl s" : "time s", FORMAT_SECONDS, for_time},
        {"share", "%", FORMAT_PERCENT, for_time},
        {"bytes_sent", "sent", FORMAT_BYTES, COLUMN_SPARE | for_time},
        {"bytes_received", "received", FORMAT_BYTES, COLUMN_SPARE | for_time},
        {"paradigm", .flags = COLUMN_EXPORT_ONLY},
        {"metric", .flags = COLUMN_EXPORT_ONLY},
        {"value", is_tree ? "excl" : metric->name, format, for_other},
        {"value_share", "%", FORMAT_PERCENT, for_other | for_shares},
    };
    const Column tree_columns[] = {
        {"inclusive", shows_time ? "incl s" : "incl", .format = format},
        {"inclusive_share", "%", FORMAT_PERCENT, for_shares},
        {"path", .format = FORMAT_INTEGER, .flags = COLUMN_EXPORT_ONLY | COLUMN_ASCENDING},
        {"parent", .format = FORMAT_INTEGER, .flags = COLUMN_EXPORT_ONLY | COLUMN_ASCENDING},
        {"depth", .format = FORMAT_INTEGER, .flags = COLUMN_EXPORT_ONLY | COLUMN_ASCENDING},
    };
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_add_column(table, &columns[i]);
    for (size_t i = 0; i < COUNT_OF(tree_columns) && is_tree; i++)
        table_add_column(table, &tree_columns[i]);
    table_add_column(table, &(Column){"type", .flags = COLUMN_EXPORT_ONLY});
    table_add_column(table, &(Column){"critical_path_s", "critical s", FORMAT_SECONDS, for_analysis});
    table_add_column(table, &(Column){"delay_s", "delay s", FORMAT_SECONDS, for_analysis});
    table_add_column(table, &(Column){"meter", "", FORMAT_METER, .full = largest});
    table->sort = is_tree ? "inclusive" : shows_time ? "time_s" : "value";
}

static Table *new_table(Build *build, const Listing *listing, double largest) {
    Table *table = table_new(build->page, NULL);
    add_columns(table, listing, largest);
    table->block->context = listing;
    table->block->link = open_spread;
    table->block->detail = describe;
    table->block->explain = explain;
    return table;
}

// Most regions send nothing, and a column of n/a would hide the few that do.
static void add_sparse(Table *table, double number) {
    table_number(table, number)->text = isnan(number) ? "" : NULL;
}

// Adds a row with the cells that the flat list and the tree share.
static TableRow *add_row(Table *table, Listing *listing, size_t item, uint64_t key) {
    const ProfileEntry *entry = &listing->profile->entries.items[entry_at(listing, item)];
    const double time = value_at(listing, &listing->time, item), value = value_at(listing, &listing->chosen, item);
    ARENA_PUSH(table->arena, &listing->rows, item);
    TableRow *row = table_row(table, key);
    table_text(table, entry->region->name);
    table_text(table, entry->class.group)->style = profile_style(&entry->class) | STYLE_LINE;
    table_text(table, entry->class.subgroup)->style = ROLE_DIM;
    add_sparse(table, value_at(listing, &listing->visits, item));
    table_number(table, time);
    table_number(table, profile_share(&listing->time, time));
    add_sparse(table, value_at(listing, &listing->sent, item));
    add_sparse(table, value_at(listing, &listing->received, item));
    table_text(table, entry->region->paradigm);
    table_text(table, listing->chosen.metric.name);
    add_sparse(table, value);
    add_sparse(table, profile_share(&listing->chosen, value));
    return row;
}

// The cells that end a row of either.
static void end_row(Table *table, const Listing *listing, size_t item, double meter) {
    const size_t entry = entry_at(listing, item);
    table_text(table, listing->types[entry]);
    add_sparse(table, value_at(listing, &listing->scalasca.critical_path, item));
    add_sparse(table, value_at(listing, &listing->scalasca.delay, item));
    table_number(table, meter)->style = profile_style(&listing->profile->entries.items[entry].class);
}

static void add_flat(Build *build, Listing *listing) {
    const Profile *profile = listing->profile;
    const ProfileValues *chosen = &listing->chosen;
    const size_t top = profile_top(profile, chosen);
    Table *table = new_table(build, listing, top == NO_INDEX ? 1 : chosen->by_entry[top]);
    for (size_t i = 0; i < profile->entries.count && !task_cancelled(); i++) {
        const ProfileEntry *entry = &profile->entries.items[i];
        if (isnan(chosen->by_entry[i]) && (!listing->shows_time || entry->path_count == 0))
            continue;
        add_row(table, listing, i, entry->key);
        end_row(table, listing, i, chosen->by_entry[i]);
    }
    if (top == NO_INDEX) {
        page_finding(build->page, "No region has any %s.", chosen->metric.name);
        return;
    }
    const char *name = profile_short_name(profile->entries.items[top].region->name, build->arena);
    const double share = profile_share(chosen, chosen->by_entry[top]);
    Buffer leaders = {0};
    if (listing->shows_time)
        scalasca_add_leaders(&listing->scalasca, profile, top, build->arena, &leaders);
    if (isnan(share))
        page_finding(build->page, "%s has the largest %s, %s.", name, chosen->metric.name,
                     profile_text(&chosen->metric, chosen->by_entry[top]).text);
    else if (leaders.length)
        page_finding(build->page, "%s leads with %s of the time%s.", name, number_percent(share).text,
                     buffer_text(&leaders));
    else
        page_finding(build->page, "%s leads %zu region%s, with %s of the %s (%s in all).", name, table->rows.count,
                     text_plural(table->rows.count), number_percent(share).text, chosen->metric.name,
                     profile_text(&chosen->metric, chosen->total).text);
    buffer_free(&leaders);
}

// The links of a tree whose parents merely come before their children. Place `count` is the roots' parent.
typedef struct {
    size_t *first_child, *next_sibling;
    size_t *heaviest_child;
} Branches;

static Branches link_branches(Listing *listing, Arena *arena, Arena *scratch) {
    const size_t count = listing->profile->tree.nodes.count;
    const Branches branches = {ARENA_NEW(scratch, size_t, count + 1), ARENA_NEW(scratch, size_t, count),
                               ARENA_NEW(scratch, size_t, count + 1)};
    double *inclusive = listing->inclusive = ARENA_NEW(arena, double, count + 1);
    for (size_t node = 0; node <= count; node++) {
        branches.first_child[node] = branches.heaviest_child[node] = NO_INDEX;
        inclusive[node] = node < count ? listing->chosen.by_node[node] : (double)NAN;
    }
    for (size_t node = count; node-- > 0;) {
        if (isnan(inclusive[node]) && !listing->shows_time)
            continue;
        const size_t parent = MIN_OF(listing->profile->tree.nodes.items[node].parent, count);
        size_t *heaviest = &branches.heaviest_child[parent];
        inclusive[parent] = run_join(listing->chosen.metric.aggregation, inclusive[parent], inclusive[node]);
        branches.next_sibling[node] = branches.first_child[parent];
        branches.first_child[parent] = node;
        if (!isnan(inclusive[node]) && (*heaviest == NO_INDEX || inclusive[node] >= inclusive[*heaviest]))
            *heaviest = node;
    }
    return branches;
}

// The hot path follows the heaviest callee for as long as that outweighs the caller's own value.
static bool *follow_hot_path(Build *build, const Listing *listing, const Branches *branches, Arena *scratch) {
    const Profile *profile = listing->profile;
    const ProfileValues *chosen = &listing->chosen;
    bool *is_hot = ARENA_NEW(scratch, bool, profile->tree.nodes.count);
    size_t end = branches->heaviest_child[profile->tree.nodes.count];
    if (end == NO_INDEX) {
        page_finding(build->page, "No call path has any %s.", chosen->metric.name);
        return is_hot;
    }
    for (size_t next = end; next != NO_INDEX; next = branches->heaviest_child[end]) {
        if (next != end && listing->inclusive[next] < chosen->by_node[end])
            break;
        is_hot[end = next] = true;
    }
    const double value = chosen->by_node[end], share = profile_share(chosen, value);
    page_finding(build->page, "The hot path ends in %s, which itself has %s of %s%s.",
                 profile_short_name(profile->entries.items[profile->entry_of_node[end]].region->name, build->arena),
                 isnan(share) ? profile_text(&chosen->metric, value).text : number_percent(share).text,
                 isnan(share) ? "" : "the ", chosen->metric.name);
    return is_hot;
}

static void add_tree_row(Table *table, Listing *listing, size_t node, int depth, bool is_hot) {
    const Profile *profile = listing->profile;
    const size_t parent = profile->tree.nodes.items[node].parent;
    TableRow *row = add_row(table, listing, node, node);
    row->depth = depth;
    row->is_folded = !is_hot;
    row->cells[0].style = is_hot ? ROLE_STRONG : ROLE_PLAIN;
    table_number(table, listing->inclusive[node]);
    table_number(table, profile_share(&listing->chosen, listing->inclusive[node]));
    table_number(table, (double)node);
    table_number(table, parent == NO_INDEX ? (double)NAN : (double)parent);
    table_number(table, depth);
    end_row(table, listing, node, listing->inclusive[node]);
}

static void add_tree(Build *build, Listing *listing) {
    Arena scratch = {0};
    const Node *nodes = listing->profile->tree.nodes.items;
    const size_t count = listing->profile->tree.nodes.count;
    const Branches branches = link_branches(listing, build->arena, &scratch);
    const bool *is_hot = follow_hot_path(build, listing, &branches, &scratch);
    const size_t heaviest = branches.heaviest_child[count];
    Table *table = new_table(build, listing, heaviest == NO_INDEX ? 1 : listing->inclusive[heaviest]);
    int depth = 0, deepest = 0;
    for (size_t node = branches.first_child[count]; node != NO_INDEX && !task_cancelled();) {
        add_tree_row(table, listing, node, depth, is_hot[node]);
        if (branches.first_child[node] != NO_INDEX) {
            node = branches.first_child[node];
            depth++;
            deepest = MAX_OF(deepest, depth);
            continue;
        }
        for (; node != NO_INDEX && branches.next_sibling[node] == NO_INDEX; depth--)
            node = nodes[node].parent;
        node = node == NO_INDEX ? NO_INDEX : branches.next_sibling[node];
    }
    if (deepest == 0 && table->rows.count > 1)
        page_note(build->page, "This profile is flat: it does not say who called whom.");
    arena_free(&scratch);
}

// A metric without values by region is not on offer, but may be named.
static const char *choose_metric(Build *build, const Profile *profile) {
    const char *fallback = profile_default_metric(profile, build->store);
    const char *wanted = options_text(build->options, "metric");
    Names names = {0};
    if (fallback)
        names_add(&names, build->arena, fallback);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const char *name = profile->metrics.items[i].name;
        const bool is_wanted = wanted && text_equal_nocase(name, wanted);
        if (names_find(&names, name) == NO_INDEX && (is_wanted || profile_is_by_region(profile, build->store, i)))
            names_add(&names, build->arena, name);
    }
    for (size_t i = 0; i < names.count; i++)
        page_add_step(build->page, "metric", names.items[i]);
    const size_t chosen = located_choose(build, &names, wanted, LOCATED_WHOLE_RUN);
    return chosen < names.count ? names.items[chosen] : NULL;
}

static void add_notes(Build *build, const Profile *profile, const Metric *metric) {
    analysis_note_runs(build->analysis, profile->run, 1, "profile");
    if (metric->origin == ORIGIN_SIMULATED || metric->origin == ORIGIN_REPORTED || metric->origin == ORIGIN_TYPED ||
        (metric->origin == ORIGIN_SAMPLED && !run_has(profile->run, "notes")))
        page_note(build->page, "The values of %s are %s.", metric->name, run_origin_name(metric->origin));
    if (!text_equal(metric->name, "time"))
        page_context(build->page, "%s; %s", build->page->context, metric->name);
}

static bool build_regions(Build *build) {
    Listing *listing = ARENA_NEW(build->arena, Listing, 1);
    const Profile *profile = listing->profile = profile_read(build);
    const char *metric = profile ? choose_metric(build, profile) : NULL;
    if (!metric)
        return false;
    listing->chosen = profile_values(profile, build->store, metric, build->arena);
    add_notes(build, profile, &listing->chosen.metric);
    if (options_given(build->options, "region") || options_given(build->options, "path"))
        return spread_build(build, profile, &listing->chosen);
    listing->is_tree = options_given(build->options, "tree");
    page_context(build->page, "%s; %s%s over %s", build->page->context, listing->is_tree ? "" : "exclusive, ",
                 run_aggregation_name(listing->chosen.metric.aggregation),
                 profile->run->threads > 1 ? "threads" : "ranks");
    listing->shows_time = text_equal(metric, "time");
    listing->time = listing->shows_time ? listing->chosen : profile_values(profile, build->store, "time", build->arena);
    listing->visits = profile_values(profile, build->store, "visits", build->arena);
    listing->sent = profile_values(profile, build->store, "bytes_sent", build->arena);
    listing->received = profile_values(profile, build->store, "bytes_received", build->arena);
    listing->scalasca = scalasca_read(profile, build->store, build->arena);
    if (!task_check(build->error))
        return false;
    listing->types = profile_score_types(profile, build->arena);
    if (listing->is_tree)
        add_tree(build, listing);
    else
        add_flat(build, listing);
    return true;
}

const View regions_view = {
    .name = "regions",
    .summary = "show where a run spends its time, by region or as a call tree",
    .manual =
        "One row for each region, with its paradigm group and subgroup, its visits, its exclusive time summed over all "
        "ranks and threads, its share of the total, and the bytes that it sent and received where they are known. "
        "Regions of one name and paradigm are one row. A name that is too long is folded on screen only. The time of "
        "idle threads belongs to no region. With --metric, the list holds the regions that have that metric, which CSV "
        "gives in the columns metric, value and value_share.\n\n"
        "The CSV column type is the region's type as scorep-score gives it: MPI, OMP, COM, USR and so on. A Scalasca "
        "trace analysis fills critical_path_s, the region's time on the critical path, and delay_s, the waiting "
        "elsewhere that it causes; --sort delay_s puts the causes first.\n\n"
        "With --tree there is one row for each call path, with its exclusive and inclusive value; CSV adds inclusive, "
        "inclusive_share, path, parent and depth. In the TUI the tree opens along its hot path.\n\n"
        "With --region or --path the page shows the exclusive value on each rank and thread, with the mean, the "
        "extremes and the imbalance. Its CSV columns are rank, thread, kind, host, visits, metric, value and "
        "above_mean.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = "profile",
    .lack = "a profile of regions; record a run, or import a .cubex file",
    .tab = '3',
    .options =
        (const Option[]){
            {"tree", OPTION_FLAG, .help = "show the call tree instead of the flat list", .key = 't'},
            {"metric", OPTION_TEXT, "NAME", .help = "show this metric instead of time, such as visits or bytes_sent"},
            {"region", OPTION_TEXT, "NAME",
             .help = "show this region's spread over ranks and threads; a unique part of its name will do"},
            {"paradigm", OPTION_TEXT, "NAME", .help = "with --region: choose among regions of one name, such as mpi"},
            {"path", OPTION_INTEGER, "N", .help = "show the spread of one call path, as the tree's CSV numbers it",
             .maximum = SINK_NODE_LIMIT},
            {0},
        },
    .keys = (const ViewKey[]){{LINK_ENTER, "spread", "show the region's spread over ranks and threads"}, {0}},
    .steps = "metric",
    .build = build_regions,
};
