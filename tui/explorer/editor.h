// One line of text being typed, with the usual readline keys. A zeroed Editor is empty.
#pragma once

#include "views/widgets/paint/canvas.h"

typedef struct {
    Buffer text;
    size_t cursor; // in bytes
} Editor;

void editor_set(Editor *editor, const char *text);
// Replaces the bytes from `start` to before `end`, and puts the cursor after the new ones.
void editor_replace(Editor *editor, size_t start, size_t end, const char *insertion);
const char *editor_text(const Editor *editor);
// False if it is no editing key.
bool editor_key(Editor *editor, int key);
// Scrolls so that the cursor shows, and returns the cursor's x.
int editor_paint(const Editor *editor, Canvas *canvas, int x, int y, int width, Style style);
void editor_free(Editor *editor);
