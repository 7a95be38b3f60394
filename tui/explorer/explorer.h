// The TUI without its terminal: keys go in, and a canvas comes out. The real terminal and key scripts both drive it.
// explorer.c keeps the stack of pages and the keys that wait; actions.c binds the keys; prompt.c asks questions;
// launch/ has the forms; tasks/ has all that touches a file or takes long; screen.c paints.
#pragma once

#include "tui/explorer/browser.h"
#include "tui/explorer/launch/form.h"
#include "tui/explorer/tasks/queue.h"

enum { EXPLORER_POLL_S = 1 };

typedef LIST(Route) RouteHistory;

typedef struct {
    Route route; // the page's, with the user's sorting and filter; it has no view for help and other text
    Page *page;
    Browser browser;
    int64_t revision;
    RouteHistory undo;
} PageFrame;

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
    ExplorerTask *task;   // to submit on a yes
    Canvas screen;        // to save, as it was before the prompt
} Prompt;

struct Explorer {
    Look look;
    int width, height;
    TaskQueue *queue;
    LIST(PageFrame) frames;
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

    LIST(int) typed_ahead;
    size_t active_jobs;
    double refresh_at; // on task_clock; 0 for never

    // For the driver to act on.
    bool must_quit, must_suspend, must_redraw;
    Buffer clipboard;
    Error failure; // why the first page could not be shown
};

bool explorer_start(Explorer *explorer, const char *store_directory, const Route *route, Error *error);
// False, with the error, if the first page could not be shown.
bool explorer_stop(Explorer *explorer, Error *error);

void explorer_key(Explorer *explorer, int key);
// Finishes a task that has ended, and starts a refresh that is due. Call it whenever the driver wakes.
void explorer_advance(Explorer *explorer);
// Advances until the queue is idle.
void explorer_settle(Explorer *explorer);
void explorer_refresh_within(Explorer *explorer, double seconds);
// Milliseconds until it wants to be woken, or -1.
int explorer_timeout(const Explorer *explorer);

// For the explorer's other files. There is a frame by the time a key arrives.
PageFrame *explorer_frame(const Explorer *explorer);
// The run under the cursor, or that the innermost page is about; or 0.
int64_t explorer_focused_run(const Explorer *explorer);
// Both take the page; the second lays it out on the spot, so it is for a page of text.
void explorer_push_frame(Explorer *explorer, Page *page, const Browser *browser, int64_t revision);
void explorer_show(Explorer *explorer, Page *page);
void explorer_close_frames(Explorer *explorer, size_t depth);
// Takes frames that are no longer on the stack, and frees them in the background.
void explorer_discard(Explorer *explorer, PageFrame *frames, size_t count);
void explorer_free_frame(PageFrame *frame);
void explorer_say(Explorer *explorer, Style style, const char *format, ...) PRINTF_LIKE(3);
// Whether there is no error. It says any but a cancellation, which was said when the user asked for it.
bool explorer_check(Explorer *explorer, const Error *error);
