// Stands in for the C library's functions that write to a descriptor or change what it is. C++ and Fortran streams
// end in these.
#include <aio.h>
#include <errno.h>
#include <limits.h>
#include <sys/uio.h>

#include "collectors/probe/series/series.h"
#include "collectors/spool/kernel_files.h"

static uint64_t total(const struct iovec *parts, int count) {
    uint64_t size = 0;
    for (int i = 0; parts && i < count && count <= IOV_MAX; i++)
        size += parts[i].iov_len;
    return size;
}

// Copiers ask for as much as there may be.
static uint64_t at_most(int source, uint64_t size) {
    KernelFile status;
    const int saved_errno = errno;
    const bool is_shorter = kernel_files_status(source, &status) && status.is_regular && status.size < size;
    errno = saved_errno;
    return is_shorter ? status.size : size;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRITES(name, parameters, arguments, size)                                                                      \
    PROBE_WRAPPER(long, name, parameters) {                                                                            \
        const bool counts = written_counts(file, size);                                                                \
        const long result = PROBE_WRAPPED(name) arguments;                                                             \
        if (counts)                                                                                                    \
            written_add(result);                                                                                       \
        return result;                                                                                                 \
    }

#define GROWS(name, parameters, arguments)                                                                             \
    PROBE_WRAPPER(int, name, parameters) {                                                                             \
        written_counts(file, size > 0 ? (uint64_t)size : 0);                                                           \
        return PROBE_WRAPPED(name) arguments;                                                                          \
    }

// Before too, since another thread may get the number as soon as it is free.
#define CLOSES(type, name, parameters, arguments, first, last)                                                         \
    PROBE_WRAPPER(type, name, parameters) {                                                                            \
        written_forget((unsigned)(first), (unsigned)(last));                                                           \
        const type result = PROBE_WRAPPED(name) arguments;                                                             \
        written_forget((unsigned)(first), (unsigned)(last));                                                           \
        return result;                                                                                                 \
    }

// The C library's own thread does the writing, unseen, so the request counts.
#define QUEUES(name, Request)                                                                                          \
    PROBE_WRAPPER(int, name, (Request * request)) {                                                                    \
        const long bytes = written_counts(request->aio_fildes, request->aio_nbytes) ? (long)request->aio_nbytes : 0;   \
        const int result = PROBE_WRAPPED(name)(request);                                                               \
        written_add(result == 0 ? bytes : 0);                                                                          \
        return result;                                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

#include "collectors/probe/series/posix.def"
QUEUES(aio_write, struct aiocb)
QUEUES(aio_write64, struct aiocb64)
