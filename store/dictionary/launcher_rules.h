// What launchers.rules says: the programs that start other programs, their options, and the variables that they set.
#pragma once

#include "base/words.h"
#include "store/dictionary/dictionary.h"

typedef enum {
    LAUNCHER_ROLE_NONE,
    LAUNCHER_ROLE_LAUNCHER,    // starts ranks, perhaps on other hosts
    LAUNCHER_ROLE_PREFIX,      // runs the rest of the command here, as env does
    LAUNCHER_ROLE_CONTAINER,   // runs it among other files, where perfkin may be absent
    LAUNCHER_ROLE_INTERPRETER, // runs a script
} LauncherRole;

typedef enum {
    LAUNCHER_LETTERS = 1 << 0,       // -ln4 is -l -n 4
    LAUNCHER_ABBREVIATIONS = 1 << 1, // --part is --partition
    LAUNCHER_ONE_DASH = 1 << 2,      // -np is --np
    LAUNCHER_ANY_CASE = 1 << 3,
    LAUNCHER_COLONS = 1 << 4,      // a colon starts the options of another program
    LAUNCHER_ASSIGNMENTS = 1 << 5, // NAME=VALUE may come before the program
    LAUNCHER_COPIES = 1 << 6,      // copies the executable to the nodes unless told not to
    LAUNCHER_LOCAL = 1 << 7,       // starts ranks on this host without a batch system
    LAUNCHER_YIELDS = 1 << 8,      // its MPI's ranks give way when they outnumber the cores
} LauncherTrait;

typedef enum {
    LAUNCHER_FLAG,
    LAUNCHER_OPTIONAL, // takes a value only in the same word
    LAUNCHER_VALUE,
    LAUNCHER_PAIR,
    LAUNCHER_SETTING, // NAME=VALUE, or NAME VALUE
    // These take one value.
    LAUNCHER_RANKS,
    LAUNCHER_THREADS,
    LAUNCHER_DIRECTORY, // changes where the program is looked for
    // These are like LAUNCHER_OPTIONAL.
    LAUNCHER_COPY,
    LAUNCHER_NO_COPY,
    // A copy that is run from the working directory, where there is no perfkin.
    LAUNCHER_COPY_HERE,
    // These end the options.
    LAUNCHER_PROGRAMS, // the programs are elsewhere, as in a file
    LAUNCHER_CODE,     // there is no script
    LAUNCHER_MODULE,   // the value stands for the script
} LauncherOptionType;

typedef struct {
    const char *spelling; // with its dashes
    LauncherOptionType type;
} LauncherOption;

typedef LIST(const char *) LauncherTexts;

typedef struct {
    const char *name, *title;
    const DictionaryRule *first_rule;
    LauncherRole role;
    unsigned traits;
    LIST(LauncherOption) options; // the user's first
    LauncherTexts signs;          // globs for its real path, or for what --version prints
    LauncherTexts subcommands;    // it is of this kind only with one of them, as in `flux run`
    LauncherTexts operands;       // what comes between the options and the program
    LauncherTexts copy_variables, directory_variables;
    LauncherTexts job_variables; // without one of them, it waits in a queue for its nodes
} LauncherKind;

typedef LIST(const LauncherKind *) LauncherKinds;
typedef struct LauncherRules LauncherRules;

// Reads the user's file again. The rules last as long as the process. NULL if that file is faulty.
const LauncherRules *launcher_rules_load(Error *error);
// Those loaded last, so that it reads a file only the first time. If that is faulty, the built-in ones.
const LauncherRules *launcher_rules(void);

// What a program of this name or path may be: several kinds of one role, or none.
LauncherKinds launcher_rules_kinds(const LauncherRules *rules, const char *program, Arena *arena);
// Keeps those of whose signs one matches the text. False if none does, and then it keeps all.
bool launcher_rules_narrow(LauncherKinds *kinds, const char *text);
// The launchers' names that are no globs.
void launcher_rules_names(const LauncherRules *rules, Words *out);

// Globs, for fnmatch, for the base names of executables that only start others: launchers, daemons, shells, prefixes.
void launcher_wrapper_names(Words *out);
// What a launcher has told this process in its environment; -1 if none has.
int launcher_rank(void);
int launcher_size(void);
// The variables behind launcher_rank, between blanks, for the probe.
const char *launcher_rank_variables(Arena *arena);
