// Running other programs. Each starts with a clean slate: default signals, none blocked, an empty input, and no other
// descriptors than the standard three. All of this is safe in a program with threads.
#pragma once

#include <sys/types.h>

#include "base/words.h"

// An array of words that ends with NULL, and adding such words to a command.
#define SPAWN_WORDS(...) ((char *const *)(const char *const[]){__VA_ARGS__, NULL})
#define SPAWN_ADD(command, ...) spawn_add(command, SPAWN_WORDS(__VA_ARGS__))
void spawn_add(Words *command, char *const *words);
// Starts a command with the path of this program and its --store.
void spawn_add_perfkin(Words *command, const char *store_directory);
// The file that execvp would run, or NULL.
const char *spawn_find(const char *name, Arena *arena);
bool spawn_exists(const char *name);

typedef struct {
    // In a session of its own, where neither a terminal's signals nor task_cancel reach it. Any other gets SIGTERM when
    // the calling thread dies.
    bool is_detached;
    int limit_s;              // after which spawn_run kills it; 0 for never
    char *const *environment; // NULL for the caller's
    bool is_cancellable;      // though detached: it only asks, and someone may be waiting for it to stop
} Spawn;

// The first word is looked for on PATH. Its output and errors go to the descriptor. Returns -1 on failure.
pid_t spawn_start(char *const *words, const Spawn *how, int output, Error *error);
// Runs it to its end, and appends its output and errors. Returns waitpid's status, or -1 if it did not start or was
// killed at the limit. When the task is cancelled, one with a limit is killed, and any other is asked to stop.
int spawn_run(char *const *words, const Spawn *how, Buffer *output, Error *error);
// The same for a short question: what it prints, or NULL if it fails or takes more than half a minute.
char *spawn_output(char *const *words, Arena *arena);
