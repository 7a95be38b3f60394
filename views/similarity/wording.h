// How the similarity views put angles into words, cells and heatmaps.
#pragma once

#include "analysis/studies/similarity/magnitude.h"
#include "views/similarity/settings.h"
#include "views/widgets/matrix.h"
#include "views/widgets/table.h"

#define WORDING_HOW_TO_PAIR                                                                                            \
    "`perfkin set PROXY parent=APP` names a proxy's parent, as in `perfkin set sw4lite parent=sw4`"

// "highly similar", and so on.
const char *wording_verdict(const FingerprintSet *set, double degrees);
// Why there is no angle.
const char *wording_obstacle(const Comparison *comparison);
// "per cycle", "simulated, per instruction", "as given", ...
const char *wording_basis(const FingerprintSet *set, Arena *arena);
// The page's context: the basis, the events of the set's group, and the method unless that is NULL.
void wording_state_context(Page *page, const FingerprintSet *set, const char *method);
// "7.2 deg", with what the repeats say of it.
void wording_add_degrees(Buffer *out, const Comparison *comparison);
// "misses in cache/l1d are 5.0 times as frequent in gzip". The ratio must be known.
void wording_add_magnitude(Buffer *out, const Comparison *comparison);
// "highly similar (3.1 deg)", with what the magnitudes say against that.
void wording_add_verdict(Buffer *out, const Comparison *comparison);
// The angle and what it rests on, for a line under the cursor.
void wording_add_detail(Buffer *out, const Comparison *comparison);
void wording_add_explanation(Buffer *out, const Comparison *comparison);

Style wording_style(const FingerprintSet *set, double degrees);
// In its band's colour, with the band's mark.
Cell wording_angle_cell(const FingerprintSet *set, double degrees, Arena *arena);
// "0.20x", and "5.0x!" beyond the limit.
Cell wording_ratio_cell(const Comparison *comparison, Arena *arena);
// "yes", "no" or "".
Cell wording_stands_in_cell(const Comparison *comparison);
void wording_add_legend(Table *table, const FingerprintSet *set);
// A square of angles in the set's bands. The caller adds `fill` and the block's context.
Matrix *wording_heatmap(Page *page, const FingerprintSet *set, const char *corner, const char *const *labels,
                        size_t count);
