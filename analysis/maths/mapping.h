// Looks for a placement with fewer hop-bytes. The ranks and the places that they have now are halved together, again
// and again, and pairs of ranks then swap while that helps. The work is bounded by a count, so the result is
// repeatable.
#pragma once

#include "analysis/maths/network.h"

// For each rank, the rank whose present place it should take: a permutation, which is the identity unless it has fewer
// hop-bytes. It reports progress, and gives the identity once the task is cancelled.
size_t *mapping_suggest(const Network *network, const NetworkFlows *flows, const size_t *vertex_of, size_t rank_count,
                        Arena *arena);
