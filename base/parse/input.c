#include "base/parse/input.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"

enum { CHUNK_BYTES = 64 * 1024, PROGRESS_LINES = 4096, WRITER_WAIT_MS = 1000, TAR_NAME_BYTES = 100 };

enum { TAIL_BYTES = 16 * 1024 * 1024 };

// Writes the input's content in another form.
typedef bool Conversion(const Input *input, int output, Error *error);

static bool write_chunk(int output, const char *bytes, size_t size, Error *error) {
    return files_write_all(output, bytes, size) ||
           error_errno(error, "cannot unpack it into %s (TMPDIR chooses another place)", files_temporary_directory());
}

bool input_check_unpacked(uint64_t packed, uint64_t unpacked, Error *error) {
    if (unpacked > INPUT_UNPACKED_LIMIT)
        return error_set(error, "it unpacks to more than the limit of 32 GiB");
    if (unpacked > INPUT_FREELY_UNPACKED && unpacked / INPUT_RATIO_LIMIT > packed)
        return error_set(error,
                         "it unpacks to more than the limit of %d times its size; if it is sound, unpack it first",
                         INPUT_RATIO_LIMIT);
    return true;
}

static bool refuse_long_line(size_t number, Error *error) {
    return error_set(error, "line %zu is longer than the limit of 16 MiB", number);
}

// A stream that has neither lines nor the padded name of a tar member is of no format, however long it goes on.
static bool has_structure(const char *chunk, size_t size, bool is_first) {
    return memchr(chunk, '\n', size) || memchr(chunk, '\r', size) ||
           (is_first && size >= TAR_NAME_BYTES && chunk[0] && !chunk[TAR_NAME_BYTES - 1]);
}

// zlib passes other data through unchanged, so this also makes a pipe seekable.
static bool unpack(const Input *input, int output, Error *error) {
    gzFile stream = gzdopen(dup(fileno(input->file)), "rb");
    if (!stream)
        return error_errno(error, "cannot read it");
    char chunk[CHUNK_BYTES];
    uint64_t total = 0;
    bool ok = true, is_structured = false;
    for (int got; ok && (got = gzread(stream, chunk, sizeof chunk)) > 0;) {
        task_progress(input->name, NAN);
        is_structured = is_structured || has_structure(chunk, (size_t)got, total == 0);
        total += (uint64_t)got;
        const z_off_t packed = gzoffset(stream); // unknown for a pipe
        ok = task_check(error) && (is_structured || total <= INPUT_LINE_LIMIT || refuse_long_line(1, error)) &&
             input_check_unpacked(packed < 0 ? total : (uint64_t)packed, total, error) &&
             write_chunk(output, chunk, (size_t)got, error);
    }
    int status = Z_OK;
    gzerror(stream, &status);
    gzclose(stream);
    if (ok && status != Z_OK)
        return task_check(error) && error_set(error, "its gzip data is %s; copy the file again",
                                              status == Z_BUF_ERROR ? "truncated" : "damaged");
    return ok;
}

static bool recode_utf16(const Input *input, int output, Error *error) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return error_set(error, "it is UTF-16, which this system cannot convert; save it as UTF-8");
    char from[CHUNK_BYTES / 2], to[CHUNK_BYTES];
    size_t pending = 0;
    bool ok = true;
    rewind(input->file);
    for (size_t got; ok && (got = fread(from + pending, 1, sizeof from - pending, input->file)) > 0;) {
        char *source = from, *target = to;
        size_t room = sizeof to;
        pending += got;
        if (iconv(converter, &source, &pending, &target, &room) == (size_t)-1 && errno != EINVAL)
            ok = error_set(error, "it starts as UTF-16, but is not at byte %ld; save it as UTF-8",
                           ftell(input->file) - (long)pending);
        ok = ok && write_chunk(output, to, sizeof to - room, error);
        memmove(from, source, pending);
    }
    iconv_close(converter);
    return ok;
}

static void release_file(Input *input) {
    if (input->file)
        fclose(input->file);
    if (input->is_temporary)
        unlink(input->path);
    input->file = NULL;
}

static bool convert(Input *input, Conversion *conversion, Error *error) {
    char *path = arena_format(&input->arena, "%s/perfkin-input-XXXXXX", files_temporary_directory());
    const int output = mkstemp(path);
    if (output < 0)
        return error_errno(error, "cannot create %s (TMPDIR chooses another place)", path);
    const bool ok = conversion(input, output, error);
    close(output);
    release_file(input);
    input->path = path;
    input->is_temporary = true;
    return ok && ((input->file = fopen(path, "rbe")) || error_errno(error, "cannot read %s", path));
}

static bool starts_with(const Input *input, const char *magic) {
    char bytes[4] = {0};
    return pread(fileno(input->file), bytes, 3, 0) > 0 && text_starts(bytes, magic);
}

// Undoes what terminals, spreadsheets and web pages add to text: colour codes and no-break spaces. Gives its length.
static size_t make_plain(char *text) {
    char *to = text + strcspn(text, "\033\xc2");
    for (const char *from = to; *from; from++) {
        const size_t code = text_starts(from, "\033[") ? 2 + strspn(from + 2, TEXT_DIGITS ";") : 0;
        if (code && (from[code] == 'm' || from[code] == 'K')) {
            from += code;
        } else if (text_starts(from, "\u00a0")) {
            *to++ = ' ';
            from++;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return (size_t)(to - text);
}

// A plain open of a named pipe would wait for ever for a writer. This one reads as empty if none comes.
static FILE *open_file(const char *name) {
    const int descriptor = open(name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, WRITER_WAIT_MS);
    fcntl(descriptor, F_SETFL, 0);
    return fdopen(descriptor, "rb");
}

bool input_open(Input *input, const char *name, Error *error) {
    *input = (Input){.name = name, .path = name, .head = ""};
    if (files_is_directory(name))
        return input->is_directory = true;
    const bool is_stdin = text_equal(name, "-");
    input->file = is_stdin ? fdopen(dup(STDIN_FILENO), "rb") : open_file(name);
    struct stat status;
    if (!input->file || fstat(fileno(input->file), &status) != 0)
        return errno == ENOENT ? error_set(error, "no such file; check the path")
                               : error_errno(error, "cannot read it");
    if (S_ISCHR(status.st_mode) && !is_stdin)
        return error_set(error, "it is a device, not a file");
    const bool is_pipe = S_ISFIFO(status.st_mode);
    if ((is_stdin || !S_ISREG(status.st_mode) || starts_with(input, "\x1f\x8b")) && !convert(input, unpack, error))
        return false;
    if ((starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff")) && !convert(input, recode_utf16, error))
        return false;
    input->size = fstat(fileno(input->file), &status) == 0 ? (uint64_t)status.st_size : 0;
    if (is_pipe && !is_stdin && input->size == 0)
        return error_set(error, "it is a pipe that nothing writes to; start the writer first");
    input->start = starts_with(input, "\xef\xbb\xbf") ? 3 : 0;
    const size_t wanted = (size_t)MIN_OF(input->size, (uint64_t)INPUT_HEAD_BYTES);
    char *head = arena_alloc(&input->arena, wanted + 1, 1);
    input_rewind(input);
    input->head_size = fread(head, 1, wanted, input->file);
    input->head = head;
    if (input_is_text(input))
        input->head_size = make_plain(head);
    if (ferror(input->file))
        return error_errno(error, "cannot read it");
    input_rewind(input);
    return true;
}

bool input_open_head(Input *head, const Input *input) {
    *head = (Input){.name = input->name, .size = input->head_size, .head = input->head, .head_size = input->head_size};
    return input_is_text(input) && input->head_size > 0 &&
           (head->file = fmemopen((void *)input->head, input->head_size, "r"));
}

void input_close(Input *input) {
    release_file(input);
    buffer_free(&input->line);
    doubts_free(&input->doubts);
    arena_free(&input->arena);
}

void input_rewind(Input *input) {
    fseek(input->file, input->start, SEEK_SET);
    input->line_number = input->start_line;
}

bool input_is_text(const Input *input) {
    return !input->is_directory && strlen(input->head) == input->head_size;
}

bool input_has_line(const Input *input, bool (*test)(const char *line, const void *context), const void *context) {
    Input head;
    if (!input_open_head(&head, input))
        return false;
    const char *line = NULL;
    while ((line = input_line(&head)) && !test(line, context))
        continue;
    input_close(&head);
    return line != NULL;
}

bool input_mentions(const Input *input, const char *const *marks) {
    const size_t size = input->size > INPUT_HEAD_BYTES ? (size_t)MIN_OF(input->size, (uint64_t)TAIL_BYTES) : 0;
    char *tail = memory_alloc(size + 1, 1);
    const ssize_t length = size ? pread(fileno(input->file), tail, size, (off_t)(input->size - size)) : 0;
    while (*marks && !strstr(input->head, *marks) &&
           !(length > 0 && memmem(tail, (size_t)length, *marks, strlen(*marks))))
        marks++;
    free(tail);
    return *marks != NULL;
}

bool input_progress(const Input *input) {
    return task_progress(input->name, input->file ? (double)ftell(input->file) / (double)input->size : (double)NAN);
}

char *input_line(Input *input) {
    if (input->line_error.kind || (input->line_number % PROGRESS_LINES == 0 && !input_progress(input)))
        return NULL;
    buffer_truncate(&input->line, 0);
    char chunk[1024];
    size_t filled = 0;
    int byte = 0;
    while ((byte = getc_unlocked(input->file)) != EOF && byte != '\n' && byte != '\r') {
        chunk[filled++] = (char)(byte ? byte : ' ');
        if (filled < sizeof chunk)
            continue;
        buffer_add_bytes(&input->line, chunk, filled);
        filled = 0;
        if (input->line.length > INPUT_LINE_LIMIT) {
            refuse_long_line(input->line_number + 1, &input->line_error);
            return NULL;
        }
    }
    buffer_add_bytes(&input->line, chunk, filled);
    if (ferror(input->file))
        error_raise_errno(&input->line_error, "cannot read past line %zu", input->line_number);
    if (byte == EOF && input->line.length == 0)
        return NULL;
    input->line_ended = byte != EOF;
    if (byte == '\r' && (byte = getc_unlocked(input->file)) != '\n')
        ungetc(byte, input->file);
    input->line_number++;
    buffer_truncate(&input->line, make_plain(input->line.bytes));
    return input->line.bytes;
}

bool input_check(const Input *input, Error *error) {
    if (input->line_error.kind)
        *error = input->line_error;
    return !input->line_error.kind && task_check(error);
}
