#include "base/parse/hostlist.h"

#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

// Expands the rest of one name, from `text` to `end`, after what `name` holds.
// NOLINTNEXTLINE(misc-no-recursion): each level lengthens the name, which has a limit
static bool expand(const char *text, const char *end, Buffer *name, Words *names, Error *error) {
    const char *open = memchr(text, '[', (size_t)(end - text));
    buffer_add_bytes(name, text, (size_t)((open ? open : end) - text));
    if (name->length > HOSTLIST_NAME_LIMIT || names->count >= HOSTLIST_LIMIT)
        return error_set(error, "the list is past the limit of %d hosts, or of %d characters a name", HOSTLIST_LIMIT,
                         HOSTLIST_NAME_LIMIT);
    if (!open) {
        words_add(names, buffer_text(name));
        return !strchr(buffer_text(name), ']') || error_set(error, "%.60s has ] without [", buffer_text(name));
    }
    const char *close = memchr(open, ']', (size_t)(end - open));
    const size_t length = name->length;
    for (const char *range = open + 1; range - 1 != close;) {
        const size_t width = strspn(range, digits);
        const char *second = range[width] == '-' ? range + width + 1 : range, *after = second + strspn(second, digits);
        const unsigned long first = strtoul(range, NULL, 10), last = strtoul(second, NULL, 10);
        if (!close || !width || after == second || after - second > 9 || last < first || !strchr(",]", *after))
            return error_set(error, "cannot read the range in %.60s; write rising ones, such as n[0-3,8]", text);
        for (unsigned long number = first; number <= last; number++) {
            buffer_truncate(name, length);
            buffer_format(name, "%0*lu", (int)width, number);
            if (!expand(close + 1, end, name, names, error))
                return false;
        }
        range = after + 1;
    }
    return true;
}

bool hostlist_expand(const char *list, Words *names, Error *error) {
    bool ok = true;
    while (ok && *(list += strspn(list, ", "))) {
        const char *end = list;
        for (bool is_inside = false; *end && (is_inside || !strchr(", ", *end)); end++)
            is_inside = *end == '[' || (is_inside && *end != ']');
        Buffer name = {0};
        ok = expand(list, end, &name, names, error);
        buffer_free(&name);
        list = end;
    }
    return ok;
}
