#include "store/dictionary/work_rules.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "store/dictionary/concept.h"

typedef struct {
    WorkTerm term;
    const char *recipe;
    int64_t least;
    const DictionaryRule *rule;
} TermMatch;

typedef LIST(TermMatch) TermMatches;

const Dictionary *work_rules_load(Arena *arena, Error *error) {
    return dictionary_load("work", arena, error);
}

static bool parse(TermMatch *match, Arena *arena, Error *error) {
    static const char *const names[TERM_QUANTITY_COUNT] = {"fp64", "fp32", "flops", "l1", "l2", "l3", "dram"};
    char *rest = arena_text(arena, match->rule->value);
    const char *quantity = strsep(&rest, ":"), *weight = strsep(&rest, ":");
    match->recipe = strsep(&rest, ":");
    while (match->term.quantity < TERM_QUANTITY_COUNT && !text_equal_nocase(names[match->term.quantity], quantity))
        match->term.quantity++;
    if (match->term.quantity < TERM_QUANTITY_COUNT && rest && number_parse(weight, &match->term.weight) &&
        match->term.weight > 0 && number_parse_integer(rest, &match->least))
        return true;
    return error_set(error, "%s, line %zu: '%s' is not QUANTITY:WEIGHT:RECIPE:LEAST, such as fp64:4:mine:1",
                     match->rule->file, match->rule->line, match->rule->value);
}

// The user's rules come first.
static int compare_rules(const void *left, const void *right, const void *context) {
    (void)context;
    const DictionaryRule *a = ((const TermMatch *)left)->rule, *b = ((const TermMatch *)right)->rule;
    return a->is_built_in != b->is_built_in ? COMPARE(a->is_built_in, b->is_built_in) : COMPARE(a->line, b->line);
}

// Adds the terms of the recipe, if it is complete.
static bool follow(const TermMatches *matches, const TermMatch *first, Arena *arena, WorkTerms *terms) {
    const size_t before = terms->count;
    for (const TermMatch *match = first; match < matches->items + matches->count; match++)
        if (match->term.quantity == first->term.quantity && text_equal(match->recipe, first->recipe) &&
            (match == first || compare_rules(match - 1, match, NULL) != 0))
            ARENA_PUSH(arena, terms, match->term);
    if ((int64_t)(terms->count - before) < first->least)
        terms->count = before;
    return terms->count > before;
}

bool work_rules_choose(const Dictionary *rules, const char *const *events, size_t count, Arena *arena, WorkTerms *terms,
                       Error *error) {
    TermMatches matches = {0};
    for (size_t i = 0; i < count; i++) {
        TermMatch match = {.term = {i}, .rule = dictionary_match(rules, concept_normalise(events[i], arena).key)};
        if (match.rule && !parse(&match, arena, error))
            return false;
        if (match.rule)
            ARENA_PUSH(arena, &matches, match);
    }
    memory_sort(matches.items, matches.count, sizeof(TermMatch), compare_rules, NULL);
    *terms = (WorkTerms){0};
    bool is_found[TERM_QUANTITY_COUNT] = {0};
    for (TermQuantity quantity = 0; quantity < TERM_QUANTITY_COUNT; quantity++) {
        if (quantity == TERM_FLOPS && (is_found[TERM_FP64] || is_found[TERM_FP32]))
            continue;
        for (size_t i = 0; i < matches.count && !is_found[quantity]; i++)
            if (matches.items[i].term.quantity == quantity)
                is_found[quantity] = follow(&matches, &matches.items[i], arena, terms);
    }
    return true;
}
