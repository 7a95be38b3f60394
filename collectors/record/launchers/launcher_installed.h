// Tells which launcher is installed under a name that several share, such as mpirun.
#pragma once

#include "store/dictionary/launcher_rules.h"

// These keep, of `kinds`, those that the program on the PATH can be. Where it shows no sign, they keep all and are
// false.
bool launcher_narrow_by_path(const char *program, LauncherKinds *kinds);
// Runs it with --version, once in a process.
bool launcher_narrow_by_version(const char *program, LauncherKinds *kinds);

// Of a launcher on the PATH; NULL if it does not say what it is.
const LauncherKind *launcher_identify(const char *program, Arena *arena);
