#include "collectors/import/counters/perf_line.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/parse/fields.h"
#include "base/parse/numeral.h"
#include "base/parse/sheet.h"
#include "base/parse/units.h"
#include "base/text.h"
#include "collectors/import/json.h"

enum { TIME_DECIMALS = 9 };

static const PerfLine blank = {PERF_LINE_OTHER, NAN, "", "", "", NAN, 100, NAN, "", ""};

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_uncounted(const char *text) {
    return text_starts(text, "<not counted>") || text_starts(text, "<not supported>");
}

static bool has_decimals(const char *text, size_t decimals) {
    const char *mark = text + strspn(text, TEXT_DIGITS);
    return mark > text && (*mark == '.' || *mark == ',') && text_is_digits(mark + 1) && strlen(mark + 1) == decimals;
}

// The fields that a place takes: a socket, die, core or node is followed by its number of CPUs. 0 for no place.
static size_t place_fields(const char *word) {
    if ((*word == 'S' || *word == 'N') && is_digit(word[1]) && !word[strspn(word, "SNDCLI-" TEXT_DIGITS)])
        return 2;
    const char *dash = strrchr(word, '-');
    return (text_starts(word, "CPU") && text_is_digits(word + 3)) ||
           (dash && dash > word && !is_digit(*word) && text_is_digits(dash + 1));
}

// perf prints a count with no, two or six decimals, so a mark before three digits groups them in any locale.
static bool take_count(char **at, double *value) {
    char *start = *at + strspn(*at, " \t");
    if (is_uncounted(start)) {
        *at = strchr(start, '>') + 1;
        return true;
    }
    const char *end = start;
    *value = is_digit(start[*start == '-']) ? numeral_take_grouped(&end) : (double)NAN;
    if (text_starts(start + (*start == '-'), "nan")) {
        *value = INFINITY;
        end = strchr(start, 'a') + strlen("an");
    }
    *at = start + (end - start);
    return !isnan(*value) && (*end == ' ' || *end == '\t');
}

static bool is_unit(const char *word) {
    return units_per_second(word) > 0 || units_scale(word, UNIT_BYTES) > 0 || sheet_is_named(word, "joules mwatts c");
}

// Takes "(75.01%)" and "( +- 1.38% )" off the end.
static void cut_shares(char *text, PerfLine *out, Arena *arena) {
    for (char *open = NULL; (open = strrchr(text, '(')) && strchr(open, '%');) {
        if (!strstr(open, "+-"))
            out->running = numeral_ungrouped(text_trim(arena_slice(arena, open + 1, strcspn(open + 1, "%"))));
        *open = '\0';
    }
}

static void cut_remark(char *text, PerfLine *out, Arena *arena) {
    char *hash = strchr(text, '#');
    if (!hash)
        return;
    *hash++ = '\0';
    hash += strspn(hash, " ");
    const size_t length = strspn(hash, "-.," TEXT_DIGITS);
    out->remark = numeral_ungrouped(arena_slice(arena, hash, length));
    out->remark_label = text_trim(hash + length);
    const char *start = text + strspn(text, " \t");
    if (!isnan(out->remark) && (!*start || text_starts(start, "Topdown")))
        out->kind = PERF_LINE_REMARK;
}

PerfLine perf_line_text(const char *line, Arena *arena) {
    PerfLine out = blank;
    char *text = arena_text(arena, line);
    cut_shares(text, &out, arena);
    cut_remark(text, &out, arena);
    // Words are cut off in place, so a copy looks ahead: a count may have blanks between its digits.
    char *at = text, *ahead = arena_text(arena, text);
    const char *word = fields_take_word(&ahead);
    if (has_decimals(word, TIME_DECIMALS)) {
        out.time = numeral_ungrouped(fields_take_word(&at));
        word = fields_take_word(&ahead);
    }
    for (size_t i = place_fields(word); i > 0; i--) {
        out.place = word;
        fields_take_word(&at);
    }
    if (!take_count(&at, &out.value))
        return out;
    out.event = fields_take_word(&at);
    word = fields_take_word(&at);
    if (is_unit(out.event)) {
        out.unit = out.event;
        out.event = word;
        word = fields_take_word(&at);
    }
    if (text_equal(word, "(msec)"))
        out.unit = "msec";
    else if (*word == '[') // an unmerged PMU
        out.event = arena_format(arena, "%s %s", out.event, word);
    else
        out.cgroup = word;
    if (isalpha((unsigned char)*out.event) && !*fields_take_word(&at))
        out.kind = PERF_LINE_COUNT;
    return out;
}

typedef struct {
    LineFields fields;
    size_t next;
    bool is_split; // the decimal mark is the separator too
    Arena *arena;
} PerfCursor;

static const char *peek(const PerfCursor *cursor, size_t ahead) {
    return fields_at(&cursor->fields, cursor->next + ahead);
}

static const char *take(PerfCursor *cursor) {
    return fields_at(&cursor->fields, cursor->next++);
}

static const char *take_decimal(PerfCursor *cursor) {
    const char *whole = take(cursor);
    if (cursor->is_split && text_is_digits(whole) && is_digit(*peek(cursor, 0)))
        return arena_format(cursor->arena, "%s.%s", whole, take(cursor));
    return whole;
}

static bool has_decimal_point(const char *line) {
    for (const char *point = line; (point = strchr(point, '.')); point++)
        if (point > line && is_digit(point[-1]) && is_digit(point[1]))
            return true;
    return false;
}

// The terms of cpu/event=0x3c,umask=0/ are not quoted.
static const char *take_event(PerfCursor *cursor) {
    const char *event = take(cursor);
    for (int terms = 0; terms < 32 && strchr(event, '/') && strchr(event, '/') == strrchr(event, '/'); terms++)
        event = arena_format(cursor->arena, "%s,%s", event, take(cursor));

    return event;
}

// The fields are those of CSV FORMAT in perf-stat(1).
static PerfLine read_fields(const char *line, char separator, bool has_cgroup, Arena *arena) {
    PerfLine out = blank;
    PerfCursor cursor = {fields_split(line, separator, arena), 0, separator == ',' && !has_decimal_point(line), arena};
    if (has_decimals(peek(&cursor, 0), TIME_DECIMALS) ||
        (cursor.is_split && text_is_digits(peek(&cursor, 1)) && strlen(peek(&cursor, 1)) == TIME_DECIMALS))
        out.time = numeral_ungrouped(take_decimal(&cursor));
    const size_t place = place_fields(peek(&cursor, 0));
    out.place = place ? peek(&cursor, 0) : "";
    cursor.next += place;
    const char *value = take_decimal(&cursor);
    // perf never writes three decimals: they may be digits that a spreadsheet grouped.
    out.value = has_decimals(value, 3) ? (double)NAN : numeral_printed(value);
    out.unit = take(&cursor);
    out.event = take_event(&cursor);
    out.cgroup = has_cgroup ? take(&cursor) : "";
    if (!*value && !*out.event) {
        while (cursor.next < cursor.fields.count && !*peek(&cursor, 0))
            cursor.next++;
        out.kind = PERF_LINE_REMARK;
    } else {
        if (text_ends(peek(&cursor, 0), "%") || text_ends(peek(&cursor, cursor.is_split), "%"))
            take_decimal(&cursor);
        const char *runtime = take(&cursor), *running = take_decimal(&cursor);
        out.running = numeral_ungrouped(running);
        if ((!isnan(out.value) || is_uncounted(value)) && !is_digit(*out.unit) && isalpha((unsigned char)*out.event) &&
            text_is_digits(runtime) && has_decimals(running, 2))
            out.kind = PERF_LINE_COUNT;
    }
    out.remark = numeral_ungrouped(take_decimal(&cursor));
    out.remark_label = take(&cursor);
    return out;
}

PerfLine perf_line_separated(const char *line, char separator, Arena *arena) {
    const PerfLine plain = read_fields(line, separator, false, arena);
    return plain.kind == PERF_LINE_OTHER ? read_fields(line, separator, true, arena) : plain;
}

char perf_line_separator(const char *line, Arena *arena) {
    for (const char *separator = ",;\t|"; *separator; separator++)
        if (strchr(line, *separator) && perf_line_separated(line, *separator, arena).kind == PERF_LINE_COUNT)
            return *separator;
    return 0;
}

bool perf_line_is_json(const char *line) {
    return text_starts(line + strspn(line, " \t"), "{\"") &&
           (strstr(line, "\"counter-value\"") || strstr(line, "\"metric-value\""));
}

#ifdef HAVE_JANSSON

// In a locale with a decimal comma, perf writes 100,00, which is no JSON.
static json_t *load_object(const char *line, Arena *arena) {
    char *text = arena_text(arena, line);
    for (char *comma = text; (comma = strchr(comma, ',')); comma++)
        if (comma > text && is_digit(comma[-1]) && is_digit(comma[1]))
            *comma = '.';
    return json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);
}

bool perf_line_json(const char *line, PerfLine *out, Arena *arena) {
    static const char *const places[] = {"cpu", "core", "cache", "cluster", "die", "socket", "node", "thread"};
    json_t *object = load_object(line, arena);
    if (!object)
        return false;
    *out = blank;
    out->event = arena_text(arena, json_text_at(object, "event"));
    out->kind = *out->event ? PERF_LINE_COUNT : PERF_LINE_REMARK;
    out->unit = arena_text(arena, json_text_at(object, "unit"));
    out->cgroup = arena_text(arena, json_text_at(object, "cgroup"));
    out->value = json_number_at(object, "counter-value");
    out->time = json_number_at(object, "interval");
    out->running = json_number_at(object, "pcnt-running");
    out->remark = json_number_at(object, "metric-value");
    out->remark_label = arena_text(arena, json_text_at(object, "metric-unit"));
    for (size_t i = 0; i < COUNT_OF(places) && !*out->place; i++) {
        const char *place = json_text_at(object, places[i]);
        out->place = arena_format(arena, "%s%s", i == 0 && *place ? "CPU" : "", place);
    }
    json_decref(object);
    return true;
}

#else

bool perf_line_json(const char *line, PerfLine *out, Arena *arena) {
    (void)line, (void)arena;
    *out = blank;
    return false;
}

#endif
