// What a view builds: a finding, blocks of typed data, and notes. It knows no width and no colours.
// Once built it never changes, so two threads can read it.
#pragma once

#include "base/names.h"
#include "store/run.h"
#include "views/route.h"

typedef struct Widget Widget;

// A place in a block, as the view numbered it, whatever the sorting.
typedef struct {
    size_t row, column;
} Spot;

// These run on the UI thread: they may read the page's memory, and nothing else.
typedef void BlockLink(const void *context, Spot spot, Link *link);
typedef void BlockText(const void *context, Spot spot, Buffer *out);

typedef struct {
    const Widget *widget;
    void *content;     // a Table, Matrix, ...
    const char *title; // may be NULL
    bool is_hidden;    // it only serves CSV and JSON
    // All of these are optional.
    const void *context;
    BlockLink *link;    // Enter, and the view's own keys
    BlockText *detail;  // one line about what is under the cursor
    BlockText *explain; // `i`: the formula and its inputs
} Block;

typedef struct {
    char letter;
    const char *text;
    const char *key, *value; // the tag that remembers it
} PageAnswer;

// What only the user knows about some runs. The TUI shows its block; a command asks at a terminal instead.
typedef struct {
    const char *text;
    const char *remedy; // the message where nobody can be asked
    const PageAnswer *answers;
    size_t answer_count;
    RunList runs;
    Block *block;
    bool is_blocking; // the page has nothing else to show
} PageQuestion;

typedef struct {
    Arena arena;
    Route route;
    const char *title;   // for the breadcrumb; the view's name unless set
    const char *context; // a few words beside it: which run, which unit
    const char *finding; // one plain sentence
    Names notes;
    LIST(Block *) blocks;
    const Block *data;   // what CSV and JSON hold; the first block that is not prose, unless set
    LIST(int64_t) runs;  // the runs that it is about, which the number keys carry to the next view
    const char *failure; // a check that the user asked for has failed: the command prints the page and exits with 1
    const PageQuestion *question; // or NULL
    bool is_live;                 // rebuild it every second
    // `[` and `]` set this option to the value before or after its present one.
    const char *step_option;
    LIST(const char *) steps;
} Page;

Page *page_new(const Route *route);
void page_free(Page *page);
Block *page_add_block(Page *page, const Widget *widget, void *content);
void page_finding(Page *page, const char *format, ...) PRINTF_LIKE(2);
void page_context(Page *page, const char *format, ...) PRINTF_LIKE(2);
// A caveat; the most important first. A repeated one is dropped.
void page_note(Page *page, const char *format, ...) PRINTF_LIKE(2);
void page_add_step(Page *page, const char *option, const char *value);
