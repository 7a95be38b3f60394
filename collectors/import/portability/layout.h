// Where a table of kernels by platforms keeps what, and whether a table is one at all.
#pragma once

#include "collectors/import/importer.h"
#include "collectors/import/portability/heading.h"

// Columns, or NO_INDEX. In a wide table `value` is NO_INDEX, and every other named column holds values: of a model
// if there is a column of platforms, and otherwise of a platform.
typedef struct {
    size_t app, problem, kernel, model, platform, value;
    // What the name of the value column says; "" where it does not.
    const char *better, *unit, *efficiency;
    bool is_efficiency;
} PortabilityLayout;

PortabilityLayout layout_of(const SheetRow *header);
bool layout_holds_values(const PortabilityLayout *layout, const SheetRow *header, size_t column);
Sniff layout_fit(const SheetRow *header, const SheetRow *first);
// Whether a column of a wide table holds words, judging by its name and its first cell.
bool layout_is_remark(const char *name, const char *cell);
// X, and other ways of saying so; an empty cell is not among them.
bool layout_says_unsupported(const char *cell);
// higher, lower, or "" for a unit that does not tell.
const char *layout_better_of_unit(const char *unit);
