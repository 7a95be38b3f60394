#include "store/db/sql.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/files.h"
#include "base/task.h"
#include "store/db/locks/link_lock.h"
#include "store/db/locks/vfs.h"

enum { BUSY_LIMIT_MS = 60000, BUSY_STEP_MS = 10, HOLD_MS = 20, STEPS_BETWEEN_CANCEL_CHECKS = 20000 };

bool sql_ok(const Sql *sql) {
    return sql->error.kind == ERROR_NONE;
}

static const char *busy_remedy(const Sql *sql, Arena *arena) {
    const int length = (int)(files_base_name(sql->path) - sql->path);
    Owner holder;
    if (!link_lock_holder(arena_format(arena, "%.*s" LINK_LOCK_FILE, length, sql->path), &holder))
        return "another process is using it; try again";
    return arena_format(arena, "%s holds its lock; if that has died, run `perfkin store --unlock`",
                        link_lock_describe(&holder, arena));
}

// Without "try again", which after a recording reads as "run the job again".
const char *sql_room_remedy(const Sql *sql) {
    return sql->system_error == EFBIG ? "check the limit on file size, `ulimit -f`"
                                      : "check the free space and your quota";
}

static const char *remedy(const Sql *sql, Arena *arena) {
    if (sql->system_error == EACCES || sql->system_error == EROFS || (sql->status & 0xff) == SQLITE_READONLY)
        return "check its permissions, or choose another store with --store DIR";
    if (sql->status == SQLITE_IOERR_LOCK)
        return "it cannot be locked; see `perfkin doctor`";
    switch (sql->status & 0xff) {
    case SQLITE_BUSY:
        return busy_remedy(sql, arena);
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        return sql_room_remedy(sql);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return "the file is damaged and was left as it is; restore it from a backup";
    default:
        return "nothing was changed";
    }
}

static void check(Sql *sql, int status) {
    if (status == SQLITE_OK || status == SQLITE_DONE || status == SQLITE_ROW)
        return;
    const int cause = vfs_take_failure();
    if (!sql_ok(sql) || !task_check(&sql->error))
        return;
    sql->status = sqlite3_extended_errcode(sql->database);
    const int kind = sql->status & 0xff;
    sql->system_error = kind == SQLITE_FULL || kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN ? cause : 0;
    Arena arena = {0};
    error_raise(&sql->error, ERROR_FAILED, "%s: %s; %s", sql->path,
                sql->system_error ? strerror(cause) : sqlite3_errmsg(sql->database), remedy(sql, &arena));
    arena_free(&arena);
}

static int is_cancelled(void *context) {
    (void)context;
    return task_cancelled();
}

static int wait_for_lock(void *context, int attempts) {
    (void)context;
    sqlite3_sleep(BUSY_STEP_MS);
    return attempts < BUSY_LIMIT_MS / BUSY_STEP_MS && task_progress("waiting for the store's lock", NAN);
}

static char *file_uri(const char *path, const char *parameters) {
    Buffer uri = {0};
    buffer_add(&uri, *path == '/' ? "file://" : "file:./");
    for (const char *at = path; *at; at++) {
        if (strchr("%?#", *at))
            buffer_format(&uri, "%%%02x", (unsigned)*at);
        else
            buffer_add_char(&uri, *at);
    }
    buffer_format(&uri, "?%s", parameters);
    return buffer_take(&uri);
}

void sql_open(Sql *sql, const char *path, const char *parameters, const char *name) {
    *sql = (Sql){.path = memory_text(name)};
    char *uri = file_uri(path, parameters);
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    vfs_take_failure();
    check(sql, sqlite3_open_v2(uri, &sql->database, flags, vfs_name()));
    free(uri);
    if (sql_ok(sql)) {
        sqlite3_busy_handler(sql->database, wait_for_lock, NULL);
        sqlite3_progress_handler(sql->database, STEPS_BETWEEN_CANCEL_CHECKS, is_cancelled, NULL);
    }
}

void sql_close(Sql *sql) {
    for (size_t i = 0; i < sql->prepared.count; i++)
        sqlite3_finalize(sql->prepared.items[i].statement);
    free(sql->prepared.items);
    sqlite3_close(sql->database);
    free(sql->path);
    *sql = (Sql){.error = sql->error};
}

void sql_release(Sql *sql) {
    if (sql->held_until > 0)
        sqlite3_exec(sql->database, "COMMIT", NULL, NULL, NULL);
    sql->held_until = 0;
}

void sql_hold(Sql *sql) {
    const double now = task_clock();
    if (now < sql->held_until)
        return;
    sql_release(sql);
    if (sqlite3_get_autocommit(sql->database) && sqlite3_exec(sql->database, "BEGIN", NULL, NULL, NULL) == SQLITE_OK)
        sql->held_until = now + HOLD_MS * 1e-3;
}

void sql_attach(Sql *sql, const char *path, const char *parameters, const char *schema) {
    char *uri = file_uri(path, parameters);
    sql_release(sql);
    sql_run(sql, "ATTACH ? AS ?", "tt", uri, schema);
    free(uri);
}

void sql_detach(Sql *sql, const char *schema) {
    char *statement = memory_format("DETACH %s", schema);
    sqlite3_exec(sql->database, statement, NULL, NULL, NULL);
    free(statement);
}

bool sql_take_error(Sql *sql, Error *error) {
    const bool ok = sql_ok(sql);
    if (!ok)
        *error = sql->error;
    sql->error.kind = ERROR_NONE;
    return ok;
}

static sqlite3_stmt *prepare(Sql *sql, const char *text) {
    for (size_t i = 0; i < sql->prepared.count; i++)
        if (sql->prepared.items[i].text == text)
            return sql->prepared.items[i].statement;
    sqlite3_stmt *statement = NULL;
    check(sql, sqlite3_prepare_v2(sql->database, text, -1, &statement, NULL));
    if (statement)
        LIST_PUSH(&sql->prepared, (SqlPrepared){text, statement});
    return statement;
}

static int bind(sqlite3_stmt *query, int place, char type, va_list *arguments) {
    switch (type) {
    case 'i':
        return sqlite3_bind_int64(query, place, va_arg(*arguments, int64_t));
    case 'z': {
        const size_t index = va_arg(*arguments, size_t);
        return sqlite3_bind_int64(query, place, index == NO_INDEX ? -1 : (int64_t)index);
    }
    case 'n': {
        const int count = va_arg(*arguments, int);
        return count ? sqlite3_bind_int(query, place, count) : sqlite3_bind_null(query, place);
    }
    case 'd':
        return sqlite3_bind_double(query, place, va_arg(*arguments, double)); // SQLite stores NaN as NULL
    case 't': {
        const char *text = va_arg(*arguments, const char *);
        return sqlite3_bind_text(query, place, text ? text : "", -1, SQLITE_STATIC);
    }
    default: {
        const void *bytes = va_arg(*arguments, const void *);
        return sqlite3_bind_blob64(query, place, bytes ? bytes : "", va_arg(*arguments, size_t), SQLITE_STATIC);
    }
    }
}

sqlite3_stmt *sql_query(Sql *sql, const char *text, const char *types, ...) {
    sqlite3_stmt *query = sql_ok(sql) ? prepare(sql, text) : NULL;
    va_list arguments;
    va_start(arguments, types);
    for (int i = 0; query && types[i]; i++)
        check(sql, bind(query, i + 1, types[i], &arguments));
    va_end(arguments);
    return query;
}

bool sql_next(Sql *sql, sqlite3_stmt *query) {
    const int status = query && sql_ok(sql) ? sqlite3_step(query) : SQLITE_DONE;
    if (status == SQLITE_ROW)
        return true;
    check(sql, status);
    sqlite3_reset(query);
    return false;
}

void sql_finish(Sql *sql, sqlite3_stmt *query) {
    while (sql_next(sql, query))
        continue;
}

int64_t sql_scalar(Sql *sql, sqlite3_stmt *query) {
    int64_t value = 0;
    while (sql_next(sql, query))
        value = sqlite3_column_int64(query, 0);
    return value;
}

void sql_execute(Sql *sql, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Arena scratch = {0};
    if (sql_ok(sql))
        check(sql, sqlite3_exec(sql->database, arena_vformat(&scratch, format, arguments), NULL, NULL, NULL));
    arena_free(&scratch);
    va_end(arguments);
}

void sql_begin(Sql *sql) {
    sql_release(sql);
    if (sql->refusal && sql_ok(sql))
        error_raise(&sql->error, ERROR_FAILED, "%s", sql->refusal);
    // In SQLite 3.26 BEGIN IMMEDIATE fails if a read-only file is attached. An empty write takes the same lock.
    const bool has_sealed = sql_ok(sql) && sqlite3_db_readonly(sql->database, "sealed") == 1;
    sql_execute(sql, has_sealed ? "BEGIN; UPDATE main.run SET removed = removed WHERE 0" : "BEGIN IMMEDIATE");
}

void sql_end(Sql *sql) {
    if (sql_ok(sql))
        task_check(&sql->error);
    sql_execute(sql, "COMMIT");
    if (sql->database && !sqlite3_get_autocommit(sql->database))
        sqlite3_exec(sql->database, "ROLLBACK", NULL, NULL, NULL);
}

double sql_double(sqlite3_stmt *query, int column) {
    return sqlite3_column_type(query, column) == SQLITE_NULL ? (double)NAN : sqlite3_column_double(query, column);
}

const char *sql_peek_text(sqlite3_stmt *query, int column) {
    const char *text = (const char *)sqlite3_column_text(query, column);
    return text ? text : "";
}

const char *sql_text(sqlite3_stmt *query, int column, Arena *arena) {
    const char *text = sql_peek_text(query, column);
    return *text ? arena_text(arena, text) : "";
}
