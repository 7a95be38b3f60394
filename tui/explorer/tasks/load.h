// The tasks that build a page and lay it out. Each first takes in the runs that jobs have published.
#pragma once

#include "tui/explorer/explorer.h"

// On top of the open pages.
void load_open(Explorer *explorer, const Route *route);
// On top of the first `depth` pages. A route without a scope gets the marked runs, or else the run or series under the
// cursor. With `is_tab` a failure becomes a page, so that Tab always moves on.
void load_view(Explorer *explorer, const Route *route, size_t depth, bool is_tab);
// In place of the top page.
void load_replace(Explorer *explorer, const Route *route, bool is_undoable);
// Quietly asks after the jobs, and replaces the top page if it is out of date.
void load_refresh(Explorer *explorer);
