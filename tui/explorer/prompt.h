// The question on the bottom line.
#pragma once

#include "tui/explorer/explorer.h"

// For a search, a filter or a command.
void prompt_open(Explorer *explorer, PromptKind kind);
void prompt_ask_option(Explorer *explorer, const Option *option);
void prompt_ask_file(Explorer *explorer, bool whole_page);
// Takes the task, and submits it if the user says yes.
void prompt_confirm(Explorer *explorer, const char *label, const char *question, ExplorerTask *task);
void prompt_key(Explorer *explorer, int key);
void prompt_close(Explorer *explorer);
