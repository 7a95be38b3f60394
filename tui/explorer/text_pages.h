// The pages that the TUI makes itself, about the view on show.
#pragma once

#include "tui/explorer/explorer.h"

Page *text_pages_help(const PageFrame *frame);
Page *text_pages_explanation(const PageFrame *frame);
// The block's line about what is under the cursor; it may add nothing.
void text_pages_add_detail(const PageFrame *frame, Buffer *out);
