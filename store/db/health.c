#include "store/db/health.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"
#include "store/db/blob.h"
#include "store/db/private.h"
#include "store/db/schema.h"

// SQLite's first complaint, or NULL.
static const char *first_fault(Sql *sql, sqlite3_stmt *check, Arena *arena) {
    const char *fault = NULL;
    while (sql_next(sql, check)) {
        const char *text = sql_peek_text(check, 0), *last_line = strrchr(text, '\n');
        if (!fault && !text_equal(text, "ok"))
            fault = arena_text(arena, last_line ? last_line + 1 : text);
    }
    Error error;
    return sql_take_error(sql, &error) || fault ? fault : arena_text(arena, error.message);
}

static bool unpacks(Blob blob, uint64_t size) {
    if (!blob_can_hold(blob, size, 1))
        return false;
    void *bytes = memory_alloc(size + 1, 1);
    const bool ok = blob_unpack_bytes(blob, bytes, size);
    free(bytes);
    return ok;
}

// A run at a time, so that writers never wait long.
static bool has_whole_arrays(Sql *sql, int64_t run, size_t *count) {
    bool ok = true;
    for (sqlite3_stmt *row = sql_query(
             sql,
             "SELECT data, 8 * ifnull(2 * sparse_count, (SELECT count(*) FROM location WHERE run = ?1)), 1 FROM array "
             "WHERE run = ?1"
             " UNION ALL SELECT data, CASE WHEN text_bytes < 0 THEN 8 * row_count ELSE text_bytes END, 1"
             " FROM data_column WHERE run = ?1"
             " UNION ALL SELECT counts, 8 * event_count, 0 FROM counter_pass LEFT JOIN event_set ON hash = event_set"
             " WHERE run = ?1",
             "i", run);
         sql_next(sql, row); ++*count) {
        const void *bytes = sqlite3_column_blob(row, 0);
        const Blob blob = {bytes, (size_t)sqlite3_column_bytes(row, 0)};
        const uint64_t size = (uint64_t)sqlite3_column_int64(row, 1);
        ok &= sqlite3_column_int(row, 2) ? unpacks(blob, size) : blob.size == size;
    }
    return sql_take_error(sql, &(Error){0}) && ok;
}

static void examine_runs(Sql *sql, Arena *arena, Health *health) {
    SchemaIds ids = {0};
    for (sqlite3_stmt *row = sql_query(sql, "SELECT id, removed IS NULL FROM run ORDER BY id", "");
         sql_next(sql, row);) {
        ARENA_PUSH(arena, &ids, sqlite3_column_int64(row, 0));
        ++*(sqlite3_column_int(row, 1) ? &health->runs : &health->removed_runs);
    }
    for (size_t i = 0; i < ids.count && task_progress("unpacking arrays", (double)i / (double)ids.count); i++)
        if (!has_whole_arrays(sql, ids.items[i], &health->arrays))
            ARENA_PUSH(arena, &health->damaged, ids.items[i]);
    sql_take_error(sql, &(Error){0}); // the structure's check has reported it
}

static const char *sealed_fault(Sql *sql, const char *path, Arena *arena) {
    schema_attach_sealed(sql, path, arena);
    const bool is_attached = sql_ok(sql);
    const char *fault = first_fault(sql, sql_query(sql, "PRAGMA sealed.quick_check(1)", ""), arena);
    sql_detach(sql, "sealed");
    return fault && is_attached ? arena_format(arena, "%s is damaged: %s", path, fault) : fault;
}

static void examine_inbox(Store *store, Arena *arena, Health *health) {
    Words names = {0};
    files_list(arena_format(arena, "%s/inbox", store->directory), &names, &(Error){0});
    for (size_t i = 0; i < names.count && task_progress("checking the inbox", NAN); i++) {
        if (!text_ends(names.items[i], ".run"))
            continue;
        const char *path = arena_format(arena, "%s/inbox/%s", store->directory, names.items[i]);
        const char *fault = sealed_fault(&store->sql, path, arena);
        if (!fault)
            health->waiting++;
        else if (files_exists(path) && !health->unreadable++)
            health->inbox_trouble = fault;
    }
    words_free(&names);
}

Health health_examine(Store *store, Arena *arena) {
    Sql *sql = &store->sql;
    struct stat status = {0};
    stat(store->path, &status);
    Health health = {store->found_format, schema_format(), .bytes = status.st_size,
                     .lock_trouble = store->lock_trouble ? arena_text(arena, store->lock_trouble) : NULL};
    task_progress("checking the store", NAN);
    health.damage = first_fault(sql, sql_query(sql, "PRAGMA main.integrity_check(1)", ""), arena);
    examine_runs(sql, arena, &health);
    examine_inbox(store, arena, &health);
    return health;
}
