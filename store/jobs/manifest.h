// A small file of KEY=VALUE lines: the form of all that jobs say about themselves. Readers ignore keys that they do not
// know, and the last line with a key counts.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/words.h"
#include "store/run.h"

typedef LIST(Attribute) Manifest;

// Empty if it cannot be read.
Manifest manifest_read(const char *path, Arena *arena);
// As it stands in the file; "" if absent.
const char *manifest_get(const Manifest *manifest, const char *key);
// NaN if absent.
double manifest_number(const Manifest *manifest, const char *key);

// Users' text is quoted as for a shell, so that it stays one line. NULL is left out, and read as "".
void manifest_add_text(Buffer *out, const char *key, const char *text);
const char *manifest_text(const Manifest *manifest, const char *key, Arena *arena);
void manifest_add_words(Buffer *out, const char *key, const Words *words);
// Appends to `words`.
void manifest_words(const Manifest *manifest, const char *key, Words *words);
