#include "store/jobs/manifest.h"

#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/number.h"
#include "base/text.h"

// A command line can be as long as ARG_MAX, and quoting can make it four times that.
enum { FILE_LIMIT = 16 << 20 };

Manifest manifest_read(const char *path, Arena *arena) {
    Manifest manifest = {0};
    char *rest = files_text(path, FILE_LIMIT, arena);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *key = strsep(&line, "=");
        if (line)
            ARENA_PUSH(arena, &manifest, (Attribute){key, line});
    }
    return manifest;
}

const char *manifest_get(const Manifest *manifest, const char *key) {
    for (size_t i = manifest->count; i-- > 0;)
        if (text_equal(manifest->items[i].key, key))
            return manifest->items[i].value;
    return "";
}

double manifest_number(const Manifest *manifest, const char *key) {
    double number;
    return number_parse(manifest_get(manifest, key), &number) ? number : NAN;
}

void manifest_add_text(Buffer *out, const char *key, const char *text) {
    if (text)
        manifest_add_words(out, key, &(Words){(char *[]){(char *)text, NULL}, 1});
}

const char *manifest_text(const Manifest *manifest, const char *key, Arena *arena) {
    Words words = {0};
    manifest_words(manifest, key, &words);
    const char *text = arena_text(arena, words.count == 1 ? words.items[0] : "");
    words_free(&words);
    return text;
}

void manifest_add_words(Buffer *out, const char *key, const Words *words) {
    Buffer line = {0};
    words_join(&line, words);
    buffer_format(out, "%s=%s\n", key, buffer_text(&line));
    buffer_free(&line);
}

void manifest_words(const Manifest *manifest, const char *key, Words *words) {
    words_split(words, manifest_get(manifest, key), &(Error){0});
}
