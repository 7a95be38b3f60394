// Stable sorts of a list of indices, in time that grows with its length alone. They go by the bits of keys, since
// comparing a million items in pairs takes seconds. To sort by several keys, sort by the least important first.
// Once the task is cancelled (task.h) they stop early, and leave the same indices in no particular order.
#pragma once

#include "base/memory.h"

// Each is asked once for each index.
typedef double OrderNumber(const void *context, size_t index);
typedef const char *OrderText(const void *context, size_t index);

// The indices from 0 to count - 1. The caller frees them.
size_t *order_new(size_t count);
// NaN is last either way.
void order_by_number(size_t *order, size_t count, OrderNumber *number_of, const void *context, bool descending);
// As text_compare_natural has it.
void order_by_text(size_t *order, size_t count, OrderText *text_of, const void *context, bool descending);
// Moves item order[i] to place i. That uses the order up.
void order_apply(size_t *order, size_t count, void *items, size_t size);
