// Jobs and recordings are directories of plain files, which are found by their names.
#pragma once

#include "base/arena.h"

typedef LIST(const char *) PathList;

// The paths of the entries whose names match a glob, in the order of files_list. Empty if the directory cannot be read.
PathList listing_of(const char *directory, const char *glob, Arena *arena);
