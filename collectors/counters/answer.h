// What one process says about the events it was asked to count; see collectors/spool/counters.h.
#pragma once

#include "base/arena.h"
#include "collectors/spool/counters.h"

typedef struct {
    CountingState state;
    const char *name, *reason;
    double count;
} AnswerLine;

typedef LIST(AnswerLine) Answer;

// False unless the text is a whole answer about `event_count` events. A negative or wrapped count becomes a failure.
bool answer_parse(const char *text, size_t event_count, Arena *arena, Answer *answer);
