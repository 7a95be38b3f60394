#include "store/identity.h"

#include <ctype.h>
#include <sqlite3.h>
#include <string.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"

const char *identity_new_uuid(Arena *arena) {
    Hash random;
    sqlite3_randomness(0, NULL); // reseeds, so that a forked child does not repeat its parent
    sqlite3_randomness(sizeof random, &random);
    const HashText hex = hash_hex(&random);
    const char *digits = hex.text;
    return arena_format(arena, "%.8s-%.4s-4%.3s-a%.3s-%.12s", digits, digits + 8, digits + 13, digits + 17,
                        digits + 20);
}

static void strip_extension(char *name) {
    char *dot = strrchr(name, '.');
    if (dot && dot > name && isalpha((unsigned char)dot[1]))
        *dot = '\0';
}

static void strip_scale(char *name, const Run *run, Arena *arena) {
    const char *const scales[] = {arena_format(arena, "%dx%d", run->ranks, run->threads),
                                  arena_format(arena, "%d", run->ranks)};
    for (size_t i = 0; i < COUNT_OF(scales) && run->ranks; i++) {
        if (!text_ends(name, scales[i]))
            continue;
        char *end = name + strlen(name) - strlen(scales[i]);
        const bool letter_only = end == name + 1 && isalpha((unsigned char)*name);
        if (end == name || letter_only || strchr("-_.", end[-1])) {
            end[end > name ? -1 : 0] = '\0';
            return;
        }
    }
}

const char *identity_app_from_path(const char *path, const Run *run, Arena *arena) {
    static const char *const generic[] = {"", "profile", "summary", "scout", "trace", "traces"};
    char *directory = arena_text(arena, path), *name = arena_text(arena, files_base_name(path));
    if (text_ends(name, ".gz"))
        strip_extension(name);
    strip_extension(name);
    const char *whole = *name ? arena_text(arena, name) : run->source;
    strip_scale(name, run, arena);
    char *slash = strrchr(directory, '/');
    for (size_t i = 0; i < COUNT_OF(generic); i++) {
        if (!text_equal(name, generic[i]))
            continue;
        if (!slash || slash == directory)
            return whole;
        *slash = '\0';
        return files_base_name(directory);
    }
    return name;
}
