#include "base/parse/config.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

enum { FILE_LIMIT = 1 << 20 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

// Each overrides those before it.
static void list_files(Words *paths, Arena *arena) {
    char *program = files_own_program(), *own = files_xdg_directory("XDG_CONFIG_HOME", ".config");
    words_format(paths, "%.*s../etc/perfkin/config", (int)(files_base_name(program) - program), program);
    const char *variable = getenv("XDG_CONFIG_DIRS");
    char *directories = arena_format(arena, ":%s", variable && *variable ? variable : "/etc/xdg");
    for (char *colon; (colon = strrchr(directories, ':')); *colon = '\0')
        if (colon[1] == '/')
            words_format(paths, "%s/perfkin/config", colon + 1);
    if (own)
        words_format(paths, "%s/config", own);
    free(own);
    free(program);
}

static bool set_option(char *line, ConfigCheck *check, Options *options, Error *error) {
    char *value = strchr(line, '=');
    if (!value)
        return error_set(error, "expected `name = value`");
    *value++ = '\0';
    const char *name = text_lower_all(text_trim(line));
    for (char *at = value; *at; at++)
        if (isblank((unsigned char)at[0]) && at[1] == '#' && (!at[2] || isspace((unsigned char)at[2])))
            at[1] = '\0';
    value = text_trim(value);
    const size_t length = strlen(value);
    if (length > 1 && strchr("\"'", *value) && value[length - 1] == *value) {
        value[length - 1] = '\0';
        value++;
    }
    return options_set(options, name, *value ? value : NULL, error) && (!*value || check(name, value, error));
}

static bool read_file(const char *path, const char *heading, ConfigCheck *check, Options *options, Error *error) {
    Buffer text = {0};
    bool ok = files_read(path, FILE_LIMIT, &text, error);
    if (ok && strlen(buffer_text(&text)) != text.length)
        ok = error_set(error, "%s is not plain text; save it as UTF-8", path);
    char *rest = text.bytes;
    if (ok && rest && text_starts(rest, BYTE_ORDER_MARK))
        rest += strlen(BYTE_ORDER_MARK);
    const char *current = NULL;
    for (int number = 1; ok && rest; number++) {
        char *line = text_trim(strsep(&rest, "\n"));
        if (!*line || *line == '#' || *line == ';')
            continue;
        if (*line == '[')
            current = line;
        else if (!current)
            ok = error_set(error, "settings belong under a heading, such as %s", heading);
        else if (text_starts_nocase(current, heading))
            ok = set_option(line, check, options, error);
        if (!ok) {
            error_add_context(error, "%s, line %d", path, number);
            error->kind = ERROR_FAILED;
        }
    }
    buffer_free(&text);
    return ok;
}

bool config_read(const char *section, ConfigCheck *check, Options *options, Error *error) {
    Arena arena = {0};
    Words paths = {0};
    list_files(&paths, &arena);
    bool ok = true;
    for (size_t i = 0; ok && i < paths.count; i++)
        if (files_exists(paths.items[i]))
            ok = read_file(paths.items[i], arena_format(&arena, "[%s]", section), check, options, error);
    words_free(&paths);
    arena_free(&arena);
    return ok;
}
