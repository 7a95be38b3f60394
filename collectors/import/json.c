#include "collectors/import/json.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/parse/numeral.h"

bool json_refuse_missing(Input *input, Sink *sink, Error *error) {
    (void)input, (void)sink;
    return error_set(error, "it is JSON, and this perfkin was built without jansson; install that and run make again");
}

#ifdef HAVE_JANSSON

// Job output may start a line with a brace too, but hardly with a brace and a quote.
static bool starts_value(const char *line, bool may_be_array) {
    line += strspn(line, " \t");
    if (may_be_array && *line == '[')
        return strchr("{", line[1 + strspn(line + 1, " \t")]);
    return *line == '{' && strchr("\"}", line[1 + strspn(line + 1, " \t")]);
}

// An upper bound, up to the limit. jansson takes a hundred bytes or two for a value, however short that is written.
static size_t count_values(FILE *file) {
    const long start = ftell(file);
    size_t count = 0;
    for (int byte; count <= JSON_VALUE_LIMIT && (byte = getc_unlocked(file)) != EOF;)
        count += byte == ',' || byte == '[' || byte == '{';
    fseek(file, start, SEEK_SET);
    return count;
}

typedef struct {
    FILE *file;
    bool is_quoted, is_escaped;
} JsonSource;

// Tools print nan and inf bare, which is no JSON, so these become strings, and no-break spaces become blanks.
// It never reads past a closing bracket.
static size_t read_source(void *buffer, size_t size, void *context) {
    enum { WORD_LIMIT = 16 };
    JsonSource *source = context;
    char *out = buffer;
    size_t length = 0;
    for (int byte = 0; (length + WORD_LIMIT < size || (byte == 0xc2 && length < size)) && byte != '}' && byte != ']' &&
                       (byte = getc_unlocked(source->file)) != EOF;) {
        char *word = out + length;
        if (byte == 0xa0 && length && word[-1] == '\xc2') {
            word[-1] = ' ';
            continue;
        }
        out[length++] = (char)byte;
        source->is_quoted ^= byte == '"' && !source->is_escaped;
        source->is_escaped = byte == '\\' && !source->is_escaped;
        if (source->is_quoted || length + WORD_LIMIT > size || !(byte == '-' || isalpha(byte)))
            continue;
        int next = 0;
        while (isalpha(next = getc_unlocked(source->file)) && out + length < word + WORD_LIMIT - 1)
            out[length++] = (char)next;
        ungetc(next, source->file);
        out[length] = '\0';
        if (numeral_is_undefined(word))
            length = (size_t)(stpcpy(word, "\"nan\"") - out);
    }
    return length;
}

static json_t *next_value(Input *input, bool may_be_array, Error *error) {
    if (input->size > JSON_SIZE_LIMIT) {
        error_raise(error, ERROR_FAILED, "it is larger than the limit of 512 MiB for JSON");
        return NULL;
    }
    if (input->line_number == 0 && input->size > JSON_VALUE_LIMIT && count_values(input->file) > JSON_VALUE_LIMIT) {
        error_raise(error, ERROR_FAILED, "it has more than the limit of %d JSON values", JSON_VALUE_LIMIT);
        return NULL;
    }
    long start = 0;
    const char *line = NULL;
    do
        start = ftell(input->file);
    while ((line = input_line(input)) && !starts_value(line, may_be_array));
    if (!line)
        return NULL;
    fseek(input->file, start, SEEK_SET);
    json_error_t problem;
    json_t *object = json_load_callback(read_source, &(JsonSource){input->file},
                                        JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &problem);
    const size_t last_line = input->line_number + (size_t)MAX_OF(problem.line, 1) - 1;
    if (!object) {
        error_raise(error, ERROR_FAILED, "line %zu: %s; the JSON is %s", last_line, problem.text,
                    feof(input->file) ? "truncated, so copy the file again" : "damaged, so write it again");
        return NULL;
    }
    // Reads the object again as lines, to keep their count.
    const long end = ftell(input->file);
    fseek(input->file, start, SEEK_SET);
    for (input->line_number--; ftell(input->file) < end && input_line(input);)
        continue;
    return object;
}

json_t *json_next_object(Input *input, Error *error) {
    return next_value(input, false, error);
}

json_t *json_next_records(Input *input, Error *error) {
    return next_value(input, true, error);
}

double json_number_of(const json_t *value) {
    double number = 0;
    if (json_is_number(value))
        return json_number_value(value);
    return number_parse(json_text_of(value), &number)  ? number
           : numeral_is_undefined(json_text_of(value)) ? (double)INFINITY
                                                       : (double)NAN;
}

void json_name_unread(json_t *object, const char *known, Doubts *doubts) {
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!sheet_is_named(json_object_iter_key(at), known))
            doubts_unread(doubts, json_object_iter_key(at));
}

const char *json_text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

#endif
