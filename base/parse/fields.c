#include "base/parse/fields.h"

#include <string.h>

#include "base/text.h"

LineFields fields_split(const char *line, char separator, Arena *arena) {
    LineFields fields = {0};
    for (char *next = arena_text(arena, line); next;) {
        char *field = next + strspn(next, " "), *quote = *field == '"' ? strchr(field + 1, '"') : NULL;
        next = strchr(quote ? quote : field, separator);
        if (next)
            *next++ = '\0';
        if (quote) {
            *quote = '\0';
            field++;
        }
        ARENA_PUSH(arena, &fields, text_trim(field));
    }
    return fields;
}

const char *fields_at(const LineFields *fields, size_t index) {
    return index < fields->count ? fields->items[index] : "";
}

char *fields_take_word(char **text) {
    char *word = *text + strspn(*text, " \t");
    *text = word + strcspn(word, " \t");
    if (**text)
        *(*text)++ = '\0';
    return word;
}
