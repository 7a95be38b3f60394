#include "store/dictionary/launcher_rules.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/number.h"
#include "base/text.h"

typedef struct {
    const DictionaryRule *rule; // its pattern is the name
    const LauncherKind *kind;
} LauncherName;

struct LauncherRules {
    LIST(LauncherKind *) kinds;
    LIST(LauncherName) names;
    LauncherTexts rank_variables, size_variables, wrappers;
    const Dictionary *dictionary;
    Arena arena;
    const LauncherRules *earlier; // others may still be using it
};

// In the order of their enumerations.
static const char *const roles[] = {"launcher", "prefix", "container", "interpreter", NULL};
static const char *const traits[] = {"letters",     "abbreviations", "one-dash", "any-case", "colons",
                                     "assignments", "copies",        "local",    "yields",   NULL};
static const char *const option_types[] = {"flag",      "optional", "value",     "pair",   "setting",
                                           "ranks",     "threads",  "directory", "copy",   "no-copy",
                                           "copy-here", "programs", "code",      "module", NULL};

static const LauncherRules *_Atomic latest;

static int index_in(const char *const *words, const char *word) {
    for (int i = 0; words[i]; i++)
        if (text_equal(words[i], word))
            return i;
    return -1;
}

static LauncherKind *find_or_add_kind(LauncherRules *rules, const char *name, const DictionaryRule *rule) {
    for (size_t i = 0; i < rules->kinds.count; i++)
        if (text_equal(rules->kinds.items[i]->name, name))
            return rules->kinds.items[i];
    LauncherKind *kind = ARENA_NEW(&rules->arena, LauncherKind, 1);
    *kind = (LauncherKind){.name = name, .title = name, .first_rule = rule};
    ARENA_PUSH(&rules->arena, &rules->kinds, kind);
    return kind;
}

static bool add_property(LauncherRules *rules, LauncherKind *kind, const char *property, const DictionaryRule *rule,
                         Error *error) {
    const int type = index_in(option_types, property), role = index_in(roles, property) + 1;
    static const char *const listed[] = {"sign",         "subcommand", "operand", "copy-variable", "directory-variable",
                                         "job-variable", NULL};
    LauncherTexts *const lists[] = {&kind->signs,          &kind->subcommands,         &kind->operands,
                                    &kind->copy_variables, &kind->directory_variables, &kind->job_variables};
    const int list = index_in(listed, property);
    if (type >= 0) {
        if (rule->pattern[0] != '-' && rule->pattern[0] != '+')
            return error_set(error, "'%s' is no option; write it with its dashes", rule->pattern);
        ARENA_PUSH(&rules->arena, &kind->options, (LauncherOption){rule->pattern, (LauncherOptionType)type});
    } else if (role) {
        kind->role = kind->role ? kind->role : (LauncherRole)role;
        ARENA_PUSH(&rules->arena, &rules->names, (LauncherName){rule, kind});
    } else if (list >= 0) {
        ARENA_PUSH(&rules->arena, lists[list], rule->pattern);
    } else if (text_equal(property, "title")) {
        kind->title = kind->title == kind->name ? rule->pattern : kind->title;
    } else if (text_equal(property, "traits")) {
        const int trait = index_in(traits, rule->pattern);
        if (trait < 0)
            return error_set(error, "'%s' is no trait; perfkin-formats(5) lists them", rule->pattern);
        kind->traits |= 1U << trait;
    } else {
        return error_set(error, "'%s' is no property, such as flag or value; perfkin-formats(5) lists them", property);
    }
    return true;
}

static bool add_rule(LauncherRules *rules, const DictionaryRule *rule, Error *error) {
    LauncherTexts *list = text_equal(rule->value, "rank")      ? &rules->rank_variables
                          : text_equal(rule->value, "size")    ? &rules->size_variables
                          : text_equal(rule->value, "wrapper") ? &rules->wrappers
                                                               : NULL;
    if (list) {
        ARENA_PUSH(&rules->arena, list, rule->pattern);
        return true;
    }
    char *property = arena_text(&rules->arena, rule->value), *kinds = strsep(&property, ":");
    if (!property)
        return error_set(error, "'%s' is not KIND:PROPERTY, such as srun:flag", rule->value);
    while (kinds)
        if (!add_property(rules, find_or_add_kind(rules, strsep(&kinds, ","), rule), property, rule, error))
            return false;
    return true;
}

// A misspelt kind would otherwise be a line without effect.
static bool check_kinds(const LauncherRules *rules, Error *error) {
    for (size_t i = 0; i < rules->kinds.count; i++) {
        const LauncherKind *kind = rules->kinds.items[i];
        if (!kind->role)
            return error_set(error, "%s, line %zu: no program is of the kind '%s'; name one, as in `%s:launcher NAME`",
                             kind->first_rule->file, kind->first_rule->line, kind->name, kind->name);
    }
    return true;
}

static LauncherRules *parse(const Dictionary *dictionary, Error *error) {
    LauncherRules *rules = memory_alloc(1, sizeof *rules);
    rules->dictionary = dictionary;
    bool ok = true;
    const DictionaryRule *rule = NULL;
    for (size_t i = 0; ok && (rule = dictionary_rule(dictionary, i)); i++)
        ok = add_rule(rules, rule, error) || error_context(error, "%s, line %zu", rule->file, rule->line);
    if (ok && check_kinds(rules, error))
        return rules;
    arena_free(&rules->arena);
    free(rules);
    return NULL;
}

// Two threads may both parse a dictionary, and either result serves.
static const LauncherRules *recall(const Dictionary *dictionary, Error *error) {
    const LauncherRules *known = latest;
    if (known && known->dictionary == dictionary)
        return known;
    LauncherRules *parsed = parse(dictionary, error);
    if (parsed)
        parsed->earlier = atomic_exchange(&latest, parsed);
    return parsed;
}

const LauncherRules *launcher_rules_load(Error *error) {
    Arena arena = {0};
    const Dictionary *dictionary = dictionary_load("launchers", &arena, error);
    arena_free(&arena);
    return dictionary ? recall(dictionary, error) : NULL;
}

const LauncherRules *launcher_rules(void) {
    const LauncherRules *rules = latest;
    Error ignored; // launcher_parse reports it, before anything is launched
    if (!rules)
        rules = launcher_rules_load(&ignored);
    return rules ? rules : recall(dictionary_built_in("launchers"), &ignored);
}

static bool has_kind(const LauncherKinds *kinds, const LauncherKind *kind) {
    for (size_t i = 0; i < kinds->count; i++)
        if (kinds->items[i] == kind)
            return true;
    return false;
}

LauncherKinds launcher_rules_kinds(const LauncherRules *rules, const char *program, Arena *arena) {
    LauncherKinds kinds = {0};
    const LauncherName *first = NULL;
    for (const LauncherName *name = rules->names.items; name < rules->names.items + rules->names.count; name++) {
        if (fnmatch(name->rule->pattern, files_base_name(program), 0) != 0 || has_kind(&kinds, name->kind))
            continue;
        first = first ? first : name;
        // What the user says of a name replaces what is built in.
        if (name->rule->is_built_in == first->rule->is_built_in && name->kind->role == first->kind->role)
            ARENA_PUSH(arena, &kinds, name->kind);
    }
    return kinds;
}

static bool has_sign(const LauncherKind *kind, const char *text) {
    for (size_t i = 0; i < kind->signs.count; i++)
        if (fnmatch(kind->signs.items[i], text, 0) == 0)
            return true;
    return false;
}

bool launcher_rules_narrow(LauncherKinds *kinds, const char *text) {
    size_t kept = 0;
    for (size_t i = 0; i < kinds->count; i++)
        if (has_sign(kinds->items[i], text))
            kinds->items[kept++] = kinds->items[i];
    kinds->count = kept ? kept : kinds->count;
    return kept > 0;
}

static void add_once(Words *words, const char *word) {
    for (size_t i = 0; i < words->count; i++)
        if (text_equal(words->items[i], word))
            return;
    words_add(words, word);
}

void launcher_rules_names(const LauncherRules *rules, Words *out) {
    for (const LauncherName *name = rules->names.items; name < rules->names.items + rules->names.count; name++)
        if (name->kind->role == LAUNCHER_ROLE_LAUNCHER && !strpbrk(name->rule->pattern, "*?["))
            add_once(out, name->rule->pattern);
}

void launcher_wrapper_names(Words *out) {
    const LauncherRules *rules = launcher_rules();
    for (size_t i = 0; i < rules->wrappers.count; i++)
        add_once(out, rules->wrappers.items[i]);
    // Without its subcommand, a program called flux is somebody's application.
    for (const LauncherName *name = rules->names.items; name < rules->names.items + rules->names.count; name++)
        if (name->kind->role != LAUNCHER_ROLE_INTERPRETER && !name->kind->subcommands.count)
            add_once(out, name->rule->pattern);
}

// Slurm's special steps, such as the interactive shell of salloc, have numbers beyond INT_MAX.
static int number_in(const char *variable) {
    const char *text = getenv(variable);
    int64_t number = -1;
    return text && number_parse_integer(text, &number) && number >= 0 && number <= INT_MAX ? (int)number : -1;
}

static int first_number(const LauncherTexts *variables) {
    int number = -1;
    for (size_t i = 0; i < variables->count && number < 0; i++) {
        char *variable = memory_text(variables->items[i]), *condition = variable;
        strsep(&condition, "+");
        number = !condition || number_in(condition) >= 0 ? number_in(variable) : -1;
        free(variable);
    }
    return number;
}

int launcher_rank(void) {
    return first_number(&launcher_rules()->rank_variables);
}

int launcher_size(void) {
    return first_number(&launcher_rules()->size_variables);
}

const char *launcher_rank_variables(Arena *arena) {
    const LauncherTexts *variables = &launcher_rules()->rank_variables;
    Buffer list = {0};
    for (size_t i = 0; i < variables->count; i++)
        buffer_format(&list, "%s%s", i ? " " : "", variables->items[i]);
    return buffer_into_arena(&list, arena);
}
