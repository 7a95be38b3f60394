// Starting perfkin itself again.
#pragma once

#include "base/process/spawn.h"

// Starts a command with the path of this program and its --store.
void spawn_add_perfkin(Words *command, const char *store_directory);
