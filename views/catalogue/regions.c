#include "analysis/studies/profile/location_values.h"
#include "analysis/studies/profile/profile_rows.h"
#include "analysis/studies/profile/scalasca.h"
#include "base/files.h"
#include "base/task.h"
#include "base/text.h"
#include "store/sink.h"
#include "views/catalogue/region_spread.h"
#include "views/widgets/table.h"

typedef struct {
    const Profile *profile;
    ProfileValues chosen, time, visits, sent, received;
    Scalasca scalasca;
    bool is_tree, shows_time; // whether the chosen metric is time
    ProfileRows rows;
} RegionsPage;

static void open_spread(const void *context, Spot spot, Link *link) {
    const RegionsPage *listing = context;
    if (link->key != LINK_ENTER)
        return;
    const ProfileRow *row = &listing->rows.items[spot.row];
    link_open(link, "regions");
    link_add_run(link, listing->profile->run->id);
    link_keep(link, "metric");
    profile_link_entry(listing->profile, row->entry, link);
    if (listing->is_tree && row->of->path_count > 1)
        link_set(link, "path", number_fixed((double)row->node, 0).text);
}

static void add_source(const Region *region, const char *before, const char *file, Buffer *out) {
    if (*region->file && !text_equal_nocase(region->file, region->paradigm)) // Score-P says that MPI's file is MPI
        buffer_format(out, region->line ? "%s%s:%d" : "%s%s", before, file, region->line);
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const RegionsPage *listing = context;
    const ProfileRow *row = &listing->rows.items[spot.row];
    const Region *region = row->of->region;
    const double visits = profile_row_value(row, &listing->visits), time = profile_row_value(row, &listing->time);
    const double sent = profile_row_value(row, &listing->sent);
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
    const RegionsPage *listing = context;
    const ProfileValues *chosen = &listing->chosen;
    const ProfileRow *row = &listing->rows.items[spot.row];
    const ProfileEntry *entry = row->of;
    const Scalasca *scalasca = &listing->scalasca;
    const double critical_path_s = profile_row_value(row, &scalasca->critical_path),
                 delay_s = profile_row_value(row, &scalasca->delay);
    const double value = profile_row_value(row, chosen);
    buffer_add(out, entry->region->name);
    add_source(entry->region, "\n", entry->region->file, out);
    buffer_format(out, "\n\nExclusive %s: %s, the %s over all locations", chosen->metric.name,
                  profile_text(&chosen->metric, value).text, run_aggregation_name(chosen->metric.aggregation));
    if (listing->is_tree)
        buffer_format(out, " on call path %zu.\nInclusive, with all that it calls: %s.\n", row->node,
                      profile_text(&chosen->metric, row->inclusive).text);
    else
        buffer_format(out, " and %zu call path%s.\n", entry->path_count, text_plural(entry->path_count));
    if (!isnan(profile_share(chosen, value)))
        buffer_format(out, "share = exclusive / total of all regions = %s / %s = %s\n",
                      profile_text(&chosen->metric, value).text, profile_text(&chosen->metric, chosen->total).text,
                      number_percent(profile_share(chosen, value)).text);
    if (!isnan(critical_path_s))
        buffer_format(out, "Scalasca puts %s of the critical path's %s here.\n", number_seconds(critical_path_s).text,
                      number_seconds(scalasca->critical_path.total).text);
    if (!isnan(delay_s))
        buffer_format(out,
                      "Delay costs, the waiting elsewhere that it causes directly or in turn: %s of %s, the sum of "
                      "Scalasca's short-term and long-term delay metrics.\n",
                      number_seconds(delay_s).text, number_seconds(scalasca->delay.total).text);
    buffer_format(out, "\nIts paradigm '%s' and role '%s' put it in the group %s%s%s. The POP metrics %s.",
                  entry->region->paradigm, entry->region->role, entry->class.group, *entry->class.subgroup ? ", " : "",
                  entry->class.subgroup, uses[entry->class.use]);
    if (*scalasca->types[row->entry])
        buffer_format(out, " Its type in scorep-score's terms is %s.", scalasca->types[row->entry]);
}

// Most regions send nothing, and a column of n/a would hide the few that do.
static Cell sparse(double number) {
    return (Cell){number, isnan(number) ? "" : NULL};
}

GETTER(get_region, ProfileRow, cell_styled(cell_text(item->of->region->name), item->is_hot ? ROLE_STRONG : ROLE_PLAIN))
GETTER(get_group, ProfileRow,
       cell_styled(cell_text(item->of->class.group), profile_style(&item->of->class) | STYLE_LINE))
GETTER(get_subgroup, ProfileRow, cell_styled(cell_text(item->of->class.subgroup), ROLE_DIM))
GETTER(get_paradigm, ProfileRow, cell_text(item->of->region->paradigm))
GETTER(get_meter, ProfileRow, cell_styled(cell_number(item->inclusive), profile_style(&item->of->class)))
GETTER(get_type, ProfileRow, cell_text(((const Scalasca *)column->context)->types[item->entry]))
GETTER(get_text, ProfileRow, cell_text(column->context))
// The context of these is a ProfileValues.
GETTER(get_value, ProfileRow, cell_number(profile_row_value(item, column->context)))
GETTER(get_share, ProfileRow, cell_number(profile_share(column->context, profile_row_value(item, column->context))))
GETTER(get_sparse, ProfileRow, sparse(profile_row_value(item, column->context)))
GETTER(get_sparse_share, ProfileRow, sparse(get_share(item, column, arena).number))
GETTER(get_inclusive_share, ProfileRow, cell_number(profile_share(column->context, item->inclusive)))

static void add_columns(Table *table, const RegionsPage *listing) {
    const ProfileValues *chosen = &listing->chosen;
    const Scalasca *scalasca = &listing->scalasca;
    const Metric *metric = &chosen->metric;
    const bool is_tree = listing->is_tree, shows_time = listing->shows_time;
    const Format format = shows_time ? FORMAT_SECONDS : profile_format(metric);
    const unsigned for_time = shows_time ? 0 : COLUMN_EXPORT_ONLY, for_other = shows_time ? COLUMN_EXPORT_ONLY : 0;
    const unsigned for_shares = isnan(profile_share(chosen, 1)) ? COLUMN_EXPORT_ONLY : 0;
    const bool is_analysis = shows_time && (scalasca->critical_path.total > 0 || scalasca->delay.total > 0);
    const unsigned for_analysis = is_analysis ? 0 : COLUMN_EXPORT_ONLY,
                   for_groups = is_tree || is_analysis ? COLUMN_SPARE : 0;
    const unsigned for_visits = text_equal(metric->name, "visits") ? COLUMN_EXPORT_ONLY
                                : is_analysis                      ? COLUMN_SPARE
                                                                   : COLUMN_OPTIONAL;
    const unsigned for_links = COLUMN_EXPORT_ONLY | COLUMN_ASCENDING;
    const Column columns[] = {
        {"region", NULL, FORMAT_NAME, COLUMN_LABEL, get_region},
        {"group", .flags = for_groups, get_group},
        {"subgroup", .flags = for_groups, get_subgroup},
        {"visits", NULL, FORMAT_COUNT, for_visits, get_sparse, .context = &listing->visits},
        {"time_s", is_tree ? "excl s" : "time s", FORMAT_SECONDS, for_time, get_value, .context = &listing->time},
        {"share", "%", FORMAT_PERCENT, for_time, get_share, .context = &listing->time},
        {"bytes_sent", "sent", FORMAT_BYTES, COLUMN_SPARE | for_time, get_sparse, .context = &listing->sent},
        {"bytes_received", "received", FORMAT_BYTES, COLUMN_SPARE | for_time, get_sparse,
         .context = &listing->received},
        {"paradigm", .flags = COLUMN_EXPORT_ONLY, get_paradigm},
        {"metric", .flags = COLUMN_EXPORT_ONLY, get_text, .context = metric->name},
        {"value", is_tree ? "excl" : metric->name, format, for_other, get_sparse, .context = chosen},
        {"value_share", "%", FORMAT_PERCENT, for_other | for_shares, get_sparse_share, .context = chosen},
        {is_tree ? "inclusive" : NULL, shows_time ? "incl s" : "incl", format, MEMBER(ProfileRow, inclusive)},
        {is_tree ? "inclusive_share" : NULL, "%", FORMAT_PERCENT, for_shares, get_inclusive_share, .context = chosen},
        {is_tree ? "path" : NULL, NULL, FORMAT_INTEGER, for_links, MEMBER(ProfileRow, node)},
        {is_tree ? "parent" : NULL, NULL, FORMAT_INTEGER, for_links, MEMBER(ProfileRow, parent)},
        {is_tree ? "depth" : NULL, NULL, FORMAT_INTEGER, for_links, MEMBER(ProfileRow, depth)},
        {"type", .flags = COLUMN_EXPORT_ONLY, get_type, .context = scalasca},
        {"critical_path_s", "critical s", FORMAT_SECONDS, for_analysis, get_sparse,
         .context = &scalasca->critical_path},
        {"delay_s", "delay s", FORMAT_SECONDS, for_analysis, get_sparse, .context = &scalasca->delay},
        {"meter", "", FORMAT_METER, 0, get_meter, .full = listing->rows.largest},
    };
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (columns[i].name)
            table_add_column(table, &columns[i]);
    table->sort = is_tree ? "inclusive" : shows_time ? "time_s" : "value";
}

static void add_table(Page *page, const RegionsPage *listing) {
    const ProfileRows *rows = &listing->rows;
    Table *table = table_new(page, NULL);
    add_columns(table, listing);
    table->block->context = listing;
    table->block->link = open_spread;
    table->block->detail = describe;
    table->block->explain = explain;
    // A list that doubles its way up to a million rows leaves as much behind as it holds.
    table->rows.items = ARENA_NEW(&page->arena, TableRow, rows->count);
    table->rows.capacity = rows->count;
    bool has_calls = false;
    for (const ProfileRow *row = rows->items; row < rows->items + rows->count && !task_cancelled(); row++) {
        TableRow *added = table_add(table, listing->is_tree ? row->node : row->of->key, row);
        added->depth = row->depth;
        added->is_folded = listing->is_tree && !row->is_hot;
        has_calls |= row->depth > 0;
    }
    if (listing->is_tree && !has_calls && rows->count > 1)
        page_note(page, "This profile is flat: it does not say who called whom.");
}

// Adds "; X has 30% of the critical path" and the like. `subject` is the entry that the sentence has just named.
static void add_leaders(const Scalasca *scalasca, const Profile *profile, size_t subject, Arena *arena, Buffer *out) {
    const struct {
        const ProfileValues *values;
        const char *words;
    } parts[] = {{&scalasca->critical_path, "the critical path"}, {&scalasca->delay, "the delay costs"}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!(parts[i].values->total > 0))
            continue;
        const size_t top = profile_top(profile, parts[i].values);
        if (top == subject)
            buffer_add(out, " and");
        else
            buffer_format(out, "; %s has", profile_short_name(profile->entries.items[top].region->name, arena));
        buffer_format(out, " %s of %s", number_percent(parts[i].values->by_entry[top] / parts[i].values->total).text,
                      parts[i].words);
        subject = top;
    }
}

static void state_finding(Build *build, const RegionsPage *listing) {
    const ProfileValues *chosen = &listing->chosen;
    const Metric *metric = &chosen->metric;
    const ProfileRow *top = listing->rows.top;
    if (!top) {
        page_finding(build->page, "No %s has any %s.", listing->is_tree ? "call path" : "region", metric->name);
        return;
    }
    const char *name = profile_short_name(top->of->region->name, build->arena);
    const double value = profile_row_value(top, chosen), share = profile_share(chosen, value);
    const NumberText amount = isnan(share) ? profile_text(metric, value) : number_percent(share);
    Buffer leaders = {0};
    if (listing->shows_time)
        add_leaders(&listing->scalasca, listing->profile, top->entry, build->arena, &leaders);
    if (listing->is_tree)
        page_finding(build->page, "The hot path ends in %s, which itself has %s of %s%s.", name, amount.text,
                     isnan(share) ? "" : "the ", metric->name);
    else if (isnan(share))
        page_finding(build->page, "%s has the largest %s, %s.", name, metric->name, amount.text);
    else if (leaders.length)
        page_finding(build->page, "%s leads with %s of the time%s.", name, amount.text, buffer_text(&leaders));
    else
        page_finding(build->page, "%s leads %zu region%s, with %s of the %s (%s in all).", name, listing->rows.count,
                     text_plural(listing->rows.count), amount.text, metric->name,
                     profile_text(metric, chosen->total).text);
    buffer_free(&leaders);
}

static const char *choose_metric(Build *build, const Profile *profile) {
    const char *wanted = options_text(build->options, "metric");
    const Names names = profile_metric_names(build->analysis, profile, wanted);
    for (size_t i = 0; i < names.count; i++)
        page_add_step(build->page, "metric", names.items[i]);
    const size_t chosen = location_values_choose(build->analysis, profile->run, &names, wanted, PROFILE_WHOLE_RUN);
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

static ProfileValues values_if_held(Build *build, const Profile *profile, const char *metric) {
    const bool is_held = read_find_metric(&profile->metrics, metric) != NO_INDEX;
    return is_held ? profile_values(profile, build->store, metric, build->arena) : PROFILE_NO_VALUES;
}

static bool build_regions(Build *build) {
    RegionsPage *listing = ARENA_NEW(build->arena, RegionsPage, 1);
    const Profile *profile = listing->profile = profile_load(build->analysis, build->runs.items);
    const char *metric = profile ? choose_metric(build, profile) : NULL;
    if (!metric)
        return false;
    listing->chosen = profile_values(profile, build->store, metric, build->arena);
    add_notes(build, profile, &listing->chosen.metric);
    if (options_given(build->options, "region") || options_given(build->options, "path"))
        return region_spread_build(build, profile, &listing->chosen);
    listing->is_tree = options_given(build->options, "tree");
    page_context(build->page, "%s; %s%s over %s", build->page->context, listing->is_tree ? "" : "exclusive, ",
                 run_aggregation_name(listing->chosen.metric.aggregation),
                 profile->run->threads > 1 ? "threads" : "ranks");
    listing->shows_time = text_equal(metric, "time");
    listing->time = listing->shows_time ? listing->chosen : values_if_held(build, profile, "time");
    listing->visits = values_if_held(build, profile, "visits");
    listing->sent = values_if_held(build, profile, "bytes_sent");
    listing->received = values_if_held(build, profile, "bytes_received");
    if (!scalasca_read(build->analysis, profile, &listing->scalasca) || !task_check(build->error))
        return false;
    listing->rows = (listing->is_tree ? profile_rows_tree : profile_rows_flat)(profile, &listing->chosen, build->arena);
    add_table(build->page, listing);
    state_finding(build, listing);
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
