// The TUI without its terminal: keys go in, and a canvas comes out. The real terminal and key scripts both drive it.
// explorer.c keeps the stack of pages and talks to the worker; actions.c binds the keys; prompt.c asks questions;
// launch.c drives the launch form; errand.c keeps long work on a page off the UI thread; screen.c paints.
#pragma once

#include "tui/explorer/browser.h"
#include "tui/explorer/errand.h"
#include "tui/explorer/launch/form.h"
#include "tui/explorer/worker.h"

typedef struct {
    Route route; // the page's, with the user's sorting and filter; it has no view for help and other text
    Page *page;
    Browser browser;
    int64_t revision;
    LIST(Route) undo;
} Frame;

typedef enum {
    PROMPT_NONE,
    PROMPT_SEARCH,
    PROMPT_FILTER,
    PROMPT_COMMAND,
    PROMPT_OPTION,
    PROMPT_SAVE,
    PROMPT_QUESTION,
} PromptKind;

typedef struct {
    PromptKind kind;
    Buffer label, hint;
    Editor editor;
    const Option *option; // being asked for
    Request *request;     // to submit with the answer
    Canvas screen;        // to save, as it was before the prompt
} Prompt;

struct Explorer {
    Look look;
    int width, height;
    Worker *worker;
    LIST(Frame) frames;
    RunIds marked;
    int64_t baseline; // a run, or 0
    Prompt prompt;
    Form form; // it keeps its values while it is put away
    bool is_form_shown;
    LaunchFacts facts; // as of when the launch form was opened
    size_t recalled;   // which of their launches the form shows, from 1; 0 for what was typed
    Form draft;        // what was typed, meanwhile
    Buffer search;
    Buffer status; // a message, until the next key
    Style status_style;

    double waiting_since; // when the user's request began; 0 if there is none
    Errand errand;
    Request *arrival;        // an answer whose page an errand lays out
    Browser arrival_browser; // the result
    LIST(int) typed_ahead;
    size_t active_jobs;
    size_t refreshed_depth; // of the frame that the last refresh was for; 0 once a frame has closed
    double refresh_at;      // on task_clock; 0 for never

    // For the driver to act on.
    bool must_quit, must_suspend, must_redraw;
    Buffer clipboard;
    Error failure; // why the first page could not be shown
};

bool explorer_start(Explorer *explorer, const char *store_directory, const Route *route, Error *error);
void explorer_stop(Explorer *explorer);

void explorer_key(Explorer *explorer, int key);
// Takes the worker's answer and starts a refresh that is due. Call it whenever the driver wakes.
void explorer_advance(Explorer *explorer);
void explorer_notice_change(Explorer *explorer);
// Milliseconds until it wants to be woken, or -1.
int explorer_timeout(const Explorer *explorer);

// For actions.c, prompt.c and screen.c. There is a frame by the time a key arrives.
Frame *explorer_frame(const Explorer *explorer);
void explorer_submit(Explorer *explorer, Request *request);
void explorer_open(Explorer *explorer, const Route *route);
void explorer_run(Explorer *explorer, const Words *command);
// Takes a page that belongs to no view.
void explorer_show(Explorer *explorer, Page *page);
void explorer_close_frames(Explorer *explorer, size_t depth);
void explorer_say(Explorer *explorer, Style style, const char *format, ...) PRINTF_LIKE(3);
