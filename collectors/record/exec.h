// The step between launcher and program, which preloads the probe. It and `record` talk through the pass's directory.
#pragma once

#include "collectors/record/measurement.h"

// The path of the probe, for the caller to free.
char *exec_find_probe(Error *error);
typedef struct {
    const char *parent; // that of --spool, or NULL
    Words defaults;     // KEY=VALUE that the program gets unless its launcher has set them
    Words copies;       // pairs: a program that a node may lack, and a copy of it in the pass's directory
} ExecPlan;

bool exec_write_plan(const Pass *pass, const ExecPlan *plan, Error *error);
// Has `exec` answer the measurement's question instead of starting the program.
bool exec_write_question(const char *directory, const Measurement *measurement, const char *question, Error *error);
// NULL if no node answered.
const char *exec_read_answer(const char *directory, Arena *arena);
// Replaces this process with the command, measured if `directory` is not NULL. On failure returns a shell's status.
int exec_program(const char *directory, const Words *command, Error *error);
// False, with the cause and the status, if an `exec` of that pass could not start its program.
bool exec_check(const char *directory, int *status, Error *error);
// Says why `program` could not be run, given errno, and returns a shell's status.
int exec_explain(const char *program, int cause, Error *error);
