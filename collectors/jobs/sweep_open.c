#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/jobs/launch.h"
#include "collectors/jobs/sweep_run.h"
#include "store/jobs.h"

static const char *filled(const char *word, const SweepPoint *point, Arena *arena) {
    Buffer text = {0};
    sweep_fill(&text, word, point);
    return buffer_into_arena(&text, arena);
}

static void tag(Options *options, const char *key, const char *value, Arena *arena) {
    options_set(options, "set", arena_format(arena, "%s=%s", key, value), &(Error){0});
}

// Points must differ in their problem, or they would pass for repeats of each other.
static const char *name_problem(const Options *options, const SweepPoint *point, Arena *arena) {
    const char *given = NULL, *assignment = NULL;
    for (size_t i = 0; (assignment = options_item(options, "set", i)); i++)
        if (text_starts(assignment, "problem="))
            given = assignment + strlen("problem=");
    if (!given)
        return point->problem + (text_starts(point->problem, "problem=") ? strlen("problem=") : 0);
    const char *own = filled(given, point, arena);
    return text_equal(own, given) && point->problem[0] ? arena_format(arena, "%s %s", given, point->problem) : own;
}

static void fill_options(const Options *from, const SweepPoint *point, Options *to, Arena *arena) {
    words_free(&to->operands);
    sweep_fill_command(&to->operands, &from->operands, point);
    options_set(to, "set", NULL, &(Error){0});
    tag(to, "scaling", sweep_is_weak(from) ? "weak" : "strong", arena);
    if (point->curve[0])
        tag(to, "curve", point->curve, arena);
    for (size_t i = 0; i < point->values.count; i++) {
        const Attribute *value = &point->values.items[i];
        if (!text_equal(value->key, "ranks") && !text_equal(value->key, "threads")) // the run has them as measured
            tag(to, value->key, value->value, arena);
    }
    for (size_t i = 0; options_item(from, "set", i); i++)
        options_set(to, "set", filled(options_item(from, "set", i), point, arena), &(Error){0});
    tag(to, "problem", name_problem(from, point, arena), arena);
    if (options_given(from, "app"))
        options_set(to, "app", filled(options_text(from, "app"), point, arena), &(Error){0});
}

static bool prepare_points(Sweep *sweep, Error *error) {
    SweepPoints points;
    if (!sweep_points(&sweep->options, &sweep->arena, &points, error))
        return false;
    sweep->points = points;
    sweep->point_options = ARENA_NEW(&sweep->arena, Options, points.count);
    for (size_t i = 0; i < points.count; i++) {
        options_copy(&sweep->point_options[i], &sweep->options);
        if (sweep->is_sweep)
            fill_options(&sweep->options, &points.items[i], &sweep->point_options[i], &sweep->arena);
        if (!record_check(&sweep->point_options[i], error))
            return false;
    }
    return true;
}

// The same for all tasks of one submission. A job of perfkin's may be several arrays of Slurm's, while an array that
// was submitted by hand is a job for each task, whose Slurm id is ARRAY_TASK.
static const char *name_array(const char *store_directory, Arena *arena) {
    int64_t number = 0;
    Job job;
    if (job_directory() && number_parse_integer(files_base_name(job_directory()), &number) &&
        jobs_read_stored(store_directory, number, arena, &job) && !strchr(job.slurm_id, '_'))
        return arena_format(arena, "job-%" PRId64, number);
    const char *id = getenv("SLURM_ARRAY_JOB_ID");
    return arena_format(arena, "slurm-%s", id ? files_base_name(id) : "none");
}

static bool check_part(const Sweep *sweep, Error *error) {
    const double count =
        (double)(sweep->points.count * sweep->repeat_count) * options_number(&sweep->options, "shares");
    if (!options_given(&sweep->options, "part"))
        return !options_given(&sweep->options, "shares") || error_usage(error, "--shares needs --part");
    return options_number(&sweep->options, "part") < count ||
           error_usage(error, "--part goes from 0 to %.0f for this command", count - 1);
}

static const char *mark_in(const Sweep *sweep, int64_t job_id, Arena *arena) {
    return arena_format(arena, "%s/jobs/%" PRId64 "/measures-%s", sweep->store_directory, job_id, sweep->resume.key);
}

void sweep_hand_over(Sweep *sweep, int64_t job_id) {
    files_replace(mark_in(sweep, job_id, &sweep->arena), "", 0, &(Error){0});
}

// A queued job holds no lock yet.
static bool refuse_active_job(Sweep *sweep, Error *error) {
    const JobList jobs = job_directory() ? (JobList){0} : jobs_read_all(sweep->store_directory, &sweep->arena);
    for (size_t i = 0; i < jobs.count; i++) {
        const Job *job = &jobs.items[i];
        if (jobs_is_active(job) && files_exists(mark_in(sweep, job->id, &sweep->arena)))
            return error_set(
                error, "job %" PRId64 " is still %s with this command; wait for it, or `perfkin cancel %" PRId64 "`",
                job->id, jobs_state_name(job->state), job->id);
    }
    return true;
}

bool sweep_open(Sweep *sweep, Error *error) {
    const Options *options = &sweep->options;
    const bool is_task = options_given(options, "part");
    sweep->is_sweep = options_find(options, "vary") != NULL;
    sweep->repeat_count = (size_t)options_number(options, "repeat");
    sweep->resume = resume_for(sweep->store_directory, options,
                               is_task ? name_array(sweep->store_directory, &sweep->arena) : NULL, &sweep->arena);
    if (!prepare_points(sweep, error) || !check_part(sweep, error))
        return false;
    if (!options_given(options, "resume"))
        return true;
    if ((!is_task && !refuse_active_job(sweep, error)) || !resume_find(&sweep->resume, error))
        return false;
    sweep->is_resumed = sweep->resume.directory != NULL;
    if (!sweep->is_resumed)
        sweep->listener->progress(
            sweep->listener->context,
            "nothing to resume with this command and these options in this directory; all is to run");
    return true;
}

void sweep_close(Sweep *sweep) {
    if (sweep->resume.directory)
        resume_release(&sweep->resume);
    for (size_t i = 0; i < sweep->points.count; i++)
        options_free(&sweep->point_options[i]);
    options_free(&sweep->options);
    arena_free(&sweep->arena);
}

bool sweep_find_programs(const Sweep *sweep, bool knows_path, int *status, Error *error) {
    for (size_t i = 0; i < sweep->points.count; i++)
        if (sweep_count_missing_at(sweep, i) &&
            !record_find_programs(&sweep->point_options[i].operands, knows_path, status, error))
            return false;
    return true;
}

size_t sweep_count_missing_at(const Sweep *sweep, size_t point) {
    size_t count = 0;
    for (size_t repeat = 0; repeat < sweep->repeat_count; repeat++)
        count += !resume_is_stored(&sweep->resume, point * sweep->repeat_count + repeat);
    return count;
}

size_t sweep_count_missing(const Sweep *sweep) {
    size_t count = 0;
    for (size_t i = 0; i < sweep->points.count; i++)
        count += sweep_count_missing_at(sweep, i);
    return count;
}

RecordRequest sweep_request(Sweep *sweep, size_t point) {
    return (RecordRequest){.store_directory = sweep->store_directory,
                           .options = &sweep->point_options[point],
                           .listener = sweep->listener,
                           .resume = &sweep->resume,
                           .first_run = point * sweep->repeat_count,
                           .end_repeat = (int)sweep->repeat_count,
                           .share_count = 1,
                           .input_start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
}
