// Tells whether a command's program has been rebuilt. A stamp has a line for each file of code that the user can
// change: the program, executables and Python scripts among its arguments, and the libraries that they are linked with.
#pragma once

#include "base/options.h"

// For all points of a `record` or `sweep`.
const char *build_stamp_take(const Options *options, Arena *arena);
// The first of its files whose size or time differs now, or NULL. One that this host lacks is taken to be the same.
const char *build_stamp_find_change(const char *stamp, Arena *arena);
