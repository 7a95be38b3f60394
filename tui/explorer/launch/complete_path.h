// Completion of programs and paths. It reads directories, so only a task calls it.
#pragma once

#include "base/arena.h"
#include "base/words.h"

typedef enum {
    COMPLETE_PROGRAM,  // the first word of a command: programs on PATH, else files
    COMPLETE_ARGUMENT, // a later one: files, else programs, which follow a launcher
    COMPLETE_FILE,
    COMPLETE_DIRECTORY,
} PathKind;

typedef struct {
    PathKind kind;
    Buffer word;   // without quotes; the answer extends it by what all matches share
    size_t start;  // where the word starts in its field, for the asker
    Words matches; // their last parts; a directory's ends with a slash
} PathCompletion;

// Relative paths start from `directory`, or with "" from here.
void complete_path(PathCompletion *completion, const char *directory);
void complete_path_free(PathCompletion *completion);
// With the home directory in place of a leading ~, since no shell reads what is typed in the explorer.
const char *complete_path_home(const char *path, Arena *arena);
