#include "store/dictionary/concept_table.h"

#include <string.h>

#include "base/names.h"
#include "base/parse/sheet.h"
#include "base/text.h"

enum { TABLE_MIB_LIMIT = 16, GROUPS_PER_EVENT_LIMIT = 64, PATH_LIMIT = 200 };

typedef LIST(ConceptMatch) ConceptMatchList;

struct ConceptTable {
    const char *path;
    Names keys;
    LIST(ConceptMatchList) matches; // by key
    // Groups that differ only in case are one, and keep their first spelling.
    Names folded;
    LIST(const char *) spellings;
};

static const char event_titles[] = "event events event_name eventname counter counters counter_name name metric";
static const char group_titles[] = "group groups group_name concept concepts concept_group category categories class";

// Without a header, the table starts at the first event that is followed by something other than a count.
static bool is_first_entry(const Sheet *sheet) {
    const SheetRow *row = &sheet->header, *next = &sheet->row;
    return row->count == 2 && *row->cells[0] && !strpbrk(row->cells[0], " \t;") && !sheet_is_number(row->cells[1]) &&
           !sheet_is_number(sheet_cell(next, 1));
}

static const char *spelling_of(ConceptTable *table, const char *path, Arena *arena) {
    const size_t index = names_add(&table->folded, arena, text_lower_all(arena_text(arena, path)));
    if (index == table->spellings.count)
        ARENA_PUSH(arena, &table->spellings, path);
    return table->spellings.items[index];
}

// "Cache / L2" is Cache/L2. "" if it names nothing.
static const char *tidy_path(ConceptTable *table, char *text, Arena *arena) {
    const char *path = "";
    for (char *part = NULL; (part = strsep(&text, "/"));)
        if (*(part = text_trim(part)))
            path = spelling_of(table, arena_format(arena, "%s%s%s", path, *path ? "/" : "", part), arena);
    return path;
}

static bool add_group(ConceptTable *table, ConceptMatchList *matches, ConceptMatch match, Arena *arena, Error *error) {
    if (strlen(match.path) > PATH_LIMIT)
        return error_set(error, "a group's name exceeds the limit of %d bytes; shorten it", PATH_LIMIT);
    match.path = tidy_path(table, arena_text(arena, match.path), arena);
    if (text_equal_nocase(match.path, CONCEPT_ALL) || text_starts_nocase(match.path, CONCEPT_ALL "/"))
        return error_set(error, "the group 'all' already holds every event; give this one another name");
    if (!*match.path || text_equal(match.path, CONCEPT_OTHER))
        return true;
    for (size_t i = 0; i < matches->count; i++)
        if (text_equal(matches->items[i].path, match.path))
            return true;
    if (matches->count == GROUPS_PER_EVENT_LIMIT)
        return error_set(error, "an event exceeds the limit of %d groups; remove some", GROUPS_PER_EVENT_LIMIT);
    ARENA_PUSH(arena, matches, match);
    return true;
}

static bool add_row(ConceptTable *table, const SheetRow *row, size_t event, size_t group, Arena *arena, Error *error) {
    if (!*row->cells[event])
        return error_set(error, "line %zu: the event's name is missing; add it, or remove the row", row->line);
    if (sheet_is_missing(row->cells[group]))
        return true;
    const size_t index = names_add(&table->keys, arena, concept_normalise(row->cells[event], arena).key);
    if (index == table->matches.count)
        ARENA_PUSH(arena, &table->matches, (ConceptMatchList){0});
    const DictionaryRule rule = {.pattern = table->keys.items[index], .file = table->path, .line = row->line};
    char *groups = arena_text(arena, row->cells[group]);
    for (const char *name = NULL; (name = strsep(&groups, ",;|"));)
        if (!add_group(table, &table->matches.items[index], (ConceptMatch){name, rule}, arena, error))
            return error_context(error, "line %zu", row->line);
    return true;
}

static bool read_table(ConceptTable *table, Input *input, Arena *arena, Error *error) {
    static const char wanted[] = "the columns event and groups";
    Sheet sheet;
    size_t event = 0, group = 1;
    bool ok = sheet_open(&sheet, input, &(SheetForm){wanted, {event_titles, group_titles}});
    if (ok) {
        event = sheet_find_column(&sheet.header, event_titles);
        group = sheet_find_column(&sheet.header, group_titles);
    } else {
        sheet_close(&sheet, &(Error){0});
        ok = sheet_open(&sheet, input, &(SheetForm){wanted, .test = is_first_entry}) &&
             add_row(table, &sheet.header, event, group, arena, error);
    }
    while (ok && sheet_next(&sheet))
        ok = add_row(table, &sheet.row, event, group, arena, error);
    return sheet_close(&sheet, error) && ok &&
           (table->keys.count || error_set(error, "no event has a group; add rows of an event and its groups"));
}

const ConceptTable *concept_table_load(const char *path, Arena *arena, Error *error) {
    ConceptTable *table = ARENA_NEW(arena, ConceptTable, 1);
    table->path = arena_text(arena, path);
    spelling_of(table, CONCEPT_OTHER, arena);
    Input input = {0};
    // A view may be built many times, and standard input can be read only once.
    bool ok = !text_equal(path, "-") || error_set(error, "groups are not read from standard input; name a file");
    ok = ok && input_open(&input, path, error);
    if (ok && input.size > (uint64_t)TABLE_MIB_LIMIT << 20)
        ok = error_set(error, "it exceeds the limit of %d MiB for a table of groups; keep the events that you count",
                       TABLE_MIB_LIMIT);
    ok = ok && read_table(table, &input, arena, error);
    input_close(&input);
    if (!ok)
        error_add_context(error, "%s", path);
    return ok ? table : NULL;
}

ConceptMatch concept_table_match(const ConceptTable *table, const char *key, size_t index) {
    const size_t event = names_find(&table->keys, key);
    const bool has_more = event != NO_INDEX && index < table->matches.items[event].count;
    return has_more ? table->matches.items[event].items[index] : (ConceptMatch){0};
}
