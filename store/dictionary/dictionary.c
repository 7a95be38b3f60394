#include "store/dictionary/dictionary.h"

#include <ctype.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

enum { FILE_LIMIT = 16 * 1024 * 1024 };

typedef struct {
    size_t rule;
    const char *needed; // a part of every text that matches; looking for it is quicker than fnmatch
} Candidate;

// Rules are filed in a tree under their prefix, the lower-case text before the first wildcard. A lookup tries only
// those filed under a prefix of its text, so its cost hardly grows with the dictionary.
typedef struct Prefix Prefix;
struct Prefix {
    int last_letter;
    Prefix *longer, *sibling;
    LIST(Candidate) candidates; // in the order of the rules
};

struct Dictionary {
    LIST(DictionaryRule) rules;
    Prefix root;
    const char *name, *own_path, *own_text; // what it was made from
    Arena arena;
    Dictionary *earlier;
};

// Views ask for a dictionary for each of thousands of runs, so each is parsed once, and again if the user's file
// changes.
static Dictionary *latest;
static pthread_mutex_t latest_lock = PTHREAD_MUTEX_INITIALIZER;

static Prefix *find_longer(const Prefix *prefix, char letter) {
    const int wanted = tolower((unsigned char)letter);
    Prefix *longer = prefix->longer;
    while (longer && longer->last_letter != wanted)
        longer = longer->sibling;
    return longer;
}

static const char *needed_part(const char *wildcard, Arena *arena) {
    Buffer part = {0};
    for (const char *at = wildcard + 1; *wildcard == '*' && !strchr("*?[", *at); at++) {
        at += *at == '\\';
        if (!*at || (unsigned char)*at >= 0x80) // beyond ASCII, only fnmatch knows the cases
            break;
        buffer_add_char(&part, *at);
    }
    return buffer_into_arena(&part, arena);
}

static void add_rule(Dictionary *dictionary, DictionaryRule rule, Arena *arena) {
    Prefix *prefix = &dictionary->root;
    const char *at = rule.pattern;
    for (; !strchr("*?[\\", *at); at++) {
        Prefix *longer = find_longer(prefix, *at);
        if (!longer) {
            longer = ARENA_NEW(arena, Prefix, 1);
            *longer = (Prefix){tolower((unsigned char)*at), .sibling = prefix->longer};
            prefix->longer = longer;
        }
        prefix = longer;
    }
    ARENA_PUSH(arena, &prefix->candidates, (Candidate){dictionary->rules.count, needed_part(at, arena)});
    ARENA_PUSH(arena, &dictionary->rules, rule);
}

static bool add_line(Dictionary *dictionary, DictionaryRule rule, const char *line, Arena *arena, Error *error) {
    if (line[strspn(line, " \t")] == '#')
        return true;
    const char *comment = strstr(line, " # ");
    Words words = {0};
    bool ok = words_split(&words, comment ? arena_slice(arena, line, (size_t)(comment - line)) : line, error);
    if (ok && words.count == 1)
        ok = error_set(error, "'%s' has no pattern; write the value, then its patterns", words.items[0]);
    rule.value = words.count ? arena_text(arena, words.items[0]) : "";
    for (size_t i = 1; ok && i < words.count; i++) {
        rule.pattern = arena_text(arena, words.items[i]);
        add_rule(dictionary, rule, arena);
    }
    words_free(&words);
    return ok;
}

// `place` has the file that the rules come from.
static bool add_file(Dictionary *dictionary, DictionaryRule place, const char *text, Arena *arena, Error *error) {
    text += text_starts(text, "\xef\xbb\xbf") ? 3 : 0;
    for (place.line = 1; *text; place.line++) {
        const size_t length = strcspn(text, "\n");
        if (!add_line(dictionary, place, arena_slice(arena, text, length), arena, error)) {
            error->kind = ERROR_FAILED;
            return error_context(error, "%s, line %zu", place.file, place.line);
        }
        text += length + (text[length] == '\n');
    }
    return true;
}

static bool add_built_in(Dictionary *dictionary, const DictionaryFile *file, Arena *arena, Error *error) {
    const DictionaryRule place = {.file = arena_format(arena, "%s.rules", file->name), .is_built_in = true};
    return add_file(dictionary, place, file->text, arena, error);
}

static Dictionary *parse(const char *name, const char *own_path, const char *own_text, Error *error) {
    Dictionary *dictionary = memory_alloc(1, sizeof *dictionary);
    Arena *arena = &dictionary->arena;
    dictionary->name = arena_text(arena, name);
    dictionary->own_path = arena_text(arena, own_path);
    dictionary->own_text = arena_text(arena, own_text);
    bool ok = add_file(dictionary, (DictionaryRule){.file = dictionary->own_path}, own_text, arena, error);
    for (const DictionaryFile *file = dictionary_files; ok && file->name; file++)
        if (text_equal(file->name, name))
            ok = add_built_in(dictionary, file, arena, error);
    for (const DictionaryFile *file = dictionary_files; ok && file->name; file++)
        if (text_starts(file->name, name) && file->name[strlen(name)] == '.')
            ok = add_built_in(dictionary, file, arena, error);
    if (ok)
        return dictionary;
    arena_free(arena);
    free(dictionary);
    return NULL;
}

static Dictionary *recall(const char *name, const char *own_path, const char *own_text, Error *error) {
    pthread_mutex_lock(&latest_lock);
    Dictionary *found = latest;
    while (found && !(text_equal(found->name, name) && text_equal(found->own_path, own_path) &&
                      text_equal(found->own_text, own_text)))
        found = found->earlier;
    if (!found && (found = parse(name, own_path, own_text, error))) {
        found->earlier = latest;
        latest = found;
    }
    pthread_mutex_unlock(&latest_lock);
    return found;
}

const char *dictionary_own_path(const char *name, Arena *arena) {
    char *directory = files_xdg_directory("XDG_CONFIG_HOME", ".config");
    const char *path = directory ? arena_format(arena, "%s/%s.rules", directory, name) : "";
    free(directory);
    return path;
}

Dictionary *dictionary_load(const char *name, Arena *arena, Error *error) {
    const char *path = dictionary_own_path(name, arena);
    Buffer text = {0};
    const bool is_read = !files_exists(path) || files_read(path, FILE_LIMIT, &text, error);
    Dictionary *dictionary = is_read ? recall(name, path, buffer_text(&text), error) : NULL;
    buffer_free(&text);
    return dictionary;
}

Dictionary *dictionary_built_in(const char *name) {
    return recall(name, "", "", &(Error){0});
}

const DictionaryRule *dictionary_rule(const Dictionary *dictionary, size_t index) {
    return index < dictionary->rules.count ? &dictionary->rules.items[index] : NULL;
}

// The first rule of this prefix that matches, if it comes before `best`; otherwise `best`.
static size_t first_match(const Dictionary *dictionary, const Prefix *prefix, const char *text, size_t best) {
    for (size_t i = 0; i < prefix->candidates.count && prefix->candidates.items[i].rule < best; i++) {
        const Candidate candidate = prefix->candidates.items[i];
        if ((!*candidate.needed || text_has_nocase(text, candidate.needed)) &&
            fnmatch(dictionary->rules.items[candidate.rule].pattern, text, FNM_CASEFOLD) == 0)
            return candidate.rule;
    }
    return best;
}

const DictionaryRule *dictionary_match(const Dictionary *dictionary, const char *text) {
    size_t best = dictionary->rules.count;
    const char *at = text;
    for (const Prefix *prefix = &dictionary->root; prefix; prefix = *at ? find_longer(prefix, *at++) : NULL)
        best = first_match(dictionary, prefix, text, best);
    return best < dictionary->rules.count ? &dictionary->rules.items[best] : NULL;
}

const char *dictionary_lookup(const Dictionary *dictionary, const char *text) {
    const DictionaryRule *rule = dictionary_match(dictionary, text);
    return rule ? rule->value : NULL;
}
