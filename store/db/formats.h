// How each format of the tables becomes the next. A new database is made as format 1 and takes the same steps.
#pragma once

#include "store/db/sql.h"

typedef struct {
    const char *statements;
    void (*convert)(Sql *sql); // then, for what SQL cannot do; may be NULL
} FormatStep;

// The first leads from format 1 to 2, and so on. Ends with NULL statements.
extern const FormatStep format_steps[];

// Format 2 hashes a profile in another way. To know a file that is imported again, runs of format 1 keep this instead.
#define FORMAT_FINGERPRINT(schema, run)                                                                                \
    "(SELECT quote(" run ".source) || quote(" run ".app) || quote(" run ".version) || quote(" run                      \
    ".problem) || quote(" run ".config) || quote(" run ".machine) || quote(" run ".ranks) || quote(" run               \
    ".wall_s) || ' ' || count(*) || ' ' || sum(CAST(abs(total) * 1e6 AS INTEGER) % 1000000007) || ' ' || "             \
    "quote(max(maximum)) FROM " schema ".summary WHERE summary.run = " run ".id)"

// Format 2 has sparse arrays, a source line for each call path and a library for each region. Its `attachment` is for
// what is too large to be a dataset and may be dropped without its run, such as an event log. Whatever has rows, such
// as a profile's time bins, the I/O of each file or memory over time, is a dataset and needs no new format.
#define FORMAT_STEP_TO_2                                                                                               \
    "ALTER TABLE array ADD sparse_count INTEGER; ALTER TABLE array ADD rest REAL;"                                     \
    "ALTER TABLE region ADD library TEXT; ALTER TABLE node ADD file INTEGER; ALTER TABLE node ADD line INTEGER;"       \
    "CREATE TABLE source_file (run INTEGER NOT NULL, id INTEGER, path TEXT, PRIMARY KEY (run, id)) WITHOUT ROWID;"     \
    "CREATE TABLE attachment (run INTEGER NOT NULL, name TEXT, part INTEGER, version INTEGER, data BLOB,"              \
    " PRIMARY KEY (run, name, part));"                                                                                 \
    "ALTER TABLE run ADD fingerprint TEXT; CREATE INDEX run_by_fingerprint ON run (fingerprint);"                      \
    "UPDATE run SET fingerprint = " FORMAT_FINGERPRINT("main", "run")

// Only ever append, together with a fixture of the format that is left behind (docs/store.md).
#define FORMAT_STEPS                                                                                                   \
    { FORMAT_STEP_TO_2 }
