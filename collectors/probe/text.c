// What the probe needs of stdio and strtol. Those are not safe in a signal handler, and the latter has a new name since
// glibc 2.38.
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "collectors/probe/core.h"
#include "collectors/spool/kernel_files.h"

void probe_join(char *path, ...) {
    va_list parts;
    va_start(parts, path);
    for (const char *part; (part = va_arg(parts, const char *));)
        path = stpcpy(path, part);
    va_end(parts);
}

const char *probe_digits(uint64_t number, unsigned base, char room[24]) {
    char *at = room + 23;
    *at = '\0';
    do
        *--at = "0123456789abcdef"[number % base];
    while (number /= base);
    return at;
}

uint64_t probe_number_in(const char *variable, uint64_t fallback) {
    const char *text = getenv(variable);
    uint64_t number = fallback;
    if (text)
        kernel_files_parse_number(text, &number);
    return number;
}
