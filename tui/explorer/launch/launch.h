// The launch form's own keys: earlier launches, completion, and the question before heavy work.
#pragma once

#include "tui/explorer/explorer.h"

void launch_key(Explorer *explorer, int key);
// Opens the form, with the answer to a REQUEST_LAUNCH.
void launch_take_facts(Explorer *explorer, Request *answer);
void launch_take_completion(Explorer *explorer, const PathCompletion *completion);
