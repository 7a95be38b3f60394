#include "store/jobs/jobs_log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ESCAPE = 0x1b, DELETE = 0x7f, TAB_STOP = 8 };

// `at` is just after an escape. The forms are those of ECMA-48, section 5; none is let past the end of its line.
static const char *skip_sequence(const char *at, const char *end) {
    if (at < end && *at && strchr("]PX^_", *at)) {
        while (at < end && *at != '\a' && *at != ESCAPE)
            at++;
        return at; // the terminator is dropped in its turn
    }
    const bool has_parameters = at < end && *at == '[';
    at += has_parameters;
    while (at < end && *at >= ' ' && *at <= (has_parameters ? '?' : '/'))
        at++;
    return at < end && *at >= '0' && *at < DELETE ? at + 1 : at;
}

static const char *clean_line(const char *at, const char *end, Arena *arena) {
    Buffer line = {0};
    bool has_returned = false;
    while (at < end) {
        const unsigned char byte = (unsigned char)*at++;
        if (byte == ESCAPE) {
            at = skip_sequence(at, end);
        } else if (byte == '\r') {
            has_returned = true;
        } else if (byte == '\t' || (byte >= ' ' && byte != DELETE)) {
            if (has_returned)
                buffer_truncate(&line, 0);
            has_returned = false;
            if (byte == '\t')
                buffer_format(&line, "%*s", TAB_STOP - (int)(line.length % TAB_STOP), "");
            else
                buffer_add_char(&line, (char)byte);
        }
    }
    return buffer_into_arena(&line, arena);
}

void jobs_log_add_lines(JobLog *log, const char *bytes, size_t length, Arena *arena) {
    for (size_t at = 0; at < length;) {
        const char *newline = memchr(bytes + at, '\n', length - at), *end = newline ? newline : bytes + length;
        ARENA_PUSH(arena, &log->lines, clean_line(bytes + at, end, arena));
        at = (size_t)(end - bytes) + 1;
    }
}

bool jobs_log_read(const Job *job, size_t byte_limit, Arena *arena, JobLog *log, Error *error) {
    *log = (JobLog){0};
    const char *path = jobs_file(job, "log", arena);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_errno(error, "cannot read %s", path);
    struct stat status = {0};
    fstat(descriptor, &status);
    log->is_cut = status.st_size > (off_t)byte_limit;
    char *bytes = memory_alloc(byte_limit, 1);
    const ssize_t got = pread(descriptor, bytes, byte_limit, log->is_cut ? status.st_size - (off_t)byte_limit : 0);
    const bool ok = got >= 0 || error_errno(error, "cannot read %s", path);
    if (got > 0) {
        // Start with a whole line, unless there is no other.
        const char *newline = log->is_cut ? memchr(bytes, '\n', (size_t)got - 1) : NULL;
        const char *start = newline ? newline + 1 : bytes;
        jobs_log_add_lines(log, start, (size_t)(bytes + got - start), arena);
    }
    free(bytes);
    close(descriptor);
    return ok;
}
