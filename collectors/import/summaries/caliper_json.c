// Caliper's formats json-split and json.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/json.h"
#include "collectors/import/summaries/caliper_table.h"

#ifdef HAVE_JANSSON

static bool is_path(const char *column) {
    return text_equal(column, "path") || text_equal(column, "source.function#callpath.address");
}

static bool is_index_below(const json_t *value, size_t count) {
    const double number = json_number_of(value);
    return number >= 0 && number < (double)count;
}

// The call path of each node; NULL if a parent does not come before its child.
static const size_t *take_nodes(CaliperTable *table, const json_t *nodes, const char *path_column) {
    size_t *paths = ARENA_NEW(table->arena, size_t, json_array_size(nodes) + 1);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i), *parent = json_object_get(node, "parent");
        const char *column = json_text_at(node, "column");
        if (parent && !is_index_below(parent, i))
            return NULL;
        paths[i] = parent ? paths[(size_t)json_number_of(parent)] : NO_INDEX;
        if (!*column || text_equal(column, path_column))
            paths[i] = stacks_node(table->sink, paths[i], (Region){.name = json_text_at(node, "label")});
    }
    return paths;
}

static bool take_rows(CaliperTable *table, const json_t *root, Error *error) {
    const json_t *data = json_object_get(root, "data"), *columns = json_object_get(root, "columns");
    const json_t *nodes = json_object_get(root, "nodes"), *metadata = json_object_get(root, "column_metadata");
    const char *path_column = "";
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *name = json_text_of(json_array_get(columns, i));
        table->is_sampled |= strstr(name, "cali.sampler.pc") != NULL;
        if (is_path(name) && !text_equal(path_column, "path"))
            path_column = name;
        if (text_equal(json_text_at(json_array_get(metadata, i), "attribute.unit"), "sec"))
            names_add(&table->second_columns, table->arena, name);
    }
    const size_t *paths = take_nodes(table, nodes, path_column);
    if (!paths)
        return error_set(error, "a node comes before its parent; write the file again");
    for (size_t row = 0; row < json_array_size(data); row++) {
        size_t path = NO_INDEX;
        for (size_t i = 0; i < json_array_size(columns); i++) {
            const char *name = json_text_of(json_array_get(columns, i));
            const json_t *cell = json_array_get(json_array_get(data, row), i);
            const bool is_value = json_is_true(json_object_get(json_array_get(metadata, i), "is_value"));
            if (json_is_null(cell))
                continue;
            if (!cell || (!is_value && !is_index_below(cell, json_array_size(nodes))))
                return error_set(error, "row %zu of data has no valid %s; write the file again", row + 1, name);
            const size_t node = is_value ? 0 : (size_t)json_number_of(cell);
            if (!is_value && text_equal(name, path_column) &&
                (paths[node] == NO_INDEX || !json_is_string(json_object_get(json_array_get(nodes, node), "label"))))
                return error_set(error, "row %zu of data names a node that is no %s; write the file again", row + 1,
                                 name);
            if (!is_value && text_equal(name, path_column))
                path = paths[node];
            else
                caliper_table_value(
                    table, name,
                    json_number_of(is_value ? cell : json_object_get(json_array_get(nodes, node), "label")));
        }
        caliper_table_end_record(table, path);
    }
    return true;
}

// The format json: an object for each record, whose path is the regions' names between slashes.
static void take_record(CaliperTable *table, json_t *record) {
    static const char *const path_keys[] = {
        "path", "region", "function", "annotation", "source.function#callpath.address", "mpi.function"};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(record, key, value) {
        table->is_sampled |= strstr(key, "cali.sampler.pc") != NULL;
        // A record leaves out what it lacks, so an aggregate that is there should be a number.
        const double number = json_number_of(value);
        caliper_table_value(table, key, isnan(number) && text_starts(key, "sum#") ? (double)INFINITY : number);
    }
    size_t node = NO_INDEX;
    for (size_t i = 0; i < COUNT_OF(path_keys) && !(i > 0 && json_object_get(record, "path")); i++) {
        const char *path = json_text_at(record, path_keys[i]);
        for (size_t length = 0; *path; path += length + (path[length] == '/'))
            node = stacks_node(table->sink, node,
                               (Region){.name = arena_slice(table->arena, path, length = strcspn(path, "/"))});
    }
    caliper_table_end_record(table, node);
}

static bool is_profile(const json_t *root) {
    return json_is_array(root) || json_object_get(root, "column_metadata") || json_object_get(root, "records");
}

static void take_globals(CaliperTable *table, json_t *root) {
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
        const json_t *value = json_object_iter_value(at);
        const NumberText number = number_exact(json_number_of(value));
        if (json_is_string(value) || json_is_number(value))
            caliper_table_global(table, json_object_iter_key(at),
                                 json_is_string(value) ? json_text_of(value) : number.text);
    }
}

static bool read_caliper_json(Input *input, Sink *sink, Error *error) {
    json_t *root = NULL;
    while ((root = json_next_records(input, error)) && !is_profile(root))
        json_decref(root);
    if (!root)
        return error->kind == ERROR_NONE &&
               error_set(error,
                         "it has no column_metadata and no array of records; write it with format json-split or json");
    CaliperTable table = {&input->arena, sink, sink_begin_run(sink, "caliper-json")};
    take_globals(&table, root);
    take_globals(&table, json_object_get(root, "globals"));
    const json_t *records = json_is_array(root) ? root : json_object_get(root, "records");
    for (size_t i = 0; i < json_array_size(records); i++)
        take_record(&table, json_array_get(records, i));
    const bool ok = take_rows(&table, root, error) && caliper_table_write(&table, error);
    free(table.values.items);
    json_decref(root);
    return ok;
}

#endif

static const char *skip_past(const char *text, const char *token) {
    text = text ? text + strspn(text, " \t\r\n") : NULL;
    return text && text_starts(text, token) ? text + strlen(token) : NULL;
}

// The rows come first, and can fill the whole head.
static Sniff sniff_caliper_json(const Input *input) {
    if (strstr(input->head, "\"column_metadata\"") && strstr(input->head, "\"is_value\""))
        return SNIFF_YES;
    const bool has_times = strstr(input->head, "time.duration") || strstr(input->head, "time.inclusive.duration") ||
                           (strstr(input->head, "\"path\"") && strstr(input->head, "\"time\""));
    for (const char *bracket = input->head; has_times && (bracket = strchr(bracket, '[')); bracket++)
        if (skip_past(skip_past(bracket + 1, "{"), "\""))
            return SNIFF_MAYBE;
    for (const char *brace = input->head; (brace = strchr(brace, '{')); brace++)
        if (skip_past(skip_past(skip_past(skip_past(brace + 1, "\"data\""), ":"), "["), "["))
            return SNIFF_MAYBE;
    return SNIFF_NO;
}

const Importer caliper_json_importer = {
    .name = "caliper-json",
    .summary = "Caliper profiles (json-split or json)",
    .manual = "What Caliper's hatchet configs and cali-query write with format json-split, or with json as an array or "
              "an object. The path column, or else "
              "the sampled call path, becomes the call tree. The columns are read as those of a .cali file. The format "
              "json joins a path's names by slashes, so one that has a slash becomes two regions.",
    .sniff = sniff_caliper_json,
    .read = JSON_READER(read_caliper_json),
};
