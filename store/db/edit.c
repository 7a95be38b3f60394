#include "store/edit.h"

#include <inttypes.h>
#include <string.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/traffic.h"
#include "store/db/private.h"
#include "store/db/schema.h"
#include "store/read.h"

bool edit_assign(Store *store, const RunList *runs, const Attribute *assignments, size_t count, Error *error) {
    sql_begin(&store->sql);
    for (size_t run = 0; run < runs->count; run++)
        for (size_t i = 0; i < count; i++)
            schema_assign(&store->sql, runs->items[run].id, &assignments[i]);
    sql_end(&store->sql);
    return store_check(store, error);
}

bool edit_mark_removed(Store *store, const RunList *runs, bool is_removed, Error *error) {
    Sql *sql = &store->sql;
    sql_begin(sql);
    // Removals are numbered, so that the last can be undone as a whole.
    const int64_t removal = sql_scalar(sql, sql_query(sql, "SELECT max(removed) FROM run", "")) + 1;
    for (size_t i = 0; i < runs->count; i++)
        sql_run(sql, "UPDATE run SET removed = nullif(?, 0) WHERE id = ?", "ii", is_removed ? removal : (int64_t)0,
                runs->items[i].id);
    sql_end(sql);
    return store_check(store, error);
}

bool edit_setting(Store *store, const char *key, const char *value, Error *error) {
    sql_begin(&store->sql);
    if (value)
        sql_run(&store->sql, "REPLACE INTO setting VALUES (?, ?)", "tt", key, value);
    else
        sql_run(&store->sql, "DELETE FROM setting WHERE key = ?", "t", key);
    sql_end(&store->sql);
    return store_check(store, error);
}

static bool is_profile_kind(const char *kind) {
    return text_equal(kind, "profile") || text_equal(kind, "spread") || text_equal(kind, "locations");
}

// Brings what the run's row says of its data up to date.
static void describe_content(Store *store, int64_t run, int64_t sealed, bool with_profile, Arena *arena) {
    Sql *sql = &store->sql;
    Run target = run_blank();
    read_run(store, arena, run, &target);
    Words kinds = {0};
    for (sqlite3_stmt *row = sql_query(sql, "SELECT content FROM sealed.run WHERE id = ?", "i", sealed);
         sql_next(sql, row);)
        words_split(&kinds, sql_peek_text(row, 0), &(Error){0});
    for (size_t i = 0; i < kinds.count; i++)
        if (!run_has(&target, kinds.items[i]) && (with_profile || !is_profile_kind(kinds.items[i])))
            target.content = arena_format(arena, "%s%s%s", target.content, *target.content ? " " : "", kinds.items[i]);
    words_free(&kinds);
    Hash passes = {0};
    for (sqlite3_stmt *row =
             sql_query(sql, "SELECT event_set, origin FROM main.counter_pass WHERE run = ? ORDER BY id", "i", run);
         sql_next(sql, row);) {
        hash_add_text(&passes, sql_peek_text(row, 0));
        hash_add_text(&passes, sql_peek_text(row, 1));
        target.counter_set = arena_format(arena, "%.16s", hash_hex(&passes).text);
    }
    sql_run(sql,
            "UPDATE main.run SET content = ?3, counter_set = ?4,"
            " ranks = ifnull(ranks, (SELECT ranks FROM sealed.run WHERE id = ?2)),"
            " threads = ifnull(threads, (SELECT threads FROM sealed.run WHERE id = ?2)),"
            " wall_s = ifnull(wall_s, (SELECT wall_s FROM sealed.run WHERE id = ?2)) WHERE id = ?1",
            "iitt", run, sealed, target.content, target.counter_set);
}

// In each, ?1 is the run in the store and ?2 the one in the sealed file.
static const char *const attachments[] = {
    "INSERT OR IGNORE INTO main.attribute SELECT ?1, key, value FROM sealed.attribute WHERE run = ?2",
    "REPLACE INTO main.figure SELECT ?1, region, name, value, origin, model FROM sealed.figure WHERE run = ?2",
    "DELETE FROM main.data_column WHERE run = ?1 AND (dataset IN ('" TRAFFIC_SIZES "', '" TRAFFIC_REGIONS "') OR"
    " dataset = '" TRAFFIC_PARTS "' AND name = 'region') AND"
    " EXISTS (SELECT 1 FROM sealed.data_column WHERE run = ?2 AND dataset = '" TRAFFIC_DATASET "')",
    "DELETE FROM main.data_column WHERE run = ?1 AND dataset IN (SELECT dataset FROM sealed.data_column WHERE run = "
    "?2)",
    "INSERT INTO main.data_column SELECT ?1, dataset, id, name, row_count, text_bytes, data FROM sealed.data_column"
    " WHERE run = ?2",
    "INSERT INTO main.counter_pass SELECT ?1, id + (SELECT ifnull(max(id), 0) + 1 FROM main.counter_pass WHERE run = "
    "?1),"
    " event_set, origin, per, counts FROM sealed.counter_pass AS new WHERE run = ?2 AND NOT EXISTS (SELECT 1 FROM"
    " main.counter_pass WHERE run = ?1 AND event_set = new.event_set AND counts = new.counts)",
};

static void attach_run(Store *store, int64_t run, int64_t sealed, bool *kept_profile, Arena *arena) {
    Sql *sql = &store->sql;
    const bool has_profile = sql_scalar(sql, sql_query(sql,
                                                       "SELECT EXISTS (SELECT 1 FROM main.metric WHERE run = ?1) OR"
                                                       " EXISTS (SELECT 1 FROM main.location WHERE run = ?1)",
                                                       "i", run));
    if (!has_profile)
        schema_copy_profile(sql, "sealed", sealed, "main", run);
    else if (sql_scalar(sql, sql_query(sql, "SELECT count(*) FROM sealed.summary WHERE run = ?", "i", sealed)))
        *kept_profile = true;
    for (size_t i = 0; i < COUNT_OF(attachments); i++)
        sql_run(sql, attachments[i], "ii", run, sealed);
    // What is said of a profile that stays behind would be false of the run's.
    sql_run(sql,
            "INSERT INTO main.note SELECT ?1, id + (SELECT ifnull(max(id), 0) + 1 FROM main.note WHERE run = ?1),"
            " topic, text FROM sealed.note WHERE run = ?2 AND NOT (?3 AND topic = 'profile') AND"
            " text NOT IN (SELECT text FROM main.note WHERE run = ?1)",
            "iii", run, sealed, (int64_t)has_profile);
    sql_execute(sql, "INSERT OR IGNORE INTO main.event_set SELECT * FROM sealed.event_set");
    describe_content(store, run, sealed, !has_profile, arena);
}

static void yield_profile(Sql *sql, int64_t run, int64_t sealed) {
    schema_delete_profile(sql, run);
    sql_run(sql, "DELETE FROM main.note WHERE run = ? AND topic = 'profile'", "i", run);
    sql_run(sql, "DELETE FROM main.attribute WHERE run = ? AND key IN ('file', 'creator')", "i", run);
    sql_run(sql,
            "UPDATE main.run SET (wall_s, source, hash, fingerprint, created) ="
            " (SELECT wall_s, source, hash, fingerprint, created FROM sealed.run WHERE id = ?2) WHERE id = ?1",
            "ii", run, sealed);
}

static bool attach_file(Store *store, const char *sealed_path, int64_t run, bool leads, const Attribute *assignments,
                        size_t count, bool *kept_profile, Error *error) {
    Sql *sql = &store->sql;
    Arena arena = {0};
    const SchemaIds ids = schema_attach_sealed(sql, sealed_path, &arena);
    *kept_profile = false;
    sql_begin(sql);
    if (!read_run(store, &arena, run, &(Run){0}) && sql_ok(sql))
        error_raise(&sql->error, ERROR_FAILED, "there is no run %" PRId64 "; `perfkin runs` lists them", run);
    if (leads && ids.count)
        yield_profile(sql, run, ids.items[0]);
    for (size_t i = 0; i < ids.count; i++)
        attach_run(store, run, ids.items[i], kept_profile, &arena);
    for (size_t i = 0; i < count; i++)
        schema_assign(sql, run, &assignments[i]);
    sql_end(sql);
    sql_detach(sql, "sealed");
    arena_free(&arena);
    return store_check(store, error);
}

bool edit_attach(Store *store, const char *sealed_path, int64_t run, const Attribute *assignments, size_t count,
                 bool *kept_profile, Error *error) {
    return attach_file(store, sealed_path, run, false, assignments, count, kept_profile, error);
}

bool edit_take_over(Store *store, const char *sealed_path, int64_t run, const Attribute *assignments, size_t count,
                    bool *kept_profile, Error *error) {
    return attach_file(store, sealed_path, run, true, assignments, count, kept_profile, error);
}

// Through the store's own connection, which may be to a snapshot.
bool edit_export(Store *store, const RunList *runs, const char *path, Error *error) {
    Sql file, *sql = &store->sql;
    schema_open_draft(&file, path, path);
    sql_end(&file);
    sql_close(&file);
    if (!sql_take_error(&file, error))
        return false;
    sql_attach(sql, path, "nolock=1", "exported");
    sql_execute(sql, "PRAGMA exported.journal_mode = OFF; PRAGMA exported.synchronous = OFF; BEGIN");
    for (size_t i = 0; i < runs->count && sql_ok(sql) && task_progress("exporting", (double)i / (double)runs->count);
         i++)
        schema_copy_run(sql, "main", runs->items[i].id, "exported");
    sql_end(sql);
    sql_detach(sql, "exported");
    if (sql->error.kind == ERROR_FAILED && sql->system_error)
        error_raise(&sql->error, ERROR_FAILED, "%s; %s", strerror(sql->system_error), sql_room_remedy(sql));
    return store_check(store, error) && files_sync(path, error);
}
