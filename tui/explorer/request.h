// What the UI thread asks of the worker, which alone touches files and the store, and what comes back.
#pragma once

#include "store/store.h"
#include "tui/explorer/launch/complete_path.h"
#include "tui/explorer/launch/launch_facts.h"
#include "views/page.h"
#include "views/widgets/paint/look.h"

typedef enum {
    REQUEST_OPEN,     // build `route`, to go on top of the first `depth` frames
    REQUEST_CHANGE,   // build it in place of the top frame, whose route `u` brings back
    REQUEST_REPLACE,  // the same, without remembering
    REQUEST_REFRESH,  // in the background: adopt finished runs, and build `route` if it is out of date
    REQUEST_COMMAND,  // run `words`
    REQUEST_FORM,     // add to `words` what the command's form starts with
    REQUEST_LAUNCH,   // read `facts` for the launch form, which `words` fill in
    REQUEST_COMPLETE, // answer `completion`
    REQUEST_SAVE,     // write `text`, or else the whole page, to `path`
} RequestKind;

typedef struct {
    RequestKind kind;
    Route route;
    size_t depth;
    bool is_tab;       // a failure becomes a page, so that Tab always moves on
    int64_t focus_run; // for a route without a scope: the run that it should be about, if that has the data
    bool is_live;      // out of date whatever the revision
    bool is_preview;   // a preview would do; in the answer, the page is one
    Words words;
    char *directory; // where a command runs and paths are completed; NULL for here
    PathCompletion completion;
    char *path, *text;
    const Page *source; // to save, when there is no route to build
    bool may_overwrite;
    int width;
    Look look;

    // The answer.
    int64_t revision; // of the store; for a refresh it comes in as that of the page
    size_t active_jobs;
    Error error;
    Page *page;
    LaunchFacts facts;
    char *output, *messages;
    bool file_exists;
} Request;

// The worker's side: it opens the store when first needed.
typedef struct {
    const char *store_directory;
    Store *store;
    int watch; // inotify, which tells the UI thread that the store may have changed; or -1
} RequestServer;

// `route` may be NULL.
Request *request_new(RequestKind kind, const Route *route);
void request_serve(RequestServer *server, Request *request);
void request_free(Request *request);
