#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/mix.h"
#include "base/text.h"
#include "store/db/sink_private.h"

// A row is stored sparse if at most one location in this many differs from the rest.
enum { SPARSE_FROM = 4 };
// Of the largest term of a sum; tools print as few as three digits.
static const double ROUNDING = 0.01;

void sink_free_profile(Sink *sink) {
    ProfileBuilder *profile = &sink->draft.profile;
    free(profile->outline.metrics.items);
    free(profile->frames.items);
    free(profile->outline.locations.items);
    free(profile->outline.nodes.items);
    free(profile->cells.items);
    free(profile->nodes.slots);
    free(profile->threads.slots);
}

// The index that the map has for the pair; `fresh` if it had none. Mixing is one to one, so keys do not collide.
static size_t intern_pair(Map *map, uint32_t first, uint32_t second, size_t fresh) {
    const uint64_t key = mix(0, (uint64_t)first << 32 | second);
    const uintptr_t known = (uintptr_t)map_get(map, key);
    if (!known)
        map_set(map, key, (void *)(fresh + 1)); // NOLINT(performance-no-int-to-ptr)
    return known ? known - 1 : fresh;
}

size_t sink_location(Sink *sink, const Location *given) {
    RunDraft *draft = &sink->draft;
    Location location = *given;
    location.kind = arena_text(&draft->arena, sink_take_text(sink, given->kind ? given->kind : "thread"));
    location.host = arena_text(&draft->arena, sink_take_text(sink, given->host));
    TAKE_NUMBERS(sink, location.rank, location.thread, location.cpu);
    if (location.rank < 0 || location.thread < 0 || location.rank == INT32_MAX || location.thread == INT32_MAX) {
        REFUSE(sink, "a location has rank %d and thread %d; the file is damaged", location.rank, location.thread);
    } else if (text_equal(location.kind, "thread")) {
        draft->ranks = MAX_OF(draft->ranks, location.rank + 1);
        draft->threads = MAX_OF(draft->threads, location.thread + 1);
    }
    sink_mark_kind(sink, "locations");
    if (!sink_is_within(sink, draft->profile.outline.locations.count + 1, SINK_LOCATION_LIMIT, "locations"))
        return 0;
    LIST_PUSH(&draft->profile.outline.locations, location);
    return draft->profile.outline.locations.count - 1;
}

size_t sink_thread(Sink *sink, int rank, int thread) {
    ProfileBuilder *profile = &sink->draft.profile;
    const size_t index =
        intern_pair(&profile->threads, (uint32_t)rank, (uint32_t)thread, profile->outline.locations.count);
    return index < profile->outline.locations.count ? index : sink_location(sink, &(Location){rank, thread, .cpu = -1});
}

void sink_set_host(Sink *sink, size_t location, const char *host) {
    ProfileOutline *outline = &sink->draft.profile.outline;
    if (location < outline->locations.count)
        outline->locations.items[location].host = arena_text(&sink->draft.arena, sink_take_text(sink, host));
}

const ProfileOutline *sink_outline(const Sink *sink) {
    return &sink->draft.profile.outline;
}

size_t sink_metric(Sink *sink, const Metric *metric) {
    ProfileBuilder *profile = &sink->draft.profile;
    const size_t index = names_add(&profile->metric_names, &sink->draft.arena, metric->name ? metric->name : "");
    if (index < profile->outline.metrics.count)
        return index;
    const char *name = sink_take_text(sink, metric->name), *unit = sink_take_text(sink, metric->unit);
    TAKE_NUMBERS(sink, metric->aggregation, metric->origin);
    if (text_equal(name, "mpi_latesender") || text_equal(name, "omp_ibarrier_wait")) // Scalasca's wait states
        sink_mark_kind(sink, "waits");
    if (sink_is_within(sink, index + 1, SINK_METRIC_LIMIT, "metrics"))
        sql_run(&sink->sql, "INSERT INTO metric VALUES (?, ?, ?, ?, ?, ?)", "iztttt", sink->run_id, index, name, unit,
                run_aggregation_name(metric->aggregation), run_origin_name(metric->origin));
    LIST_PUSH(&profile->outline.metrics,
              (Metric){profile->metric_names.items[index], arena_text(&sink->draft.arena, unit), metric->aggregation,
                       metric->origin});
    return index;
}

size_t sink_region(Sink *sink, const Region *region) {
    ProfileBuilder *profile = &sink->draft.profile;
    const char *texts[] = {region->name, region->paradigm, region->role, region->file, region->library};
    Hash key = {(uint64_t)region->line};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash_add_text(&key, texts[i] ? texts[i] : "");
    const size_t frame = names_add(&profile->frame_keys, &sink->draft.arena, hash_hex(&key).text);
    if (frame < profile->frames.count)
        return frame;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        texts[i] = sink_take_text(sink, texts[i]);
    if (sink_is_within(sink, frame + 1, SINK_NODE_LIMIT, "regions"))
        sql_run(&sink->sql, "INSERT INTO region VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, ''))", "izttttnt", sink->run_id,
                profile->region_count, texts[0], texts[1], texts[2], texts[3], MAX_OF(region->line, 0), texts[4]);
    LIST_PUSH(&profile->frames,
              (ProfileFrame){profile->region_count++, NO_INDEX, 0, arena_text(&sink->draft.arena, texts[1])});
    return frame;
}

size_t sink_line(Sink *sink, size_t frame, const char *file, int line) {
    ProfileBuilder *profile = &sink->draft.profile;
    if (frame >= profile->frames.count || line <= 0)
        return frame;
    const size_t known = profile->files.count;
    const ProfileFrame refined = {profile->frames.items[frame].region,
                                  names_add(&profile->files, &sink->draft.arena, file ? file : ""), line,
                                  profile->frames.items[frame].paradigm};
    if (refined.file == known)
        sql_run(&sink->sql, "INSERT INTO source_file VALUES (?, ?, ?)", "izt", sink->run_id, known,
                sink_take_text(sink, file));
    char key[64];
    snprintf(key, sizeof key, "%zx %zx %x", refined.region, refined.file, (unsigned)line);
    frame = names_add(&profile->frame_keys, &sink->draft.arena, key);
    if (frame == profile->frames.count) {
        sink_is_within(sink, frame + 1, SINK_NODE_LIMIT, "source lines");
        TAKE_NUMBERS(sink, (double)refined.region, (double)refined.file, line);
        LIST_PUSH(&profile->frames, refined);
    }
    return frame;
}

size_t sink_new_node(Sink *sink, size_t parent, size_t frame) {
    ProfileBuilder *profile = &sink->draft.profile;
    TAKE_NUMBERS(sink, (double)parent, (double)frame);
    if (frame >= profile->frames.count || (parent != NO_INDEX && parent >= profile->outline.nodes.count))
        REFUSE(sink, "a call path refers to a region or caller that does not exist; the file is damaged");
    if (sink_is_within(sink, profile->outline.nodes.count + 1, SINK_NODE_LIMIT, "call paths")) {
        const ProfileFrame *at = &profile->frames.items[frame];
        sql_run(&sink->sql, "INSERT INTO node VALUES (?, ?, nullif(?, -1), ?, nullif(?, -1), ?)", "izzzzn",
                sink->run_id, profile->outline.nodes.count, parent, at->region, at->file, at->line);
    }
    LIST_PUSH(&profile->outline.nodes,
              (ProfileNode){parent, frame < profile->frames.count ? profile->frames.items[frame].paradigm : ""});
    return profile->outline.nodes.count - 1;
}

size_t sink_node(Sink *sink, size_t parent, size_t frame) {
    ProfileBuilder *profile = &sink->draft.profile;
    const size_t node = intern_pair(&profile->nodes, (uint32_t)parent, (uint32_t)frame, profile->outline.nodes.count);
    return node < profile->outline.nodes.count ? node : sink_new_node(sink, parent, frame);
}

static bool is_place(Sink *sink, size_t metric, size_t node) {
    const ProfileBuilder *profile = &sink->draft.profile;
    if (metric >= profile->outline.metrics.count || (node != NODE_WHOLE_RUN && node >= profile->outline.nodes.count))
        REFUSE(sink, "a value belongs to a metric or call path that does not exist; the file is damaged");
    return sql_ok(&sink->sql);
}

// In another tool's file, a sum is unknown if a term is. It is stored even so, which tells it from a sum of nothing.
static bool needs_all_terms(const Sink *sink, size_t metric) {
    return sink->file_doubts && sink->draft.profile.outline.metrics.items[metric].aggregation == AGGREGATE_SUM;
}

static void write_summary(Sink *sink, size_t metric, size_t node, const Summary *summary, bool is_uniform) {
    TAKE_NUMBERS(sink, (double)metric, (double)node, summary->total, summary->minimum, summary->maximum);
    if (node != NODE_WHOLE_RUN)
        sink_mark_kind(sink, "profile");
    if (needs_all_terms(sink, metric) || !isnan(summary->total) || !isnan(summary->maximum))
        sql_run(&sink->sql, "INSERT INTO summary VALUES (?, ?, ?, ?, ?, ?, ?)", "izzdddi", sink->run_id, metric, node,
                summary->total, summary->minimum, summary->maximum, (int64_t)is_uniform);
}

void sink_summary(Sink *sink, size_t metric, size_t node, const Summary *summary) {
    if (is_place(sink, metric, node))
        write_summary(sink, metric, node,
                      &(Summary){sink_check_value(sink, metric, summary->total),
                                 sink_check_value(sink, metric, summary->minimum),
                                 sink_check_value(sink, metric, summary->maximum)},
                      false);
}

static bool is_rest(double value, double rest) {
    return isnan(rest) ? isnan(value) : value == rest;
}

// The row's `locations` may be NULL, if it has them all.
static void write_array(Sink *sink, size_t metric, size_t node, const SparseRow *row) {
    const size_t width = sink->draft.profile.outline.locations.count;
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++)
        count += !is_rest(row->values[i], row->rest);
    const bool is_sparse = count * SPARSE_FROM <= width;
    const size_t size = is_sparse ? 2 * count : width;
    double *numbers = is_sparse || row->locations ? memory_alloc(size, sizeof *numbers) : NULL;
    for (size_t i = 0; numbers && !is_sparse && i < width; i++)
        numbers[i] = row->rest;
    for (size_t i = 0, kept = 0; numbers && i < row->count; i++) {
        const size_t location = row->locations ? row->locations[i] : i;
        if (!is_sparse) {
            numbers[location] = row->values[i];
        } else if (!is_rest(row->values[i], row->rest)) {
            numbers[kept] = (double)location;
            numbers[count + kept++] = row->values[i];
        }
    }
    sink_take_numbers(sink, numbers ? numbers : row->values, size);
    const Blob blob = blob_pack_numbers(sink->packer, numbers ? numbers : row->values, size);
    sql_run(&sink->sql, "INSERT INTO array VALUES (?, ?, ?, ?, nullif(?, -1), ?)", "izzbzd", sink->run_id, metric, node,
            blob.bytes, blob.size, is_sparse ? count : NO_INDEX, is_sparse ? row->rest : (double)NAN);
    free(numbers);
}

static bool lacks_term(const SparseRow *row) {
    for (size_t i = 0; i < row->count; i++)
        if (isnan(row->values[i]))
            return true;
    return false;
}

// The row's rest is 0 or NaN.
static void write_row(Sink *sink, size_t metric, size_t node, const SparseRow *row) {
    const size_t width = sink->draft.profile.outline.locations.count;
    size_t known = isnan(row->rest) ? 0 : width - row->count;
    double sum = 0, minimum = known ? 0 : INFINITY, maximum = known ? 0 : -INFINITY;
    for (size_t i = 0; i < row->count; i++) {
        if (isnan(row->values[i]))
            continue;
        sum += row->values[i];
        minimum = MIN_OF(minimum, row->values[i]);
        maximum = MAX_OF(maximum, row->values[i]);
        known++;
    }
    const double totals[] = {[AGGREGATE_SUM] = sum,
                             [AGGREGATE_MIN] = minimum,
                             [AGGREGATE_MAX] = maximum,
                             [AGGREGATE_MEAN] = sum / (double)known};
    Summary summary = {totals[sink->draft.profile.outline.metrics.items[metric].aggregation], minimum, maximum};
    summary.total = needs_all_terms(sink, metric) && lacks_term(row) ? (double)NAN : summary.total;
    const bool is_uniform = known == width && minimum == maximum;
    write_summary(sink, metric, node, known ? &summary : &(Summary){NAN, NAN, NAN}, is_uniform);
    if (node != NODE_WHOLE_RUN)
        sink_mark_kind(sink, "spread");
    if (known && !is_uniform)
        write_array(sink, metric, node, row);
}

void sink_values(Sink *sink, size_t metric, size_t node, const double *values) {
    const size_t width = sink->draft.profile.outline.locations.count;
    if (width == 0)
        REFUSE(sink, "it has values but no locations; the file is damaged");
    if (!is_place(sink, metric, node))
        return;
    double *checked = memory_alloc(width, sizeof *checked);
    size_t unknown = 0;
    for (size_t i = 0; i < width; i++) {
        checked[i] = values[i] >= 0 && values[i] < 0x1p53 ? values[i] : sink_check_value(sink, metric, values[i]);
        unknown += isnan(checked[i]) != 0;
    }
    write_row(sink, metric, node, &(SparseRow){width, NULL, checked, 2 * unknown > width ? (double)NAN : 0});
    free(checked);
}

void sink_add(Sink *sink, size_t metric, size_t node, size_t location, double value) {
    ProfileBuilder *profile = &sink->draft.profile;
    if (location != NO_INDEX && location >= profile->outline.locations.count)
        REFUSE(sink, "a value belongs to a location that does not exist; the file is damaged");
    if (is_place(sink, metric, node) && sink_is_within(sink, profile->cells.count + 1, SINK_ROW_LIMIT, "values"))
        LIST_PUSH(&profile->cells, (ProfileCell){(uint32_t)metric, (uint32_t)(node + 1), (uint32_t)location, value});
}

static int compare_threads(const void *left, const void *right, const void *context) {
    const Location *all = context, *a = &all[*(const uint32_t *)left], *b = &all[*(const uint32_t *)right];
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->thread, b->thread);
}

static void write_locations(Sink *sink) {
    ProfileBuilder *profile = &sink->draft.profile;
    const size_t count = profile->outline.locations.count;
    uint32_t *order = memory_alloc(2 * count, sizeof *order), *places = order + count;
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    if (profile->threads.count)
        memory_sort(order, count, sizeof *order, compare_threads, profile->outline.locations.items);
    for (size_t i = 0; i < count; i++)
        places[order[i]] = (uint32_t)i;
    for (size_t i = 0; i < profile->cells.count; i++)
        if (profile->cells.items[i].location != UINT32_MAX)
            profile->cells.items[i].location = places[profile->cells.items[i].location];
    for (; profile->written_locations < count; profile->written_locations++) {
        const Location *at = &profile->outline.locations.items[order[profile->written_locations]];
        sql_run(&sink->sql, "INSERT INTO location VALUES (?, ?, ?, ?, ?, ?, nullif(?, -1))", "iziitti", sink->run_id,
                profile->written_locations, (int64_t)at->rank, (int64_t)at->thread, at->kind, at->host,
                (int64_t)at->cpu);
    }
    free(order);
}

static int compare_cells(const void *left, const void *right, const void *context) {
    (void)context;
    const ProfileCell *a = left, *b = right;
    return a->metric != b->metric ? COMPARE(a->metric, b->metric)
           : a->node != b->node   ? COMPARE(a->node, b->node)
                                  : COMPARE(a->location, b->location);
}

// Joins the cells of one location, and moves past them.
static double join_cells(Sink *sink, const ProfileCell **cell, const ProfileCell *end, const Metric *metric) {
    const ProfileCell *first = *cell;
    const bool is_sum = metric->aggregation == AGGREGATE_SUM, needs_all = needs_all_terms(sink, first->metric);
    double value = NAN, largest = 0;
    for (; *cell < end && compare_cells(first, *cell, NULL) == 0; ++*cell) {
        value =
            needs_all && *cell > first ? value + (*cell)->value : run_join(metric->aggregation, value, (*cell)->value);
        largest = fmax(largest, fabs((*cell)->value));
    }
    if (is_sum && value < 0 && isfinite(value) && value >= -ROUNDING * largest)
        return 0;
    if (!(needs_all && value < 0 && *cell > first + 1))
        return sink_check_value(sink, first->metric, value);
    doubts_add(&sink->draft.doubts, DOUBT_EXCEEDED, metric->name, 0);
    return NAN;
}

void sink_flush(Sink *sink, SinkRowVisitor *visit, void *context) {
    ProfileBuilder *profile = &sink->draft.profile;
    write_locations(sink);
    if (!profile->cells.count)
        return;
    memory_sort(profile->cells.items, profile->cells.count, sizeof(ProfileCell), compare_cells, NULL);
    size_t *locations = memory_alloc(profile->outline.locations.count + 1, sizeof *locations);
    double *values = memory_alloc(profile->outline.locations.count + 1, sizeof *values);
    for (const ProfileCell *cell = profile->cells.items, *end = cell + profile->cells.count;
         cell < end && sink_ok(sink);) {
        const size_t metric = cell->metric, node = (size_t)cell->node - 1;
        const Aggregation aggregation = profile->outline.metrics.items[metric].aggregation;
        SparseRow row = {0, locations, values, aggregation == AGGREGATE_SUM ? 0 : (double)NAN};
        while (cell < end && cell->metric == metric && cell->node == node + 1) {
            locations[row.count] = cell->location == UINT32_MAX ? NO_INDEX : cell->location;
            values[row.count] = join_cells(sink, &cell, end, &profile->outline.metrics.items[metric]);
            row.count += row.count == 0 || locations[row.count] != NO_INDEX;
        }
        if (visit)
            visit(context, metric, node, &row);
        if (row.count && locations[0] == NO_INDEX)
            write_summary(sink, metric, node, &(Summary){values[0], NAN, NAN}, false);
        else if (row.count)
            write_row(sink, metric, node, &row);
    }
    profile->cells.count = 0;
    free(locations);
    free(values);
}
