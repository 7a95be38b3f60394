// Runs the command of a pass to its end. A signal that asks perfkin to stop goes to the command instead, so that
// what was measured can still be kept.
#pragma once

#include "collectors/record/measurement.h"

enum { CHILD_SIGNALLED = 128 }; // plus the signal's number is the status that a shell gives

void child_catch_signals(void);
// The last such signal, or 0.
int child_stop_signal(void);
// Sets the pass's status, elapsed time and has_run. False if the command could not be started.
// `typed` is the command as the user gave it.
bool child_run(const Words *command, const Words *typed, Pass *pass, Error *error);
