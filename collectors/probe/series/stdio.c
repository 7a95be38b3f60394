// glibc's stdio calls the kernel without passing an interposed write, and putc_unlocked calls nothing at all. But every
// buffer leaves through one entry of a table that glibc exports. Replacing that entry sees each byte once, and adds
// nothing to the cost of printf.
#include <stdio.h>
#include <stdlib.h>

#include "collectors/probe/core.h"
#include "collectors/probe/loader/library.h"
#include "collectors/probe/series/series.h"

// In struct _IO_jump_t, which is part of glibc's binary interface.
enum { WRITE_SLOT = 15, CLOSE_SLOT = 17 };

static ssize_t (*next_write)(FILE *stream, const void *bytes, ssize_t size);
static int (*next_close)(FILE *stream);

static ssize_t write_stream(FILE *stream, const void *bytes, ssize_t size) {
    const bool counts = written_counts(stream->_fileno, (uint64_t)size);
    const ssize_t result = next_write(stream, bytes, size);
    if (counts)
        written_add(result);
    return result;
}

static int close_stream(FILE *stream) {
    written_forget((unsigned)stream->_fileno, (unsigned)stream->_fileno);
    return next_close(stream);
}

static bool replace(const Library *libc, void *const *slot, const void *expected, const void *replacement) {
    return expected && *slot == expected &&
           library_patch(libc, (const void *)slot, (const void *)&replacement, sizeof replacement);
}

static int watch(struct dl_phdr_info *object, size_t size, void *context) {
    static const char *const tables[] = {"_IO_file_jumps", "_IO_wfile_jumps"};
    (void)size;
    const Library libc = library_read(object);
    void *writer = library_address(&libc, "_IO_file_write"), *closer = library_address(&libc, "_IO_file_close");
    if (!writer)
        return 0;
    next_write = (__typeof__(next_write))writer;
    next_close = (__typeof__(next_close))closer;
    bool ok = true;
    for (size_t i = 0; ok && i < sizeof tables / sizeof *tables; i++) {
        void **table = (void **)library_address(&libc, tables[i]);
        ok = table && replace(&libc, table + CLOSE_SLOT, closer, (void *)close_stream) &&
             replace(&libc, table + WRITE_SLOT, writer, (void *)write_stream);
    }
    library_end_patches();
    *(bool *)context = ok;
    return 1;
}

bool stdio_watch(void) {
    bool is_watched = false;
    dl_iterate_phdr(watch, &is_watched);
    return is_watched;
}
