// A file to import. Gzip and UTF-16 are undone beforehand, so every importer sees a plain, seekable file.
// In its lines and its head, colour codes are gone and no-break spaces are blanks.
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/options.h"
#include "base/parse/doubts.h"

enum { INPUT_HEAD_BYTES = 256 * 1024, INPUT_LINE_LIMIT = 16 * 1024 * 1024 };
#define INPUT_UNPACKED_LIMIT ((uint64_t)32 << 30)
// Tables and profiles shrink some ten or twenty times, and gzip at best a thousand. Small files may do as they like.
enum { INPUT_FREELY_UNPACKED = 128 * 1024 * 1024, INPUT_RATIO_LIMIT = 200 };

#define INPUT_ENCODING_REMEDY "save the file as UTF-8, or convert it as with iconv -f latin1 -t utf-8"

typedef struct {
    const char *name; // as the user gave it
    const char *path; // of the plain content, which may be a temporary copy
    bool is_directory;
    FILE *file; // NULL for a directory
    uint64_t size;
    // The first bytes, for sniffing; after any byte-order mark, and with a NUL added.
    const char *head;
    size_t head_size;
    size_t line_number;     // of the line last read, from 1
    bool line_ended;        // false if that line lacks its line break, as in a truncated file
    Arena arena;            // the importer may use it too
    const Options *options; // of the command that imports it, which sets this
    Doubts doubts;          // about the whole file; each run that ends afterwards gets them as notes

    Buffer line;
    long start;        // past the byte-order mark; an importer may move it to a table further down
    size_t start_line; // the lines before it
    bool is_temporary;
    Error line_error;
} Input;

// "-" is standard input. Errors do not name the file: the caller does that.
bool input_open(Input *input, const char *name, Error *error);
// Another input's head as a file, for sniffing. False unless it is text; then there is nothing to close.
bool input_open_head(Input *head, const Input *input);
void input_close(Input *input);
// Back to the first line.
void input_rewind(Input *input);
// False once that many bytes of gzip data have unpacked past a limit.
bool input_check_unpacked(uint64_t packed, uint64_t unpacked, Error *error);

bool input_is_text(const Input *input);
// For sniffing: whether the head is text, and a line of it passes the test.
bool input_has_line(const Input *input, bool (*test)(const char *line, const void *context), const void *context);
// For a report that ends a job's output: whether the head or the last 16 MiB hold any of the marks, which end with
// NULL.
bool input_mentions(const Input *input, const char *const *marks);
// The next line, without its LF, CRLF or CR; the caller may change it. NULL at the end and after a failure.
char *input_line(Input *input);
// False if reading lines failed or was cancelled.
bool input_check(const Input *input, Error *error);
// Reports how far the file has been read. False once the import is cancelled.
bool input_progress(const Input *input);

// error_set, for the line last read.
#define input_fail(input, error, ...)                                                                                  \
    (error_raise(error, ERROR_FAILED, __VA_ARGS__), error_context(error, "line %zu", (input)->line_number))
