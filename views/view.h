// A view is one file with one descriptor and one line in registry.def. It arranges the results of studies on a
// page, and paints nothing; that makes it a screen, a subcommand, text, CSV, JSON and Markdown at once.
#pragma once

#include "analysis/studies/analysis.h"
#include "views/page.h"

typedef struct {
    Store *store;
    const Options *options;
    RunList runs; // those in scope that have what the view needs, labelled; see ViewSubject
    Page *page;
    Arena *arena; // the page's
    Error *error;
    const Analysis *analysis; // for studies, whose caveats become the page's notes
    bool is_for_screen;       // nothing will export the page, so a large block that only CSV and JSON hold is spared
} Build;

typedef enum {
    VIEW_OF_RUNS,     // at least one
    VIEW_OF_ONE_RUN,  // the newest in scope
    VIEW_OF_ANY_RUNS, // none is fine too
    VIEW_OF_OPERANDS, // the operands are no scope, and `runs` is empty
} ViewSubject;

// A key that the blocks' links answer. A list ends with key 0.
typedef struct {
    int key;
    const char *label; // one word, for the key bar; NULL to leave it out
    const char *help;
} ViewKey;

struct View {
    const char *name, *summary;
    const char *manual;   // its entry in perfkin(1) and its --help; a blank line starts a paragraph
    const char *operands; // for the usage line, if not "[SCOPE...]"
    ViewSubject subject;
    const char *needs;     // kinds of data, as for run_has; NULL for any run
    const char *lack;      // completes "no run in scope has ...", with the remedy
    char tab;              // '1' to '9' for a main view
    bool is_home;          // its key closes all other pages, and its key bar offers to mark runs
    bool offers_launch;    // its key bar starts with the launch form, and leaves out the explanation
    bool reads_jobs;       // so it can be out of date although the store's revision is the same
    bool is_of_series;     // opened by its key, it shows the runs of the app under the cursor
    bool lists_everything; // machines too, oldest first, so that the top of the list can be shown before the rest is
                           // read
    const Option *options, *shared_options;
    const ViewKey *keys;
    const char *steps; // one word for what `[` and `]` step through, if they do
    // Failed reads need no check here. Long loops call task_progress, and may return early when it says so.
    bool (*build)(Build *build);
};

// Ends with NULL.
extern const View *const views[];

const View *view_named(const char *name);
// NULL on failure.
Page *view_build(Store *store, const Route *route, Error *error);
// The same for the explorer, whose page may lack data for CSV and JSON.
Page *view_build_for_screen(Store *store, const Route *route, Error *error);
// The top of a long list of runs, at a cost that does not grow with the store. NULL for any other route or store.
Page *view_build_preview(Store *store, const Route *route);
