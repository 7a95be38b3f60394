// Caliper's .cali stream: a tree of attribute-value nodes, and records that refer to it.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/summaries/caliper_table.h"

// Each record may refer to a long chain of numbers, so that a small file could fill any memory.
enum { SPARE_VALUES = 1000 * 1000 };

// From Caliper's cali_types.h. The nodes below FIRST_ID are built in.
enum { NAME_ID = 8, PROPERTIES_ID = 10, FIRST_ID = 12, PROPERTY_HIDDEN = 128, PROPERTY_NESTED = 256 };

typedef struct {
    const char *attribute; // its name; "" for a built-in one
    const char *data;
    size_t parent;
    size_t numbered; // the nearest entry, from here up, whose data is a number; or NO_INDEX
    size_t region;   // the call path down to here, or NO_INDEX
    long properties; // where it or an ancestor gives those of an attribute
    bool is_seconds; // likewise
    bool is_global;  // it has been taken as one
} CaliperNode;

typedef LIST(char *) Items;

typedef struct {
    Items kind, id, attr, data, parent, ref;
} Record;

typedef struct {
    CaliperTable table;
    Names ids;
    LIST(CaliperNode) entries;
    size_t value_limit;
    bool has_globals;
} CaliStream;

static Items *field_named(Record *record, const char *key) {
    static const char *const keys[] = {"__rec", "id", "attr", "data", "parent", "ref"};
    Items *const fields[] = {&record->kind, &record->id, &record->attr, &record->data, &record->parent, &record->ref};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(key, keys[i]))
            return fields[i];
    return NULL;
}

// key=item=item,key=item with backslash escapes; in place.
static Record split_record(char *line, Arena *arena) {
    Record record = {0};
    Items *field = NULL;
    for (char before = ',', *at = line; before;) {
        char *word = at, *out = at;
        for (; *at && *at != ',' && *at != '='; at++) {
            if (*at == '\\' && at[1] && *++at == 'n')
                *at = ' ';
            *out++ = *at;
        }
        const char after = *at++;
        *out = '\0';
        if (before == ',')
            field = field_named(&record, word);
        else if (field)
            ARENA_PUSH(arena, field, word);
        before = after;
    }
    return record;
}

static CaliperNode *entry_at(const CaliStream *stream, size_t index) {
    return index == NO_INDEX ? NULL : &stream->entries.items[index];
}

static CaliperNode *find_entry(const CaliStream *stream, const char *id) {
    return entry_at(stream, names_find(&stream->ids, id));
}

static bool is_built_in(const char *id) {
    int64_t number = 0;
    return number_parse_integer(id, &number) && number < FIRST_ID;
}

static bool take_node(CaliStream *stream, const Record *record) {
    CaliperTable *table = &stream->table;
    Arena *arena = table->arena;
    if (record->id.count != 1 || record->attr.count != 1)
        return false;
    const CaliperNode *attribute = find_entry(stream, record->attr.items[0]);
    const CaliperNode *parent = record->parent.count ? find_entry(stream, record->parent.items[0]) : NULL;
    if ((!attribute && !is_built_in(record->attr.items[0])) ||
        (record->parent.count && !parent && !is_built_in(record->parent.items[0])))
        return false;
    CaliperNode entry = parent ? *parent : (CaliperNode){.numbered = NO_INDEX, .region = NO_INDEX};
    entry.parent = parent ? (size_t)(parent - stream->entries.items) : NO_INDEX;
    entry.attribute = attribute ? attribute->data : "";
    entry.data = arena_text(arena, record->data.count ? record->data.items[0] : "");
    entry.numbered = number_parse(entry.data, &(double){0}) ? stream->entries.count : entry.numbered;
    entry.is_global = false;
    const long built_in = attribute ? 0 : strtol(record->attr.items[0], NULL, 10);
    if (built_in == PROPERTIES_ID)
        entry.properties = strtol(entry.data, NULL, 10);
    if (text_ends(entry.attribute, ".unit"))
        entry.is_seconds = text_equal(entry.data, "sec");
    if (built_in == NAME_ID && entry.is_seconds)
        names_add(&table->second_columns, arena, entry.data);
    table->is_sampled |= built_in == NAME_ID && strstr(entry.data, "cali.sampler.pc");
    if (attribute &&
        ((attribute->properties & PROPERTY_NESTED) || text_equal(entry.attribute, "source.function#callpath.address")))
        entry.region = stacks_node(
            table->sink, entry.region,
            (Region){.name = entry.data, .paradigm = text_equal(entry.attribute, "cupti.runtimeAPI") ? "cuda" : ""});
    const size_t index = names_add(&stream->ids, arena, record->id.items[0]);
    if (index == stream->entries.count)
        ARENA_PUSH(arena, &stream->entries, entry);
    return true;
}

static void take_pair(CaliStream *stream, bool is_global, const char *key, const char *value) {
    double number = 0;
    if (is_global)
        caliper_table_global(&stream->table, key, value);
    else if (number_parse(value, &number) || numeral_is_undefined(value))
        caliper_table_value(&stream->table, key, numeral_is_undefined(value) ? (double)INFINITY : number);
}

// A reference stands for its entry and all above it. Most of those are the names of regions.
static void take_reference(CaliStream *stream, CaliperNode *entry, bool is_global) {
    for (; is_global && entry && !entry->is_global; entry = entry_at(stream, entry->parent)) {
        entry->is_global = true;
        take_pair(stream, true, entry->attribute, entry->data);
    }
    for (; !is_global && entry && (entry = entry_at(stream, entry->numbered)); entry = entry_at(stream, entry->parent))
        take_pair(stream, false, entry->attribute, entry->data);
}

static bool take_snapshot(CaliStream *stream, const Record *record, bool is_global) {
    size_t region = NO_INDEX;
    for (size_t i = 0; i < record->ref.count && stream->table.values.count <= stream->value_limit; i++) {
        CaliperNode *entry = find_entry(stream, record->ref.items[i]);
        if (!entry)
            return false;
        region = region == NO_INDEX ? entry->region : region;
        take_reference(stream, entry, is_global);
    }
    if (record->attr.count != record->data.count)
        return false;
    for (size_t i = 0; i < record->attr.count; i++) {
        const CaliperNode *attribute = find_entry(stream, record->attr.items[i]);
        if (!attribute)
            return false;
        if (!(attribute->properties & PROPERTY_HIDDEN))
            take_pair(stream, is_global, attribute->data, record->data.items[i]);
    }
    caliper_table_end_record(&stream->table, region);
    stream->has_globals |= is_global;
    return true;
}

static bool read_records(Input *input, CaliStream *stream, Error *error) {
    for (char *line; (line = input_line(input));) {
        line = text_trim(line);
        if (!text_starts(line, "__rec="))
            continue;
        Arena arena = {0};
        const Record record = split_record(line, &arena);
        const char *kind = record.kind.count ? record.kind.items[0] : "";
        const bool is_global = text_equal(kind, "globals");
        const bool ok = text_equal(kind, "node")
                            ? take_node(stream, &record)
                            : !(is_global || text_equal(kind, "ctx")) || take_snapshot(stream, &record, is_global);
        arena_free(&arena);
        if (!ok)
            return input_fail(input, error, "this record is truncated or damaged; copy the file again");
        if (stream->table.values.count > stream->value_limit)
            return input_fail(
                input, error,
                "the values outnumber the file's bytes by more than the limit of %d; aggregate them with cali-query",
                SPARE_VALUES);
    }
    return input_check(input, error) &&
           (stream->has_globals ||
            input_fail(input, error, "the file is truncated before its globals record; copy it again"));
}

static bool read_caliper(Input *input, Sink *sink, Error *error) {
    CaliStream stream = {{&input->arena, sink, sink_begin_run(sink, "caliper")},
                         .value_limit = (size_t)input->size + SPARE_VALUES};
    const bool ok = read_records(input, &stream, error) && caliper_table_write(&stream.table, error);
    free(stream.table.values.items);
    return ok;
}

const Importer caliper_importer = {
    .name = "caliper",
    .summary = "Caliper profiles (.cali)",
    .manual = "Nested regions become the call tree, with exclusive values derived from inclusive ones where need be. "
              "Time, GPU activity time, counts and PAPI counters are read; ratios, such as top-down shares, are not. "
              "Globals become attributes named caliper.NAME, and give the app, version, problem, machine and scale.\n\n"
              "Records with mpi.rank give values per rank. A file with only statistics over the ranks, as the spot "
              "config writes, gives totals and the parallel efficiency, but no load balance. Times without a unit "
              "are taken as seconds, or as microseconds if all are whole numbers and some reach 1000.",
    .marks = {"__rec=node,id="},
    .read = read_caliper,
};
