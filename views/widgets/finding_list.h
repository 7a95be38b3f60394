// Findings as numbered paragraphs, of which the cursor holds one at a time. A spot's row is the finding's index.
#pragma once

#include "views/page.h"

typedef struct {
    const char *sentence, *evidence, *gain; // the last two may be ""
    bool is_doubt;
    int64_t run; // which Space marks
} ListedFinding;

typedef LIST(ListedFinding) FindingList;

// The items must live as long as the page.
Block *finding_list_new(Page *page, FindingList findings);
