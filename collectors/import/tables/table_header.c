#include "collectors/import/tables/table_header.h"

#include <string.h>

#include "base/parse/units.h"
#include "base/text.h"

// Wider tables are of counters, and looking up all their names once more would be slow.
enum { RECOGNISED_COLUMN_LIMIT = 2000 };

static const struct {
    TableRole role;
    const char *names;
} roles[] = {
    {TABLE_LABEL, "run name label code"},
    {TABLE_REGION, "region regions region_name function routine phase timer"},
    {TABLE_RANK, "rank mpi_rank process"},
    {TABLE_THREAD, "thread"},
    {TABLE_NAME, "metric metric_name event event_name counter quantity variable"},
    {TABLE_VALUE, "value"},
    {TABLE_UNIT, "unit units"},
};

// "solve (ms)", "solve [ms]" and "solve_ms" are "solve" and 1000. Without a unit of time, the name and 0.
static TableColumn split_unit(const char *name, Arena *arena) {
    const bool is_bracketed = text_ends(name, ")") || text_ends(name, "]");
    char *stem = arena_slice(arena, name, strlen(name) - is_bracketed);
    char *mark = strrchr(stem, !is_bracketed ? '_' : text_ends(name, ")") ? '(' : '[');
    mark = mark ? mark : strrchr(stem, ' ');
    const double per_second = mark && mark > stem ? units_per_second(mark + 1) : 0;
    if (!mark || per_second == 0)
        return (TableColumn){.name = arena_text(arena, name)};
    *mark = '\0';
    return (TableColumn){is_bracketed ? TABLE_REGION_TIME : TABLE_KEY, text_trim(stem), per_second};
}

// Letters beyond ASCII are kept, or names in other scripts would all be alike.
static const char *tag_named(const char *name, Arena *arena) {
    char *tag = arena_text(arena, counter_header_tag(name, arena));
    for (size_t i = 0; name[i]; i++)
        if ((unsigned char)name[i] >= 0x80)
            tag[i] = name[i];
    return tag;
}

TableColumn table_header_quantity(const Concepts *concepts, const char *name, bool of_part, Arena *arena) {
    const TableColumn timed = split_unit(name, arena);
    const double per_second = timed.per_second > 0 ? timed.per_second : 1;
    if (of_part && sheet_is_named(timed.name, "time seconds duration exclusive exclusive_time self self_time"))
        return (TableColumn){TABLE_METRIC, "time", per_second};
    if (of_part && sheet_is_named(name, "visits calls ncalls count"))
        return (TableColumn){TABLE_METRIC, "visits", 1};
    const char *field = counter_header_field(timed.name);
    if ((field && text_equal(field, "wall_s")) ||
        sheet_is_named(timed.name, "run_time total_time elapsed_time execution_time wall_clock wallclock duration"))
        return (TableColumn){TABLE_KEY, "wall_s", per_second};
    if ((field = counter_header_field(name)))
        return (TableColumn){TABLE_KEY, field, 1};
    const bool is_mpi_call = text_starts(name, "MPI_") && name[4] >= 'A' && name[4] <= 'Z';
    if (timed.role == TABLE_REGION_TIME || is_mpi_call)
        return (TableColumn){TABLE_REGION_TIME, timed.name, per_second};
    const CounterName kind = counter_header_classify(concepts, name);
    if (kind == COUNTER_NAME_BLANK)
        return (TableColumn){TABLE_IGNORED, "", 1};
    if (kind == COUNTER_NAME_KNOWN_EVENT && !sheet_is_named(name, "flops"))
        return (TableColumn){TABLE_EVENT, arena_text(arena, name), 1};
    return (TableColumn){of_part ? TABLE_METRIC : TABLE_KEY, tag_named(name, arena), 1};
}

static TableRole role_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (sheet_is_named(name, roles[i].names))
            return roles[i].role;
    return TABLE_IGNORED;
}

static bool has_role(const SheetRow *names, TableRole role) {
    for (size_t i = 0; i < names->count; i++)
        if (role_named(names->cells[i]) == role)
            return true;
    return false;
}

// The CSV of the view `regions` repeats a column as metric and value, and adds what is derived from the others.
static bool is_redundant(const SheetRow *names, const char *name) {
    if (sheet_is_named(name, "paradigm"))
        return sheet_find_column(names, "group") != NO_INDEX;
    if (sheet_is_named(name, "metric value value_share type"))
        return sheet_find_column(names, "value_share") != NO_INDEX;
    return sheet_is_named(name, "subgroup share percent % file line comment comments note notes");
}

TableHeader table_header_read(const Concepts *concepts, const SheetRow *names, const SheetRow *first, Arena *arena) {
    TableHeader header = {.columns = ARENA_NEW(arena, TableColumn, names->count), .count = names->count};
    const bool has_region = has_role(names, TABLE_REGION), of_part = has_region || has_role(names, TABLE_RANK);
    const size_t count_column = has_role(names, TABLE_VALUE) ? NO_INDEX : sheet_find_column(names, "count");
    const bool has_values = has_role(names, TABLE_NAME) && (has_role(names, TABLE_VALUE) || count_column != NO_INDEX);
    header.is_long = of_part || has_values;
    header.app = NO_INDEX;
    for (size_t role = 0; role < TABLE_ROLE_COUNT; role++)
        header.first[role] = NO_INDEX;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = sheet_unguarded(names->cells[i]), *cell = sheet_cell(first, i);
        const TableRole role = has_values && i == count_column ? TABLE_VALUE : role_named(name);
        TableColumn column = table_header_quantity(concepts, name, of_part, arena);
        const bool is_text = !sheet_is_number(cell) && !sheet_is_missing(cell);
        if (has_region && is_redundant(names, name))
            column.role = TABLE_IGNORED;
        else if (role != TABLE_IGNORED && (role < TABLE_NAME || has_values || role == TABLE_UNIT))
            column = (TableColumn){role, counter_header_tag(name, arena), 1};
        else if (has_region && sheet_is_named(name, "group paradigm"))
            column.role = TABLE_PARADIGM;
        else if (column.role == TABLE_METRIC && is_text && !sheet_is_named(column.name, "time visits"))
            column.role = TABLE_KEY;
        else if (sheet_is_named(name, "data uuid") && sheet_find_column(names, "id") != NO_INDEX)
            column.role = TABLE_IGNORED; // what another store said of its own runs
        if (column.role == TABLE_KEY && text_equal(column.name, "app"))
            header.app = i;
        if (header.first[column.role] == NO_INDEX)
            header.first[column.role] = i;
        header.columns[i] = column;
    }
    header.app = header.app == NO_INDEX ? header.first[TABLE_LABEL] : header.app;
    return header;
}

typedef struct {
    size_t times, fields, figures, events, numbers, misfits;
} ColumnCensus;

static ColumnCensus take_census(const Concepts *concepts, const TableHeader *header, const SheetRow *names,
                                const SheetRow *first) {
    ColumnCensus census = {0};
    for (size_t i = 0; i < header->count; i++) {
        const TableColumn *column = &header->columns[i];
        const char *cell = sheet_cell(first, i);
        const bool is_time = column->role == TABLE_REGION_TIME || sheet_is_named(column->name, "time wall_s");
        census.times += is_time;
        census.fields += sheet_is_named(column->name, "version problem config ranks threads status");
        census.figures += text_ends(column->name, "_share") ||
                          sheet_is_named(column->name, "parallel load_balance communication serialisation transfer");
        census.events += column->role == TABLE_EVENT ||
                         (!is_time && counter_header_classify(concepts, names->cells[i]) == COUNTER_NAME_LIKE_EVENT);
        census.numbers += sheet_is_number(cell);
        census.misfits += sheet_is_number(names->cells[i]);
    }
    return census;
}

static TableFit judge(const TableHeader *header, const ColumnCensus *census) {
    const bool has_app = header->app != NO_INDEX;
    const bool says_app = has_app && header->columns[header->app].role == TABLE_KEY;
    if (census->misfits)
        return TABLE_FIT_NONE;
    if (header->first[TABLE_VALUE] != NO_INDEX)
        return has_app || census->fields || (header->count <= 3 && census->numbers) ? TABLE_FIT_STRONG : TABLE_FIT_NONE;
    if (header->is_long)
        return census->times && census->numbers ? TABLE_FIT_STRONG : TABLE_FIT_NONE;
    if (census->events)
        return says_app && census->times ? TABLE_FIT_WEAK : TABLE_FIT_NONE;
    // Lists of kernels and of much else have a name and a time too.
    const bool lists_runs = says_app || census->fields || (has_app && header->count == 2);
    if (lists_runs && (census->times || census->figures) && (census->numbers || says_app))
        return TABLE_FIT_STRONG;
    return says_app && census->fields ? TABLE_FIT_WEAK : TABLE_FIT_NONE;
}

TableFit table_header_fit(const Concepts *concepts, const SheetRow *names, const SheetRow *first) {
    if (names->count > RECOGNISED_COLUMN_LIMIT)
        return TABLE_FIT_NONE;
    Arena scratch = {0};
    const TableHeader header = table_header_read(concepts, names, first, &scratch);
    const ColumnCensus census = take_census(concepts, &header, names, first);
    const TableFit fit = judge(&header, &census);
    arena_free(&scratch);
    return fit;
}

Sniff table_header_sniff(const Input *input, SheetTest *test) {
    Arena scratch = {0};
    Concepts concepts = {0};
    concept_load(&concepts, &scratch, &(Error){0}); // reading reports a faulty dictionary
    const bool found = sheet_sniff(input, &(SheetForm){"", .test = test, .context = &concepts});
    arena_free(&scratch);
    return found ? SNIFF_MAYBE : SNIFF_NO;
}
