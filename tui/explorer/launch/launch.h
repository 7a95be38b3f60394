// The keys of a form, and those that the launch form adds: earlier launches, completion, and the question before heavy
// work.
#pragma once

#include "tui/explorer/explorer.h"

void launch_key(Explorer *explorer, int key);
// Reads what the form needs to know, and shows it: filled in from `words`, or with the command alone as it was left.
void launch_open(Explorer *explorer, const Words *words);
