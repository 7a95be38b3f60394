#include "store/dictionary/launcher_chain.h"

#include "base/files.h"

bool launcher_chain_is_valid(const LauncherArguments *reading) {
    return reading->outcome == ARGUMENTS_READ || reading->outcome == ARGUMENTS_ELSEWHERE;
}

static bool agree(const LauncherArguments *a, const LauncherArguments *b) {
    bool is_same = a->outcome == b->outcome && a->programs.count == b->programs.count;
    for (size_t i = 0; is_same && i < a->programs.count; i++)
        is_same = a->programs.items[i] == b->programs.items[i];
    return is_same;
}

LauncherLink launcher_chain_read(const LauncherChain *chain, size_t at, const LauncherKinds *kinds) {
    LauncherLink link = {at};
    for (size_t i = 0; i < kinds->count; i++) {
        const LauncherArguments reading = launcher_options_read(kinds->items[i], chain->command, at, chain->arena);
        if (reading.outcome != ARGUMENTS_NO_SUBCOMMAND)
            ARENA_PUSH(chain->arena, &link.readings, reading);
    }
    for (size_t i = 0; i < link.readings.count; i++) {
        const LauncherArguments *reading = &link.readings.items[i];
        if (!link.best || (!launcher_chain_is_valid(link.best) &&
                           (launcher_chain_is_valid(reading) || reading->end > link.best->end)))
            link.best = reading;
        else if (!link.rival && launcher_chain_is_valid(reading) && !agree(reading, link.best))
            link.rival = reading;
        link.role = reading->kind->role;
    }
    return link;
}

bool launcher_chain_is_certain(const LauncherLink *link) {
    return link->best && link->best->outcome == ARGUMENTS_READ && !link->rival;
}

LauncherLink launcher_chain_follow(const LauncherChain *chain, size_t at, unsigned roles, const char **name,
                                   bool *moves_search) {
    for (*name = chain->command->items[at];;) {
        const LauncherKinds kinds = launcher_rules_kinds(chain->rules, *name, chain->arena);
        const LauncherLink link = launcher_chain_read(chain, at, &kinds);
        if (!(roles & 1U << link.role) || !launcher_chain_is_certain(&link))
            return link;
        *moves_search |= link.best->moves_search;
        at = link.best->programs.items[0];
        *name = link.best->module ? link.best->module : chain->command->items[at];
    }
}

LauncherLink launcher_chain_find_launcher(const LauncherChain *chain, size_t at) {
    for (; at < chain->command->count; at++) {
        const LauncherKinds kinds = launcher_rules_kinds(chain->rules, chain->command->items[at], chain->arena);
        if (!kinds.count || kinds.items[0]->role != LAUNCHER_ROLE_LAUNCHER)
            continue;
        const LauncherLink link = launcher_chain_read(chain, at, &kinds);
        if (link.role)
            return link;
    }
    return (LauncherLink){at};
}

LaunchOutline launcher_outline(const Words *command) {
    Arena arena = {0};
    const LauncherChain chain = {command, launcher_rules(), &arena};
    const LauncherLink link = launcher_chain_find_launcher(&chain, 0);
    LaunchOutline outline = {.has_launcher = link.role == LAUNCHER_ROLE_LAUNCHER};
    if (link.best) {
        outline.ranks = link.best->ranks;
        outline.threads = link.rival ? 0 : link.best->threads;
    }
    const unsigned roles = LAUNCHER_ROLE_BIT(LAUNCHER) | LAUNCHER_ROLE_BIT(PREFIX) | LAUNCHER_ROLE_BIT(CONTAINER);
    if (command->count)
        outline.program = launcher_chain_follow(&chain, 0, roles, &(const char *){NULL}, &(bool){false}).at;
    arena_free(&arena);
    return outline;
}

const char *launcher_name(const Words *command) {
    Arena arena = {0};
    const char *name = NULL;
    launcher_chain_follow(&(LauncherChain){command, launcher_rules(), &arena}, 0, ~LAUNCHER_ROLE_BIT(NONE), &name,
                          &(bool){false});
    arena_free(&arena);
    return files_base_name(name);
}
