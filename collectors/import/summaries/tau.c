// TAU's profile.NODE.CONTEXT.THREAD files.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/names.h"
#include "base/number.h"
#include "base/parse/fields.h"
#include "base/parse/numeral.h"
#include "base/parse/sheet.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/stacks.h"

#define MARK " templated_functions"
#define ARROW " => "
#define MULTI "MULTI__"

typedef struct {
    char *name;
    double calls, exclusive;
} TauRow;

// What one file says about one timer.
typedef struct {
    double calls, exclusive; // of its flat row, less those of the call paths that end in it
    bool has_flat_row;
    size_t paths, node; // the call paths that end in it, and the last of them
} Timer;

typedef struct {
    Arena *arena;
    Sink *sink;
    Run *run;
    const char *clock, *first_metric; // TAU's names
    bool has_metadata, has_samples, has_cut_paths, has_idle_threads;
} TauProfile;

typedef struct {
    Input *input;
    size_t location, metric, visits; // visits is NO_INDEX if another metric's files give them
    double scale;
    bool is_worker; // of OpenMP
    LIST(TauRow) rows;
    Names names;
    LIST(Timer) timers;
} TauThread;

static bool parse_file_name(const char *path, int place[3]) {
    const char *name = files_base_name(path);
    if (!text_starts(name, "profile"))
        return false;
    name += strlen("profile");
    for (size_t i = 0; i < 3; i++) {
        if (*name != '.' || !strspn(name + 1, TEXT_DIGITS))
            return false;
        char *end = NULL;
        const long number = strtol(name + 1, &end, 10);
        if (number >= SINK_LOCATION_LIMIT)
            return false;
        place[i] = (int)number;
        name = end;
    }
    return !*name || text_equal(name, ".gz");
}

// TAU's metadata is a flat list with fixed tags, and is not always well-formed XML.
static const char *metadata(Arena *arena, const char *line, const char *key) {
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    const char *tag = arena_format(arena, "<name>%s</name><value>", key), *at = strstr(line, tag);
    Buffer value = {0};
    for (at = at ? at + strlen(tag) : ""; *at && *at != '<';) {
        size_t i = 0;
        while (i < COUNT_OF(entities) && !text_starts(at, entities[i]))
            i++;
        buffer_add_bytes(&value, i < COUNT_OF(entities) ? &"&<>\"'"[i] : at, 1);
        at += i < COUNT_OF(entities) ? strlen(entities[i]) : 1;
    }
    return buffer_into_arena(&value, arena);
}

static void take_metadata(TauProfile *profile, const TauThread *thread, const char *line) {
    static const Attribute kept[] = {{"Command Line", "command"},
                                     {"Hostname", "host"},
                                     {"CPU Type", "processor"},
                                     {"TAU Version", "tau.version"},
                                     {"Local Time", "tau.local_time"}};
    Arena *arena = profile->arena;
    sink_set_host(profile->sink, thread->location, metadata(arena, line, "Hostname"));
    if (profile->has_metadata || !strstr(line, "<name>Executable<"))
        return;
    profile->has_metadata = true;
    profile->run->app = files_base_name(metadata(arena, line, "Executable"));
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        const char *value = metadata(arena, line, kept[i].key);
        if (*value)
            sink_set(profile->sink, kept[i].value, value);
    }
}

static bool is_wall_clock(const char *metric) {
    return strstr(metric, "TIME") && !strstr(metric, "CPU") && !strstr(metric, "VIRTUAL");
}

static void take_metric(TauProfile *profile, TauThread *thread, const char *suffix) {
    const char *name = arena_text(profile->arena, text_starts(suffix, "_MULTI_") ? suffix + strlen("_MULTI_") : "TIME");
    const bool is_time = strstr(name, "TIME") != NULL;
    if (is_wall_clock(name) && !profile->clock)
        profile->clock = name;
    if (!profile->first_metric)
        profile->first_metric = name;
    thread->scale = is_time ? 1e-6 : 1;
    thread->metric =
        sink_metric(profile->sink, &(Metric){profile->clock && text_equal(name, profile->clock) ? "time" : name,
                                             is_time ? "s" : STACKS_EVENTS});
    thread->visits =
        text_equal(name, profile->first_metric) ? sink_metric(profile->sink, &(Metric){"visits", ""}) : NO_INDEX;
}

// "name" calls subroutines exclusive inclusive profile-calls GROUP="..."
static bool parse_row(char *line, TauRow *row) {
    char *group = strstr(line, " GROUP=\"");
    if (!group || !text_ends(group + strlen(" GROUP=\""), "\""))
        return false;
    *group = '\0';
    char *quote = strrchr(line, '"');
    if (quote == line)
        return false;
    *quote++ = '\0';
    double numbers[4];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (isnan(numbers[i] = numeral_printed(fields_take_word(&quote))))
            return false;
    *row = (TauRow){line + 1, numbers[0], numbers[2]};
    return true;
}

static bool read_rows(TauProfile *profile, TauThread *thread, Error *error) {
    Input *input = thread->input;
    int64_t count = -1;
    for (char *line; (count < 0 || thread->rows.count < (size_t)count) && (line = input_line(input));) {
        line = text_trim(line);
        char *mark = count < 0 ? strstr(line, MARK) : NULL;
        TauRow row;
        if (mark) {
            *mark = '\0';
            if (!number_parse_integer(line, &count) || count < 0)
                return input_fail(input, error, "the number of timers is damaged; copy the file again");
            take_metric(profile, thread, mark + strlen(MARK));
        } else if (count >= 0 && text_starts(line, "# Name")) {
            take_metadata(profile, thread, line);
        } else if (count >= 0 && *line == '"') {
            if (!parse_row(line, &row))
                return input_fail(input, error, "this timer is truncated or damaged; copy the file again");
            row.name = arena_text(&input->arena, row.name);
            row.calls = sink_amount(profile->sink, "visits", row.calls);
            row.exclusive = sink_amount(profile->sink, sink_outline(profile->sink)->metrics.items[thread->metric].name,
                                        row.exclusive);
            ARENA_PUSH(&input->arena, &thread->rows, row);
        }
    }
    if (!input_check(input, error))
        return false;
    if (count < 0)
        return error_set(error, "it does not start as a TAU profile does; copy the file again");
    return thread->rows.count == (size_t)count ||
           input_fail(input, error, "the profile is truncated after %zu of %lld timers; copy the file again",
                      thread->rows.count, (long long)count);
}

// Opari's timers are named "CONSTRUCT (PHASE) [OpenMP location: file:PATH <FIRST, LAST>]".
static Region openmp_region(Arena *arena, const char *name, const char *place) {
    const char *file = strstr(place, "file:"), *lines = strrchr(place, '<');
    Region region = {.name = name, .paradigm = "openmp", .role = "parallel"};
    if (file && lines && lines > file + strlen("file:")) {
        file += strlen("file:");
        region.file = arena_slice(arena, file, (size_t)(lines - file) - 1);
        region.line = (int)strtol(lines + 1, NULL, 10);
        region.name =
            arena_format(arena, "%.*s@%s:%d", (int)(place - name), name, files_base_name(region.file), region.line);
    }
    if (strstr(name, "barrier enter"))
        region.role = "barrier";
    else if (strstr(name, "critical enter"))
        region.role = "critical";
    else if (strstr(name, "loop body"))
        region.role = "loop";
    return region;
}

static size_t timer_node(TauProfile *profile, const TauThread *thread, size_t parent, const char *name) {
    Arena *arena = &thread->input->arena;
    const char *openmp = strstr(name, "[OpenMP"), *source = strstr(name, " [{");
    Region region = {.name = name};
    if (openmp) {
        region = openmp_region(arena, name, openmp);
    } else if (thread->is_worker && text_equal(name, ".TAU application")) {
        region = (Region){.name = "(idle OpenMP threads)", .paradigm = "openmp", .role = "barrier"};
        profile->has_idle_threads = true;
    } else if (text_starts(name, "MPI_")) {
        region.name = arena_slice(arena, name, strcspn(name, "( "));
    } else if (source) {
        const char *line = strstr(source, "} {");
        region.name = arena_slice(arena, name, (size_t)(source - name));
        region.file = arena_slice(arena, source + 3, strcspn(source + 3, "}"));
        region.line = line ? (int)strtol(line + 3, NULL, 10) : 0;
    }
    return stacks_node(profile->sink, parent, region);
}

static Timer *find_timer(TauThread *thread, const char *name) {
    const size_t index = names_add(&thread->names, &thread->input->arena, name);
    if (index == thread->timers.count)
        ARENA_PUSH(&thread->input->arena, &thread->timers, (Timer){.node = NO_INDEX});
    return &thread->timers.items[index];
}

static void add_values(TauProfile *profile, const TauThread *thread, size_t node, double calls, double exclusive) {
    sink_add(profile->sink, thread->metric, node, thread->location, exclusive * thread->scale);
    if (thread->visits != NO_INDEX)
        sink_add(profile->sink, thread->visits, node, thread->location, calls);
}

// TAU_CALLPATH_DEPTH cuts the start off a path. It is joined on again where its first timer has only one caller.
static void take_path(TauProfile *profile, TauThread *thread, const TauRow *row) {
    size_t node = NO_INDEX;
    Timer *timer = NULL;
    for (char *name = row->name, *next = NULL; name; name = next) {
        char *arrow = strstr(name, ARROW);
        next = arrow ? arrow + strlen(ARROW) : NULL;
        if (arrow)
            *arrow = '\0';
        name = text_trim(name);
        timer = find_timer(thread, name);
        profile->has_cut_paths |= node == NO_INDEX && timer->paths > 1;
        const bool joins = node == NO_INDEX && timer->paths == 1 && timer->node != NO_INDEX;
        node = joins ? timer->node : timer_node(profile, thread, node, name);
    }
    if (!timer)
        return;
    timer->node = node;
    timer->calls -= row->calls;
    timer->exclusive -= row->exclusive;
    add_values(profile, thread, node, row->calls, row->exclusive);
}

static void take_rows(TauProfile *profile, TauThread *thread, bool is_first_thread) {
    LIST(const TauRow *) paths = {0};
    for (size_t i = 0; i < thread->rows.count; i++) {
        const TauRow *row = &thread->rows.items[i];
        if (strstr(row->name, "[SAMPLE]") || strstr(row->name, "[CONTEXT]") || strstr(row->name, "[UNWIND]") ||
            strstr(row->name, "[SUMMARY]")) {
            profile->has_samples = true;
            continue;
        }
        // TAU_PROFILE_PARAM repeats a timer for each value of a parameter: "MPI_Send() [ <message size> = <8> ]".
        if (strstr(row->name, " [ <") && strstr(row->name, "> = <")) {
            doubts_unread(sink_doubts(profile->sink), "the timers for each value of a parameter");
            continue;
        }
        thread->is_worker |= !is_first_thread && strstr(row->name, "[OpenMP");
        char *last = row->name;
        for (char *arrow; (arrow = strstr(last, ARROW));)
            last = arrow + strlen(ARROW);
        Timer *timer = find_timer(thread, text_trim(last));
        if (last != row->name) {
            timer->paths++;
            ARENA_PUSH(&thread->input->arena, &paths, row);
            continue;
        }
        timer->has_flat_row = true;
        timer->calls += row->calls;
        timer->exclusive += row->exclusive;
    }
    for (size_t i = 0; i < paths.count; i++)
        take_path(profile, thread, paths.items[i]);
    // The call paths repeat the flat rows, so only the calls that no path accounts for are left to add.
    for (size_t i = 0; i < thread->timers.count; i++) {
        const Timer *timer = &thread->timers.items[i];
        if (timer->has_flat_row && (timer->paths == 0 || timer->calls > 0))
            add_values(profile, thread, timer_node(profile, thread, NO_INDEX, thread->names.items[i]), timer->calls,
                       timer->exclusive);
    }
}

static bool read_thread(void *context, Input *input, Error *error) {
    TauProfile *profile = context;
    int place[3] = {0};
    if (!parse_file_name(input->name, place))
        memset(place, 0, sizeof place);
    TauThread thread = {.input = input, .location = sink_thread(profile->sink, place[0], place[2])};
    if (!read_rows(profile, &thread, error))
        return false;
    take_rows(profile, &thread, place[2] == 0);
    for (const char *line = NULL; (line = input_line(input)) && *line != '"';)
        if (text_ends(line, " userevents") && *line != '0')
            doubts_unread(sink_doubts(profile->sink), "the user events");
    return input_progress(input) || input_check(input, error);
}

// The metric of DIRECTORY/MULTI__METRIC/profile.N.C.T, or "".
static const char *metric_of(const char *path, Arena *arena) {
    const size_t length = (size_t)(files_base_name(path) - path);
    const char *directory = files_base_name(arena_slice(arena, path, length ? length - 1 : 0));
    return text_starts(directory, MULTI) ? directory + strlen(MULTI) : "";
}

// One wall clock is enough. TAU's own come first, since PAPI's wraps around on some systems.
static const char *choose_clock(const Names *files, Arena *arena) {
    const char *clock = NULL;
    for (size_t i = 0; i < files->count; i++) {
        const char *metric = metric_of(files->items[i], arena);
        if (text_equal(metric, "TIME"))
            return metric;
        if (is_wall_clock(metric) && (!clock || sheet_is_named(metric, "get_time_of_day linux_timers")))
            clock = metric;
    }
    return clock;
}

// Adds a profile, or those of a MULTI__ directory.
static void add_profiles(const char *path, Names *files, Arena *arena) {
    const Names below = importer_list(path, arena, NULL);
    if (!files_is_directory(path))
        names_add(files, arena, path);
    for (size_t i = 0; i < below.count; i++)
        if (parse_file_name(below.items[i], (int[3]){0}))
            names_add(files, arena, below.items[i]);
}

static bool read_files(TauProfile *profile, const Names *files, Error *error) {
    Arena *arena = profile->arena;
    const char *clock = choose_clock(files, arena);
    Names kept = {0};
    for (size_t i = 0; i < files->count; i++) {
        const char *metric = metric_of(files->items[i], arena);
        if (clock && is_wall_clock(metric) && !text_equal(metric, clock))
            doubts_unread(sink_doubts(profile->sink),
                          arena_format(arena, "%s, a second clock beside %s", metric, clock));
        else
            names_add(&kept, arena, files->items[i]);
    }
    return importer_read_each(&kept, read_thread, profile, error) &&
           (kept.count > 0 || error_set(error, "it holds no profile.N.C.T file; give the directory that TAU wrote"));
}

static bool end_run(const TauProfile *profile, bool is_whole) {
    const ProfileOutline *outline = sink_outline(profile->sink);
    int ranks = 0, last = 0;
    for (size_t i = 0; i < outline->locations.count; i++) {
        ranks += outline->locations.items[i].thread == 0;
        last = MAX_OF(last, outline->locations.items[i].rank);
    }
    if (!is_whole)
        sink_note(profile->sink, "", "This is one thread's profile; import its directory for the whole run.");
    else if (ranks <= last)
        sink_note(profile->sink, "", "Only %d of at least %d ranks left a profile.", ranks, last + 1);
    if (is_whole && ranks <= last)
        profile->run->status = RUN_PARTIAL;
    sink_note(profile->sink, "import", "TAU's times are taken as microseconds.");
    if (profile->has_samples)
        sink_note(profile->sink, "profile", "TAU's samples are left out, as they repeat the time of its timers.");
    if (profile->has_cut_paths)
        sink_note(profile->sink, "profile", "Paths that TAU_CALLPATH_DEPTH cut short are shown as roots of their own.");
    if (profile->has_idle_threads)
        sink_note(profile->sink, "pop", "The time of OpenMP workers outside any timer is taken as idle.");

    stacks_end_run(profile->sink, profile->run, NULL);
    return true;
}

static bool read_tau(Input *input, Sink *sink, Error *error) {
    TauProfile profile = {&input->arena, sink, sink_begin_run(sink, "tau")};
    return read_thread(&profile, input, error) && end_run(&profile, false);
}

// The experiment's directory, for a profile or a metric's directory that is named by itself.
static const char *group_key(const Input *input, Arena *arena) {
    int place[3];
    const char *path = input->is_directory && !text_ends(input->name, "/") ? arena_format(arena, "%s/", input->name)
                                                                           : input->name,
               *metric = metric_of(path, arena);
    if (input->is_directory ? !*metric : !parse_file_name(path, place))
        return NULL;
    return arena_slice(arena, path,
                       (size_t)(files_base_name(path) - path) - (*metric ? strlen(MULTI "/") + strlen(metric) : 0));
}

static bool read_group(ImportGroup *group, Sink *sink, Error *error) {
    Arena *arena = group->arena;
    TauProfile profile = {arena, sink, sink_begin_run(sink, "tau")};
    Names files = {0};
    for (size_t i = 0; i < group->names.count; i++)
        add_profiles(group->names.items[i], &files, arena);
    const bool is_whole = group->is_directory || files.count > 1 || files_is_directory(group->names.items[0]);
    return read_files(&profile, &files, error) && end_run(&profile, is_whole);
}

static bool covers(const char *directory, const char *entry) {
    (void)directory;
    int place[3];
    return parse_file_name(entry, place) || text_starts(files_base_name(entry), MULTI);
}

const Importer tau_importer = {
    .name = "tau",
    .summary = "TAU profiles",
    .manual = "A directory of profile.NODE.CONTEXT.THREAD files is one run, and so are those of its files that a "
              "command names; what else it holds is imported as usual. Each "
              "MULTI__ directory in it adds a metric, and those that are not times are the run's counters. Of several "
              "wall clocks, TIME is read. Any file may be gzipped.\n\n"
              "Call paths become the call tree. Times are taken as microseconds. Samples, user events and the timers "
              "for a parameter's values are left out, with a note.",
    .reads_directories = true,
    .covers = covers,
    .marks = {MARK, "# Name Calls"},
    .read = read_tau,
    .grouping = &(const ImportGrouping){group_key, .end = read_group},
};
