// Ceilings as people and other tools name them.
#pragma once

#include "base/options.h"
#include "base/parse/input.h"
#include "store/datasets/ceilings.h"

enum { CEILING_THREAD_LIMIT = 1 << 24, CEILING_COUNT_LIMIT = 4096 };

// Sets the name, the kind and the value. `unit` is such as GB/s or TFLOP/s; "" means GFLOP/s or GB/s, as the name
// suggests. An error does not name the place.
bool ceiling_text_take(const char *name, double value, const char *unit, Ceiling *ceiling, Arena *arena, Error *error);
// NAME=VALUE, with or without a unit after it.
bool ceiling_text_parse(const char *assignment, Ceiling *ceiling, Arena *arena, Error *error);
// NaN gives 0.
bool ceiling_text_threads(double number, int *threads, Error *error);
// ceiling_text_take, and adds it, or keeps the higher where the list has that name and thread count.
// An impossible value goes to the input's doubts instead.
bool ceiling_text_add(CeilingList *list, const char *name, double value, const char *unit, Ceiling *ceiling,
                      Input *input, Error *error);
// In ceiling_roofs.c. The highest of the ceilings whose labels mention a precision or level gets its plain name.
// `plain_peak` is the precision of a peak that mentions none, or NULL.
void ceiling_text_choose_roofs(CeilingList *list, const char *plain_peak, Input *input);
// Begins an imported run. --app names the machine, else `machine`, else the file; --set machine=NAME wins over all.
void ceiling_text_begin_run(Sink *sink, const Options *options, const char *source, const char *machine,
                            const CeilingList *list);
