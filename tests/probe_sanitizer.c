// What UBSan's checks call in the probe of SANITIZE=1. The compiler's own runtime would export symbols, load libstdc++
// and take over signals in the measured program. This one needs only libc, and may run in a signal handler.
// A report goes to standard error and, since no test may be watching that process, to PERFKIN_SANITIZER_LOG.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SANITIZER_STATUS = 99 }; // as in harness.py

// The data of every check start with this.
typedef struct {
    const char *file;
    unsigned line, column;
} SourceLocation;

// The system calls are direct, since the probe wraps their functions.
static void report(const SourceLocation *at, const char *check) {
    char text[256];
    const int length =
        snprintf(text, sizeof text, "%.160s:%u:%u: runtime error: %s\n", at->file, at->line, at->column, check);
    const char *log = getenv("PERFKIN_SANITIZER_LOG");
    syscall(SYS_write, STDERR_FILENO, text, length);
    if (log)
        syscall(SYS_write, syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_CREAT | O_APPEND, 0600), text, length);
    syscall(SYS_exit_group, SANITIZER_STATUS);
}

#define HANDLER(check)                                                                                                 \
    void handle_##check(const SourceLocation *at) __asm__("__ubsan_handle_" #check);                                   \
    void handle_##check(const SourceLocation *at) {                                                                    \
        report(at, #check);                                                                                            \
    }

HANDLER(add_overflow_abort)
HANDLER(alignment_assumption_abort)
HANDLER(builtin_unreachable)
HANDLER(divrem_overflow_abort)
HANDLER(float_cast_overflow_abort)
HANDLER(function_type_mismatch_abort)
HANDLER(invalid_builtin_abort)
HANDLER(load_invalid_value_abort)
HANDLER(mul_overflow_abort)
HANDLER(negate_overflow_abort)
HANDLER(nonnull_arg_abort)
HANDLER(nonnull_return_v1_abort)
HANDLER(out_of_bounds_abort)
HANDLER(pointer_overflow_abort)
HANDLER(shift_out_of_bounds_abort)
HANDLER(sub_overflow_abort)
HANDLER(type_mismatch_v1_abort)
HANDLER(vla_bound_not_positive_abort)
