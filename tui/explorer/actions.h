// What keys do. One table binds them and gives their help, on screen and in the manual.
#pragma once

#include "tui/explorer/explorer.h"

enum { ACTION_KEY_LIMIT = 10 };

typedef struct {
    int keys[ACTION_KEY_LIMIT];
    const char *label; // the keys, as the help names them
    const char *help;
    void (*act)(Explorer *explorer, int key);
} Action;

// Ends with a NULL label.
extern const Action actions[];

void actions_key(Explorer *explorer, int key);
// Builds the page again with one option changed.
void actions_change_option(Explorer *explorer, const char *name, const char *value);
