// A change in words.
#pragma once

#include "analysis/studies/diff/changes.h"
#include "base/number.h"

NumberText changes_text(const Change *change, double value);
// Such as "wall time rose 12.0% from 10.0 s to 11.2 s, beyond the noise".
const char *changes_phrase(const Change *change, Arena *arena);
