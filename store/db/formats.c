#include "store/db/formats.h"

// Nothing else belongs in this file: the migration tests link a longer table in its place.
const FormatStep format_steps[] = {FORMAT_STEPS, {0}};
