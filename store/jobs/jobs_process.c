#include "store/jobs/jobs_process.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"

// Fields of /proc/PID/stat, numbered as in proc(5).
enum { FIELD_STATE = 3, FIELD_PARENT = 4, FIELD_START = 22, STAT_LIMIT = 4096 };

bool jobs_process_read(int64_t pid, JobsProcess *process) {
    char path[48];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/stat", pid);
    Buffer text = {0};
    Error ignored;
    // The name in parentheses may itself hold blanks and parentheses.
    const char *at = files_read(path, STAT_LIMIT, &text, &ignored) ? strrchr(buffer_text(&text), ')') : NULL;
    bool is_alive = false;
    *process = (JobsProcess){.pid = pid};
    for (int field = FIELD_STATE; at && field <= FIELD_START && (at = strchr(at + 1, ' ')); field++) {
        if (field == FIELD_STATE)
            is_alive = at[1] != 'Z' && at[1] != 'X';
        else if (field == FIELD_PARENT)
            process->parent = strtoll(at, NULL, 10);
        else if (field == FIELD_START)
            process->start = strtoll(at, NULL, 10);
    }
    buffer_free(&text);
    return is_alive;
}
