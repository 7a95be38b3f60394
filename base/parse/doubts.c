#include "base/parse/doubts.h"

#include <math.h>
#include <string.h>

#include "base/phrase.h"

enum { NAMES_SHOWN = 8 };

// A 64-bit counter that goes back below zero reads as this or more.
static const double WRAPPED = 0x1p63;
// The low bits of this NaN say why a value is unknown. Counter passes keep them, for `angles --left-out`.
static const uint64_t DOUBTED = 0x7ff8000000d0b700;

#define NOT_IN_TOTALS ". Totals are unknown too, or partial."

static const struct {
    const char *before, *after;
} sentences[DOUBT_NONE] = {
    [DOUBT_NEGATIVE] = {"Unknown where the file gives a negative value: ", NOT_IN_TOTALS},
    [DOUBT_WRAPPED] = {"Unknown where a count has wrapped around, to 2^63 or more: ", NOT_IN_TOTALS},
    [DOUBT_NO_NUMBER] = {"Unknown where the file has nan, inf or no number: ", NOT_IN_TOTALS},
    [DOUBT_RANGE] = {"Unknown where the file's value is far outside what is possible: ", "."},
    [DOUBT_EXCEEDED] = {"The file contradicts itself: a region has less than those inside it. Unknown there: ",
                        NOT_IN_TOTALS},
    [DOUBT_DERIVED] = {"Unknown, since it follows from a count that is impossible or missing: ", "."},
    [DOUBT_GROUPED] = {"The mark in ", " is ambiguous, and is taken to group thousands; to be sure, run the tool with "
                                       "LC_ALL=C."},
    [DOUBT_UNREAD] = {"In the file, but not read: ", "."},
    [DOUBT_UNUSED] = {"Kept as named in the file, but not understood, so nothing is computed from it: ", "."},
};

static bool is_new(Doubts *doubts, Doubt doubt, const char *name) {
    return names_add(&doubts->names[doubt], &doubts->arena, name) == doubts->places[doubt].count;
}

void doubts_add(Doubts *doubts, Doubt doubt, const char *name, size_t line) {
    Arena *arena = &doubts->arena;
    if (is_new(doubts, doubt, name))
        ARENA_PUSH(arena, &doubts->places[doubt],
                   line ? arena_format(arena, "%.80s (line %zu)", name, line) : arena_format(arena, "%.80s", name));
}

void doubts_unread(Doubts *doubts, const char *name) {
    if (*name)
        doubts_add(doubts, DOUBT_UNREAD, name, 0);
}

Doubt doubts_of(double value) {
    if (!isnan(value))
        return isinf(value)       ? DOUBT_NO_NUMBER
               : value < 0        ? DOUBT_NEGATIVE
               : value >= WRAPPED ? DOUBT_WRAPPED
                                  : DOUBT_NONE;
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits - DOUBTED < DOUBT_NONE ? (Doubt)(bits - DOUBTED) : DOUBT_NONE;
}

double doubts_amount(Doubts *doubts, const char *name, size_t line, double value) {
    const Doubt doubt = doubts_of(value);
    if (doubt == DOUBT_NONE || isnan(value))
        return value;
    doubts_add(doubts, doubt, name, line);
    const uint64_t bits = DOUBTED + doubt;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

bool doubts_is_given(double value) {
    return !isnan(value) || doubts_of(value) != DOUBT_NONE;
}

double doubts_whole(Doubts *doubts, const char *name, double value) {
    value = doubts_amount(doubts, name, 0, value);
    if (!(value > INT32_MAX || value > floor(value)))
        return value;
    doubts_add(doubts, DOUBT_RANGE, name, 0);
    return NAN;
}

double doubts_total(Doubts *doubts, const char *name, size_t line, double value) {
    return doubts_of(value) == DOUBT_WRAPPED ? value : doubts_amount(doubts, name, line, value);
}

void doubts_join(Doubts *doubts, const Doubts *others) {
    for (Doubt doubt = 0; doubt < DOUBT_NONE; doubt++)
        for (size_t i = 0; i < others->places[doubt].count; i++)
            if (is_new(doubts, doubt, others->names[doubt].items[i]))
                ARENA_PUSH(&doubts->arena, &doubts->places[doubt],
                           arena_text(&doubts->arena, others->places[doubt].items[i]));
}

const char *doubts_note(const Doubts *doubts, Doubt doubt, Arena *arena) {
    if (!doubts->places[doubt].count)
        return NULL;
    const char *names = phrase_of_names(doubts->places[doubt].items, doubts->places[doubt].count, NAMES_SHOWN, arena);
    return arena_format(arena, "%s%s%s", sentences[doubt].before, names, sentences[doubt].after);
}

void doubts_free(Doubts *doubts) {
    arena_free(&doubts->arena);
    *doubts = (Doubts){0};
}
