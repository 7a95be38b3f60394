#include "collectors/import/efficiency/pasted.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool holds_any(const char *bytes, size_t size, const char *const *marks) {
    for (; *marks; marks++)
        if (memmem(bytes, size, *marks, strlen(*marks)))
            return true;
    return false;
}

// A report ends a job's output, which may be long.
bool pasted_mentions(const Input *input, const char *const *marks) {
    enum { TAIL_BYTES = 16 * 1024 * 1024 };
    bool found = holds_any(input->head, input->head_size, marks);
    if (!found && input->size > input->head_size) {
        const size_t size = (size_t)MIN_OF(input->size, (uint64_t)TAIL_BYTES);
        char *tail = memory_alloc(size, 1);
        const ssize_t length = pread(fileno(input->file), tail, size, (off_t)(input->size - size));
        found = length > 0 && holds_any(tail, (size_t)length, marks);
        free(tail);
    }
    return found;
}
