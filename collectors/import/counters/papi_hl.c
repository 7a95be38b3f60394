// The output of PAPI's high-level interface: a JSON file for each rank.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "collectors/import/counters/counter_run.h"
#include "collectors/import/importer.h"
#include "collectors/import/json.h"

// The rank in rank_000003.json, or in PAPI 6's rank_000003; else -1.
static int rank_named(const char *name) {
    if (!text_starts(name, "rank_"))
        return -1;
    const char *digits = name + strlen("rank_");
    const size_t length = strspn(digits, TEXT_DIGITS);
    const bool is_json = !digits[length] || sheet_is_named(digits + length, ".json .json.gz .gz");
    return length > 0 && length < 10 && is_json ? (int)strtol(digits, NULL, 10) : -1;
}

static bool is_output(const char *head) {
    return (strstr(head, "\"papi_version\"") && strstr(head, "\"cpu_info\"")) ||
           (strstr(head, "\"cpu in mhz\"") && strstr(head, "\"threads\""));
}

// Other programs name files and directories after ranks too, so one without .json must show what it is.
static bool covers(const char *directory, const char *path) {
    (void)directory;
    if (rank_named(files_base_name(path)) < 0)
        return false;
    if (strstr(files_base_name(path), ".json"))
        return true;
    struct stat status;
    Input file = {0};
    const bool is_ours = stat(path, &status) == 0 && S_ISREG(status.st_mode) && input_open(&file, path, &(Error){0}) &&
                         is_output(file.head);
    input_close(&file);
    return is_ours;
}

static Sniff sniff(const Input *input) {
    return is_output(input->head) ? SNIFF_YES : SNIFF_NO;
}

#ifdef HAVE_JANSSON

typedef struct {
    CounterRun counters;
    Run *run;
    int rank_count, highest_rank;

} PapiOutput;

// A value is an object if the region was also read on the way; its region_value, or PAPI 6's total, is the whole.
static double value_of(const json_t *value) {
    const json_t *whole = json_object_get(value, "region_value");
    return json_number_of(whole ? whole : json_is_object(value) ? json_object_get(value, "total") : value);
}

// PAPI 6 adds up a region's visits, and times them in cycles at `hertz`; for PAPI 7 that is NaN.
static void read_visit(CounterRun *counters, json_t *visit, const json_t *definitions, double hertz, size_t node,
                       size_t place) {
    const json_t *visits = json_object_get(visit, "region_count"),
                 *nanoseconds = json_object_get(visit, "real_time_nsec");
    const double ticks = value_of(nanoseconds ? nanoseconds : json_object_get(visit, "cycles"));
    counter_run_add_time(counters, node, place,
                         doubts_of(ticks) == DOUBT_NONE ? ticks / (nanoseconds ? 1e9 : hertz) : ticks,
                         visits ? value_of(visits) : 1);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(visit, key, value) {
        if (sheet_is_named(key, "name parent_region_id real_time_nsec region_count"))
            continue;
        Metric metric = {key, "", AGGREGATE_SUM, ORIGIN_MEASURED};
        // PAPI's "cycles" is a timer at the nominal clock rate, and must not be taken for the cycle event.
        const bool is_timer = text_equal(key, "cycles");
        // A sum of readings such as a temperature means nothing.
        if (text_equal(json_text_at(json_object_get(definitions, key), "type"), "instant")) {
            doubts_unread(sink_doubts(counters->sink), key);
            continue;
        }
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
        const size_t parent = names_find(&ids, json_text_at(visit, "parent_region_id"));
        const Region region = {json_text_at(visit, "name"), "user", "code"};
        nodes[i] = sink_node(counters->sink, parent == NO_INDEX ? NO_INDEX : nodes[parent],
                             sink_region(counters->sink, &region));
        names_add(&ids, &arena, visits.items[i].key);
        read_visit(counters, visit, definitions, NAN, nodes[i], place);
    }
    arena_free(&arena);
}

// PAPI 6 has arrays of threads and regions, and each region is an object whose one member has its name.
static void read_old_threads(PapiOutput *reader, const json_t *root) {
    CounterRun *counters = &reader->counters;
    const json_t *threads = json_object_get(root, "threads");
    const double hertz = 1e6 * json_number_at(root, "cpu in mhz");
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *regions = json_object_get(json_array_get(threads, i), "regions");
        const size_t place = counter_run_place(counters, (Location){reader->rank_count, (int)i, "thread", "", -1});
        counters->lists_outer_first = true;
        for (size_t k = 0; k < json_array_size(regions); k++) {
            const char *name = NULL;
            json_t *region = NULL;
            json_object_foreach(json_array_get(regions, k), name, region) {
                read_visit(counters, region, NULL, hertz, counter_run_region(counters, name), place);
            }
        }
    }
}

static bool read_rank(void *context, Input *input, Error *error) {
    PapiOutput *reader = context;
    error->kind = ERROR_NONE;
    json_t *root = json_next_object(input, error);
    if (!root && error->kind != ERROR_NONE)
        return false;
    const PapiMembers threads = members_of(json_object_get(root, "threads"), &input->arena);
    for (size_t i = 0; i < threads.count; i++)
        read_thread(&reader->counters, threads.items[i].object, json_object_get(root, "event_definitions"),
                    counter_run_place(&reader->counters, (Location){reader->rank_count, (int)i, "thread", "", -1}));
    read_old_threads(reader, root);
    json_name_unread(root,
                     "papi_version cpu_info cpu_in_mhz max_cpu_rate_mhz min_cpu_rate_mhz event_definitions threads",
                     sink_doubts(reader->counters.sink));
    const bool has_threads = threads.count || json_array_size(json_object_get(root, "threads"));
    if (has_threads && reader->rank_count++ == 0) {
        sink_set(reader->counters.sink, "processor", json_text_at(root, "cpu_info"));
        sink_set(reader->counters.sink, "papi_version", json_text_at(root, "papi_version"));
    }
    reader->highest_rank = MAX_OF(reader->highest_rank, rank_named(files_base_name(input->name)));
    json_decref(root);
    return has_threads || error_set(error, "it has no threads as PAPI 6 and 7 write them; copy the file again");
}

static bool end_run(PapiOutput *reader, bool ok, Error *error) {
    Sink *sink = reader->counters.sink;
    if (ok && !sink_outline(sink)->nodes.count)
        ok = error_set(error, "it has no regions; mark some with PAPI_hl_region_begin and PAPI_hl_region_end");
    if (ok) {
        counter_run_unnest(&reader->counters);
        reader->run->wall_s = counter_run_longest_time(&reader->counters);
        sink_note(sink, "",
                  "PAPI measured only the marked regions; the wall time is the longest thread's time in them.");

        // Without MPI, PAPI makes up the number of its one file.
        if (reader->rank_count > 1 && reader->highest_rank >= reader->rank_count)
            sink_note(sink, "", "There are %d files for ranks up to %d; they are numbered here from 0, in order.",
                      reader->rank_count, reader->highest_rank);
        counter_run_end(&reader->counters);
    }
    counter_run_free(&reader->counters);
    return ok;
}

static int compare_paths(const void *left, const void *right, const void *context) {
    (void)context;
    return text_compare_natural(*(const char *const *)left, *(const char *const *)right);
}

static bool read_files(ImportGroup *group, Sink *sink, Error *error) {
    PapiOutput reader = {{sink}, sink_begin_run(sink, "papi-hl")};
    if (group->names.count)
        memory_sort((void *)group->names.items, group->names.count, sizeof(char *), compare_paths, NULL);
    return end_run(&reader, importer_read_each(&group->names, read_rank, &reader, error), error);
}

static bool read_output(Input *input, Sink *sink, Error *error) {

    PapiOutput reader = {{sink}, sink_begin_run(sink, "papi-hl")};
    return end_run(&reader, read_rank(&reader, input, error), error);
}

static const char *group_key(const Input *input, Arena *arena) {
    const char *name = files_base_name(input->name);
    return input->is_directory || rank_named(name) < 0 ? NULL
                                                       : arena_slice(arena, input->name, (size_t)(name - input->name));
}

#endif

const Importer papi_hl_importer = {
    .name = "papi-hl",
    .summary = "PAPI's high-level output: a directory of rank files, or one of them",
    .manual = "A papi_hl_output directory of PAPI 6 or 7 is one run, and so are the files rank_NNNNNN.json of one "
              "directory that a command names. Visits are added up "
              "by call path, with time, visits and each event for every thread. The counter pass holds the outermost "
              "regions' counts, averaged over the ranks, and the wall time is the longest thread's time in them.\n\n"
              "PAPI's own cycles is a timer, so it is stored as real_cycles; count PAPI_TOT_CYC to get rates per "
              "cycle. Instantaneous events are left out. PAPI 6 has no other clock, so its times are those cycles over "
              "its cpu in mhz; and it does not say which regions are nested, which is inferred as for likwid.",
    .reads_directories = true,
    .covers = covers,
    .sniff = sniff,
    .read = JSON_READER(read_output),
#ifdef HAVE_JANSSON
    .grouping = &(const ImportGrouping){group_key, .end = read_files},
#endif
};
