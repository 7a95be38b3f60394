#include "base/words.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static void add_owned(Words *words, char *word) {
    LIST_PUSH(words, word);
    LIST_PUSH(words, NULL);
    words->count--;
}

void words_add(Words *words, const char *word) {
    add_owned(words, memory_text(word));
}

void words_format(Words *words, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_owned(words, memory_vformat(format, arguments));
    va_end(arguments);
}

void words_add_all(Words *words, const Words *more) {
    for (size_t i = 0; i < more->count; i++)
        words_add(words, more->items[i]);
}

void words_free(Words *words) {
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (Words){0};
}

// Reads what follows a backslash inside $'...'.
static const char *read_escape(Buffer *word, const char *at) {
    if (strspn(at, "01234567") >= 3) {
        buffer_add_char(word, (char)((at[0] - '0') << 6 | (at[1] - '0') << 3 | (at[2] - '0')));
        return at + 3;
    }
    buffer_add_char(word, (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at));
    return at + 1;
}

// Returns the place after the closing quote, or NULL if there is none.
static const char *read_quoted(Buffer *word, const char *at) {
    const bool escapes = *at == '$';
    at += escapes;
    const char quote = *at++;
    while (*at && *at != quote) {
        if (*at == '\\' && at[1] && escapes) {
            at = read_escape(word, at + 1);
            continue;
        }
        at += *at == '\\' && quote == '"' && at[1] && strchr("\"\\$`", at[1]);
        buffer_add_char(word, *at++);
    }
    return *at ? at + 1 : NULL;
}

bool words_split(Words *words, const char *line, Error *error) {
    static const char blanks[] = " \t\r\n";
    for (const char *at = line; *(at += strspn(at, blanks));) {
        Buffer word = {0};
        while (at && *at && !strchr(blanks, *at)) {
            if (*at == '\'' || *at == '"' || text_starts(at, "$'")) {
                at = read_quoted(&word, at);
            } else {
                at += *at == '\\' && at[1];
                buffer_add_char(&word, *at++);
            }
        }
        add_owned(words, buffer_take(&word));
        if (!at)
            return error_usage(error, "a quote is not closed");
    }
    return true;
}

static bool has_controls(const char *word) {
    for (const char *at = word; *at;)
        if (text_is_control(text_next(&at)))
            return true;
    return !text_is_utf8(word);
}

void words_quote(Buffer *out, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    if (*word && !word[strspn(word, plain)]) {
        buffer_add(out, word);
        return;
    }
    const bool escapes = has_controls(word);
    buffer_add(out, escapes ? "$'" : "'");
    for (const char *at = word; *at; at++) {
        const unsigned char byte = (unsigned char)*at;
        if (escapes && (byte < 0x20 || byte >= 0x7f || byte == '\'' || byte == '\\'))
            buffer_format(out, "\\%03o", byte);
        else if (byte == '\'')
            buffer_add(out, "'\\''");
        else
            buffer_add_char(out, *at);
    }
    buffer_add_char(out, '\'');
}

void words_join(Buffer *out, const Words *words) {
    for (size_t i = 0; i < words->count; i++) {
        if (i)
            buffer_add_char(out, ' ');
        words_quote(out, words->items[i]);
    }
}
