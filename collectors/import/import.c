#include "collectors/import/import.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/names.h"
#include "base/task.h"
#include "base/text.h"
#include "collectors/import/experiment.h"
#include "collectors/import/importer.h"
#include "store/edit.h"
#include "store/imported.h"
#include "store/read.h"

enum { DEPTH_LIMIT = 16 };

const Option import_options[] = {
    {"app", OPTION_TEXT, "NAME", .help = "name the runs, instead of taking the name from the file"},
    {"set", OPTION_LIST, "KEY=VALUE", .help = "set a field or tag of the runs, such as version=2.1"},
    {"as", OPTION_TEXT, "FORMAT", .help = "read the files as this format, instead of recognising it"},
    {"into", OPTION_INTEGER, "RUN", .help = "add the files' data to the run with this id", .minimum = 1,
     .maximum = 1e15},
    {"join", OPTION_FLAG, .help = "make one run of all the files, such as profiles with different counters"},
    {"per-kernel", OPTION_FLAG,
     .help = "make a run of each kernel in a GPU tool's file, so that `angles` compares them"},
    {"amount", OPTION_CHOICE, "bytes|messages", .help = "say what a communication matrix holds, if its file does not"},
    {"publish", OPTION_FLAG, .help = "leave the runs in the inbox without opening the store, as a batch job should"},
    {0},
};

typedef struct {
    ImportGroup group;
    const Importer *importer;
    const char *first_file; // its absolute path
    size_t result;
} FileGroup;

// What a result's files were read into.
typedef struct {
    Sink *sink;         // NULL where nothing was read
    const char *sealed; // NULL unless it is ready to be adopted
    int ranks;          // that the run it is added to must have, or 0
    const char *file;   // its absolute path; NULL for several
    ExperimentPart part;
    const ImportResult *leader; // the file of its experiment whose run it is added to, or NULL
} ImportOutcome;

typedef struct {
    const char *store_directory;
    const Options *options;
    const Importer *forced;
    Words overrides;
    int64_t target; // the run that the files are added to, or 0
    Arena *arena;
    ImportResults *results;
    LIST(ImportOutcome) outcomes; // one for each result
    int ranks;                    // that --set or the target gives, or 0
    Names directories;            // that were entered, as "DEVICE INODE"
    Names group_keys;
    LIST(FileGroup) gatherings; // one for each key
} Batch;

static bool refuse_format(const char *problem, Error *error) {
    Buffer names = {0};
    importer_add_names(&names);
    error_raise(error, ERROR_FAILED, "%s; perfkin reads %s", problem, buffer_text(&names));
    buffer_free(&names);
    return false;
}

static const char *absolute_name(const Batch *batch, const Input *input) {
    char *absolute = text_equal(input->name, "-") ? NULL : realpath(input->name, NULL);
    const char *name = arena_text(batch->arena, absolute ? absolute : "stdin");
    free(absolute);
    return name;
}

static bool open_sink(const Batch *batch, const char *file, ImportOutcome *outcome, Error *error) {
    if (!(outcome->sink = sink_open(batch->store_directory, error)))
        return false;
    for (size_t i = 0; i < batch->overrides.count; i++)
        if (!sink_override(outcome->sink, batch->overrides.items[i], error))
            return false;
    sink_set_file(outcome->sink, file);
    return true;
}

static bool finish_sink(const Batch *batch, ImportOutcome *outcome, Error *error) {
    if (options_given(batch->options, "publish") && !outcome->part.directory)
        return sink_publish(outcome->sink, error);
    outcome->sealed = sink_seal(outcome->sink, error);
    return outcome->sealed != NULL;
}

static void add_result(Batch *batch, const ImportResult *result, const ImportOutcome *outcome) {
    ARENA_PUSH(batch->arena, batch->results, *result);
    ARENA_PUSH(batch->arena, &batch->outcomes, *outcome);
}

// Adds a file to its group, which has one result. The first bad file fails the group, and the result names that file.
static void gather(Batch *batch, const Importer *importer, Input *input, const char *name, const char *key) {
    key = key ? arena_format(batch->arena, "%s %s", importer->name, key)
              : arena_format(batch->arena, "%zu", batch->gatherings.count);
    const size_t index = names_add(&batch->group_keys, batch->arena, key);
    if (index == batch->gatherings.count) {
        const ImportGroup group = {batch->arena, .ranks = batch->ranks};
        ARENA_PUSH(batch->arena, &batch->gatherings,
                   (FileGroup){group, importer, absolute_name(batch, input), batch->results->count});
        add_result(batch, &(ImportResult){name, importer->name}, &(ImportOutcome){0});
    }
    FileGroup *gathering = &batch->gatherings.items[index];
    ImportResult *result = &batch->results->items[gathering->result];
    Error error = {0};
    names_add(&gathering->group.names, batch->arena, input->name);
    const bool ok =
        result->error || !importer->grouping->add || importer->grouping->add(&gathering->group, input, &error);
    doubts_join(&gathering->group.doubts, &input->doubts);
    if (!input_check(input, &error) || !ok) {
        result->name = name;
        result->error = arena_copy(batch->arena, &error, 1, sizeof error);
    }
}

static void end_gathering(Batch *batch, FileGroup *gathering) {
    ImportResult *result = &batch->results->items[gathering->result];
    ImportOutcome *outcome = &batch->outcomes.items[gathering->result];
    const size_t others = gathering->group.names.count - 1;
    if (result->error)
        return;
    if (others > 0)
        result->name = arena_format(batch->arena, "%s and %zu more file%s", result->name, others, text_plural(others));
    Error error = {0};
    bool ok = open_sink(batch, gathering->first_file, outcome, &error);
    if (ok)
        sink_distrust(outcome->sink, &gathering->group.doubts);
    ok = ok && gathering->importer->grouping->end(&gathering->group, outcome->sink, &error) &&
         sink_check(outcome->sink, &error);
    outcome->ranks = gathering->group.ranks;
    if (ok && !batch->target && batch->ranks && outcome->ranks != batch->ranks)
        ok = error_set(&error, "it has %d ranks, not %d; leave out --set ranks", outcome->ranks, batch->ranks);
    if (!ok || !finish_sink(batch, outcome, &error))
        result->error = arena_copy(batch->arena, &error, 1, sizeof error);
}

static bool read_into(const Batch *batch, const Importer *importer, Input *input, Sink *sink, Error *error) {
    const bool ok = importer_read(importer, input, sink, error);
    // An importer that ran out of lines or room may blame the file; these know the real cause.
    if (!input_check(input, error) || !sink_check(sink, error) || !ok) {
        error->kind = error->kind == ERROR_USAGE ? ERROR_FAILED : error->kind;
        return false;
    }
    const bool wants_one = batch->target || options_given(batch->options, "join");
    if (wants_one && sink_run_count(sink) > 1)
        return error_set(error, "it holds %zu runs, and --into and --join take files of one", sink_run_count(sink));
    return sink_run_count(sink) > 0 || error_set(error, "it looks like %s but holds no run", importer->name);
}

static void import_path(Batch *batch, const char *name, int depth);

// All but those that the importer, if there is one, has taken in.
static bool import_entries(Batch *batch, const char *name, const Importer *importer, int depth, Error *error) {
    const Names entries = importer_list(name, batch->arena, error);
    for (size_t i = 0; i < entries.count && !task_cancelled(); i++)
        if (!importer || !importer->covers(name, entries.items[i]))
            import_path(batch, entries.items[i], depth + 1);
    return !error->kind;
}

static bool import_directory(Batch *batch, const char *name, int depth, Error *error) {
    if (depth >= DEPTH_LIMIT)
        return error_set(error, "directories nest deeper than the limit of %d", DEPTH_LIMIT);
    const size_t before = batch->results->count;
    const bool ok = import_entries(batch, name, NULL, depth, error);
    bool found = depth > 0;
    for (size_t i = before; i < batch->results->count; i++)
        found |= !batch->results->items[i].is_skipped;
    return ok && (found || refuse_format("this directory holds no file of a known format", error));
}

// A search leaves out pipes, devices and sockets, and the directories that links lead back to.
static bool is_passed_over(Batch *batch, const char *name, int depth) {
    struct stat status;
    if (stat(name, &status) != 0 || S_ISREG(status.st_mode))
        return false;
    if (!S_ISDIR(status.st_mode))
        return depth > 0;
    const size_t known = batch->directories.count;
    const char *key = arena_format(batch->arena, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return names_add(&batch->directories, batch->arena, key) < known && depth > 0;
}

static void import_path(Batch *batch, const char *name, int depth) {
    if (is_passed_over(batch, name, depth))
        return;
    ImportResult result = {.name = text_equal(name, "-") ? "standard input" : name};
    Error error = {0};
    Input input;
    ImportOutcome outcome = {0};
    bool ok = input_open(&input, name, &error);
    input.options = batch->options;
    const Importer *importer = !ok ? NULL : batch->forced ? batch->forced : importer_recognise(&input);
    const char *key = importer && importer->grouping ? importer->grouping->key(&input, batch->arena) : NULL;
    if (ok && input.is_directory && !(importer && importer->reads_directories)) {
        ok = import_directory(batch, name, depth, &error);
    } else if (ok && (!importer || (!input.is_directory && input.head_size == 0))) {
        result.is_skipped = depth > 0;
        const bool is_utf8 = input_is_text(&input) && text_is_utf8(input.head);
        const char *problem =
            is_utf8 ? "its format is not recognised" : "its format is not recognised; if it is text, save it as UTF-8";
        ok = input.head_size ? refuse_format(problem, &error)
                             : error_set(&error, "the file is empty; check that the tool finished writing it");
    } else if (ok && importer->grouping && (key || !importer->read)) {
        gather(batch, importer, &input, result.name, key);
    } else if (ok) {
        result.format = importer->name;
        const char *file = outcome.file = absolute_name(batch, &input);
        outcome.part = experiment_part(file, batch->arena);
        ok = open_sink(batch, file, &outcome, &error) && read_into(batch, importer, &input, outcome.sink, &error) &&
             finish_sink(batch, &outcome, &error);
    }
    input_close(&input);
    if (!ok)
        result.error = arena_copy(batch->arena, &error, 1, sizeof error);
    if (!ok || outcome.sink)
        add_result(batch, &result, &outcome);
    if (outcome.sink && importer->covers && files_is_directory(name) && !batch->forced && depth < DEPTH_LIMIT)
        import_entries(batch, name, importer, depth, &error); // the importer has reported a failure to list them
}

static bool attach(const Batch *batch, Store *store, const char *sealed, bool leads, ImportResult *result,
                   Error *error) {
    Attribute *assignments = ARENA_NEW(batch->arena, Attribute, batch->overrides.count);
    for (size_t i = 0; i < batch->overrides.count; i++)
        run_parse_assignment(batch->overrides.items[i], &assignments[i], batch->arena, error);
    return (leads ? edit_take_over : edit_attach)(store, sealed, result->target, assignments, batch->overrides.count,
                                                  &result->kept_profile, error);
}

// 0 if there is no such run, or it does not say.
static int target_ranks(const Batch *batch, Store *store) {
    Run run = run_blank();
    return batch->target && read_run(store, batch->arena, batch->target, &run) ? run.ranks : 0;
}

static bool is_part(const ImportOutcome *outcome) {
    return outcome->sealed && outcome->part.directory && sink_run_count(outcome->sink) == 1;
}

static bool is_same_scale(const Run *one, const Run *other) {
    return !one->ranks || !other->ranks || one->ranks == other->ranks;
}

// The run that an earlier command made of the file, at least `margin_s` after the file last changed. Else its id is 0.
static Run find_import(const Batch *batch, Store *store, const char *path, int margin_s) {
    struct stat status;
    Run run = run_blank();
    if (path && stat(path, &status) == 0)
        read_run(store, batch->arena, imported_from(store, path, status.st_ctime + margin_s), &run);
    return run;
}

// The run that an earlier command made of another file of the experiment, or 0. `leads` says that this one tells more.
static int64_t find_experiment(const Batch *batch, Store *store, const ImportOutcome *outcome, bool *leads) {
    const char *path = NULL;
    for (size_t order = 0; is_part(outcome) && (path = experiment_sibling(&outcome->part, order, batch->arena));
         order++) {
        const Run held = find_import(batch, store, path, 0);
        if (!held.id || !is_same_scale(&held, sink_last_run(outcome->sink)))
            continue;
        *leads = order > outcome->part.order;
        return order == outcome->part.order ? 0 : held.id;
    }
    return 0;
}

// Another release may have derived something else from the same file, which gave its run another hash.
static bool is_read_before(const Batch *batch, Store *store, const ImportOutcome *outcome, ImportResult *result) {
    const Run *own = sink_last_run(outcome->sink);
    const Run held = find_import(batch, store, sink_run_count(outcome->sink) == 1 ? outcome->file : NULL, 1);
    if (!held.id || held.wall_s != own->wall_s || batch->forced)
        return false;
    ARENA_PUSH(batch->arena, &result->runs, (Adoption){held.id, ADOPTED_KNOWN});
    return true;
}

static int64_t run_of(const ImportResult *result) {
    return !result || result->error ? 0 : result->runs.count ? result->runs.items[0].id : result->target;
}

static bool adopt(Batch *batch, Store *store, const ImportOutcome *outcome, ImportResult *result, Error *error) {
    const char *sealed = outcome->sealed;
    const int ranks = outcome->ranks ? target_ranks(batch, store) : 0;
    if (ranks && ranks != outcome->ranks)
        return error_set(error, "it has %d ranks, and run %" PRId64 " has %d; import it as a run of its own",
                         outcome->ranks, batch->target, ranks);
    bool leads = false;
    result->target = batch->target             ? batch->target
                     : run_of(outcome->leader) ? run_of(outcome->leader)
                                               : find_experiment(batch, store, outcome, &leads);
    const bool ok = result->target ? attach(batch, store, sealed, leads, result, error)
                                   : is_read_before(batch, store, outcome, result) ||
                                         store_adopt(store, sealed, batch->arena, &result->runs, error);
    if (ok && options_given(batch->options, "join"))
        batch->target = run_of(result);
    return ok;
}

// Each file of an experiment follows the one that tells most, unless their ranks show that they are of two executions.
static void find_leaders(Batch *batch) {
    ImportOutcome *outcomes = batch->outcomes.items;
    Names directories = {0};
    size_t *best = ARENA_NEW(batch->arena, size_t, batch->outcomes.count);
    for (size_t i = 0; i < batch->outcomes.count; i++) {
        if (!is_part(&outcomes[i]))
            continue;
        const size_t known = directories.count, at = names_add(&directories, batch->arena, outcomes[i].part.directory);
        if (at == known || outcomes[i].part.order < outcomes[best[at]].part.order)
            best[at] = i;
    }
    for (size_t i = 0; i < batch->outcomes.count; i++) {
        const size_t leader = is_part(&outcomes[i]) ? best[names_find(&directories, outcomes[i].part.directory)] : i;
        if (leader != i && is_same_scale(sink_last_run(outcomes[i].sink), sink_last_run(outcomes[leader].sink)))
            outcomes[i].leader = &batch->results->items[leader];
    }
}

// Only the store can add a file to a run, so the inbox gets the leader alone.
static bool publish_part(const ImportOutcome *outcome, ImportResult *result, Error *error) {
    result->same_as = outcome->leader ? outcome->leader->name : NULL;
    return outcome->leader || sink_publish(outcome->sink, error);
}

static bool adopt_all(Batch *batch, Error *error) {
    const bool publishes = options_given(batch->options, "publish");
    Store *store = NULL;
    find_leaders(batch);
    for (int follows = 0; follows <= 1; follows++)
        for (size_t i = 0; i < batch->outcomes.count; i++) {
            const ImportOutcome *outcome = &batch->outcomes.items[i];
            ImportResult *result = &batch->results->items[i];
            Error cause = {0};
            if (!outcome->sealed || follows != (outcome->leader != NULL))
                continue;
            if (!publishes && !store && !(store = store_open(batch->store_directory, error)))
                return false;
            if (!(publishes ? publish_part(outcome, result, &cause) : adopt(batch, store, outcome, result, &cause)))
                result->error = arena_copy(batch->arena, &cause, 1, sizeof cause);
        }
    store_close(store);
    return true;
}

static bool read_options(Batch *batch, Error *error) {
    const Options *options = batch->options;
    if (options->operands.count == 0)
        return error_usage(error, "import needs a file or a directory");
    if (options_given(options, "publish") && (options_given(options, "into") || options_given(options, "join")))
        return error_usage(error, "--publish cannot go with --into or --join, which change a run in the store");
    const char *format = options_text(options, "as"), *assignment = NULL;
    if (format && !(batch->forced = importer_named(format))) {
        refuse_format(arena_format(batch->arena, "--as %s: no such format", format), error);
        error->kind = ERROR_USAGE;
        return false;
    }
    batch->target = options_given(options, "into") ? (int64_t)options_number(options, "into") : 0;
    if (options_given(options, "app"))
        words_format(&batch->overrides, "app=%s", options_text(options, "app"));
    for (size_t i = 0; (assignment = options_item(options, "set", i)); i++)
        words_add(&batch->overrides, assignment);
    Run assigned = run_blank();
    for (size_t i = 0; i < batch->overrides.count; i++) {
        Attribute parsed = {0};
        if (!run_parse_assignment(batch->overrides.items[i], &parsed, batch->arena, error) ||
            (text_equal(parsed.key, "ranks") && !run_assign(&assigned, parsed.key, parsed.value, batch->arena, error)))
            return false;
    }
    batch->ranks = assigned.ranks;
    return true;
}

// A list of edges does not say how many ranks were silent, but the run that it is added to does.
static bool expect_target_ranks(Batch *batch, Error *error) {
    if (!batch->target || batch->ranks || batch->gatherings.count == 0)
        return true;
    Store *store = store_open(batch->store_directory, error);
    if (!store)
        return false;
    const int ranks = target_ranks(batch, store);
    for (size_t i = 0; i < batch->gatherings.count; i++)
        batch->gatherings.items[i].group.ranks = ranks;
    store_close(store);
    return true;
}

bool import_files(const char *store_directory, const Options *options, Arena *arena, ImportResults *results,
                  Error *error) {
    *results = (ImportResults){0};
    Batch batch = {.store_directory = store_directory, .options = options, .arena = arena, .results = results};
    bool ok = read_options(&batch, error);
    for (size_t i = 0; ok && i < options->operands.count && !task_cancelled(); i++)
        import_path(&batch, options->operands.items[i], 0);
    ok = ok && task_check(error) && expect_target_ranks(&batch, error);
    for (size_t i = 0; ok && i < batch.gatherings.count; i++)
        end_gathering(&batch, &batch.gatherings.items[i]);
    ok = ok && task_check(error) && adopt_all(&batch, error);
    for (size_t i = 0; i < batch.outcomes.count; i++)
        sink_close(batch.outcomes.items[i].sink);
    for (size_t i = 0; i < batch.gatherings.count; i++)
        doubts_free(&batch.gatherings.items[i].group.doubts);
    words_free(&batch.overrides);
    return ok;
}
