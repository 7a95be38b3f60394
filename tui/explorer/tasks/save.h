// The task that writes the screen or the top page to a file. It asks before it replaces one.
#pragma once

#include "tui/explorer/explorer.h"

// Takes `text`, which is NULL for the whole page, in the format that the path's ending names.
void save_file(Explorer *explorer, const char *path, char *text);
