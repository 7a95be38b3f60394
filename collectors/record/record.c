#include "collectors/record/record.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/record/child.h"
#include "collectors/record/record_finish.h"
#include "collectors/record/recorder.h"

void recorder_say(const Recorder *recorder, const char *text) {
    recorder->request->listener->progress(recorder->request->listener->context, text);
}

PassSetting recorder_setting(const Recorder *recorder) {
    return (PassSetting){&recorder->recording, &recorder->launch, recorder->request->store_directory,
                         recorder->request->input_start, recorder->request->runs->is_resumable};
}

double recorder_remaining_seconds(const Recorder *recorder, size_t index) {
    const Recording *recording = &recorder->recording;
    double count = (double)recording->passes.count * (recorder->repeat_count - recorder->repeat - 1);
    for (size_t i = 0; i < recording->passes.count; i++)
        count += recording->passes.items[i].is_slow ? (double)NAN : i >= index && !recording->passes.items[i].has_run;
    return count * recorder->pass_s;
}

static void learn_pass_time(Recorder *recorder) {
    double total_s = 0, count = 0;
    for (size_t i = 0; i < recorder->recording.passes.count; i++) {
        const Pass *pass = &recorder->recording.passes.items[i];
        total_s += pass->has_run && !pass->is_slow ? pass->elapsed_s : 0;
        count += pass->has_run && !pass->is_slow;
    }
    if (count > 0)
        recorder->pass_s = total_s / count;
}

static void announce(const Recorder *recorder, size_t index) {
    const Recording *recording = &recorder->recording;
    Buffer text = {0};
    if (recorder->request->title)
        buffer_add(&text, recorder->request->title);
    if (recorder->repeat_count > 1) {
        buffer_separate(&text, ", ");
        buffer_format(&text, "repeat %d of %d", recorder->repeat + 1, recorder->repeat_count);
    }
    if (recording->passes.count > 1) {
        const char *purpose = recording->passes.items[index].purpose;
        buffer_separate(&text, ", ");
        buffer_format(&text, "pass %zu of %zu: %s", index + 1, recording->passes.count, purpose ? purpose : "timing");
        const double remaining_s = recorder_remaining_seconds(recorder, index);
        if (!isnan(remaining_s) && recorder->request->share_count == 1)
            buffer_format(&text, "; about %s left", number_seconds(remaining_s).text);
    }
    if (text.length)
        recorder_say(recorder, buffer_text(&text));
    buffer_free(&text);
}

static const char *run_path(const Recorder *recorder) {
    return job_runs_path(recorder->request->runs, recorder->request->first_run + (size_t)recorder->repeat);
}

bool recorder_select(Recorder *recorder, int repeat) {
    recorder->repeat = repeat;
    return !job_runs_is_stored(recorder->request->runs, recorder->request->first_run + (size_t)repeat);
}

void recorder_recall_passes(Recorder *recorder, Arena *arena) {
    const char *path = run_path(recorder);
    recorder->finished_count = 0;
    for (size_t i = 0; i < recorder->recording.passes.count; i++) {
        Pass *pass = &recorder->recording.passes.items[i];
        const Attempts attempts = path && !pass->has_run ? run_directory_attempts(path, i, arena) : (Attempts){0};
        const Pass *success = run_directory_success(&attempts);
        if (success) {
            pass->has_run = true;
            pass->elapsed_s = success->elapsed_s;
            pass->directory = success->directory;
        }
        recorder->finished_count += pass->has_run && !pass->status;
    }
    learn_pass_time(recorder);
}

static bool attempt_pass(Recorder *recorder, size_t index, Arena *arena, Error *error) {
    Pass *pass = &recorder->recording.passes.items[index];
    announce(recorder, index);
    if (recorder->request->environment)
        words_add(&pass->environment, recorder->request->environment);
    const PassSetting setting = recorder_setting(recorder);
    const bool ok = run_directory_add_attempt(run_path(recorder), index, pass, arena, error) &&
                    pass_run(&setting, pass, arena, error);
    words_free(&pass->environment);
    words_free(&pass->wrapper);
    if (!ok && pass->directory)
        run_directory_remove_attempt(pass->directory);
    learn_pass_time(recorder);
    return ok;
}

// Sets `latest` to the last pass that it has run, if any.
static bool run_passes(Recorder *recorder, const Pass **latest, Arena *arena, Error *error) {
    const RecordRequest *request = recorder->request;
    const size_t count = recorder->recording.passes.count;
    Pass *passes = recorder->recording.passes.items;
    for (size_t i = 0; i < count; i++) {
        passes[i].has_run = passes[i].was_stopped = false;
        passes[i].status = 0;
        passes[i].directory = NULL;
        passes[i].spool = (Spool){0};
    }
    recorder_recall_passes(recorder, arena);
    if (recorder->finished_count && request->share_count == 1)
        recorder_say(recorder,
                     arena_format(arena, "resuming: %zu of %zu passes are done", recorder->finished_count, count));
    for (size_t i = request->share; i < count && !recorder->status; i += request->share_count) {
        if (passes[i].has_run)
            continue;
        if (i && child_stop_signal()) {
            recorder->status = CHILD_SIGNALLED + child_stop_signal();
            break;
        }
        // A later pass may depend on what the first has found, such as MPI.
        if (i && passes[0].has_run && !passes[0].spool.processes.count)
            spool_read(passes[0].directory, arena, &passes[0].spool, &(Error){0});
        const bool ok = attempt_pass(recorder, i, arena, error);
        recorder->status = passes[i].status;
        if (!ok)
            return false;
        *latest = &passes[i];
    }
    recorder_recall_passes(recorder, arena); // other tasks may have finished theirs meanwhile
    return true;
}

// Of the tasks that share a run, the last to finish stores it; one that fails stores what there is.
static bool is_to_finish(const Recorder *recorder) {
    return recorder->request->share_count == 1 || recorder->status ||
           recorder->finished_count == recorder->recording.passes.count;
}

// The job has done its work whatever becomes of this, so a failure is only said. False if the run is left waiting.
static bool finish(const Recorder *recorder, const Pass *latest, Arena *arena) {
    const RecordListener *listener = recorder->request->listener;
    Finishing finishing = {recorder->request->store_directory, run_path(recorder), latest, .arena = arena};
    Error error = {0};
    const bool ok = record_finish(&finishing, &error);
    for (size_t i = 0; ok && listener->warn && i < finishing.warnings.count; i++)
        listener->warn(listener->context, finishing.warnings.items[i]);
    words_free(&finishing.warnings);
    if (!ok)
        recorder_say(recorder,
                     arena_format(arena, "the run is not stored yet, but its data are kept for the next command: %s",
                                  error.message));
    else if (finishing.run.uuid)
        listener->published(listener->context, &finishing.run);
    return ok;
}

static bool record_once(Recorder *recorder, Error *error) {
    const RecordRequest *request = recorder->request;
    const char *path = run_path(recorder);
    Arena arena = {0};
    Buffer manifest = {0};
    recorder_describe(recorder, &manifest);
    const char *link = run_directory_open(request->store_directory, request->runs->job.id, path, &manifest,
                                          request->share_count > 1, &arena, error);
    const Pass *latest = NULL;
    const bool ok = link && run_passes(recorder, &latest, &arena, error);
    if (!ok && !recorder->finished_count && !latest && request->share_count == 1 &&
        !run_directory_partial(path, &arena))
        run_directory_clear(path, false);
    // Passes that ended before another could not start still make a run.
    if (link && (!(ok ? is_to_finish(recorder) : latest != NULL) || finish(recorder, latest, &arena)))
        unlink(link);
    buffer_free(&manifest);
    arena_free(&arena);
    return ok;
}

// Tasks of an array agree on the plan that the first of them has made.
static bool begin(Recorder *recorder, Error *error) {
    const RecordRequest *request = recorder->request;
    Recording *recording = &recorder->recording;
    if (!job_runs_begin(request->runs, request->arguments, recording->passes.count > 1, error))
        return false;
    if (!recording->answer)
        return true;
    recording->answer = job_runs_offer_survey(request->runs, recording->answer, error);
    return recording->answer && recorder_plan(recording, error);
}

bool record_runs(const RecordRequest *request, int *status, Error *error) {
    Arena arena = {0};
    Recorder recorder;
    child_catch_signals();
    bool ok = recorder_open(&recorder, request, &arena, error) && begin(&recorder, error);
    if (ok && recorder.recording.passes.count > 1)
        recorder.pass_s =
            request->listener->recall(request->listener->context, recorder_command_line(&recorder.recording));
    for (int repeat = request->first_repeat; ok && repeat < request->end_repeat && !recorder.status; repeat++) {
        if (!recorder_select(&recorder, repeat))
            continue;
        if (child_stop_signal())
            recorder.status = CHILD_SIGNALLED + child_stop_signal();
        else
            ok = record_once(&recorder, error);
    }
    *status = recorder.status;
    arena_free(&arena);
    return ok;
}
