// The real terminal, through curses. It is put back as it was found on every exit, crashes included.
#pragma once

#include "views/widgets/paint/canvas.h"

// If $TERM is unknown here, a common entry stands in, and `remark` says so.
bool terminal_open(const Options *options, Look *look, Buffer *remark, Error *error);
void terminal_close(void);
void terminal_suspend(void);
// Asks the terminal for its size, and adopts it.
void terminal_size(int *width, int *height);
// The next key, or PRESS_NONE if none is waiting.
int terminal_key(void);
// Sends what has changed, or with `afresh` all. A text cursor shows unless x is negative.
void terminal_draw(const Canvas *canvas, int x, int y, bool afresh);
void terminal_copy(const char *text);
