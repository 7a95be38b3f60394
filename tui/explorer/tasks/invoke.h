// The tasks that call a command. The first of the words is its name.
#pragma once

#include "tui/explorer/explorer.h"

// `directory` is where it runs; "" for here. With a question, the user must say yes first.
void invoke_command(Explorer *explorer, const Words *words, const char *directory, const char *question);
// Shows a command's form, filled in from `words`; a launch's, with the command alone, as it was left.
void invoke_form(Explorer *explorer, const Words *words);
