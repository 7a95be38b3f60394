// UTF-8 text: comparing, measuring, wrapping and making it harmless.
#pragma once

#include "base/buffer.h"

enum { TEXT_REPLACEMENT = 0xfffd, TEXT_MANY_SLIPS = 3 };
#define TEXT_DIGITS "0123456789"

// Of ASCII letters only. tolower and toupper follow the locale, and a Turkish one does not pair I with i.
static inline char text_lower(char character) {
    return (char)(character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character);
}

static inline char text_upper(char character) {
    return (char)(character >= 'a' && character <= 'z' ? character - 'a' + 'A' : character);
}

// In place.
char *text_lower_all(char *text);

bool text_equal(const char *left, const char *right);
bool text_equal_nocase(const char *left, const char *right);
bool text_starts(const char *text, const char *prefix);
bool text_starts_nocase(const char *text, const char *prefix);
bool text_has_nocase(const char *text, const char *part);
bool text_ends(const char *text, const char *suffix);
// The bytes of the whole characters that both start with.
size_t text_shared_start(const char *one, const char *other);
// One or more, and nothing else.
bool text_is_digits(const char *text);
// Orders runs of digits by value, so that n2 comes before n10. Ignores case.
int text_compare_natural(const char *left, const char *right);
// Removes white space at both ends, in place.
char *text_trim(char *text);
// "" for one and "s" for any other count.
const char *text_plural(size_t count);
// Letters that are wrong, missing, extra or swapped, counted up to TEXT_MANY_SLIPS.
int text_slips(const char *typed, const char *name);
// Whether `typed` is at most two slips away from `name`.
bool text_resembles(const char *typed, const char *name);

// Decodes one character and advances. A malformed byte gives TEXT_REPLACEMENT.
uint32_t text_next(const char **text);
bool text_is_utf8(const char *text);
// Control characters, and those that reorder or hide the text around them.
bool text_is_control(uint32_t codepoint);
// Terminal columns: 0, 1 or 2. What cannot be printed takes the one column of its replacement.
int text_codepoint_width(uint32_t codepoint);
int text_width(const char *text);
// The length in bytes of the first line when wrapped to `width`; `next` is where the second starts.
size_t text_wrap(const char *text, int width, const char **next);
// Adds text with its control characters replaced, so that it is safe to print as one line.
void text_add_printable(Buffer *out, const char *text);
char *text_printable(const char *text, Arena *arena);
// Folds a function's parameters, then its template arguments, then its outer scopes, until it fits.
void text_add_folded_name(Buffer *out, const char *name, int width);
