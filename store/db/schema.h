// The tables. store.db and sealed run files have the same ones, so that moving runs between them is one copy.
#pragma once

#include "store/db/sql.h"
#include "store/run.h"

enum { SCHEMA_APPLICATION_ID = 0x70666b6e }; // "pfkn"

#define SCHEMA_RUN_COLUMNS                                                                                             \
    "uuid, app, version, problem, config, machine, ranks, threads, wall_s, status, source, content, counter_set, "     \
    "created"

// The format that this program writes: 1, and one more for each step in formats.c.
int64_t schema_format(void);
// Opens a new or empty file that nobody sees until it is whole, so without journal or locks. Begins a transaction and
// creates the tables. Messages call the file `name`.
void schema_open_draft(Sql *sql, const char *path, const char *name);
// Returns the format of the database known to SQLite as `schema` and to the user as `path`. Fails on a newer one.
int64_t schema_check(Sql *sql, const char *schema, const char *path);
// Takes the main database from `format` to the present one, within the caller's transaction.
void schema_upgrade(Sql *sql, int64_t format);
// The same for a private copy, as a transaction of its own.
void schema_upgrade_file(Sql *sql);
// Copies a run whole from one attached database to another, and returns its id there.
int64_t schema_copy_run(Sql *sql, const char *from, int64_t run, const char *to);
// Copies the locations, metrics, call tree and values to a run that has none.
void schema_delete_profile(Sql *sql, int64_t run);
void schema_copy_profile(Sql *sql, const char *from, int64_t run, const char *to, int64_t copy);
// Sets a field or an attribute of a run in the main database. An empty value clears it.
void schema_assign(Sql *sql, int64_t run, const Attribute *assignment);

typedef LIST(int64_t) SchemaIds;
// Attaches a sealed or exported file as `sealed`, checks it, and lists its runs. An older format is upgraded in a copy.
SchemaIds schema_attach_sealed(Sql *sql, const char *path, Arena *arena);
