// The output of PAPI's high-level interface: a JSON file for each rank.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "collectors/import/counters/counter_run.h"
#include "collectors/import/importer.h"
#include "collectors/import/json.h"

// The rank in rank_000003.json, or -1.
static int rank_named(const char *name) {
    if (!text_starts(name, "rank_"))
        return -1;
    const char *digits = name + strlen("rank_");
    const size_t length = strspn(digits, TEXT_DIGITS);
    const bool is_json = text_equal(digits + length, ".json") || text_equal(digits + length, ".json.gz");
    return length > 0 && length < 10 && is_json ? (int)strtol(digits, NULL, 10) : -1;
}

static Sniff sniff(const Input *input) {
    if (!input->is_directory)
        return strstr(input->head, "\"papi_version\"") && strstr(input->head, "\"cpu_info\"") ? SNIFF_YES : SNIFF_NO;
    Words names = {0};
    Error ignored;
    bool has_rank = false;
    files_list(input->path, &names, &ignored);
    for (size_t i = 0; i < names.count; i++)
        has_rank |= rank_named(names.items[i]) >= 0;
    words_free(&names);
    return has_rank ? SNIFF_YES : SNIFF_NO;
}

#ifdef HAVE_JANSSON

typedef struct {
    CounterRun counters;
    int rank_count, highest_rank;
} PapiOutput;

// A value is an object if the region was also read on the way; its region_value is that of the whole visit.
static double value_of(const json_t *value) {
    return json_number_of(json_is_object(value) ? json_object_get(value, "region_value") : value);
}

static void read_visit(CounterRun *counters, json_t *visit, const json_t *definitions, size_t node, size_t place) {
    counter_run_add_time(counters, node, place, value_of(json_object_get(visit, "real_time_nsec")) / 1e9, 1);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(visit, key, value) {
        if (text_equal(key, "name") || text_equal(key, "parent_region_id") || text_equal(key, "real_time_nsec"))
            continue;
        Metric metric = {key, "", AGGREGATE_SUM, ORIGIN_MEASURED};
        // PAPI's "cycles" is a timer at the nominal clock rate, and must not be taken for the cycle event.
        const bool is_timer = text_equal(key, "cycles");
        // A sum of readings such as a temperature means nothing.
        if (text_equal(json_text_of(json_object_get(json_object_get(definitions, key), "type")), "instant"))
            continue;
        if (is_timer)
            metric.name = "real_cycles";
        counter_run_add(counters, counter_run_metric(counters, metric, !is_timer), node, place, value_of(value));
    }
}

typedef struct {
    double id;
    const char *key;
    json_t *object;
} PapiMember;

typedef LIST(PapiMember) PapiMembers;

static int compare_members(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const PapiMember *)left)->id, ((const PapiMember *)right)->id);
}

// By id, which puts a region before those inside it.
static PapiMembers members_of(json_t *object, Arena *arena) {
    PapiMembers members = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        ARENA_PUSH(arena, &members, (PapiMember){numeral_ungrouped(key), key, value});
    }
    if (members.count)
        memory_sort(members.items, members.count, sizeof(PapiMember), compare_members, NULL);
    return members;
}

static void read_thread(CounterRun *counters, json_t *thread, const json_t *definitions, size_t place) {
    Arena arena = {0};
    const PapiMembers visits = members_of(json_object_get(thread, "regions"), &arena);
    size_t *nodes = ARENA_NEW(&arena, size_t, visits.count);
    Names ids = {0};
    for (size_t i = 0; i < visits.count; i++) {
        json_t *visit = visits.items[i].object;
        const size_t parent = names_find(&ids, json_text_of(json_object_get(visit, "parent_region_id")));
        const Region region = {json_text_of(json_object_get(visit, "name")), "user", "code"};
        nodes[i] = sink_node(counters->sink, parent == NO_INDEX ? NO_INDEX : nodes[parent],
                             sink_region(counters->sink, &region));
        names_add(&ids, &arena, visits.items[i].key);
        read_visit(counters, visit, definitions, nodes[i], place);
    }
    arena_free(&arena);
}

static bool read_rank(PapiOutput *reader, Input *input, int rank, Error *error) {
    error->kind = ERROR_NONE;
    json_t *root = json_next_object(input, error);
    if (!root && error->kind != ERROR_NONE)
        return false;
    const PapiMembers threads = members_of(json_object_get(root, "threads"), &input->arena);
    for (size_t i = 0; i < threads.count; i++)
        read_thread(&reader->counters, threads.items[i].object, json_object_get(root, "event_definitions"),
                    counter_run_place(&reader->counters, (Location){reader->rank_count, (int)i, "thread", "", -1}));
    if (threads.count && reader->rank_count++ == 0) {
        sink_set(reader->counters.sink, "processor", json_text_of(json_object_get(root, "cpu_info")));
        sink_set(reader->counters.sink, "papi_version", json_text_of(json_object_get(root, "papi_version")));
    }
    reader->highest_rank = MAX_OF(reader->highest_rank, rank);
    json_decref(root);
    return threads.count || error_set(error, "it has no threads as PAPI 7 writes them; copy the file again, or "
                                             "measure with that version");
}

static bool read_directory(PapiOutput *reader, const char *directory, Error *error) {
    Words names = {0};
    bool ok = files_list(directory, &names, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        const int rank = rank_named(names.items[i]);
        if (rank < 0)
            continue;
        Input file = {0};
        ok = input_open(&file, arena_format(&reader->counters.arena, "%s/%s", directory, names.items[i]), error);
        if (ok)
            ok = file.is_directory ? error_set(error, "it is a directory; move it away")
                                   : read_rank(reader, &file, rank, error);
        input_close(&file);
        ok = ok ? sink_check(reader->counters.sink, error) : error_context(error, "%s", names.items[i]);
    }
    words_free(&names);
    return ok;
}

static bool read_output(Input *input, Sink *sink, Error *error) {
    PapiOutput reader = {{sink}};
    Run *run = sink_begin_run(sink, "papi-hl");
    bool ok = input->is_directory ? read_directory(&reader, input->path, error)
                                  : read_rank(&reader, input, rank_named(files_base_name(input->name)), error);
    if (ok && !sink_outline(sink)->nodes.count)
        ok = error_set(error, "it has no regions; mark some with PAPI_hl_region_begin and PAPI_hl_region_end");
    if (ok) {
        run->wall_s = counter_run_longest_time(&reader.counters);
        sink_note(sink, "",
                  "PAPI measured only the marked regions; the wall time is the longest thread's time in them.");
        // Without MPI, PAPI makes up the number of its one file.
        if (reader.rank_count > 1 && reader.highest_rank >= reader.rank_count)
            sink_note(sink, "", "There are %d files for ranks up to %d; they are numbered here from 0, in order.",
                      reader.rank_count, reader.highest_rank);
        counter_run_end(&reader.counters);
    }
    counter_run_free(&reader.counters);
    return ok;
}

#endif

const Importer papi_hl_importer = {
    .name = "papi-hl",
    .summary = "PAPI's high-level output: a directory of rank files, or one of them",
    .manual =
        "A papi_hl_output directory of PAPI 7 is one run, and so is a single rank_NNNNNN.json. Visits are added up "
        "by call path, with time, visits and each event for every thread. The counter pass holds the outermost "
        "regions' counts, averaged over the ranks, and the wall time is the longest thread's time in them.\n\n"
        "PAPI's own cycles is a timer, so it is stored as real_cycles; count PAPI_TOT_CYC to get rates per "
        "cycle. Instantaneous events are left out.",
    .reads_directories = true,
    .sniff = sniff,
    .read = JSON_READER(read_output),
};
