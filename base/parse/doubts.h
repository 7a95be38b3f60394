// What a file holds that cannot be taken as it stands: impossible values, and names that no reader knows.
// Every importer gathers them here, and the sink turns each kind into one note of the run.
#pragma once

#include "base/names.h"

typedef enum {
    DOUBT_NEGATIVE,
    DOUBT_WRAPPED,
    DOUBT_NO_NUMBER, // nan, inf, or a gap among the terms of a sum
    DOUBT_RANGE,
    DOUBT_EXCEEDED, // an inclusive value, by those inside it
    DOUBT_DERIVED,  // a tool computed it from an impossible value
    DOUBT_GROUPED,  // such as 1.234, taken for a whole number
    DOUBT_UNREAD,   // a column, label or section
    DOUBT_UNUSED,   // the same, but it is stored
    DOUBT_NONE,
} Doubt;

// Zeroed, it is empty.
typedef struct {
    Arena arena;
    Names names[DOUBT_NONE];
    LIST(const char *) places[DOUBT_NONE]; // each name, with the line where it was first met
} Doubts;

// `line` is 0 where it is not known.
void doubts_add(Doubts *doubts, Doubt doubt, const char *name, size_t line);
void doubts_unread(Doubts *doubts, const char *name);
// One count, time or size as a file gives it. If that is impossible, it is named and the result is NaN.
double doubts_amount(Doubts *doubts, const char *name, size_t line, double value);
// The same for a number of ranks, threads or devices, which is whole and fits an int.
double doubts_whole(Doubts *doubts, const char *name, double value);
// The same for a total over a whole machine, which may truly exceed 64 bits.
double doubts_total(Doubts *doubts, const char *name, size_t line, double value);
// What is wrong with an amount, or was wrong with the one that doubts_amount made this NaN of.
Doubt doubts_of(double value);
// False only for the NaN of a value that the file does not have at all.
bool doubts_is_given(double value);

void doubts_join(Doubts *doubts, const Doubts *others);
// The sentence on one kind; NULL if there is nothing to say.
const char *doubts_note(const Doubts *doubts, Doubt doubt, Arena *arena);
// Leaves it empty.
void doubts_free(Doubts *doubts);
