// The one selection of ranks that the domains' views share, and the keys that carry it from each to the others.
//
// A view sets `.shared_options = selection_options`, ends its keys with SELECTION_KEYS, and in each block's link
//
//     if (selection_link(&selection, link, ranks_under_the_cursor, count))
//         return;
#pragma once

#include "views/view.h"
#include "views/widgets/paint/look.h"

// Selected ranks carry this mark, so that they show without colour.
#define SELECTION_MARK '*'
#define SELECTION_MARK_TEXT "*"
#define SELECTION_STYLE ((Style)(ROLE_ACCENT | STYLE_BOLD))

enum { SELECTION_TOGGLE = ' ', SELECTION_CLEAR = 'U' };

// They take Space, U, A, C, F, M, T and O; the options take s, m and t.
// clang-format off
#define SELECTION_KEYS                                                                                                 \
    {SELECTION_TOGGLE, "select", "select the ranks under the cursor, or deselect them"},                               \
    {SELECTION_CLEAR, NULL, "clear the selection"},                                                                    \
    {'A', "domain", "see the selection in the application's domain"},                                                  \
    {'C', "comm", "see it in the communication matrix"},                                                               \
    {'M', "hardware", "see it on the machine's nodes and cores"},                                                      \
    {'F', NULL, "see it in the families of communicators"},                                                            \
    {'T', NULL, "see it on the links of the network's topology"},                                                      \
    {'O', NULL, "see it in the output"}
// clang-format on

// --select, --metric, --step and --grid. A view that has no use for one only passes it on.
extern const Option selection_options[];

typedef struct {
    const Run *run;
    const bool *is_selected; // by rank
    size_t rank_count;
    size_t count; // of those selected
} Selection;

// From --select, for the build's one run. It fails on a malformed list, and on a rank that the run lacks.
bool selection_read(Build *build, size_t rank_count, Selection *selection);
bool selection_has(const Selection *selection, size_t rank);
// How many of the ranks from `first` to before `end` are selected.
size_t selection_count_in(const Selection *selection, size_t first, size_t end);
// "0-3,8", as --select takes it; "0-56:8" is every eighth.
void selection_add_list(Buffer *out, const bool *is_selected, size_t rank_count);
// "rank 3", "ranks 0-3,8", or "40 ranks" where the list is long; "" for none.
const char *selection_words(const Selection *selection, Arena *arena);

// Answers SELECTION_KEYS, and returns false for any other key. The ranks are those under the cursor, and may be none;
// only SELECTION_TOGGLE looks at them. It deselects them if all are selected, and else selects them.
bool selection_link(const Selection *selection, Link *link, const size_t *ranks, size_t count);
// The same, for the ranks from `first` to before `end`.
bool selection_link_range(const Selection *selection, Link *link, size_t first, size_t end);
// The same, for the ranks whose entry in `owner_of` is `owner`.
bool selection_link_owned(const Selection *selection, Link *link, const size_t *owner_of, size_t count, size_t owner);
// The link of a block that has no ranks under its cursor. Its context is the Selection.
BlockLink selection_follow;
// Opens a domain's view on the same run with the shared options, as for Enter. False, with a message, if it cannot.
bool selection_hop(const Selection *selection, Link *link, const char *view);
