#pragma once

#include "views/similarity/wording.h"

// Adds the hidden matrix that is the page's CSV and JSON. It computes a stripe of rows at a time.
void angles_add_export(Page *page, const FingerprintSet *set, const char *const *labels);
