// What the parts of the portability view share.
#pragma once

#include "analysis/studies/hardware/portability.h"
#include "views/view.h"

// `platform` may be NO_INDEX.
void portability_follow(const Contender *row, size_t platform, Link *link);
void portability_describe_entry(const Contender *row, size_t platform, Buffer *out);
void portability_explain_score(const Contender *row, Buffer *out);
Block *portability_add_table(Build *build, const PortabilityStudy *study);
void portability_add_data(Build *build, const PortabilityStudy *studies, size_t count);
Block *portability_add_cascade(Build *build, const PortabilityStudy *study);
