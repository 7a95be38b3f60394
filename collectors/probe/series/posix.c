// Stands in for the C library's functions that write to a descriptor or change what it is. C++ and Fortran streams
// end in these. They get their names from asm labels, which the headers' large-file and fortify macros cannot touch.
#include <aio.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>

#include "collectors/probe/loader/redirect.h"
#include "collectors/probe/series/series.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DECLARE(type, name, parameters)                                                                                \
    PROBE_EXPORT type posix_##name parameters __asm__(#name);                                                          \
    static __typeof__(&posix_##name) next_##name;

#define FIND(name) (next_##name = (__typeof__(next_##name))dlsym(RTLD_NEXT, #name))

#define NEED(name)                                                                                                     \
    if (__builtin_expect(!next_##name, 0) && !FIND(name)) {                                                            \
        errno = ENOSYS;                                                                                                \
        return -1;                                                                                                     \
    }

#define WRITES(name, parameters, arguments)                                                                            \
    DECLARE(long, name, parameters)                                                                                    \
    long posix_##name parameters {                                                                                     \
        NEED(name)                                                                                                     \
        const bool counts = written_counts(file);                                                                      \
        const long result = next_##name arguments;                                                                     \
        if (counts)                                                                                                    \
            written_add(result);                                                                                       \
        return result;                                                                                                 \
    }

// Before too, since another thread may get the number as soon as it is free.
#define CLOSES(type, name, parameters, arguments, first, last)                                                         \
    DECLARE(type, name, parameters)                                                                                    \
    type posix_##name parameters {                                                                                     \
        NEED(name)                                                                                                     \
        written_forget((unsigned)(first), (unsigned)(last));                                                           \
        const type result = next_##name arguments;                                                                     \
        written_forget((unsigned)(first), (unsigned)(last));                                                           \
        return result;                                                                                                 \
    }

// The C library's own thread does the writing, unseen, so the request counts.
#define QUEUES(name, Request)                                                                                          \
    DECLARE(int, name, (Request * request))                                                                            \
    int posix_##name(Request *request) {                                                                               \
        NEED(name)                                                                                                     \
        const long bytes = written_counts(request->aio_fildes) ? (long)request->aio_nbytes : 0;                        \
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
#define WRITES(name, ...)                                                                                              \
    if (!FIND(name))                                                                                                   \
        redirect_withdraw(#name);
#define CLOSES(type, name, ...) WRITES(name, )

// Early, since signal handlers write, and dlsym is not safe in them.
__attribute__((constructor)) static void find_all(void) {
    const int saved_errno = errno;
#include "collectors/probe/series/posix.def"
    dlerror(); // an older C library lacks some, which the program must not hear of
    errno = saved_errno;
}
