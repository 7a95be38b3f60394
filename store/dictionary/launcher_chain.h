// A command is a chain of links, each of which starts the next: prefixes, a launcher, more prefixes, an interpreter.
#pragma once

#include "store/dictionary/launcher_options.h"

typedef struct {
    const Words *command;
    const LauncherRules *rules;
    Arena *arena;
} LauncherChain;

// One word's arguments, as each of the kinds that it may be would read them.
typedef struct {
    size_t at;
    LauncherRole role; // none for an ordinary program
    LIST(LauncherArguments) readings;
    const LauncherArguments *best, *rival; // the rival is as good, and disagrees
} LauncherLink;

#define LAUNCHER_ROLE_BIT(name) (1U << LAUNCHER_ROLE_##name)

// A kind that cannot read the arguments would fail on them, so it does not count against one that can.
bool launcher_chain_is_valid(const LauncherArguments *reading);
LauncherLink launcher_chain_read(const LauncherChain *chain, size_t at, const LauncherKinds *kinds);
bool launcher_chain_is_certain(const LauncherLink *link);
// Passes the links that have one of the roles and are certain. Returns the next, and its name.
LauncherLink launcher_chain_follow(const LauncherChain *chain, size_t at, unsigned roles, const char **name,
                                   bool *moves_search);
LauncherLink launcher_chain_find_launcher(const LauncherChain *chain, size_t at);

// What the words alone say, for estimates and for commands that ran elsewhere.
typedef struct {
    bool has_launcher;  // anywhere, also among a script's arguments
    int ranks, threads; // 0 unless that launcher's options say
    size_t program;     // the word past the launchers and prefixes, as far as they can be read
} LaunchOutline;

// Runs nothing, and reads no file once the rules are loaded.
LaunchOutline launcher_outline(const Words *command);
// What to call a process with these arguments: its script, if it is an interpreter. It points into the words.
const char *launcher_name(const Words *command);
