// SQLite for the rest of store/. The first failure sticks: later statements do nothing and queries give no rows,
// so a caller checks once, at the end.
#pragma once

#include <sqlite3.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *text;
    sqlite3_stmt *statement;
} SqlPrepared;

typedef struct {
    sqlite3 *database;
    char *path; // as messages name it
    Error error;
    int status, system_error; // SQLite's extended code and errno, of the last failure
    const char *refusal;      // why no change can begin, or NULL
    LIST(SqlPrepared) prepared;
    double held_until; // by task_clock; 0 unless reads are sharing a transaction
} Sql;

// The file must exist. `parameters` go after its URI, for instance "mode=ro". Messages call it `name`.
void sql_open(Sql *sql, const char *path, const char *parameters, const char *name);
void sql_close(Sql *sql);
void sql_attach(Sql *sql, const char *path, const char *parameters, const char *schema);
void sql_detach(Sql *sql, const char *schema);

// The reads that follow share one lock. Call it often, since only it and sql_release let writers in.
void sql_hold(Sql *sql);
void sql_release(Sql *sql);

bool sql_ok(const Sql *sql);
// Hands over the failure, if any, and forgets it.
bool sql_take_error(Sql *sql, Error *error);
// What to do about a write that failed for want of room.
const char *sql_room_remedy(const Sql *sql);

// `text` must be a literal, since the prepared statement is remembered by its address.
// `types` has a letter for each argument: i int64_t, z size_t (NO_INDEX is -1), n int (0 is NULL),
// d double (NaN is NULL), t text (NULL is ""), b a pointer and a size_t.
sqlite3_stmt *sql_query(Sql *sql, const char *text, const char *types, ...);
// Steps to the next row. Run it to the end, which closes the query.
bool sql_next(Sql *sql, sqlite3_stmt *query);
void sql_finish(Sql *sql, sqlite3_stmt *query);
#define sql_run(sql, ...) sql_finish(sql, sql_query(sql, __VA_ARGS__))
// The first column of the last row, or 0.
int64_t sql_scalar(Sql *sql, sqlite3_stmt *query);
// For statements that are put together at run time; never from a user's text.
void sql_execute(Sql *sql, const char *format, ...) PRINTF_LIKE(2);

// Starts a change.
void sql_begin(Sql *sql);
// Commits, or rolls back after a failure.
void sql_end(Sql *sql);

double sql_double(sqlite3_stmt *query, int column);
const char *sql_peek_text(sqlite3_stmt *query, int column);
const char *sql_text(sqlite3_stmt *query, int column, Arena *arena);
