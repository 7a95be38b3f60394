#include "collectors/import/profiles/score_table.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/parse/fields.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "store/sink.h"

enum { FIELD_LIMIT = 16, GROUP_LIMIT = 256, TABLE_LIMIT = 10000, PREFIX_BYTES = 64, HEADER_BYTES = 512 };
#define BLANKS " \t"

typedef enum { FIELD_BUFFER, FIELD_VISITS, FIELD_HITS, FIELD_TIME, FIELD_VISIT_TIME, FIELD_OTHER } ScoreField;

typedef struct {
    ScoreField fields[FIELD_LIMIT]; // those between type and region
    size_t count;
    char prefix[PREFIX_BYTES]; // what a launcher put before each line, such as "0:"
} ScoreLayout;

static ScoreField field_named(const char *name) {
    static const struct {
        const char *name;
        ScoreField field;
    } known[] = {{"max_buf[B]", FIELD_BUFFER},
                 {"max_tbc", FIELD_BUFFER},
                 {"visits", FIELD_VISITS},
                 {"hits", FIELD_HITS},
                 {"time[s]", FIELD_TIME},
                 {"time", FIELD_TIME},
                 {"time/visit[us]", FIELD_VISIT_TIME}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (text_equal_nocase(known[i].name, name))
            return known[i].field;
    return FIELD_OTHER;
}

// `doubts` may be NULL.
static bool parse_header(const char *text, ScoreLayout *result, Doubts *doubts) {
    ScoreLayout layout = {0};
    char line[HEADER_BYTES] = "";
    memcpy(line, text, strnlen(text, sizeof line - 1));
    char *at = line + strspn(line, BLANKS);
    const char *start = at, *mark = strcasestr(start, "flt");
    if (!mark || mark - start >= PREFIX_BYTES || (mark > start && !strchr(BLANKS, mark[-1])))
        return false;
    memcpy(layout.prefix, start, (size_t)(mark - start));
    text_trim(layout.prefix);
    at += mark - start;
    if (!text_equal_nocase(fields_take_word(&at), "flt") || !text_equal_nocase(fields_take_word(&at), "type"))
        return false;
    bool has_time = false;
    for (const char *word; !text_equal_nocase(word = fields_take_word(&at), "region");) {
        if (!*word || layout.count == FIELD_LIMIT)
            return false;
        layout.fields[layout.count] = field_named(word);
        if (doubts && layout.fields[layout.count] == FIELD_OTHER && !strchr(word, '%'))
            doubts_unread(doubts, word);
        has_time |= layout.fields[layout.count++] == FIELD_TIME;
    }
    if (has_time)
        *result = layout;
    return has_time;
}

bool score_table_is_header(const char *line, const void *context) {
    (void)context;
    return parse_header(line, &(ScoreLayout){0}, NULL);
}

// A time has one or two decimals, so one such as 1,234 has been through a spreadsheet.
static bool parse_number(const char *word, bool is_count, double *value) {
    const char *end = word;
    const double grouped = numeral_take_grouped(&end);
    *value = is_count ? grouped : numeral_ungrouped(word);
    return !*end && !isnan(*value) && (is_count ? *value == floor(*value) : *value == grouped || !strchr(word, ','));
}

// Reads what follows the type. The name points into the line.
static bool parse_row(const ScoreLayout *layout, char *at, ScoreRow *row) {
    double values[FIELD_OTHER + 1] = {NAN, NAN, NAN, NAN, NAN, NAN};
    for (size_t i = 0; i < layout->count; i++) {
        const ScoreField field = layout->fields[i];
        const char *word = fields_take_word(&at);
        // The tool divides by visits and by the total time, either of which may be zero.
        const bool is_undefined = field > FIELD_TIME && (text_has_nocase(word, "nan") || text_has_nocase(word, "inf"));
        if (field <= FIELD_TIME && numeral_is_undefined(word))
            values[field] = INFINITY;
        else if (!is_undefined && !parse_number(word, field < FIELD_TIME, &values[field]))
            return false;
    }
    *row = (ScoreRow){.name = at + strspn(at, BLANKS),
                      .buffer_bytes = values[FIELD_BUFFER],
                      .visits = values[FIELD_VISITS],
                      .hits = values[FIELD_HITS],
                      .time_s = values[FIELD_TIME],
                      .visit_us = values[FIELD_VISIT_TIME]};
    return *row->name;
}

// The table's own copy of the type's name, or NULL if it has no such group.
static const char *find_type(const ScoreTable *table, const char *type) {
    for (size_t i = 0; i < table->groups.count; i++)
        if (text_equal(table->groups.items[i].type, type))
            return table->groups.items[i].type;
    return NULL;
}

static bool add_row(Input *input, ScoreTable *table, ScoreRow row, const char *type, Error *error) {
    Arena *arena = &input->arena;
    row.time_s = doubts_amount(&input->doubts, "time", input->line_number, row.time_s);
    row.visits = doubts_amount(&input->doubts, "visits", input->line_number, row.visits);
    row.hits = doubts_amount(&input->doubts, "hits", input->line_number, row.hits);
    row.buffer_bytes = doubts_amount(&input->doubts, "max_buf", input->line_number, row.buffer_bytes);
    row.type = find_type(table, type);
    if (row.type) {
        if (table->regions.count == SINK_NODE_LIMIT - GROUP_LIMIT - 1)
            return input_fail(input, error, "the table has too many regions; import the profile.cubex instead");
        row.name = arena_text(arena, row.name);
        ARENA_PUSH(arena, &table->regions, row);
        return true;
    }
    if (!text_equal(row.name, type))
        return table->all.type ||
               input_fail(input, error, "the table lacks its row ALL; import the whole output of scorep-score");
    if (table->groups.count == GROUP_LIMIT)
        return input_fail(input, error, "the table has over %d groups; run scorep-score again", GROUP_LIMIT);
    row.name = row.type = arena_text(arena, type);
    if (text_equal(type, "ALL"))
        table->all = row;
    else if (text_equal(type, "FLT"))
        table->filtered = row;
    else
        ARENA_PUSH(arena, &table->groups, row);
    return true;
}

static bool read_row(Input *input, const ScoreLayout *layout, char *at, ScoreTable *table, Error *error) {
    at += text_starts(at, layout->prefix) ? strlen(layout->prefix) : 0;
    const char *type = fields_take_word(&at);
    if (strlen(type) == 1 && strchr("+-*", *type))
        type = fields_take_word(&at);
    if (!isupper((unsigned char)*type) || type[strspn(type, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_" TEXT_DIGITS)])
        return true;
    // The program's own output may start with such a word too, but then hardly goes on with two numbers.
    const char *first = at + strspn(at, BLANKS), *gap = first + strcspn(first, BLANKS);
    const bool has_numbers = isdigit((unsigned char)*first) && isdigit((unsigned char)gap[strspn(gap, BLANKS)]);
    ScoreRow row;
    if (parse_row(layout, at, &row)) {
        // With a filter, the groups come a second time as they would be after it.
        const bool is_repeat = text_starts(row.name, type) && text_equal(row.name + strlen(type), "-FLT");
        return is_repeat || add_row(input, table, row, type, error);
    }
    if (!has_numbers || !input->line_ended || !(text_equal(type, "ALL") || find_type(table, type)))
        return true;
    return input_fail(input, error, "this row of type %s needs %zu numbers and a region; run scorep-score again", type,
                      layout->count);
}

static bool is_same_profile(const ScoreRow *left, const ScoreRow *right) {
    return left->time_s == right->time_s && !islessgreater(left->visits, right->visits) &&
           !islessgreater(left->visit_us, right->visit_us);
}

// A job often scores one profile twice, with and without a filter.
static bool keep_table(Input *input, ScoreTables *tables, const ScoreTable *table, Error *error) {
    if (!table->all.type)
        return input_fail(input, error, "the table lacks its row ALL; import the whole output of scorep-score");
    ScoreTable *last = tables->count ? &tables->items[tables->count - 1] : NULL;
    if (last && is_same_profile(&last->all, &table->all)) {
        const ScoreRow filtered = table->filtered.type ? table->filtered : last->filtered;
        if (table->regions.count > last->regions.count)
            *last = *table;
        last->filtered = filtered;
        return true;
    }
    if (tables->count == TABLE_LIMIT)
        return input_fail(input, error, "it has over %d tables; split the file", TABLE_LIMIT);
    ARENA_PUSH(&input->arena, tables, *table);
    return true;
}

bool score_table_read(Input *input, ScoreTables *tables, Error *error) {
    ScoreLayout layout = {0};
    ScoreTable table = {0};
    for (char *line; (line = input_line(input));) {
        const bool is_in_table = layout.count > 0;
        line = text_trim(line);
        if (parse_header(line, &layout, &input->doubts)) {
            if (is_in_table && !keep_table(input, tables, &table, error))
                return false;
            table = (ScoreTable){0};
        } else if (is_in_table && !read_row(input, &layout, line, &table, error)) {
            return false;
        }
    }
    if (!input_check(input, error))
        return false;
    if (layout.count == 0)
        return error_set(error, "it has no line 'flt type ... region'; import the output of scorep-score -r");
    return keep_table(input, tables, &table, error);
}
