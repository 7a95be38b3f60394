// Takes the place of store/db/formats.c, which makes a perfkin of the future. No release has these formats.
#include "store/db/formats.h"

static void mark_runs(Sql *sql) {
    sql_run(sql, "INSERT INTO attribute SELECT id, 'upgraded', 'yes' FROM run", "");
}

// A run has upgraded=twice only if it took both steps, in order.
const FormatStep format_steps[] = {
    FORMAT_STEPS,
    {"ALTER TABLE setting ADD COLUMN changed INTEGER", mark_runs},
    {"UPDATE attribute SET value = 'twice' WHERE key = 'upgraded'"},
    {0},
};
