// Text that wraps: facts with a label each, paragraphs, or a log.
#pragma once

#include "views/page.h"
#include "views/widgets/paint/look.h"

typedef struct {
    const char *label, *text;
    Style style;
    bool is_command; // its lines end in backslashes, so that a shell takes them as one
} ProseEntry;

typedef struct {
    Block *block;
    Arena *arena;
    LIST(ProseEntry) entries;
    bool follows_end; // opens at its end, and stays there as it grows
} Prose;

Prose *prose_new(Page *page);
// `label` may be "", for a paragraph of the full width. The result is valid until the next entry is added.
ProseEntry *prose_add(Prose *prose, const char *label, const char *format, ...) PRINTF_LIKE(3);
