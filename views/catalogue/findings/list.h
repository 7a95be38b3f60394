// Findings as numbered paragraphs, of which the cursor holds one at a time. A spot's row is the finding's index.
#pragma once

#include "views/catalogue/findings/findings.h"

Block *list_new(Page *page, const Findings *findings);
