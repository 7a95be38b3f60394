#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/number.h"
#include "base/process/spawn.h"
#include "base/text.h"
#include "collectors/record/child.h"
#include "collectors/record/exec.h"
#include "collectors/record/recorder.h"

const Option record_options[] = {
    {"app", OPTION_TEXT, "NAME", .help = "name the run, instead of naming it after the program"},
    {"set", OPTION_LIST, "KEY=VALUE", .help = "set a field or tag of the run, such as problem=small"},
    {"repeat", OPTION_INTEGER, "N", "1", "run the command N times, as N runs", .minimum = 1, .maximum = 10000},
    {"spool", OPTION_TEXT, "DIR",
     .help = "keep the event logs under DIR on each node, instead of in its temporary space"},
    {"dry-run", OPTION_FLAG, .help = "show the passes and their cost, without running the program"},
    {"resume", OPTION_FLAG,
     .help = "run only the points, repeats and passes that are missing; give the same command and options, in the "
             "same directory"},
    {"background", OPTION_FLAG, .help = "run as a job, which outlives the terminal; `perfkin jobs` follows it"},
    {"wait", OPTION_FLAG, .help = "return only when the job has ended and its runs are in the store"},
    {"part", OPTION_INTEGER, "N", .help = "in a job array's script: do only this task's part", .maximum = 1e9},
    {"shares", OPTION_INTEGER, "N", "1", "in a job array's script: how many tasks share the passes of a run",
     .minimum = 1, .maximum = 1e6},
    {0},
};

static bool check_assignments(const Options *options, Arena *arena, Error *error) {
    for (size_t i = 0; options_item(options, "set", i); i++)
        if (!run_parse_assignment(options_item(options, "set", i), &(Attribute){0}, arena, error))
            return false;
    return !options_given(options, "app") ||
           run_parse_assignment(arena_format(arena, "app=%s", options_text(options, "app")), &(Attribute){0}, arena,
                                error);
}

static bool read_options(Recorder *recorder, const Options *options, Arena *arena, Error *error) {
    Recording *recording = &recorder->recording;
    *recording = (Recording){.options = options, .command = &options->operands, .arena = arena};
    if (!options->operands.count)
        return error_usage(error, "record needs a command, as in: perfkin record -- mpirun -n 4 ./app");
    if (!check_assignments(options, arena, error) ||
        !launcher_parse(recording->command, arena, &recorder->launch, error))
        return false;
    char *probe = exec_find_probe(error);
    if (!probe)
        return false;
    free(probe);
    recording->program = recorder->launch.program;
    recorder->repeat_count = (int)options_number(options, "repeat");
    return true;
}

bool recorder_plan(Recording *recording, Error *error) {
    recording->passes.count = recording->environment.count = 0;
    ARENA_PUSH(recording->arena, &recording->passes, (Pass){0});
    for (const Measurement *const *measurement = measurements; *measurement; measurement++)
        if ((*measurement)->plan && !(*measurement)->plan(recording, error))
            return false;
    return true;
}

bool record_check(const Options *options, Error *error) {
    Arena arena = {0};
    Recorder recorder = {0};
    const bool ok = read_options(&recorder, options, &arena, error) && recorder_plan(&recorder.recording, error);
    arena_free(&arena);
    return ok;
}

bool record_find_programs(const Words *command, bool knows_path, int *status, Error *error) {
    Arena arena = {0};
    Launch launch;
    bool ok = launcher_parse(command, &arena, &launch, error);
    for (int is_first = 1; ok && is_first >= 0; is_first--) {
        const char *program = is_first ? command->items[0] : launch.program;
        const bool has_path = strchr(program, '/') != NULL;
        if ((!has_path && !knows_path) || (!is_first && launch.moves_search))
            continue;
        // Launchers also look in the working directory.
        ok = spawn_exists(program) ||
             (program != command->items[0] && access(program, X_OK) == 0 && !files_is_directory(program));
        if (!ok)
            *status = exec_explain(program, has_path && files_exists(program) ? EACCES : ENOENT, error);
    }
    arena_free(&arena);
    return ok;
}

// A launcher reads ahead in its standard input, which belongs to the program.
static bool run_without_input(const Words *command, const Words *typed, Pass *pass, Error *error) {
    const int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (input >= 0 && nothing >= 0)
        dup2(nothing, STDIN_FILENO);
    const bool ok = child_run(command, typed, pass, error);
    if (input >= 0) {
        dup2(input, STDIN_FILENO);
        close(input);
    }
    if (nothing >= 0)
        close(nothing);
    return ok;
}

static bool ask_here(Recording *recording, const Measurement *measurement, const char *question, Error *error) {
    Buffer answer = {0};
    const bool ok = measurement->answer(question, &answer, error);
    recording->answer = buffer_into_arena(&answer, recording->arena);
    return ok;
}

static bool ask_node(Recorder *recorder, const Measurement *measurement, const char *question, Error *error) {
    Recording *recording = &recorder->recording;
    const char *inbox = arena_format(recording->arena, "%s/inbox", recorder->request->store_directory);
    Pass pass = {.directory = owner_draft_path(inbox, recording->arena), .is_silent = true};
    if (!files_make_directory(inbox, error))
        return false;
    if (mkdir(pass.directory, 0700) != 0)
        return error_errno(error, "cannot create a directory in %s", inbox);
    Words command = {0};
    const PassSetting setting = recorder_setting(recorder);
    pass_build_command(&setting, &pass, &command);
    bool ok = exec_write_question(pass.directory, measurement, question, error) &&
              run_without_input(&command, recording->command, &pass, error);
    recording->answer = exec_read_answer(pass.directory, recording->arena);
    files_remove_tree(pass.directory);
    words_free(&command);
    if (ok && child_stop_signal()) {
        pass.status = CHILD_SIGNALLED + child_stop_signal();
        ok = error_set(error, "stopped while planning the passes");
    }
    recorder->status = ok ? 0 : pass.status;
    if (ok && !recording->answer) {
        ok = ask_here(recording, measurement, question, error);
        if (ok)
            recorder_say(recorder, "no plan came back through the launcher, so the passes were planned on this host");
    }
    return ok;
}

// A resumed recording keeps its plan, whichever node it has now.
static bool plan_on_node(Recorder *recorder, Error *error) {
    Recording *recording = &recorder->recording;
    recording->answer = job_runs_survey(recorder->request->runs);
    for (const Measurement *const *measurement = measurements; *measurement && !recording->answer; measurement++) {
        const char *question = (*measurement)->ask ? (*measurement)->ask(recording) : NULL;
        if (question && !(recorder->request->plans_here ? ask_here(recording, *measurement, question, error)
                                                        : ask_node(recorder, *measurement, question, error)))
            return false;
    }
    return !recording->answer || recorder_plan(recording, error);
}

bool recorder_open(Recorder *recorder, const RecordRequest *request, Arena *arena, Error *error) {
    *recorder = (Recorder){.request = request, .pass_s = NAN};
    return read_options(recorder, request->options, arena, error) && recorder_plan(&recorder->recording, error) &&
           plan_on_node(recorder, error);
}

static const char *describe_cost(const Recorder *recorder) {
    Arena *arena = recorder->recording.arena;
    const size_t repeats_left = (size_t)(recorder->repeat_count - recorder->repeat);
    const size_t count = recorder->recording.passes.count * repeats_left - recorder->finished_count;
    const char *cost = arena_format(arena, "Cost: %zu execution%s of the command", count, text_plural(count));
    const double remaining_s = recorder_remaining_seconds(recorder, 0);
    if (isnan(recorder->pass_s))
        return arena_format(arena, "%s. Record it once without --counters for an estimate of the time.", cost);
    if (isnan(remaining_s))
        return arena_format(arena, "%s, which took %s before; simulation takes tens of times as long.", cost,
                            number_seconds(recorder->pass_s).text);
    return arena_format(arena, "%s, about %s, estimated from %s for each in earlier runs.", cost,
                        number_seconds(remaining_s).text, number_seconds(recorder->pass_s).text);
}

static void show_plan(const Recorder *recorder) {
    const Recording *recording = &recorder->recording;
    const RecordListener *listener = recorder->request->listener;
    Arena *arena = recording->arena;
    for (size_t i = 0; i < recording->passes.count; i++) {
        const Pass *pass = &recording->passes.items[i];
        const char *content = pass->content ? pass->content : pass->purpose ? pass->purpose : "timing";
        listener->show(listener->context, arena_format(arena, "pass %zu of %zu%s: %s", i + 1, recording->passes.count,
                                                       pass->has_run ? " (done)" : "", content));
    }
    for (size_t i = 0; i < recording->remarks.count; i++)
        listener->show(listener->context, recording->remarks.items[i]);
    listener->show(listener->context, describe_cost(recorder));
}

bool record_show_plan(const RecordRequest *request, int *status, Error *error) {
    Arena arena = {0};
    Recorder recorder;
    const bool ok = recorder_open(&recorder, request, &arena, error);
    if (ok) {
        recorder.pass_s =
            request->listener->recall(request->listener->context, recorder_command_line(&recorder.recording));
        for (int repeat = 0; !recorder_select(&recorder, repeat) && repeat + 1 < recorder.repeat_count;)
            repeat++;
        recorder_recall_passes(&recorder, &arena);
        show_plan(&recorder);
    }
    *status = recorder.status;
    arena_free(&arena);
    return ok;
}

bool record_count_passes(const RecordRequest *request, RecordPasses *passes, Error *error) {
    Arena arena = {0};
    Recorder recorder;
    const bool ok = recorder_open(&recorder, request, &arena, error);
    *passes = (RecordPasses){.count = recorder.recording.passes.count};
    for (size_t i = 0; ok && i < passes->count; i++)
        passes->has_slow |= recorder.recording.passes.items[i].is_slow;
    arena_free(&arena);
    return ok;
}
