// Moments as text.
#pragma once

#include "base/number.h"

typedef enum {
    DATE_LOCAL, // 2026-03-01 14:05
    DATE_ZONED, // 2026-03-01 14:05 +0100
    DATE_ISO,   // 2026-03-01T14:05:09+0100
    DATE_UTC,   // 2026-03-01 13:05 UTC
} DateForm;

// `seconds` count from 1970. 0 is unknown, and gives "".
NumberText date_text(int64_t seconds, DateForm form);
