#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/jobs/launch.h"
#include "collectors/jobs/sweep_run.h"
#include "store/jobs/jobs.h"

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
    bool is_told = options_given(from, "scaling") || sweep_is_weak(from);
    for (size_t i = 0; options_item(from, "set", i); i++)
        is_told |= text_starts(options_item(from, "set", i), "scaling=");
    if (!is_told) // so that the data may still show weak scaling
        tag(to, "scaling_assumed", "yes", arena);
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

static bool check_part(const Sweep *sweep, Error *error) {
    const double count =
        (double)(sweep->points.count * sweep->repeat_count) * options_number(&sweep->options, "shares");
    if (!options_given(&sweep->options, "part"))
        return !options_given(&sweep->options, "shares") || error_usage(error, "--shares needs --part");
    return options_number(&sweep->options, "part") < count ||
           error_usage(error, "--part goes from 0 to %.0f for this command", count - 1);
}

void sweep_add_arguments(const Sweep *sweep, const Options *options, Words *arguments) {
    job_add_arguments(sweep->is_sweep ? "sweep" : "record", options, arguments);
}

bool sweep_open(Sweep *sweep, Error *error) {
    const Options *options = &sweep->options;

    sweep->is_sweep = options_find(options, "vary") != NULL;
    sweep->repeat_count = (size_t)options_number(options, "repeat");
    sweep->runs = job_runs_for(sweep->store_directory, options, &sweep->arena);
    job_add_rerun_arguments(sweep->is_sweep ? "sweep" : "record", options, &sweep->arguments);
    if (!prepare_points(sweep, error) || !check_part(sweep, error))
        return false;
    if (!options_given(options, "resume"))
        return true;
    if (!job_runs_find(&sweep->runs, error))
        return false;
    sweep->is_resumed = sweep->runs.directory != NULL;
    if (!sweep->is_resumed)
        sweep->listener->progress(
            sweep->listener->context,
            "nothing to resume with this command and these options in this directory; all is to run");
    return true;
}

void sweep_close(Sweep *sweep) {
    words_free(&sweep->arguments);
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
        count += !job_runs_is_stored(&sweep->runs, point * sweep->repeat_count + repeat);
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
                           .runs = &sweep->runs,
                           .arguments = &sweep->arguments,
                           .first_run = point * sweep->repeat_count,
                           .end_repeat = (int)sweep->repeat_count,
                           .share_count = 1,
                           .input_start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
}
