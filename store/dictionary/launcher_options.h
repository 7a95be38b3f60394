// Reads the arguments of one launcher, prefix or interpreter as that program would. It touches no file.
#pragma once

#include "store/dictionary/launcher_rules.h"

typedef enum {
    ARGUMENTS_READ,
    ARGUMENTS_UNKNOWN_OPTION,
    ARGUMENTS_ELSEWHERE, // an option puts the programs in a file or a string
    ARGUMENTS_NO_PROGRAM,
    ARGUMENTS_NO_SUBCOMMAND, // so it is not of this kind
} ArgumentsOutcome;

typedef struct {
    const LauncherKind *kind;
    ArgumentsOutcome outcome;
    size_t end;              // the word at which the reading ended
    WordIndices programs;    // the word that starts each
    const char *module;      // the first program's name, if an option's value gives it
    int ranks, threads;      // 0 unless the options say
    WordIndices copies_here; // the options of type LAUNCHER_COPY_HERE
    bool copies_program, moves_search;
} LauncherArguments;

// `at` is the word that names the launcher.
LauncherArguments launcher_options_read(const LauncherKind *kind, const Words *command, size_t at, Arena *arena);
