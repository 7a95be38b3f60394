// The document that `perfkin report` writes: pages of the views, and the commands that reproduce them.
#pragma once

#include "views/view.h"
#include "views/widgets/print/print.h"

typedef struct {
    Store *store;
    RunList runs; // labelled; at least one
    Arena *arena;
    Error *error;
    Document document;
    Page *caveats;
    Names shown; // what tells each page from the others
} Report;

// Each --view of the options may have its own options and scope. Without any, the findings and the runs' data choose.
bool report_gather(Report *report, const Options *options);
void report_free(Report *report);
// Adds the runs' ids, with ranges for those that follow each other.
void report_add_ids(Words *scope, const Run *runs, size_t count);

// `again` is the command that writes this report.
void report_add_listings(Report *report, const char *store_directory, const Words *again);
