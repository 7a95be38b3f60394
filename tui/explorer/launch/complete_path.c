#include "tui/explorer/launch/complete_path.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"

typedef enum { WANT_ANY, WANT_DIRECTORIES, WANT_PROGRAMS } Want;

static void add_matches(Words *matches, const char *directory, const char *prefix, Want want) {
    DIR *listing = opendir(directory);
    for (const struct dirent *entry; listing && !task_cancelled() && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (!text_starts(name, prefix) || (*name == '.' && *prefix != '.') || text_equal(name, "."))
            continue;
        char *path = memory_format("%s/%s", directory, name);
        // The entry's own type saves a stat for each file, which is slow on a parallel file system.
        const bool is_directory = entry->d_type == DT_DIR || (entry->d_type != DT_REG && files_is_directory(path));
        if (want == WANT_PROGRAMS ? !is_directory && access(path, X_OK) == 0 : is_directory || want == WANT_ANY)
            words_format(matches, "%s%s", name, is_directory ? "/" : "");
        free(path);
    }
    if (listing)
        closedir(listing);
}

static void add_programs(Words *matches, const char *prefix, Arena *arena) {
    const char *variable = getenv("PATH");
    char *rest = NULL;
    for (const char *directory = strtok_r(arena_text(arena, variable ? variable : ""), ":", &rest); directory;
         directory = strtok_r(NULL, ":", &rest))
        add_matches(matches, directory, prefix, WANT_PROGRAMS);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void sort_uniquely(Words *matches) {
    Words unique = {0};
    qsort(matches->items, matches->count, sizeof *matches->items, compare_names);
    for (size_t i = 0; i < matches->count; i++)
        if (i == 0 || !text_equal(matches->items[i], matches->items[i - 1]))
            words_add(&unique, matches->items[i]);
    words_free(matches);
    *matches = unique;
}

const char *complete_path_home(const char *path, Arena *arena) {
    const char *home = getenv("HOME");
    return home && path[0] == '~' && (!path[1] || path[1] == '/') ? arena_format(arena, "%s%s", home, path + 1) : path;
}

void complete_path(PathCompletion *completion, const char *directory) {
    Arena arena = {0};
    const PathKind kind = completion->kind;
    Words *matches = &completion->matches;
    const char *word = arena_text(&arena, buffer_text(&completion->word));
    directory = *directory ? complete_path_home(directory, &arena) : ".";
    const size_t key = strcspn(word, "=/"); // as in --input=FILE
    const char *path = kind <= COMPLETE_ARGUMENT && word[key] == '=' ? word + key + 1 : word;
    const char *name = files_base_name(path), *parent = arena_slice(&arena, path, (size_t)(name - path));
    parent = complete_path_home(parent, &arena);
    const bool is_bare = name == word;
    if (kind == COMPLETE_PROGRAM && is_bare)
        add_programs(matches, name, &arena);
    if (matches->count == 0) {
        add_matches(matches, *parent == '/' ? parent : arena_format(&arena, "%s/%s", directory, parent), name,
                    kind == COMPLETE_DIRECTORY ? WANT_DIRECTORIES : WANT_ANY);
        parent = kind == COMPLETE_PROGRAM && is_bare ? "./" : parent;
    }
    if (matches->count == 0 && kind == COMPLETE_ARGUMENT && is_bare && name[strspn(name, "0123456789")])
        add_programs(matches, name, &arena);
    if (matches->count) {
        sort_uniquely(matches);
        buffer_truncate(&completion->word, (size_t)(path - word));
        // They are sorted, so the first and the last differ soonest.
        const size_t shared = text_shared_start(matches->items[0], matches->items[matches->count - 1]);
        buffer_format(&completion->word, "%s%.*s", parent, (int)shared, matches->items[0]);
    }
    arena_free(&arena);
}

void complete_path_free(PathCompletion *completion) {
    buffer_free(&completion->word);
    words_free(&completion->matches);
}
