// What the importers of kernels and platforms share: the meaning of a column's name, and names in cells.
#pragma once

#include "base/names.h"
#include "base/parse/sheet.h"

#define HEADING_APP "app application benchmark program code name"
#define HEADING_KERNEL "kernel kernels kernel_name region function routine loop"
#define HEADING_MODEL "model programming_model language implementation backend variant framework"
#define HEADING_PLATFORM "platform device arch architecture machine system gpu processor hardware"

enum { HEADING_TEXT_SIZE = 128 };

// "Mem BW (GB/s)" is "Mem BW" and "GB/s"; the unit is "" without brackets.
typedef struct {
    char stem[HEADING_TEXT_SIZE], unit[HEADING_TEXT_SIZE];
} Heading;

Heading heading_split(const char *name);
// The first column whose stem is one of the names, or NO_INDEX.
size_t heading_find(const SheetRow *header, const char *names);
// The unit in the column's name or in the row of units; "" if there is none.
const char *heading_unit(const Sheet *sheet, size_t column, Arena *arena);
// A copy of the present row's text; "" if `column` is NO_INDEX.
const char *heading_text(const Sheet *sheet, size_t column, Arena *arena);
// The name's index, where names that differ only in case are one, spelt as at first.
size_t heading_intern(Names *folded, Names *spelt, const char *name, Arena *arena);
