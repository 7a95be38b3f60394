#include "collectors/counters/events.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "collectors/spool/counters.h"
#include "store/dictionary/dictionary.h"

static void add_once(Words *events, const char *event) {
    for (size_t i = 0; i < events->count; i++)
        if (text_equal_nocase(events->items[i], event))
            return;
    words_add(events, event);
}

// An event that is named is wanted even where the set has it, and must not be counted twice.
static bool add_default(Words *events, Error *error) {
    Arena arena = {0};
    const Dictionary *set = dictionary_load("default-events", &arena, error);
    bool ok = set != NULL;
    const DictionaryRule *rule = NULL;
    for (size_t i = 0; ok && (rule = dictionary_rule(set, i)); i++) {
        ok = (events_check_name(rule->value, error) && events_check_name(rule->pattern, error)) ||
             error_context(error, "%s, line %zu", rule->file, rule->line);
        const char *start = arena_format(&arena, "%s|", rule->value);
        bool is_there = false;
        for (size_t k = 0; k < events->count; k++)
            is_there |= text_equal_nocase(events->items[k], rule->value) ||
                        text_equal_nocase(events->items[k], rule->pattern) ||
                        text_starts_nocase(events->items[k], start);
        if (!is_there)
            words_format(events, "%s%s", start, rule->pattern);
    }
    arena_free(&arena);
    return ok;
}

bool events_check_name(const char *name, Error *error) {
    if (text_equal_nocase(name, "sim"))
        return error_usage(error, "--counters: simulated and measured counts do not mix; give `sim` alone");
    if (events_is_gpu(name))
        return error_usage(error, "--counters: the GPU's and the processor's counts do not mix; give `gpu` alone");
    if (strlen(name) > COUNTING_NAME_LIMIT)
        return error_usage(error, "--counters: '%.40s...' is longer than %d characters", name, COUNTING_NAME_LIMIT);
    for (const char *at = name; *at; at++)
        if (*at <= ' ' || *at > '~' || *at == '|' || *at == ';' || *at == ',' || *name == '+')
            return error_usage(error, "--counters: '%s' is no event's name; separate names with commas", name);
    return true;
}

bool events_parse(const char *list, Words *events, Error *error) {
    char *copy = memory_text(list), *rest = copy;
    bool ok = true, wants_default = false;
    while (ok && rest) {
        const char *name = text_trim(strsep(&rest, ","));
        if (text_equal_nocase(name, "default"))
            wants_default = true;
        else if (text_equal_nocase(name, "all"))
            add_once(events, "all");
        else if (*name && (ok = events_check_name(name, error)))
            add_once(events, name);
        if (events->count > COUNTING_EVENT_LIMIT)
            ok = error_usage(error, "--counters takes at most %d events", COUNTING_EVENT_LIMIT);
    }
    free(copy);
    ok = ok && (!wants_default || add_default(events, error));
    return ok && (events->count ||
                  error_usage(error, "--counters needs `all`, `default`, concept groups, event names or `sim`"));
}

bool events_may_be_set(const char *word) {
    return !word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789/-_")];
}

bool events_may_have_sets(const Words *events) {
    for (size_t i = 0; i < events->count; i++)
        if (events_may_be_set(events->items[i]))
            return true;
    return false;
}

bool events_is_optional(const char *event) {
    return strchr(event, '|') != NULL;
}

char *events_request(const Words *events, Arena *arena) {
    Buffer request = {0};
    for (size_t i = 0; i < events->count; i++) {
        buffer_separate(&request, ",");
        buffer_add(&request, events->items[i]);
    }
    return buffer_into_arena(&request, arena);
}

bool events_is_simulation(const char *list) {
    return list && text_equal_nocase(list, "sim");
}

bool events_is_gpu(const char *list) {
    return list && text_equal_nocase(list, "gpu");
}
