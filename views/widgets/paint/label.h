// Labels in too little room. One that would look like another when cut keeps the places where they differ.
#pragma once

#include "views/widgets/paint/canvas.h"

// The labels of a column, in the order shown.
typedef struct {
    const char *(*at)(const void *context, size_t index); // NULL for none, but not at the index painted
    const void *context;
    size_t count;
    bool are_names; // of functions, which fold before they are cut
} Labels;

// The columns that it takes of `room`, which are fewer if it folds.
int label_columns(const Labels *labels, size_t index, int room);
void label_paint(Canvas *canvas, int x, int y, int width, const Labels *labels, size_t index, Style style);
