// The blocks of the view paradigms. The summary shows the tree too.
#pragma once

#include "analysis/studies/profile/paradigm_times.h"
#include "views/profile_display.h"
#include "views/widgets/table.h"

// The block's context is `times`. The caller gives it a link.
Table *paradigms_add_tree(Page *page, const ParadigmTimes *times, bool is_folded);
// Adds a stacked bar for each, and the finding. There is at least one.
void paradigms_add_bars(Build *build, const ParadigmTimesList *stacks);
// Answers the keys that hide and show groups; false for any other. `group` is under the cursor, or NULL.
bool paradigms_link_hiding(Link *link, const char *group);
void paradigms_explain_share(Buffer *out, const char *name, double time, double total);
