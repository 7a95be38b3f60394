#include "collectors/record/record_finish.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/process/spawn.h"
#include "base/text.h"
#include "collectors/record/child.h"
#include "collectors/record/exec.h"
#include "collectors/record/node/node.h"
#include "collectors/record/readers/readers.h"
#include "collectors/record/recorder.h"

enum { READ_TRIES = 3, PASS_LIMIT = 100000 }; // a late node or another finisher may replace files that are being read

const char *recorder_command_line(const Recording *recording) {
    Buffer line = {0};
    words_join(&line, recording->command);
    return buffer_into_arena(&line, recording->arena);
}

// Launchers also look in the working directory.
static const char *locate(const char *program, Arena *arena) {
    const char *found = spawn_find(program, arena);
    char *real = realpath(found ? found : program, NULL);
    const char *path = arena_text(arena, real ? real : program);
    free(real);
    return path;
}

void recorder_describe(const Recorder *recorder, Buffer *manifest) {
    const Recording *recording = &recorder->recording;
    Words options = {0};
    for (size_t i = 0; i < recording->options->values.count; i++) {
        const OptionValue *value = &recording->options->values.items[i];
        const Option *option = value->option;
        if (text_equal(option->name, "set") || options_find(&(Options){.tables = {measurement_options}}, option->name))
            words_format(&options, option->kind == OPTION_FLAG ? "--%s" : "--%s=%s", option->name, value->text);
    }
    manifest_add_words(manifest, "command", recording->command);
    manifest_add_words(manifest, "record_options", &options);
    words_free(&options);
    char *directory = getcwd(NULL, 0);
    const char *const texts[][2] = {
        {"directory", directory},
        {"named", options_text(recording->options, "app")},
        {"app", recorder->launch.app},
        {"program", locate(recorder->launch.program, recording->arena)},
        {"host", node_name()},
        {"cluster", getenv("SLURM_CLUSTER_NAME")},
        {"modules", getenv("LOADEDMODULES")},
        {"ld_preload", getenv("LD_PRELOAD")},
        {"survey", recording->answer},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        manifest_add_text(manifest, texts[i][0], texts[i][1]);
    free(directory);
    buffer_format(manifest, "passes=%zu\nresumable=%d\n", recording->passes.count,
                  recorder->request->runs->is_resumable);
}

static Manifest read_manifest(const char *path, Arena *arena) {
    return manifest_read(arena_format(arena, "%s/" RUN_DIRECTORY_MANIFEST, path), arena);
}

static size_t pass_count_of(const Manifest *manifest) {
    return (size_t)fmin(fmax(manifest_number(manifest, "passes"), 1), PASS_LIMIT);
}

bool record_has_ended(const char *path, Arena *arena) {
    const Manifest manifest = read_manifest(path, arena);
    for (size_t i = 0; i < pass_count_of(&manifest); i++) {
        const Attempts attempts = run_directory_attempts(path, i, arena);
        if (!run_directory_success(&attempts))
            return attempts.count && attempts.items[0].has_run;
    }
    return true;
}

// Nobody saw the command end, but its processes have said how they did.
static void infer_end(Pass *pass) {
    const Spool *spool = &pass->spool;
    bool has_ended = spool->processes.count > 0 && !spool->running_root_count;
    for (size_t i = 0; i < spool->processes.count; i++) {
        const Process *process = &spool->processes.items[i];
        has_ended &= process->header->has_ended || process->is_replaced;
    }
    pass->status = has_ended ? spool->root_status : CHILD_SIGNALLED + SIGKILL;
    pass->has_run = spool->processes.count > 0;
}

// One that succeeded, or else the newest.
static bool load_pass(const Finishing *finishing, size_t index, Pass *pass, Error *error) {
    const Attempts attempts = run_directory_attempts(finishing->path, index, finishing->arena);
    if (!attempts.count)
        return true;
    for (size_t i = 0; finishing->latest && i < attempts.count; i++)
        if (text_equal(finishing->latest->directory, attempts.items[i].directory))
            attempts.items[i] = *finishing->latest;
    const Pass *success = run_directory_success(&attempts), *chosen = success ? success : attempts.items;
    pass->directory = chosen->directory;
    pass->started = chosen->started;
    pass->has_run = chosen->has_run;
    pass->was_stopped = chosen->was_stopped;
    pass->was_queued = chosen->was_queued;
    pass->status = chosen->status;
    pass->elapsed_s = chosen->elapsed_s;
    pass->ended_at = chosen->ended_at;
    pass->cpu_s = chosen->cpu_s;
    if (!spool_read(pass->directory, finishing->arena, &pass->spool, error))
        return false;
    // A wrapper such as valgrind may outlive the program, so only the first pass can be judged by its processes.
    if (!pass->has_run && index == 0)
        infer_end(pass);
    pass->has_run &= exec_check(pass->directory, &(int){0}, &(Error){0});
    return true;
}

static bool load(Finishing *finishing, const Manifest *manifest, Options *options, Recording *recording, Error *error) {
    Arena *arena = finishing->arena;
    Words words = {0};
    manifest_words(manifest, "record_options", &words);
    manifest_words(manifest, "command", &options->operands);
    const char *survey = manifest_text(manifest, "survey", arena);
    *recording = (Recording){.options = options,
                             .command = &options->operands,
                             .arena = arena,
                             .answer = *survey ? survey : NULL,
                             .program = manifest_text(manifest, "program", arena),
                             .store_directory = finishing->store_directory,
                             .planned_count = pass_count_of(manifest)};
    bool ok = options_parse(options, words.items, words.count, false, error) && recorder_plan(recording, error);
    words_free(&words);
    finishing->finished_count = 0;
    for (size_t i = 0; ok && i < recording->passes.count; i++) {
        Pass *pass = &recording->passes.items[i];
        ok = load_pass(finishing, i, pass, error);
        finishing->finished_count += pass->has_run && !pass->status;
    }
    if (ok)
        pass_extend_killed(recording->passes.items, manifest_text(manifest, "host", arena));
    return ok;
}

// A simulation that fails says nothing against the run; a counter pass that is missing leaves it partial.
static bool is_unfinished(const Recording *recording) {
    for (size_t i = 0; i < recording->passes.count; i++) {
        const Pass *pass = &recording->passes.items[i];
        if (!pass->has_run || pass->status)
            return !i || !pass->has_run || pass->was_stopped || recording->answer;
    }
    return recording->passes.count < recording->planned_count;
}

// The same attempts can make a partial run and later a whole one, if the plan was not known at first.
static const char *name_by_attempts(const Recording *recording) {
    Hash hash = {is_unfinished(recording)};
    for (const Pass *pass = recording->passes.items; pass < recording->passes.items + recording->passes.count; pass++)
        if (pass->has_run)
            hash_add_text(&hash, arena_format(recording->arena, "%s %.6f %d", files_base_name(pass->directory),
                                              pass->started, pass->status));
    const HashText hex = hash_hex(&hash);
    return arena_format(recording->arena, "%.8s-%.4s-8%.3s-8%.3s-%.12s", hex.text, hex.text + 8, hex.text + 13,
                        hex.text + 17, hex.text + 20);
}

static void describe(const Manifest *manifest, Run *run, Sink *sink, Arena *arena) {
    static const char *const lines[] = {"command", "record_options"}, *const texts[] = {"directory", "modules",
                                                                                        "ld_preload"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        if (*manifest_get(manifest, lines[i]))
            sink_set(sink, lines[i], manifest_get(manifest, lines[i]));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*manifest_text(manifest, texts[i], arena))
            sink_set(sink, texts[i], manifest_text(manifest, texts[i], arena));
    // By its cluster, so that runs on different nodes form one series.
    const char *cluster = manifest_text(manifest, "cluster", arena), *host = manifest_text(manifest, "host", arena);
    run->machine = *cluster ? cluster : arena_slice(arena, host, strcspn(host, "."));
    run->app = manifest_text(manifest, "app", arena);
}

static bool override(const Manifest *manifest, const Options *options, Sink *sink, Arena *arena, Error *error) {
    const char *name = manifest_text(manifest, "named", arena);
    for (size_t i = 0; options_item(options, "set", i); i++)
        if (!sink_override(sink, options_item(options, "set", i), error))
            return false;
    return !*name || sink_override(sink, arena_format(arena, "app=%s", name), error);
}

static void write_run(Finishing *finishing, const Manifest *manifest, const Recording *recording, Sink *sink) {
    Arena *arena = finishing->arena;
    const Pass *first = recording->passes.items;
    Run *run = sink_begin_run(sink, "record");
    run->uuid = name_by_attempts(recording);
    describe(manifest, run, sink, arena);
    Reading reading = {first,
                       &first->spool,
                       run,
                       sink,
                       arena,
                       .warnings = &finishing->warnings,
                       .program = recording->program,
                       .host = manifest_text(manifest, "host", arena),
                       .later_pass_count = recording->passes.count - 1};
    readers_all(&reading);
    for (const Measurement *const *measurement = measurements; *measurement; measurement++)
        if ((*measurement)->read)
            (*measurement)->read(recording, run, sink);
    const char *replaced = run_directory_partial(finishing->path, arena);
    if (replaced) // the store removes those runs when it adopts this one
        sink_set(sink, "resumes", replaced);
    if (is_unfinished(recording) && run->status == RUN_COMPLETE)
        run->status = RUN_PARTIAL;
    if (is_unfinished(recording) && finishing->finished_count)
        sink_note(sink, "counters", "The finished passes are kept: add --resume to the same command to run the rest.");
    if (finishing->was_killed && !first->ended_at && first->status)
        sink_note(sink, "", "The recording itself was killed. This run was made later, from what the nodes had saved.");
    finishing->run = *run;
    sink_end_run(sink);
}

// Streams the run into the sink, and changes no file. A pass that is still running counts as far as it has come.
// False if the files changed meanwhile.
static bool read_into(Finishing *finishing, Options *options, Recording *recording, Sink *sink, Error *error) {
    const Manifest manifest = read_manifest(finishing->path, finishing->arena);
    finishing->run = run_blank();
    finishing->run.uuid = NULL;
    words_free(&finishing->warnings);
    if (!load(finishing, &manifest, options, recording, error) ||
        !override(&manifest, options, sink, finishing->arena, error))
        return false;
    if (recording->passes.items[0].has_run)
        write_run(finishing, &manifest, recording, sink);
    for (size_t i = 0; i < recording->passes.count; i++)
        if (!spool_files_are_unchanged(&recording->passes.items[i].spool.files))
            return error_set(error, "the files in %s changed while they were read", finishing->path);
    return true;
}

// The attempts that failed are in the partial run. Those of other tasks may be running.
static bool release(const Finishing *finishing, const Recording *recording, Error *error) {
    const Manifest manifest = read_manifest(finishing->path, finishing->arena);
    const bool is_resumable = manifest_number(&manifest, "resumable") > 0, is_done = !is_unfinished(recording);
    if (is_done || (!is_resumable && !finishing->is_only_silent)) {
        run_directory_clear(finishing->path, is_done && is_resumable);
        return true;
    }
    if (finishing->run.uuid && !run_directory_add_partial(finishing->path, finishing->run.uuid, error))
        return false;
    for (size_t i = 0; !finishing->is_only_silent && i < recording->passes.count; i++) {
        const Pass *pass = &recording->passes.items[i];
        if (pass->directory && (pass->has_run ? pass->status != 0 : finishing->was_killed))
            run_directory_remove_attempt(pass->directory);
        else if (pass->has_run && !pass->ended_at) // so that --resume finds it finished
            run_directory_note_status(pass, &(Error){0});
    }
    return true;
}

bool record_finish(Finishing *finishing, Error *error) {
    bool ok = false, is_read = false;
    for (int i = 0; i < READ_TRIES && !is_read; i++) {
        Options options = {.tables = {record_options, measurement_options}};
        Recording recording = {0};
        Sink *sink = sink_open(finishing->store_directory, error);
        is_read = !sink || read_into(finishing, &options, &recording, sink, error);
        if (!files_exists(finishing->path)) { // another process has finished it
            finishing->run.uuid = NULL;
            ok = is_read = true;
        } else if (sink && is_read) {
            ok = (!finishing->run.uuid || sink_publish(sink, error)) && release(finishing, &recording, error);
        }
        sink_close(sink);
        options_free(&options);
    }
    if (ok)
        error->kind = ERROR_NONE;
    return ok;
}
