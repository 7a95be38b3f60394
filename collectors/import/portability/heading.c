#include "collectors/import/portability/heading.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

// East Asian keyboards type full-width forms of brackets and the rest of ASCII, and a wide blank.
static void narrow(const char *name, Buffer *out) {
    enum { WIDE_FIRST = 0xff01, WIDE_LAST = 0xff5e, WIDE_BLANK = 0x3000 };
    while (*name) {
        const char *start = name;
        const uint32_t codepoint = text_next(&name);
        if (codepoint >= WIDE_FIRST && codepoint <= WIDE_LAST)
            buffer_add_char(out, (char)(codepoint - WIDE_FIRST + '!'));
        else if (codepoint == WIDE_BLANK)
            buffer_add_char(out, ' ');
        else
            buffer_add_bytes(out, start, (size_t)(name - start));
    }
}

Heading heading_split(const char *name) {
    Heading heading = {0};
    Buffer plain = {0};
    narrow(sheet_unguarded(name), &plain);
    name = buffer_text(&plain);
    const char *open = text_ends(name, ")")   ? strrchr(name, '(')
                       : text_ends(name, "]") ? strrchr(name, '[')
                       : text_ends(name, "%") ? strrchr(name, '%')
                                              : NULL;
    size_t length = open ? (size_t)(open - name) : strlen(name);
    while (open && length && strchr(" _", name[length - 1]))
        length--;
    snprintf(heading.stem, sizeof heading.stem, "%.*s", (int)length, name);
    if (open && *open == '%')
        heading.unit[0] = '%';
    else if (open)
        snprintf(heading.unit, sizeof heading.unit, "%.*s", (int)strlen(open) - 2, open + 1);
    buffer_free(&plain);
    return heading;
}

size_t heading_find(const SheetRow *header, const char *names) {
    for (size_t i = 0; i < header->count; i++) {
        const Heading heading = heading_split(header->cells[i]);
        if (sheet_is_named(heading.stem, names))
            return i;
    }
    return NO_INDEX;
}

const char *heading_unit(const Sheet *sheet, size_t column, Arena *arena) {
    const Heading heading = heading_split(sheet_cell(&sheet->header, column));
    const char *below = sheet_cell(&sheet->units, column);
    return arena_text(arena, *heading.unit ? heading.unit : below[strspn(below, "-=:+ ")] ? below : "");
}

const char *heading_text(const Sheet *sheet, size_t column, Arena *arena) {
    return arena_text(arena, sheet_text(sheet, column));
}

size_t heading_intern(Names *folded, Names *spelt, const char *name, Arena *arena) {
    char *lower = text_lower_all(memory_text(name));
    const size_t index = names_add(folded, arena, lower);
    free(lower);
    if (index == spelt->count)
        names_add(spelt, arena, name);
    return index;
}
