#include "tui/explorer/script.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "tui/explorer/key.h"
#include "tui/explorer/screen.h"

enum { SIZE_LIMIT = 2000 };

static void print_screen(Explorer *explorer, bool ansi, FILE *out) {
    Buffer text = {0};
    canvas_flush(screen_paint(explorer, NULL), ansi, &text);
    if (out)
        fputs(buffer_text(&text), out);
    buffer_free(&text);
}

static bool resize(Explorer *explorer, char *size) {
    char *cross = strchr(size, 'x');
    int64_t width = 0, height = 0;
    if (!cross)
        return false;
    *cross = '\0';
    const bool ok = number_parse_integer(size, &width) && number_parse_integer(cross + 1, &height);
    *cross = 'x';
    explorer->width = ok ? (int)CLAMP(width, 1, SIZE_LIMIT) : explorer->width;
    explorer->height = ok ? (int)CLAMP(height, 1, SIZE_LIMIT) : explorer->height;
    return ok;
}

static bool play_name(Explorer *explorer, char *name, bool ansi, FILE *out, Error *error) {
    const int key = text_equal(name, "lt") ? '<' : key_named(name);
    if (key)
        explorer_key(explorer, key);
    else if (text_equal_nocase(name, "Show"))
        print_screen(explorer, ansi, out);
    else if (!resize(explorer, name))
        return error_usage(error, "--keys: <%s> is no key; write <lt> for the character", name);
    return true;
}

bool script_play(Explorer *explorer, const char *script, bool ansi, FILE *out, Error *error) {
    bool ok = true;
    for (explorer_settle(explorer); ok && *script && !explorer->must_quit; explorer_settle(explorer)) {
        const char *end = *script == '<' ? strchr(script, '>') : NULL;
        if (end) {
            char *name = memory_format("%.*s", (int)(end - script - 1), script + 1);
            ok = play_name(explorer, name, ansi, out, error);
            free(name);
            script = end + 1;
        } else {
            explorer_key(explorer, (int)text_next(&script));
        }
        print_screen(explorer, ansi, NULL); // as a terminal would, so that every state is painted
    }
    if (ok && !explorer->must_quit)
        print_screen(explorer, ansi, out);
    return ok;
}
