#include "collectors/import/json.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

bool json_refuse_missing(Input *input, Sink *sink, Error *error) {
    (void)input, (void)sink;
    return error_set(error, "it is JSON, and this perfkin was built without jansson; install that and run make again");
}

#ifdef HAVE_JANSSON

// Job output may start a line with a brace too, but hardly with a brace and a quote.
static bool starts_object(const char *line) {
    line += strspn(line, " \t");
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

json_t *json_next_object(Input *input, Error *error) {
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
    while ((line = input_line(input)) && !starts_object(line));
    if (!line)
        return NULL;
    fseek(input->file, start, SEEK_SET);
    json_error_t problem;
    json_t *object = json_loadf(input->file, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &problem);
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

double json_number_of(const json_t *value) {
    double number = 0;
    if (json_is_number(value))
        return json_number_value(value);
    return number_parse(json_text_of(value), &number) ? number : (double)NAN;
}

const char *json_text_of(const json_t *value) {
    return json_is_string(value) ? json_string_value(value) : "";
}

#endif
