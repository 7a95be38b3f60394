// The events of some runs, or of a list of names, as a tree of concept groups.
#pragma once

#include "analysis/studies/analysis.h"
#include "store/dictionary/concept.h"

typedef struct {
    const char *list_path;   // names to take in place of the runs' events, as event_list.h reads them; or NULL
    const char *groups_path; // a table of events and their groups; or NULL
    const char *group;       // as typed
} EventTreeRequest;

typedef struct {
    const char *name, *key;
    EventRole role;
    size_t runs, last_run; // how many runs have it, and the last of them, counted from 1
    size_t last_row;       // the last group that counted it, from 1
} ListedEvent;

// A group, or an event in one of its groups.
typedef struct {
    ListedEvent *event; // NULL for a group
    ConceptMatch match; // its path is the group
    size_t count;       // of a group's events
    int depth;
    const char *child; // while the tree is built: its subgroup of the group at hand
} EventRow;

typedef struct {
    Concepts concepts;
    const char *group;
    LIST(ListedEvent) events;
    LIST(EventRow) members; // each event in each of its groups within `group`
    LIST(EventRow) rows;    // those again, below their groups
    size_t run_count, other_count, shown_count;
} EventTree;

bool event_tree_of(const Analysis *analysis, RunList runs, const EventTreeRequest *request, EventTree *tree);
