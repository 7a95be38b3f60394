// The one splitter of the lines that tools print. Tables that people save are for sheet.h.
#pragma once

#include "base/arena.h"

typedef LIST(char *) LineFields;

// Splits a copy of the line, and trims and unquotes the fields. There is at least one.
LineFields fields_split(const char *line, char separator, Arena *arena);
// "" past the end.
const char *fields_at(const LineFields *fields, size_t index);
// Cuts the next word between blanks off the text, in place. "" at the end.
char *fields_take_word(char **text);
