// One dense matrix in several resolutions, of which a pane shows the finest that fits its width, and its height
// too if they differ in their rows.
#pragma once

#include "views/widgets/matrix.h"

// `sizes` are the page's last blocks, with the fewest columns first; they become one block.
// The array must live as long as the page.
void matrix_sizes_join(Page *page, Matrix *const *sizes, size_t count);
