// What the parts of the io view share.
#pragma once

#include "analysis/studies/domain/output_growth.h"
#include "views/domain/selection.h"

// The context of the table or the plot.
typedef struct {
    const IoStudy *study;
    const Selection *selection;
    bool is_plot;
    LIST(const IoSum *) points; // of the plot
} IoBlock;

// "step", "rank" or "level"
const char *io_key_word(const IoStudy *study);
// Makes the block answer for the sum under its cursor.
void io_attach(Block *block, const IoBlock *context);

void io_add_plot(Page *page, const IoStudy *study, const Selection *selection);
Block *io_add_table(Page *page, const IoStudy *study, const Selection *selection);
