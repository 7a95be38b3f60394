// The sampler's hash tables, as lists.
#pragma once

#include "collectors/record/spool/spool_read.h"

typedef LIST(SpoolSample) Samples;

// The used entries of all a thread's tables of that kind. An address may come more than once.
Samples samples_of(const Process *process, uint32_t kind, size_t thread, Arena *arena);
