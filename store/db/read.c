#include "store/read.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/task.h"
#include "base/text.h"
#include "store/db/blob.h"
#include "store/db/private.h"
#include "store/db/schema.h"
#include "store/sink.h"

// Unpacking a column of this many rows takes long enough to report, and to give up on.
enum { LONG_COLUMN = 100000 };

static const Summary unknown_summary = {NAN, NAN, NAN};

#define EACH_ROW(store, ...)                                                                                           \
    for (sqlite3_stmt *row = sql_query(&(store)->sql, __VA_ARGS__); sql_next(&(store)->sql, row);)

static void report_damage(Store *store, int64_t run, const char *part) {
    if (sql_ok(&store->sql))
        error_raise(&store->sql.error, ERROR_FAILED, "%s: the %s of run %" PRId64 " is damaged; import it again",
                    store->sql.path, part, run);
}

static int count_at(sqlite3_stmt *row, int column) {
    const int64_t count = sqlite3_column_int64(row, column);
    return (int)CLAMP(count, 0, INT32_MAX);
}

static size_t index_at(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NO_INDEX : (size_t)sqlite3_column_int64(row, column);
}

static Blob blob_at(sqlite3_stmt *row, int column) {
    const void *bytes = sqlite3_column_blob(row, column);
    return (Blob){bytes, (size_t)sqlite3_column_bytes(row, column)};
}

static Summary summary_at(sqlite3_stmt *row) {
    return (Summary){sql_double(row, 0), sql_double(row, 1), sql_double(row, 2)};
}

static Run run_at(sqlite3_stmt *row, Arena *arena) {
    Run run = {.id = sqlite3_column_int64(row, 0),
               .uuid = sql_text(row, 1, arena),
               .app = sql_text(row, 2, arena),
               .version = sql_text(row, 3, arena),
               .problem = sql_text(row, 4, arena),
               .config = sql_text(row, 5, arena),
               .machine = sql_text(row, 6, arena),
               .ranks = count_at(row, 7),
               .threads = count_at(row, 8),
               .wall_s = sql_double(row, 9),
               .status = run_status_named(sql_peek_text(row, 10)),
               .source = sql_text(row, 11, arena),
               .content = sql_text(row, 12, arena),
               .counter_set = sql_text(row, 13, arena),
               .created = sqlite3_column_int64(row, 14)};
    run.label = run.app;
    return run;
}

RunList read_oldest_runs(Store *store, Arena *arena, size_t limit) {
    // A list that doubles its way up would leave as much behind in the arena as it holds.
    const int64_t count = sql_scalar(&store->sql, sql_query(&store->sql, "SELECT count(*) FROM run", ""));
    const size_t room = MIN_OF((size_t)MAX_OF(count, 0), limit);
    RunList runs = {ARENA_NEW(arena, Run, room), 0, room};
    EACH_ROW (store, "SELECT id, " SCHEMA_RUN_COLUMNS " FROM run WHERE removed IS NULL ORDER BY id LIMIT ?", "z", limit)
        ARENA_PUSH(arena, &runs, run_at(row, arena));
    return runs;
}

RunList read_runs(Store *store, Arena *arena) {
    return read_oldest_runs(store, arena, NO_INDEX);
}

RunList read_removed_runs(Store *store, Arena *arena, bool last_only) {
    RunList runs = {0};
    EACH_ROW (store,
              "SELECT id, " SCHEMA_RUN_COLUMNS
              " FROM run WHERE removed >= (SELECT max(removed) FROM run) * ? ORDER BY id",
              "i", (int64_t)last_only)
        ARENA_PUSH(arena, &runs, run_at(row, arena));
    return runs;
}

AttributeList read_settings(Store *store, Arena *arena, const char *prefix) {
    AttributeList settings = {0};
    EACH_ROW (store, "SELECT key, value FROM setting WHERE substr(key, 1, length(?1)) = ?1 ORDER BY key", "t", prefix)
        ARENA_PUSH(arena, &settings, (Attribute){sql_text(row, 0, arena), sql_text(row, 1, arena)});
    return settings;
}

bool read_run(Store *store, Arena *arena, int64_t id, Run *run) {
    bool found = false;
    EACH_ROW (store, "SELECT id, " SCHEMA_RUN_COLUMNS " FROM run WHERE id = ? AND removed IS NULL", "i", id) {
        *run = run_at(row, arena);
        found = true;
    }
    return found;
}

int64_t read_run_id(Store *store, const char *uuid) {
    return sql_scalar(&store->sql,
                      sql_query(&store->sql, "SELECT id FROM run WHERE uuid = ? AND removed IS NULL", "t", uuid));
}

AttributeList read_attributes(Store *store, Arena *arena, int64_t run) {
    AttributeList attributes = {0};
    EACH_ROW (store, "SELECT key, value FROM attribute WHERE run = ? ORDER BY key", "i", run)
        ARENA_PUSH(arena, &attributes, (Attribute){sql_text(row, 0, arena), sql_text(row, 1, arena)});
    return attributes;
}

const char *read_attribute(Store *store, Arena *arena, int64_t run, const char *key) {
    const char *value = NULL;
    EACH_ROW (store, "SELECT value FROM attribute WHERE run = ? AND key = ?", "it", run, key)
        value = sql_text(row, 0, arena);
    return value;
}

NoteList read_notes(Store *store, Arena *arena, int64_t run) {
    NoteList notes = {0};
    EACH_ROW (store, "SELECT topic, text FROM note WHERE run = ? ORDER BY id", "i", run)
        ARENA_PUSH(arena, &notes, (Note){sql_text(row, 0, arena), sql_text(row, 1, arena)});
    return notes;
}

FigureList read_figures(Store *store, Arena *arena, int64_t run) {
    FigureList figures = {0};
    EACH_ROW (store, "SELECT region, name, value, origin, model FROM figure WHERE run = ? ORDER BY 1, 2", "i", run)
        ARENA_PUSH(arena, &figures,
                   (Figure){sql_text(row, 0, arena), sql_text(row, 1, arena), sql_double(row, 2),
                            run_origin_named(sql_peek_text(row, 3)), sql_text(row, 4, arena)});
    return figures;
}

double read_figure(Store *store, int64_t run, const char *name) {
    double value = NAN;
    EACH_ROW (store, "SELECT value FROM figure WHERE run = ? AND region = '" REGION_ALL "' AND name = ?", "it", run,
              name)
        value = sql_double(row, 0);
    return value;
}

const Figure *read_find_figure(const FigureList *figures, const char *region, const char *name) {
    for (size_t low = 0, high = figures->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const Figure *figure = &figures->items[middle];
        const int by_region = strcmp(figure->region, region);
        const int order = by_region ? by_region : strcmp(figure->name, name);
        if (order == 0)
            return figure;
        *(order < 0 ? &low : &high) = middle + (order < 0);
    }
    return NULL;
}

LocationList read_locations(Store *store, Arena *arena, int64_t run) {
    LocationList locations = {0};
    Names texts = {0};
    EACH_ROW (store, "SELECT rank, thread, kind, host, ifnull(cpu, -1) FROM location WHERE run = ? ORDER BY id", "i",
              run) {
        const size_t kind = names_add(&texts, arena, sql_peek_text(row, 2));
        const size_t host = names_add(&texts, arena, sql_peek_text(row, 3));
        ARENA_PUSH(arena, &locations,
                   (Location){count_at(row, 0), count_at(row, 1), texts.items[kind], texts.items[host],
                              sqlite3_column_int(row, 4)});
    }
    return locations;
}

MetricList read_metrics(Store *store, Arena *arena, int64_t run) {
    MetricList metrics = {0};
    EACH_ROW (store, "SELECT name, unit, aggregation, origin FROM metric WHERE run = ? ORDER BY id", "i", run)
        ARENA_PUSH(arena, &metrics,
                   (Metric){sql_text(row, 0, arena), sql_text(row, 1, arena),
                            run_aggregation_named(sql_peek_text(row, 2)), run_origin_named(sql_peek_text(row, 3))});
    return metrics;
}

size_t read_find_metric(const MetricList *metrics, const char *name) {
    for (size_t i = 0; i < metrics->count; i++)
        if (text_equal(metrics->items[i].name, name))
            return i;
    return NO_INDEX;
}

// Most regions share these with the one before.
static const char *shared_text(sqlite3_stmt *row, int column, const char *previous, Arena *arena) {
    return strcmp(sql_peek_text(row, column), previous) == 0 ? previous : sql_text(row, column, arena);
}

CallTree read_call_tree(Store *store, Arena *arena, int64_t run) {
    CallTree tree = {0};
    // A list that grows in an arena leaves as much again behind.
    EACH_ROW (store, "SELECT (SELECT max(id) FROM region WHERE run = ?1), (SELECT max(id) FROM node WHERE run = ?1)",
              "i", run) {
        tree.regions.capacity = MIN_OF(index_at(row, 0) + 1, SINK_NODE_LIMIT);
        tree.nodes.capacity = MIN_OF(index_at(row, 1) + 1, SINK_NODE_LIMIT);
    }
    tree.regions.items = ARENA_NEW(arena, Region, tree.regions.capacity);
    tree.nodes.items = ARENA_NEW(arena, Node, tree.nodes.capacity);
    Region last = {"", "", "", ""};
    EACH_ROW (store, "SELECT name, paradigm, role, file, line FROM region WHERE run = ? ORDER BY id", "i", run) {
        last = (Region){sql_text(row, 0, arena), shared_text(row, 1, last.paradigm, arena),
                        shared_text(row, 2, last.role, arena), shared_text(row, 3, last.file, arena), count_at(row, 4)};
        ARENA_PUSH(arena, &tree.regions, last);
    }
    EACH_ROW (store, "SELECT parent, region FROM node WHERE run = ? ORDER BY id", "i", run) {
        const Node node = {index_at(row, 0), index_at(row, 1)};
        if (node.region < tree.regions.count && (node.parent == NO_INDEX || node.parent < tree.nodes.count))
            ARENA_PUSH(arena, &tree.nodes, node);
        else
            report_damage(store, run, "call tree");
    }
    return tree;
}

Summary *read_summaries(Store *store, Arena *arena, int64_t run, size_t metric, size_t node_count) {
    Summary *summaries = ARENA_NEW(arena, Summary, node_count);
    for (size_t i = 0; i < node_count; i++)
        summaries[i] = unknown_summary;
    EACH_ROW (store, "SELECT total, minimum, maximum, node FROM summary WHERE run = ? AND metric = ?", "iz", run,
              metric)
        if (index_at(row, 3) < node_count)
            summaries[index_at(row, 3)] = summary_at(row);
    return summaries;
}

void read_totals(Store *store, int64_t run, size_t metric, double *totals, size_t node_count) {
    EACH_ROW (store, "SELECT node, total FROM summary WHERE run = ? AND metric = ?", "iz", run, metric) {
        const size_t node = index_at(row, 0);
        if (node < node_count)
            totals[node] = sql_double(row, 1);
    }
}

Summary read_summary(Store *store, int64_t run, size_t metric, size_t node) {
    Summary summary = unknown_summary;
    EACH_ROW (store, "SELECT total, minimum, maximum FROM summary WHERE run = ? AND metric = ? AND node = ?", "izz",
              run, metric, node)
        summary = summary_at(row);
    return summary;
}

#define ROW_QUERY                                                                                                      \
    "SELECT node, uniform, minimum, data, sparse_count, rest FROM summary LEFT JOIN array USING (run, metric, node)"   \
    " WHERE run = ? AND metric = ?"

// `numbers` and `locations` have room for every location. False if only a summary is known.
static bool row_at(Store *store, int64_t run, sqlite3_stmt *row, size_t width, double *numbers, size_t *locations,
                   SparseRow *out) {
    const size_t sparse = index_at(row, 4);
    *out = (SparseRow){0, locations, numbers, sql_double(row, 2)};
    if (sqlite3_column_int(row, 1) || !blob_at(row, 3).size)
        return sqlite3_column_int(row, 1) && !isnan(out->rest);
    const bool is_dense = sparse == NO_INDEX;
    bool ok = (is_dense || sparse <= width / 2) &&
              blob_unpack_numbers(blob_at(row, 3), numbers, is_dense ? width : 2 * sparse);
    for (size_t i = 0; ok && i < (is_dense ? width : sparse); i++) {
        ok = is_dense || (numbers[i] < (double)width && numbers[i] >= (i ? numbers[i - 1] + 1 : 0));
        locations[i] = is_dense || !ok ? i : (size_t)numbers[i];
    }
    if (!ok)
        report_damage(store, run, "profile");
    else
        *out = is_dense ? (SparseRow){width, locations, numbers, NAN}
                        : (SparseRow){sparse, locations, numbers + sparse, sql_double(row, 5)};
    return ok;
}

void read_sparse_rows(Store *store, int64_t run, size_t metric, const bool *wanted, size_t node_count,
                      size_t location_count, RowVisitor *visit, void *context) {
    double *numbers = memory_alloc(location_count, sizeof *numbers);
    size_t *locations = memory_alloc(location_count, sizeof *locations);
    SparseRow values;
    // A query for each range of wanted nodes, so that the others' arrays are never fetched.
    for (size_t first = 0, end = 0; first < node_count && !task_cancelled(); first = ++end) {
        while (end < node_count && (!wanted || wanted[end]))
            end++;
        if (end == first)
            continue;
        EACH_ROW (store, ROW_QUERY " AND node >= ? AND node < ? ORDER BY node", "izzz", run, metric, first, end)
            if (!task_cancelled() && row_at(store, run, row, location_count, numbers, locations, &values))
                visit(context, index_at(row, 0), &values);
    }
    free(numbers);
    free(locations);
}

bool read_values(Store *store, int64_t run, size_t metric, size_t node, double *values, size_t location_count) {
    double *numbers = memory_alloc(location_count, sizeof *numbers);
    size_t *locations = memory_alloc(location_count, sizeof *locations);
    SparseRow found = {0};
    bool is_known = false;
    EACH_ROW (store, ROW_QUERY " AND node = ?", "izz", run, metric, node)
        is_known = row_at(store, run, row, location_count, numbers, locations, &found);
    for (size_t i = 0; i < location_count; i++)
        values[i] = is_known ? found.rest : (double)NAN;
    for (size_t i = 0; is_known && i < found.count; i++)
        values[found.locations[i]] = found.values[i];
    free(numbers);
    free(locations);
    return is_known;
}

bool read_has_same_column(Store *store, int64_t run, const char *first, const char *second, const char *column) {
    return sql_scalar(&store->sql,
                      sql_query(&store->sql,
                                "SELECT count(*) FROM data_column AS a JOIN data_column AS b USING (run, name, data) "
                                "WHERE run = ? AND a.dataset = ? AND b.dataset = ? AND name = ?",
                                "ittt", run, first, second, column));
}

// NULL unless the bytes are exactly `count` texts.
static const char **split_texts(const char *bytes, size_t size, size_t count, Arena *arena) {
    if (count > size || (size && bytes[size - 1]))
        return NULL;
    const char **texts = ARENA_NEW(arena, const char *, count);
    size_t found = 0;
    for (const char *at = bytes; at < bytes + size && found < count; at += strlen(at) + 1)
        texts[found++] = at;
    return found == count ? texts : NULL;
}

static EventSet event_set(Store *store, const char *hash) {
    const size_t known = names_find(&store->event_set_hashes, hash);
    if (known != NO_INDEX)
        return store->event_sets.items[known];
    EventSet set = {0};
    EACH_ROW (store, "SELECT event_count, names FROM event_set WHERE hash = ?", "t", hash) {
        const Blob names = blob_at(row, 1);
        set.count = index_at(row, 0);
        set.names =
            split_texts(arena_copy(&store->arena, names.bytes, names.size, 1), names.size, set.count, &store->arena);
    }
    if (set.names) {
        names_add(&store->event_set_hashes, &store->arena, hash);
        ARENA_PUSH(&store->arena, &store->event_sets, set);
    }
    return set;
}

CounterPassList read_counter_passes(Store *store, Arena *arena, int64_t run) {
    CounterPassList passes = {0};
    EACH_ROW (store, "SELECT event_set, origin, per, counts FROM counter_pass WHERE run = ? ORDER BY id", "i", run) {
        const EventSet set = event_set(store, sql_peek_text(row, 0));
        const Blob blob = blob_at(row, 3);
        if (!set.names || blob.size != set.count * sizeof(double)) {
            report_damage(store, run, "counter data");
            continue;
        }
        double *counts = ARENA_NEW(arena, double, set.count);
        blob_copy_little_endian(counts, blob.bytes, set.count);
        ARENA_PUSH(arena, &passes,
                   (CounterPass){set.names, counts, set.count, run_origin_named(sql_peek_text(row, 1)),
                                 sql_text(row, 2, arena)});
    }
    return passes;
}

// It has neither numbers nor texts if the blob is damaged.
static DataColumn data_column_at(sqlite3_stmt *row, size_t row_count, Arena *arena) {
    DataColumn column = {.name = sql_text(row, 0, arena)};
    const size_t text_bytes = index_at(row, 2);
    const Blob blob = blob_at(row, 3);
    if (text_bytes == NO_INDEX && blob_can_hold(blob, row_count, sizeof(double))) {
        double *numbers = ARENA_NEW(arena, double, row_count);
        column.numbers = blob_unpack_numbers(blob, numbers, row_count) ? numbers : NULL;
    } else if (blob_can_hold(blob, text_bytes, 1)) {
        char *bytes = arena_alloc(arena, text_bytes, 1);
        column.texts =
            blob_unpack_bytes(blob, bytes, text_bytes) ? split_texts(bytes, text_bytes, row_count, arena) : NULL;
    }
    return column;
}

Dataset read_dataset_column(Store *store, Arena *arena, int64_t run, const char *name, const char *only) {
    LIST(DataColumn) columns = {0};
    size_t row_count = 0;
    EACH_ROW (store,
              "SELECT name, row_count, text_bytes, data FROM data_column WHERE run = ?1 AND dataset = ?2 "
              "AND ?3 IN ('', name) ORDER BY id",
              "itt", run, name, only) {
        row_count = columns.count ? row_count : index_at(row, 1);
        if (row_count >= LONG_COLUMN && !task_progress("unpacking the run's tables", NAN)) {
            task_check(&store->sql.error);
            continue;
        }
        const DataColumn column = data_column_at(row, row_count, arena);
        if (!column.numbers && !column.texts)
            report_damage(store, run, name);
        ARENA_PUSH(arena, &columns, column);
    }
    return sql_ok(&store->sql) ? (Dataset){columns.items, columns.count, row_count} : (Dataset){0};
}

Dataset read_dataset(Store *store, Arena *arena, int64_t run, const char *name) {
    return read_dataset_column(store, arena, run, name, "");
}

size_t read_dataset_row_count(Store *store, int64_t run, const char *name) {
    return (size_t)sql_scalar(
        &store->sql, sql_query(&store->sql, "SELECT row_count FROM data_column WHERE run = ? AND dataset = ? LIMIT 1",
                               "it", run, name));
}
