// The import command's work: files and directories in, runs in the store.
#pragma once

#include "base/options.h"
#include "store/store.h"

extern const Option import_options[];

// What became of one file.
typedef struct {
    const char *name;
    const char *format; // NULL unless it was recognised
    AdoptionList runs;
    int64_t target;      // the run that it was added to instead, or 0
    bool kept_profile;   // that run had a profile already
    const char *same_as; // with --publish: it is left out, since this file is about the same execution
    Error *error;        // NULL unless it failed
    bool is_skipped;     // a foreign file that was only met in a directory
} ImportResult;

typedef LIST(ImportResult) ImportResults;

// Imports the operands. A bad file does not stop the others. Nothing enters the store until all are read,
// so a cancelled import changes nothing. False only when no file can be imported at all.
bool import_files(const char *store_directory, const Options *options, Arena *arena, ImportResults *results,
                  Error *error);
