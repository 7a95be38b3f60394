#include "analysis/studies/similarity/events/event_list.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/parse/sheet.h"
#include "base/text.h"
#include "base/words.h"
#include "store/dictionary/concept.h"

enum { LIST_MIB_LIMIT = 64, NAME_LIMIT = 1000, PERF_DESCRIPTION_INDENT = 5 };

static const char titles[] = "event events event_name eventname counter counters counter_name metric_name name";

typedef struct {
    EventNameList *list;
    Input *input;
    Arena *arena;
    Concepts concepts;
    const char *event; // papi_native_avail: the one whose unit masks follow
    bool has_masks;
    bool is_in_metrics; // perf list: past the events
    bool has_long_name;
} EventListReader;

typedef void EventLineReader(EventListReader *reader, char *line);

static void add(EventListReader *reader, const char *name) {
    reader->has_long_name |= strlen(name) > NAME_LIMIT;
    if (*name)
        names_add(&reader->list->names, reader->arena, name);
}

static char *first_word(char *text) {
    text += strspn(text, " \t");
    text[strcspn(text, " \t")] = '\0';
    return text;
}

// PAPI_L1_DCM  0x80000000  Yes   No   Level 1 data cache misses
static void read_preset(EventListReader *reader, char *line) {
    line += strspn(line, " \t");
    const char *code = line + strcspn(line, " \t");
    if (text_starts_nocase(code + strspn(code, " \t"), "0x"))
        add(reader, first_word(line));
}

static void end_native_event(EventListReader *reader) {
    if (reader->event && !reader->has_masks)
        add(reader, reader->event);
    reader->event = NULL;
    reader->has_masks = false;
}

// "| EVENT |", then "|     :MASK |" for each unit mask and "|     :u=0 |" for each modifier. Descriptions lie deeper.
static void read_native(EventListReader *reader, char *line) {
    line = text_trim(line);
    if (*line != '|')
        return;
    const size_t indent = strspn(++line, " ");
    line[strcspn(line, "|")] = '\0';
    const char *word = first_word(line);
    if (indent == 1 && *word) {
        end_native_event(reader);
        reader->event = arena_text(reader->arena, word);
    } else if (reader->event && indent <= strlen("     ") && *word == ':' && !strchr(word, '=')) {
        add(reader, arena_format(reader->arena, "%s%s", reader->event, word));
        reader->has_masks = true;
    }
}

// "  cpu-cycles OR cycles  [Hardware event]", or a name alone with its description below. Headings end in a colon.
static void read_perf(EventListReader *reader, char *line) {
    const size_t indent = strspn(line, " \t");
    line = text_trim(line);
    reader->is_in_metrics |= text_starts(line, "Metric Groups") || text_equal(line, "Metrics:");
    const char *rest = line + strcspn(line, " \t");
    rest += strspn(rest, " \t");
    const bool is_entry = *rest ? *rest == '[' || text_starts(rest, "OR ") : !text_ends(line, ":");
    if (reader->is_in_metrics || indent >= PERF_DESCRIPTION_INDENT || !is_entry || text_starts(rest, "[Raw "))
        return;
    const char *name = first_word(line);
    if (isalnum((unsigned char)*name) && !strpbrk(name, "[]<"))
        add(reader, name);
}

// Among other words, a name has inner punctuation, or is one that the rules know.
static bool is_like_event(const EventListReader *reader, const char *word) {
    if (sheet_is_number(word) || !isalnum((unsigned char)*word))
        return false;
    const char *mark = strpbrk(word, "_:./");
    return (mark && mark[1]) ||
           !text_equal(concept_of(&reader->concepts, concept_normalise(word, reader->arena).key), CONCEPT_OTHER);
}

// Commas within pmu/.../ separate nothing.
static void split_names(const char *line, Words *words) {
    static const char separators[] = " \t,;|\"'`";
    while (*(line += strspn(line, separators)) && *line != '#') {
        size_t length = 0;
        for (bool is_within = false;
             line[length] && (!strchr(separators, line[length]) || (is_within && line[length] == ',')); length++)
            if (line[length] == '/')
                is_within = !is_within;
        words_format(words, "%.*s", (int)length, line);
        line += length;
    }
}

// One name, several names, or a name and what is said of it.
static void read_plain(EventListReader *reader, char *line) {
    for (char *blank = line; (blank = strstr(blank, "\u00a0"));)
        blank[0] = blank[1] = ' ';
    line += text_starts(line, "\ufeff") ? strlen("\ufeff") : 0;
    Words words = {0};
    split_names(line + strspn(line, "-=*+ "), &words);
    size_t named = 0;
    while (named < words.count && is_like_event(reader, words.items[named]))
        named++;
    if (words.count == 1)
        named = !sheet_is_named(words.items[0], titles) && !sheet_is_number(words.items[0]) &&
                !text_ends(words.items[0], ":") && !text_ends(words.items[0], "=");
    else if (named < words.count)
        named = MIN_OF(named, (size_t)1);
    for (size_t i = 0; i < named; i++)
        add(reader, words.items[i]);
    if (words.count > 1 && named == 0 && reader->list->skipped++ == 0)
        reader->list->first_skipped_line = reader->input->line_number;
    words_free(&words);
}

// NULL unless a tool printed the file.
static EventLineReader *reader_of_tool(const char *head) {
    if (strstr(head, "Native Events in Component") || strstr(head, "|\n|      ") || strstr(head, "|\r\n|      "))
        return read_native;
    if (strstr(head, "PAPI Preset Events") || (strstr(head, "PAPI_") && strstr(head, " 0x8000")))
        return read_preset;
    if (strstr(head, " event]") || strstr(head, "List of pre-defined events") || strstr(head, "\n       ["))
        return read_perf;
    return NULL;
}

static const SheetForm table_of_events = {"the column event", {titles}};

static bool read_column(EventListReader *reader, Error *error) {
    Sheet sheet;
    sheet_open(&sheet, reader->input, &table_of_events);
    const size_t column = sheet_find_column(&sheet.header, titles);
    while (sheet_next(&sheet))
        add(reader, sheet.row.cells[column]);
    return sheet_close(&sheet, error);
}

static bool read_names(EventListReader *reader, Error *error) {
    Input *input = reader->input;
    if (!input_is_text(input))
        return error_set(error, "this is not a text file; give a list with one event name on each line");
    if (input->size > (uint64_t)LIST_MIB_LIMIT << 20)
        return error_set(error, "it exceeds the limit of %d MiB for a list of events; split it", LIST_MIB_LIMIT);
    EventLineReader *read_line = reader_of_tool(input->head);
    if (!read_line && sheet_sniff(input, &table_of_events))
        return read_column(reader, error);
    if (!read_line && !concept_load(&reader->concepts, reader->arena, error))
        return false;
    input_rewind(input);
    for (char *line = NULL; !reader->has_long_name && (line = input_line(input));)
        (read_line ? read_line : read_plain)(reader, line);
    end_native_event(reader);
    return input_check(input, error);
}

bool event_list_read(const char *path, EventNameList *list, Arena *arena, Error *error) {
    const bool is_stdin = text_equal(path, "-");
    if (is_stdin && isatty(STDIN_FILENO))
        return error_set(error, "standard input is a terminal; pipe the names in, or name a file");
    *list = (EventNameList){0};
    Input input;
    EventListReader reader = {.list = list, .input = &input, .arena = arena};
    bool ok = input_open(&input, path, error) && read_names(&reader, error);
    if (ok && reader.has_long_name)
        ok = error_set(error, "a name exceeds the limit of %d bytes; put one event on each line", NAME_LIMIT);
    if (ok && list->names.count == 0)
        ok = error_set(error, "found no event name; give one on each line, or the output of papi_avail, "
                              "papi_native_avail or `perf list`");
    input_close(&input);
    return ok || error_context(error, "%s", is_stdin ? "standard input" : path);
}
