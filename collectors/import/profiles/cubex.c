// Score-P and Scalasca profiles in the CUBE4 format. Only four rows of values are in memory at a time.
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/phrase.h"
#include "base/task.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/profiles/cube_rows.h"
#include "store/datasets/pop_times.h"

enum { PROGRESS_NODES = 64, NAMES_SHOWN = 8 };
// An exclusive value this near zero, relative to the inclusive one, is rounding.
#define ROUNDING 1e-12

typedef struct {
    Input *input;
    Arena *arena;
    Sink *sink;
    Run *run;
    Error *error;
    Tar tar;
    CubeAnchor anchor;
    size_t *subtree_end;        // by node: the first node after all that it calls
    size_t *inclusive_position; // by node: its place in the walk that inclusive metrics are stored in
    double *row, *operand, *callees, *root_time;
    const CubeMetric *time; // what a region list shows; may be NULL
    bool is_sampled;
    Names metric_names;
    int ranks;
} CubeFile;

// One metric on its way into the sink.
typedef struct {
    const CubeMetric *source;
    Metric metric;
    size_t index;
    CubeRows rows;
    bool is_inclusive;
    bool keeps_zeros; // other metrics are zero on most call paths, which are then left out
    size_t stored;
    double total;
} Transfer;

static Sniff sniff_cubex(const Input *input) {
    for (size_t at = 0; at < input->head_size; at += TAR_BLOCK) {
        const char *block = input->head + at;
        if (text_equal(block, "anchor.xml") || text_equal(block, "./anchor.xml") ||
            (at == 0 && text_equal(block, "remapping.spec")) ||
            (at > 0 && (text_starts(block, "CUBEX.") || text_starts(block, "ZCUBEX.")) && !input_is_text(input)))
            return SNIFF_YES;
    }
    return text_ends(input->name, ".cubex") || text_ends(input->name, ".cubex.gz") ? SNIFF_MAYBE : SNIFF_NO;
}

// Inclusive rows come root by root: the root, then for each node in document order all its children.
// That is not breadth first: A(B(D(F)), C(E)) gives A B C D F E.
static void plan_walks(CubeFile *profile) {
    const Node *nodes = profile->anchor.nodes.items;
    const size_t count = profile->anchor.nodes.count;
    size_t *end = profile->subtree_end = ARENA_NEW(profile->arena, size_t, count);
    size_t *position = profile->inclusive_position = ARENA_NEW(profile->arena, size_t, count);
    for (size_t node = count; node-- > 0;) {
        end[node] = MAX_OF(end[node], node + 1);
        if (nodes[node].parent != NO_INDEX)
            end[nodes[node].parent] = MAX_OF(end[nodes[node].parent], end[node]);
    }
    for (size_t node = 0, next = 0; node < count; node++) {
        if (nodes[node].parent == NO_INDEX)
            position[node] = next++;
        for (size_t child = node + 1; child < end[node]; child = end[child])
            position[child] = next++;
    }
}

// Since version 5, Score-P roots the call tree in an artificial region that is named after the executable.
static bool names_program(const Region *root) {
    return root->paradigm && text_equal(root->paradigm, "measurement") && text_equal(root->role, "artificial") &&
           !text_equal(root->name, "THREADS") && !text_equal(root->name, "TASKS") && !text_equal(root->name, "KERNELS");
}

// Every MPI function is defined, called or not, so only the regions of call paths are kept.
static void store_structure(CubeFile *profile) {
    const CubeAnchor *anchor = &profile->anchor;
    Run *run = profile->run;
    for (size_t i = 0; i < anchor->locations.count && sink_ok(profile->sink); i++) {
        sink_location(profile->sink, &anchor->locations.items[i]);
        if (text_equal(anchor->locations.items[i].kind, "thread"))
            profile->ranks = MAX_OF(profile->ranks, anchor->locations.items[i].rank + 1);
    }
    for (size_t i = 0; i < anchor->nodes.count && sink_ok(profile->sink); i++) {
        const Node *node = &anchor->nodes.items[i];
        const Region *region = &anchor->regions.items[node->region];
        sink_new_node(profile->sink, node->parent, sink_region(profile->sink, region));
        profile->is_sampled |= region->paradigm && text_equal(region->paradigm, "sampling");
        if (node->parent == NO_INDEX && !*run->app && names_program(region))
            run->app = files_base_name(region->name);
    }
    // "Linux" is what Score-P says when nobody has named the machine.
    run->machine = text_equal(anchor->machine, "Linux") ? "" : anchor->machine;
    sink_set(profile->sink, "creator", anchor->creator);
}

static bool is_readable(const CubeMetric *metric) {
    return cube_rows_type(metric) && !text_has_nocase(metric->type, "DERIVED");
}

// In a remapped Scalasca summary, time takes in idle threads, and its child execution does not.
static const CubeMetric *find_time(const CubeAnchor *anchor) {
    const CubeMetric *metrics = anchor->metrics.items, *time = NULL;
    for (size_t i = 0; i < anchor->metrics.count; i++) {
        const CubeMetric *metric = &metrics[i];
        if (!is_readable(metric))
            continue;
        if (text_equal(metric->name, "execution") && metric->parent != NO_INDEX &&
            text_equal(metrics[metric->parent].name, "time"))
            return metric;
        if (text_equal(metric->name, "time") && !time)
            time = metric;
    }
    return time;
}

static Metric describe_metric(CubeFile *profile, const CubeMetric *source) {
    const char *name = *source->name ? source->name : "unnamed";
    if (source == profile->time)
        name = "time";
    else if (text_equal(name, "time"))
        name = "time_with_idle";
    else if (text_equal(name, "bytes_rcvd"))
        name = "bytes_received";
    if (names_find(&profile->metric_names, name) != NO_INDEX)
        name = arena_format(profile->arena, "%s#%zu", name, profile->metric_names.count);
    names_add(&profile->metric_names, profile->arena, name);
    const char *unit = source->unit;
    if (text_equal(unit, "sec"))
        unit = "s";
    else if (text_equal(unit, "occ") || text_equal(unit, "#"))
        unit = "";
    const bool is_sampled = profile->is_sampled && (source == profile->time || text_equal(name, "hits"));
    return (Metric){name, unit, cube_rows_type(source)->aggregation, is_sampled ? ORIGIN_SAMPLED : ORIGIN_MEASURED};
}

static bool is_hardware_counter(const Transfer *transfer) {
    const CubeMetric *source = transfer->source;
    return transfer->metric.aggregation == AGGREGATE_SUM &&
           (text_starts(source->name, "PAPI_") || (text_equal(source->unit, "#") && !text_starts(source->name, "ru_")));
}

static void blank_wrapped(CubeFile *profile, const Transfer *transfer, double *row) {
    for (size_t i = 0; i < transfer->rows.column_count && transfer->rows.type->number == CUBE_UNSIGNED; i++)
        if (row[i] < 0)
            row[i] = sink_amount(profile->sink, transfer->metric.name, row[i] + 0x1p64);
}

static bool subtract_callees(CubeFile *profile, Transfer *transfer, size_t node) {
    CubeRows *rows = &transfer->rows;
    const size_t *position = profile->inclusive_position, *end = profile->subtree_end;

    memset(profile->callees, 0, rows->column_count * sizeof *profile->callees);
    for (size_t child = node + 1; child < end[node]; child = end[child]) {
        if (!cube_rows_has(rows, position[child]))
            continue;
        if (!cube_rows_read(rows, position[child], profile->operand, profile->error))
            return false;
        blank_wrapped(profile, transfer, profile->operand);
        for (size_t i = 0; i < rows->column_count; i++)
            profile->callees[i] += profile->operand[i];
    }

    const double rounding = rows->type->number == CUBE_REAL ? ROUNDING : 0;
    for (size_t i = 0; i < rows->column_count; i++) {
        const double left = profile->row[i] - profile->callees[i];
        profile->row[i] = fabs(left) < rounding * fabs(profile->row[i]) ? 0 : left;
    }
    return true;
}

// Leaves the node's exclusive values in profile->row. `found` is false if the file has none that bear on them.
static bool read_exclusive(CubeFile *profile, Transfer *transfer, size_t node, bool *found) {
    CubeRows *rows = &transfer->rows;
    const size_t *position = profile->inclusive_position, *end = profile->subtree_end;
    const size_t own = transfer->is_inclusive ? position[node] : node;
    const bool subtracts = transfer->is_inclusive && transfer->metric.aggregation == AGGREGATE_SUM;
    const size_t children_end = subtracts ? end[node] : node;
    *found = transfer->keeps_zeros || cube_rows_has(rows, own);
    for (size_t child = node + 1; child < children_end && !*found; child = end[child])
        *found = cube_rows_has(rows, position[child]);
    if (!*found || !cube_rows_read(rows, own, profile->row, profile->error))
        return !*found;
    // What a call path lacks whose count has wrapped below zero, another has, so the total holds.
    const bool is_in_total = !subtracts || profile->anchor.nodes.items[node].parent == NO_INDEX;
    for (size_t i = is_in_total && is_hardware_counter(transfer) ? 0 : rows->column_count; i < rows->column_count; i++)
        transfer->total += profile->row[i];
    blank_wrapped(profile, transfer, profile->row);
    return children_end <= node + 1 || subtract_callees(profile, transfer, node);
}

// Where a location never ran a call path, its extremes are 0 or the largest double, and neither is a measurement.
static void blank_unvisited(double *row, size_t count) {
    for (size_t i = 0; i < count; i++)
        row[i] = row[i] == 0 || fabs(row[i]) >= DBL_MAX ? (double)NAN : row[i];
}

// The wall time is the largest inclusive time of any root on any location.
static void follow_wall_time(CubeFile *profile, size_t node) {
    const size_t count = profile->anchor.locations.count, next = node + 1;
    for (size_t i = 0; i < count; i++)
        profile->root_time[i] += profile->row[i];
    if (next < profile->anchor.nodes.count && profile->anchor.nodes.items[next].parent != NO_INDEX)
        return;
    for (size_t i = 0; i < count; i++) {
        if (profile->root_time[i] > 0)
            profile->run->wall_s = fmax(profile->run->wall_s, profile->root_time[i]);
        profile->root_time[i] = 0;
    }
}

static void store_row(CubeFile *profile, Transfer *transfer, size_t node) {
    const size_t count = profile->anchor.locations.count;
    bool has_any = transfer->keeps_zeros;
    for (size_t i = 0; i < count && !has_any; i++)
        has_any = profile->row[i] != 0;
    if (!has_any)
        return;
    if (transfer->metric.aggregation != AGGREGATE_SUM)
        blank_unvisited(profile->row, count);
    for (size_t i = 0; i < count && transfer->metric.aggregation == AGGREGATE_SUM; i++)
        if (isnan(profile->row[i]) && doubts_of(profile->row[i]) == DOUBT_NONE)
            doubts_add(sink_doubts(profile->sink), DOUBT_NO_NUMBER, transfer->metric.name, 0);
    if (transfer->source == profile->time)
        follow_wall_time(profile, node);

    sink_values(profile->sink, transfer->index, node, profile->row);
    transfer->stored++;
}

static bool store_rows(CubeFile *profile, Transfer *transfer) {
    const CubeAnchor *anchor = &profile->anchor;
    const double done = (double)(transfer->source - anchor->metrics.items);
    for (size_t node = 0; node < anchor->nodes.count && transfer->rows.row_count; node++) {
        bool found = false;
        if (node % PROGRESS_NODES == 0)
            task_progress(profile->input->name,
                          (done + (double)node / (double)anchor->nodes.count) / (double)anchor->metrics.count);
        if (!sink_check(profile->sink, profile->error) || !read_exclusive(profile, transfer, node, &found))
            return false;
        if (found)
            store_row(profile, transfer, node);
    }
    return true;
}

static bool store_metric(CubeFile *profile, const CubeMetric *source) {
    Transfer transfer = {source, describe_metric(profile, source)};
    transfer.index = sink_metric(profile->sink, &transfer.metric);
    transfer.is_inclusive = text_equal_nocase(source->type, "INCLUSIVE");
    transfer.keeps_zeros = source == profile->time || text_equal(source->name, "visits");
    const bool ok = cube_rows_open(&transfer.rows, &profile->tar, &profile->anchor, source, profile->error) &&
                    store_rows(profile, &transfer);
    if (transfer.stored == 0)
        sink_summary(profile->sink, transfer.index, NODE_WHOLE_RUN, &(Summary){0, 0, 0});

    if (is_hardware_counter(&transfer))
        sink_count(profile->sink, transfer.metric.name, transfer.total / MAX_OF(profile->ranks, 1));
    cube_rows_close(&transfer.rows);
    return ok;
}

static void store_notes(CubeFile *profile) {
    const CubeAnchor *anchor = &profile->anchor;
    Phrase skipped = {NAMES_SHOWN};
    for (size_t i = 0; i < anchor->metrics.count; i++)
        if (!is_readable(&anchor->metrics.items[i]))
            phrase_add(&skipped, "%.40s", anchor->metrics.items[i].name);
    if (skipped.count)
        sink_note(profile->sink, "import", "%zu metric%s left out, being derived or no single number: %s.",
                  skipped.count, skipped.count == 1 ? " was" : "s were", phrase_end(&skipped, profile->arena));
    if (profile->time && !text_equal(profile->time->name, "time"))
        sink_note(profile->sink, "profile",
                  "Time is the file's metric execution; its own time, with idle threads, is time_with_idle.");
    if (names_find(&profile->metric_names, POP_WAIT_STATE_METRIC) != NO_INDEX)
        sink_note(profile->sink, "pop",
                  "Without the trace itself, serialisation and transfer follow Cube's model, from Scalasca's MPI wait "
                  "states; a replay tends to give a lower transfer.");
    if (profile->is_sampled)
        sink_note(profile->sink, "profile", "Score-P sampled the functions, so their times and visits are estimates.");
    if (anchor->is_clustered)
        sink_note(profile->sink, "profile", "Score-P clustered similar iterations; the call tree shows the clusters.");
}

static bool read_cubex(Input *input, Sink *sink, Error *error) {
    CubeFile profile = {.input = input, .arena = &input->arena, .sink = sink, .error = error};
    if (!tar_list(&profile.tar, input, error))
        return false;
    const TarMember *anchor = tar_find(&profile.tar, "anchor.xml");
    if (!anchor)
        return error_set(error, "it has no anchor.xml, so it is truncated or no Cube profile; copy the file again");
    if (!cube_anchor_read(&profile.anchor, anchor, profile.arena, error))
        return false;
    profile.row = ARENA_NEW(profile.arena, double, profile.anchor.locations.count);
    profile.operand = ARENA_NEW(profile.arena, double, profile.anchor.locations.count);
    profile.callees = ARENA_NEW(profile.arena, double, profile.anchor.locations.count);
    profile.root_time = ARENA_NEW(profile.arena, double, profile.anchor.locations.count);
    profile.time = find_time(&profile.anchor);
    profile.run = sink_begin_run(sink, "cubex");
    plan_walks(&profile);
    store_structure(&profile);
    for (size_t i = 0; i < profile.anchor.metrics.count; i++)
        if (is_readable(&profile.anchor.metrics.items[i]) && !store_metric(&profile, &profile.anchor.metrics.items[i]))
            return false;
    sink_end_pass(sink, ORIGIN_MEASURED, "");
    store_notes(&profile);
    sink_end_run(sink);
    return true;
}

const Importer cubex_importer = {
    .name = "cubex",
    .summary = "Score-P and Scalasca profiles (.cubex)",
    .manual =
        "A CUBE4 file, such as Score-P's profile.cubex or Scalasca's scout.cubex and summary.cubex, becomes one "
        "run: its call tree, the regions that it calls, its ranks, threads and hosts, and the exclusive value of "
        "each metric on each call path and location. Either byte order, compressed rows and syntax 4.0 are read. "
        "The run is named after the program where the call tree's root says it. Its wall time is the largest "
        "inclusive time of a root.\n\n"
        "The files of one experiment directory are one run, in whatever order and however many commands they are "
        "imported, "
        "while the earlier ones stay unchanged in their place. The first of scout.cubex, "
        "trace.cubex, traces.otf2, profile.cubex, summary.cubex and scorep.score gives the profile, and the others add "
        "their counters, messages and figures, as with --into; with --publish they are left out. A file with another "
        "number of ranks stays a run of its own.\n\n"
        "Metrics keep their unique names, Scalasca's wait states among them; a parent metric already contains "
        "its children, so do not add them. There are three exceptions: bytes_rcvd becomes bytes_received, and in "
        "a remapped summary execution becomes time, and time becomes time_with_idle. Except for time and visits, "
        "a call path where a metric is zero everywhere is stored without that metric. Derived metrics and those "
        "that are no single number, such as histograms, are left out, with a note.\n\n"
        "The wait states of a trace analysis (scout.cubex, trace.cubex) give serialisation and transfer by Cube's "
        "model, and regions shows its critical path and delay costs; see perfkin-metrics(7).\n\n"
        "Hardware counters are also kept as totals averaged over the ranks, for the similarity views. A count "
        "that wrapped below zero is unknown on its call path, with a note.\n\n"
        "Profiles with GPU streams, OpenMP tasks or clustered iterations are read by the same rules, but no real "
        "one has been tried.",
    .sniff = sniff_cubex,
    .read = read_cubex,
};
