// Reports that stand inside a job's output, or were pasted from a terminal.
#pragma once

#include "base/parse/input.h"

// Whether the first 256 KiB or the last 16 MiB hold any of the marks, which end with NULL.
bool pasted_mentions(const Input *input, const char *const *marks);
