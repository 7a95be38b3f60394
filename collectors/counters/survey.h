// Which events count on this host, and which of them fit together.
#pragma once

#include "base/words.h"
#include "collectors/counters/answer.h"

// Really adds, starts and reads the events, in a process of its own. False if that could not run, or died.
// `options` are those of the request, each followed by a comma.
bool survey_events(const char *options, const Words *events, Arena *arena, Answer *answer);
bool survey_default_events(Arena *arena, Answer *answer);
// Adds the names of this processor's events, not all of which count.
void survey_list(Arena *arena, Words *events);
