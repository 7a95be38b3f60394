// The datasets behind the view waits, as one kind of record that can be narrowed and summed by any of its aspects.
#pragma once

#include "views/catalogue/places.h"

typedef enum {
    ASPECT_WAITER,
    ASPECT_CAUSE, // on the critical path: the location that holds it, and so keeps all others waiting
    ASPECT_CALL,
    ASPECT_REGION,
    ASPECT_CALLER,
    ASPECT_COUNT,
} Aspect;

#define ASPECT_BIT(aspect) (1U << (aspect))

typedef enum { SOURCE_WAITS, SOURCE_PATH, SOURCE_CALLERS, SOURCE_COUNT } Source;

typedef struct {
    size_t of[ASPECT_COUNT]; // a location or an index into `texts`; NO_INDEX for unknown or none
    double time_s, count;
} Delay;

typedef LIST(Delay) DelayList;

typedef struct {
    DelayList kept;   // those that the options let through
    unsigned aspects; // those that this source has
    double total_s, kept_s;
} DelaySet;

typedef struct {
    Places places;
    Names texts;
    unsigned narrowed; // the aspects that an option fixes
    DelaySet sets[SOURCE_COUNT];
} Delays;

// Also the name of the option that narrows by it.
const char *delays_aspect_name(Aspect aspect);
bool delays_is_place(Aspect aspect);
// NULL if an option is malformed, or the task was cancelled.
Delays *delays_read(Build *build);
// Sums those that agree in these aspects, and gives the largest `limit` sums, in order. `total_count`, which may be
// NULL, gets the number of all sums.
DelayList delays_top(const DelaySet *set, unsigned aspects, size_t limit, size_t *total_count, Arena *arena);
void delays_add_name(const Delays *delays, const Delay *delay, Aspect aspect, Buffer *out);
// Sets the option that keeps what agrees with this delay in the aspect.
void delays_link(const Delays *delays, const Delay *delay, Aspect aspect, Link *link);
