// A command line, or any other owned list of strings. A zeroed Words is empty.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct {
    char **items; // ends with NULL once a word has been added, as execv wants
    size_t count, capacity;
} Words;

typedef LIST(size_t) WordIndices;

void words_add(Words *words, const char *word);
void words_format(Words *words, const char *format, ...) PRINTF_LIKE(2);
void words_add_all(Words *words, const Words *more);
void words_free(Words *words);

// Splits by the shell's rules for blanks, quotes and backslashes. Nothing is expanded or run.
bool words_split(Words *words, const char *line, Error *error);
// Adds a word so that a shell, or words_split, reads it back unchanged. Control characters use $'...'.
void words_quote(Buffer *out, const char *word);
void words_join(Buffer *out, const Words *words);
