// Stands in for the C library's functions that write to a descriptor or change what it is. C++ and Fortran streams
// end in these. They get their names from asm labels, which the headers' large-file and fortify macros cannot touch.
#include <aio.h>
#include <errno.h>
#include <limits.h>
#include <sys/uio.h>

#include "collectors/probe/loader/redirect.h"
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
#define DECLARE(type, name, parameters)                                                                                \
    PROBE_EXPORT type wrapper_##name parameters __asm__(#name);                                                        \
    static __typeof__(&wrapper_##name) next_##name;

#define FIND(name) (next_##name = (__typeof__(next_##name))probe_next(#name, NULL))

#define NEED(name)                                                                                                     \
    if (__builtin_expect(!next_##name, 0) && !FIND(name)) {                                                            \
        errno = ENOSYS;                                                                                                \
        return -1;                                                                                                     \
    }

#define WRITES(name, parameters, arguments, size)                                                                      \
    DECLARE(long, name, parameters)                                                                                    \
    long wrapper_##name parameters {                                                                                   \
        NEED(name)                                                                                                     \
        const bool counts = written_counts(file, size);                                                                \
        const long result = next_##name arguments;                                                                     \
        if (counts)                                                                                                    \
            written_add(result);                                                                                       \
        return result;                                                                                                 \
    }

#define GROWS(name, parameters, arguments)                                                                             \
    DECLARE(int, name, parameters)                                                                                     \
    int wrapper_##name parameters {                                                                                    \
        NEED(name)                                                                                                     \
        written_counts(file, size > 0 ? (uint64_t)size : 0);                                                           \
        return next_##name arguments;                                                                                  \
    }

// Before too, since another thread may get the number as soon as it is free.
#define CLOSES(type, name, parameters, arguments, first, last)                                                         \
    DECLARE(type, name, parameters)                                                                                    \
    type wrapper_##name parameters {                                                                                   \
        NEED(name)                                                                                                     \
        written_forget((unsigned)(first), (unsigned)(last));                                                           \
        const type result = next_##name arguments;                                                                     \
        written_forget((unsigned)(first), (unsigned)(last));                                                           \
        return result;                                                                                                 \
    }

// The C library's own thread does the writing, unseen, so the request counts.
#define QUEUES(name, Request)                                                                                          \
    DECLARE(int, name, (Request * request))                                                                            \
    int wrapper_##name(Request *request) {                                                                             \
        NEED(name)                                                                                                     \
        const long bytes = written_counts(request->aio_fildes, request->aio_nbytes) ? (long)request->aio_nbytes : 0;   \
        const int result = next_##name(request);                                                                       \
        written_add(result == 0 ? bytes : 0);                                                                          \
        return result;                                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

#include "collectors/probe/series/posix.def"
QUEUES(aio_write, struct aiocb)
QUEUES(aio_write64, struct aiocb64)

#undef WRITES
#undef CLOSES
#undef GROWS
#define GROWS(name, ...) WRITES(name, )
#define WRITES(name, ...)                                                                                              \
    if (!FIND(name))                                                                                                   \
        redirect_withdraw(#name);
#define CLOSES(type, name, ...) WRITES(name, )

// Early, since signal handlers write, and dlsym is not safe in them.
__attribute__((constructor)) static void find_all(void) {
    const int saved_errno = errno;
#include "collectors/probe/series/posix.def"
    errno = saved_errno;
}
