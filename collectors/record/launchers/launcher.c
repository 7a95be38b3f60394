// `perfkin exec` goes after the first launcher, so only the links up to there must be read with certainty. The rest
// give the run its name, as far as they can be read.
#include "collectors/record/launchers/launcher.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/record/launchers/launcher_installed.h"

// Whether a word before `end` names the variable, as in `env A=1`, `--export=ALL,A=1` and `-genv A 1`.
static bool mentions(const Words *command, size_t end, const char *variable) {
    for (size_t i = 0; i < end; i++)
        for (const char *word = command->items[i], *at = word; *variable && (at = strstr(at, variable)); at++)
            if ((at == word || !(isalnum((unsigned char)at[-1]) || at[-1] == '_')) && strchr("=", at[strlen(variable)]))
                return true;
    return false;
}

static bool has_any(const LauncherChain *chain, const LauncherLink *link, const LauncherTexts *variables) {
    for (size_t i = 0; i < variables->count; i++)
        if (getenv(variables->items[i]) || mentions(chain->command, link->at, variables->items[i]))
            return true;
    return false;
}

// Looks at the installed launcher, and asks it only if the command would be refused otherwise.
static LauncherLink identify(const LauncherChain *chain, LauncherLink link, bool may_ask) {
    const char *name = chain->command->items[link.at];
    LauncherKinds kinds = launcher_rules_kinds(chain->rules, name, chain->arena);
    if (kinds.count > 1 && launcher_narrow_by_path(name, &kinds))
        link = launcher_chain_read(chain, link.at, &kinds);
    const bool is_in_doubt = link.rival || (link.best && link.best->outcome == ARGUMENTS_UNKNOWN_OPTION);
    if (kinds.count > 1 && may_ask && is_in_doubt && launcher_narrow_by_version(name, &kinds))
        link = launcher_chain_read(chain, link.at, &kinds);
    return link;
}

static void note_effects(const LauncherChain *chain, const LauncherLink *link, Launch *launch) {
    launch->copies_program = !launcher_chain_is_valid(link->best);
    launch->dropped = link->best->copies_here;
    for (size_t i = 0; i < link->readings.count; i++) {
        const LauncherArguments *reading = &link->readings.items[i];
        if (!launcher_chain_is_valid(reading))
            continue;
        launch->copies_program |= reading->copies_program || has_any(chain, link, &reading->kind->copy_variables);
        launch->moves_search |= reading->moves_search || has_any(chain, link, &reading->kind->directory_variables);
    }
}

static const char *quoted(const char *word, Arena *arena) {
    Buffer text = {0};
    words_quote(&text, word);
    return buffer_into_arena(&text, arena);
}

static bool refuse_option(const LauncherChain *chain, const LauncherLink *link, Error *error) {
    Buffer list = {0};
    for (size_t i = 0; i < link->readings.count; i++)
        if (link->readings.items[i].end == link->best->end) {
            buffer_separate(&list, ",");
            buffer_add(&list, link->readings.items[i].kind->name);
        }
    const char *kinds = buffer_into_arena(&list, chain->arena);
    const char *option = quoted(chain->command->items[link->best->end], chain->arena);
    return error_usage(error,
                       "cannot tell where the program starts, since perfkin does not know the option %s of %s; write "
                       "`perfkin exec` before the program, or add a line to %s: `%s:flag %s` if the option takes no "
                       "value, `%s:value %s` if it takes one",
                       option, files_base_name(chain->command->items[link->at]),
                       dictionary_own_path("launchers", chain->arena), kinds, option, kinds, option);
}

static bool refuse(const LauncherChain *chain, const LauncherLink *link, Error *error) {
    const char *name = files_base_name(chain->command->items[link->at]);
    const LauncherArguments *best = link->best, *rival = link->rival;
    if (rival)
        return error_usage(error,
                           "cannot tell where the program starts, since %s and %s read these options of %s "
                           "differently; write `perfkin exec` before the program, or add a line to %s that says which "
                           "it is: `%s:launcher %s` or `%s:launcher %s`",
                           best->kind->title, rival->kind->title, name, dictionary_own_path("launchers", chain->arena),
                           best->kind->name, name, rival->kind->name, name);
    if (best->outcome == ARGUMENTS_UNKNOWN_OPTION)
        return refuse_option(chain, link, error);
    if (best->outcome == ARGUMENTS_ELSEWHERE)
        return error_usage(error,
                           "with %s, the programs are not words of this command; write `perfkin exec` before each of "
                           "them where they are, and record a script that holds this command",
                           quoted(chain->command->items[best->end], chain->arena));
    return error_usage(error, "found no program after %s and its options", name);
}

// The word `perfkin` of `perfkin exec PROGRAM`, or the number of words.
static size_t find_exec(const Words *command) {
    for (size_t i = 0; i + 2 < command->count; i++)
        if (text_equal(files_base_name(command->items[i]), "perfkin") && text_equal(command->items[i + 1], "exec"))
            return i;
    return command->count;
}

// `link` is the first that is no certain prefix.
static bool place_programs(const LauncherChain *chain, const LauncherLink *link, size_t exec_at, Launch *launch,
                           Error *error) {
    const Words *command = chain->command;
    if (launch->has_exec) {
        const bool has_dashes = text_equal(command->items[exec_at + 2], "--") && exec_at + 3 < command->count;
        ARENA_PUSH(chain->arena, &launch->programs, exec_at + 2 + has_dashes);
        if (link->role != LAUNCHER_ROLE_LAUNCHER && link->at < exec_at) // a launcher that the rules lack
            launch->has_launcher = launch->copies_program = launch->moves_search = true;
    } else if (link->role == LAUNCHER_ROLE_LAUNCHER) {
        if (!launcher_chain_is_certain(link))
            return refuse(chain, link, error);
        for (size_t i = 0; i < link->best->programs.count; i++)
            ARENA_PUSH(chain->arena, &launch->programs, link->best->programs.items[i]);
    } else {
        const bool is_unread = link->role == LAUNCHER_ROLE_PREFIX && link->best->outcome == ARGUMENTS_UNKNOWN_OPTION;
        if (is_unread && launcher_chain_find_launcher(chain, link->at + 1).role)
            return refuse(chain, link, error);
        ARENA_PUSH(chain->arena, &launch->programs, 0);
    }
    return true;
}

static bool has_queueing_word(const LauncherChain *chain, size_t last) {
    for (size_t at = 0; at <= last && at < chain->command->count; at++) {
        const LauncherKinds kinds = launcher_rules_kinds(chain->rules, chain->command->items[at], chain->arena);
        const LauncherTexts *variables = kinds.count ? &kinds.items[0]->job_variables : NULL;
        if (variables && variables->count && !has_any(chain, &(LauncherLink){.at = at}, variables))
            return true;
    }
    return false;
}

bool launcher_parse(const Words *command, Arena *arena, Launch *launch, Error *error) {
    const size_t exec_at = find_exec(command);
    *launch = (Launch){.has_exec = exec_at < command->count};
    const LauncherChain chain = {command, launcher_rules_load(error), arena};
    if (!chain.rules)
        return false;
    const char *name = NULL;
    LauncherLink link = launcher_chain_follow(&chain, 0, LAUNCHER_ROLE_BIT(PREFIX), &name, &launch->moves_search);
    const bool may_be_another = name[0] != '/' && (launch->moves_search || mentions(command, link.at, "PATH"));
    if (link.role == LAUNCHER_ROLE_LAUNCHER && !may_be_another)
        link = identify(&chain, link, !launch->has_exec);
    launch->has_launcher = link.role == LAUNCHER_ROLE_LAUNCHER;
    launch->queues = has_queueing_word(&chain, link.at);
    if (launch->has_launcher)
        note_effects(&chain, &link, launch);
    if (!place_programs(&chain, &link, exec_at, launch, error))
        return false;
    const size_t at = launcher_chain_follow(&chain, launch->programs.items[0], LAUNCHER_ROLE_BIT(PREFIX),
                                            &launch->program, &launch->moves_search)
                          .at;
    launch->moves_search |= mentions(command, at, "PATH");
    launcher_chain_follow(&chain, at, ~LAUNCHER_ROLE_BIT(NONE), &name, &(bool){false});
    launch->app = files_base_name(name);
    return true;
}

void launcher_insert(const Words *command, const Launch *launch, const Words *prefix, Words *out) {
    for (size_t i = 0, next = 0, dropped = 0; i < command->count; i++) {
        if (!launch->has_exec && next < launch->programs.count && launch->programs.items[next] == i) {
            words_add_all(out, prefix);
            next++;
        }
        if (dropped < launch->dropped.count && launch->dropped.items[dropped] == i)
            dropped++;
        else
            words_add(out, command->items[i]);
    }
}
