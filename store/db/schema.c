#include "store/db/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/db/formats.h"
#include "store/db/snapshot.h"

// Every table but `run` and `event_set` starts with the column `run`.
typedef struct {
    const char *name, *columns;
    const char *definition; // in format 1, or NULL if it came later
    bool is_profile;
} RunTable;

static const RunTable run_tables[] = {
    {"attribute", "key, value", "key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (run, key)) WITHOUT ROWID"},
    {"note", "id, topic, text", "id INTEGER, topic TEXT, text TEXT, PRIMARY KEY (run, id)) WITHOUT ROWID"},
    {"figure", "region, name, value, origin, model",
     "region TEXT, name TEXT, value REAL, origin TEXT, model TEXT, PRIMARY KEY (run, region, name)) WITHOUT ROWID"},
    {"location", "id, rank, thread, kind, host, cpu",
     "id INTEGER, rank INTEGER, thread INTEGER, kind TEXT, host TEXT, cpu INTEGER, PRIMARY KEY (run, id)) "
     "WITHOUT ROWID",
     true},
    {"metric", "id, name, unit, aggregation, origin",
     "id INTEGER, name TEXT, unit TEXT, aggregation TEXT, origin TEXT, PRIMARY KEY (run, id)) WITHOUT ROWID", true},
    {"region", "id, name, paradigm, role, file, line, library",
     "id INTEGER, name TEXT, paradigm TEXT, role TEXT, file TEXT, line INTEGER, PRIMARY KEY (run, id)) WITHOUT ROWID",
     true},
    {"node", "id, parent, region, file, line",
     "id INTEGER, parent INTEGER, region INTEGER, PRIMARY KEY (run, id)) WITHOUT ROWID", true},
    // Node -1 is the whole run. `uniform` is 1 where every location has the value `minimum` and no array is kept.
    {"summary", "metric, node, total, minimum, maximum, uniform",
     "metric INTEGER, node INTEGER, total REAL, minimum REAL, maximum REAL, uniform INTEGER, "
     "PRIMARY KEY (run, metric, node)) WITHOUT ROWID",
     true},
    // `data` has a value for each location; or `sparse_count` locations and then their values, and all others have
    // `rest`.
    {"array", "metric, node, data, sparse_count, rest",
     "metric INTEGER, node INTEGER, data BLOB, PRIMARY KEY (run, metric, node))", true},
    {"source_file", "id, path", NULL, true},
    {"attachment", "name, part, version, data"},
    {"counter_pass", "id, event_set, origin, per, counts",
     "id INTEGER, event_set TEXT, origin TEXT, per TEXT, counts BLOB, PRIMARY KEY (run, id))"},
    {"data_column", "dataset, id, name, row_count, text_bytes, data",
     "dataset TEXT, id INTEGER, name TEXT, row_count INTEGER, text_bytes INTEGER, data BLOB, "
     "PRIMARY KEY (run, dataset, id))"},
};

static void create_first_format(Sql *sql) {
    sql_execute(sql,
                "PRAGMA application_id = %d; PRAGMA user_version = 1;"
                "CREATE TABLE run (id INTEGER PRIMARY KEY AUTOINCREMENT, uuid TEXT NOT NULL UNIQUE, app TEXT NOT NULL,"
                " version TEXT, problem TEXT, config TEXT, machine TEXT, ranks INTEGER, threads INTEGER, wall_s REAL,"
                " status TEXT, source TEXT, content TEXT, counter_set TEXT, created INTEGER, hash TEXT NOT NULL,"
                " removed INTEGER);"
                "CREATE INDEX run_by_hash ON run (hash);"
                "CREATE TABLE event_set (hash TEXT PRIMARY KEY, event_count INTEGER, names BLOB);"
                "CREATE TABLE setting (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
                SCHEMA_APPLICATION_ID);
    for (size_t i = 0; i < COUNT_OF(run_tables); i++)
        if (run_tables[i].definition)
            sql_execute(sql, "CREATE TABLE %s (run INTEGER NOT NULL, %s", run_tables[i].name, run_tables[i].definition);
}

static int64_t read_pragma(Sql *sql, const char *schema, const char *name) {
    char *text = memory_format("PRAGMA %s.%s", schema, name);
    sqlite3_stmt *query = NULL;
    if (sqlite3_prepare_v2(sql->database, text, -1, &query, NULL) != SQLITE_OK)
        sql_execute(sql, "%s", text); // to record the cause
    const int64_t value = sql_scalar(sql, query);
    sqlite3_finalize(query);
    free(text);
    return value;
}

int64_t schema_format(void) {
    int64_t format = 1;
    while (format_steps[format - 1].statements)
        format++;
    return format;
}

int64_t schema_check(Sql *sql, const char *schema, const char *path) {
    const int64_t application = sql_ok(sql) ? read_pragma(sql, schema, "application_id") : 0;
    const int64_t format = sql_ok(sql) ? read_pragma(sql, schema, "user_version") : 0;
    if (sql_ok(sql) && (application != SCHEMA_APPLICATION_ID || format < 1))
        error_raise(&sql->error, ERROR_FAILED, "%s is a database of another program; it was left as it is", path);
    else if (sql_ok(sql) && format > schema_format())
        error_raise(&sql->error, ERROR_FAILED,
                    "%s has format %" PRId64 ", and this perfkin reads format %" PRId64 "; use a newer perfkin", path,
                    format, schema_format());
    return format;
}

void schema_upgrade(Sql *sql, int64_t format) {
    for (; sql_ok(sql) && format < schema_format(); format++) {
        const FormatStep *step = &format_steps[format - 1];
        sql_execute(sql, "%s; PRAGMA user_version = %" PRId64, step->statements, format + 1);
        if (step->convert)
            step->convert(sql);
    }
}

void schema_upgrade_file(Sql *sql) {
    sql_execute(sql, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    schema_upgrade(sql, schema_check(sql, "main", sql->path));
    sql_end(sql);
}

void schema_open_draft(Sql *sql, const char *path, const char *name) {
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (descriptor < 0 || close(descriptor) != 0) {
        *sql = (Sql){.system_error = errno};
        error_raise_errno(&sql->error, "cannot write %s", name);
        return;
    }
    sql_open(sql, path, "nolock=1", name);
    sql_execute(sql, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    create_first_format(sql);
    schema_upgrade(sql, 1);
}

static void copy_rows(Sql *sql, const RunTable *table, const char *from, int64_t run, const char *to, int64_t copy) {
    sql_execute(sql, "INSERT INTO %s.%s (run, %s) SELECT %" PRId64 ", %s FROM %s.%s WHERE run = %" PRId64, to,
                table->name, table->columns, copy, table->columns, from, table->name, run);
}

void schema_copy_profile(Sql *sql, const char *from, int64_t run, const char *to, int64_t copy) {
    for (size_t i = 0; i < COUNT_OF(run_tables); i++)
        if (run_tables[i].is_profile)
            copy_rows(sql, &run_tables[i], from, run, to, copy);
}

void schema_delete_profile(Sql *sql, int64_t run) {
    for (size_t i = 0; i < COUNT_OF(run_tables); i++)
        if (run_tables[i].is_profile)
            sql_execute(sql, "DELETE FROM main.%s WHERE run = %" PRId64, run_tables[i].name, run);
}

int64_t schema_copy_run(Sql *sql, const char *from, int64_t run, const char *to) {
    sql_execute(sql,
                "INSERT INTO %s.run (" SCHEMA_RUN_COLUMNS ", hash, fingerprint) SELECT " SCHEMA_RUN_COLUMNS
                ", hash, fingerprint FROM %s.run WHERE id = %" PRId64,
                to, from, run);
    const int64_t copy = sqlite3_last_insert_rowid(sql->database);
    for (size_t i = 0; i < COUNT_OF(run_tables); i++)
        copy_rows(sql, &run_tables[i], from, run, to, copy);
    sql_execute(sql,
                "INSERT OR IGNORE INTO %s.event_set SELECT hash, event_count, names FROM %s.event_set"
                " WHERE hash IN (SELECT event_set FROM %s.counter_pass WHERE run = %" PRId64 ")",
                to, from, from, run);
    return copy;
}

void schema_assign(Sql *sql, int64_t run, const Attribute *assignment) {
    const char *key = assignment->key, *value = assignment->value;
    Arena arena = {0};
    Run checked = run_blank();
    if (!run_is_field(key) && *value) {
        sql_run(sql, "REPLACE INTO main.attribute VALUES (?, ?, ?)", "itt", run, key, value);
    } else if (!run_is_field(key)) {
        sql_run(sql, "DELETE FROM main.attribute WHERE run = ? AND key = ?", "it", run, key);
    } else if (sql_ok(sql) && run_assign(&checked, key, value, &arena, &sql->error)) {
        sql_run(sql,
                "UPDATE main.run SET app = CASE ?2 WHEN 'app' THEN ?3 ELSE app END,"
                " version = CASE ?2 WHEN 'version' THEN ?3 ELSE version END,"
                " problem = CASE ?2 WHEN 'problem' THEN ?3 ELSE problem END,"
                " config = CASE ?2 WHEN 'config' THEN ?3 ELSE config END,"
                " machine = CASE ?2 WHEN 'machine' THEN ?3 ELSE machine END,"
                " status = CASE ?2 WHEN 'status' THEN ?3 ELSE status END,"
                " ranks = CASE ?2 WHEN 'ranks' THEN ?4 ELSE ranks END,"
                " threads = CASE ?2 WHEN 'threads' THEN ?5 ELSE threads END,"
                " wall_s = CASE ?2 WHEN 'wall_s' THEN ?6 ELSE wall_s END WHERE id = ?1",
                "ittnnd", run, key, value, checked.ranks, checked.threads, checked.wall_s);
    }
    arena_free(&arena);
}

static void attach_upgraded_copy(Sql *sql, const char *path, Arena *arena) {
    sql_detach(sql, "sealed");
    const char *copy = snapshot_make(path, arena, &sql->error);
    if (!copy)
        return;
    Sql file;
    sql_open(&file, copy, "nolock=1", arena_format(arena, "an upgraded copy of %s in TMPDIR", path));
    schema_upgrade_file(&file);
    sql_close(&file);
    if (sql_take_error(&file, &sql->error))
        sql_attach(sql, copy, "mode=ro&immutable=1", "sealed");
    snapshot_remove(copy);
}

SchemaIds schema_attach_sealed(Sql *sql, const char *path, Arena *arena) {
    SchemaIds ids = {0};
    // Trouble with this file must not be blamed on the store.
    char *own_path = sql->path;
    sql->path = arena_text(arena, path);
    sql_attach(sql, path, "mode=ro&immutable=1", "sealed");
    const int64_t format = schema_check(sql, "sealed", path);
    // A file may come from anybody, and a view in place of a table would run its author's query.
    if (sql_scalar(sql, sql_query(sql,
                                  "SELECT count(*) FROM sealed.sqlite_master WHERE type NOT IN ('table', 'index') OR"
                                  " sql LIKE 'CREATE VIRTUAL%' OR sql LIKE '% AS%'",
                                  "")))
        error_raise(&sql->error, ERROR_FAILED, "%s holds more than runs; export them again", path);
    if (sql_ok(sql) && format < schema_format())
        attach_upgraded_copy(sql, path, arena);
    for (sqlite3_stmt *row = sql_query(sql, "SELECT id FROM sealed.run WHERE removed IS NULL ORDER BY id", "");
         sql_next(sql, row);)
        ARENA_PUSH(arena, &ids, sqlite3_column_int64(row, 0));
    sql->path = own_path;
    return ids;
}
