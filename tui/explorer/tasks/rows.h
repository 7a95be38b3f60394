// The tasks that go through all rows of the top page, and so take as long as it is large.
#pragma once

#include "tui/explorer/explorer.h"

// `column` is NULL to keep the present one.
void rows_sort(Explorer *explorer, const char *column, bool reverses);
// "" shows all rows.
void rows_filter(Explorer *explorer, const char *text);
// At the cursor. False if there is nothing to do.
bool rows_fold(Explorer *explorer, bool folded);
// Looks for the explorer's search text; `direction` is as for browser_search.
void rows_search(Explorer *explorer, int direction);
