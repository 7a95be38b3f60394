#include "store/run.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "base/number.h"
#include "base/text.h"

static const char *const status_names[] = {"complete", "partial", "failed"};
static const char *const origin_names[] = {"measured", "sampled", "simulated", "reported", "typed"};
static const char *const aggregation_names[] = {"sum", "min", "max", "mean"};
static const char *const field_names[] = {"id",      "uuid",  "app",     "version", "problem", "config",
                                          "machine", "ranks", "threads", "wall_s",  "status",  "source"};

// The index of the name, or `count`.
static size_t index_of(const char *const *names, size_t count, const char *name) {
    size_t index = 0;
    while (index < count && !text_equal(names[index], name))
        index++;
    return index;
}

const char *run_status_name(RunStatus status) {
    return status_names[status];
}

const char *run_origin_name(Origin origin) {
    return origin_names[origin];
}

const char *run_aggregation_name(Aggregation aggregation) {
    return aggregation_names[aggregation];
}

RunStatus run_status_named(const char *name) {
    return (RunStatus)(index_of(status_names, COUNT_OF(status_names), name) % COUNT_OF(status_names));
}

Origin run_origin_named(const char *name) {
    return (Origin)(index_of(origin_names, COUNT_OF(origin_names), name) % COUNT_OF(origin_names));
}

Aggregation run_aggregation_named(const char *name) {
    return (Aggregation)(index_of(aggregation_names, COUNT_OF(aggregation_names), name) % COUNT_OF(aggregation_names));
}

Run run_blank(void) {
    Run run = {.wall_s = NAN};
    run.uuid = run.app = run.version = run.problem = run.config = run.machine = "";
    run.source = run.content = run.counter_set = run.label = "";
    return run;
}

bool run_has(const Run *run, const char *kinds) {
    for (const char *kind = kinds; *kind; kind += strspn(kind, " ")) {
        const size_t length = strcspn(kind, " ");
        for (const char *held = run->content; *held; held += strspn(held, " ")) {
            const size_t held_length = strcspn(held, " ");
            if (held_length == length && memcmp(held, kind, length) == 0)
                return true;
            held += held_length;
        }
        kind += length;
    }
    return false;
}

bool run_is_field(const char *key) {
    return index_of(field_names, COUNT_OF(field_names), key) < COUNT_OF(field_names);
}

static const char **identity_field(Run *run, const char *key) {
    return text_equal(key, "app")       ? &run->app
           : text_equal(key, "version") ? &run->version
           : text_equal(key, "problem") ? &run->problem
           : text_equal(key, "config")  ? &run->config
           : text_equal(key, "machine") ? &run->machine
                                        : NULL;
}

static int *count_field(Run *run, const char *key) {
    return text_equal(key, "ranks") ? &run->ranks : text_equal(key, "threads") ? &run->threads : NULL;
}

const char *run_field(const Run *run, const char *key, Arena *arena) {
    Run copy = *run;
    const char **text = identity_field(&copy, key);
    const int *count = count_field(&copy, key);
    if (text)
        return *text;
    if (count)
        return *count ? arena_format(arena, "%d", *count) : "";
    if (text_equal(key, "wall_s"))
        return isnan(run->wall_s) ? "" : arena_text(arena, number_exact(run->wall_s).text);
    if (text_equal(key, "id"))
        return arena_format(arena, "%" PRId64, run->id);
    return text_equal(key, "uuid") ? run->uuid : text_equal(key, "source") ? run->source : run_status_name(run->status);
}

bool run_assign(Run *run, const char *key, const char *value, Arena *arena, Error *error) {
    const char **text = identity_field(run, key);
    int *count = count_field(run, key);
    if (text) {
        if (text == &run->app && !*value)
            return error_usage(error, "app cannot be empty");
        *text = arena_text(arena, value);
    } else if (count) {
        int64_t number = 0;
        if (*value && (!number_parse_integer(value, &number) || number < 1 || number > INT32_MAX))
            return error_usage(error, "%s takes a whole number of at least 1, not '%s'", key, value);
        *count = (int)number;
    } else if (text_equal(key, "wall_s")) {
        double seconds = NAN;
        if (*value && (!number_parse(value, &seconds) || seconds < 0))
            return error_usage(error, "wall_s takes a number of seconds, such as 12.5, not '%s'", value);
        run->wall_s = seconds;
    } else if (text_equal(key, "status")) {
        if (!text_equal(value, run_status_name(run_status_named(value))))
            return error_usage(error, "status is complete, partial or failed, not '%s'", value);
        run->status = run_status_named(value);
    } else {
        return error_usage(error, "%s is given by the store and cannot be set", key);
    }
    return true;
}

bool run_parse_assignment(const char *assignment, Attribute *out, Arena *arena, Error *error) {
    const size_t length = strspn(assignment, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-");
    if (length == 0 || assignment[length] != '=')
        return error_usage(error, "'%s' is not KEY=VALUE; a key has letters, digits, '_', '.' and '-'", assignment);
    *out = (Attribute){arena_slice(arena, assignment, length), arena_text(arena, assignment + length + 1)};
    Run trial = run_blank();
    return !run_is_field(out->key) || run_assign(&trial, out->key, out->value, arena, error);
}

bool run_same_series(const Run *left, const Run *right) {
    return text_equal(left->app, right->app) && text_equal(left->version, right->version) &&
           text_equal(left->machine, right->machine);
}

bool run_is_repeat(const Run *left, const Run *right) {
    return run_same_series(left, right) && text_equal(left->problem, right->problem) &&
           text_equal(left->config, right->config) && left->ranks == right->ranks && left->threads == right->threads &&
           text_equal(left->counter_set, right->counter_set);
}

const char *run_scale(const Run *run, Arena *arena) {
    if (!run->ranks)
        return "";
    return run->threads > 1 ? arena_format(arena, "%dx%d", run->ranks, run->threads)
                            : arena_format(arena, "%d", run->ranks);
}

// What may tell runs of one name apart, most telling first.
static const char *distinction(const Run *run, size_t step, Arena *arena) {
    const char *const fields[] = {run->version, run->problem, run->config, run->machine,
                                  run_has(run, "simulated") ? "sim" : ""};
    if (step == 0)
        return run->ranks ? arena_format(arena, "%dx%d", run->ranks, MAX_OF(run->threads, 1)) : "";
    return step <= COUNT_OF(fields) ? fields[step - 1] : arena_format(arena, "#%" PRId64, run->id);
}

// Extends the labels that several runs share, where this step's distinction differs among them.
static bool refine_labels(Run *runs, size_t count, size_t step, Arena *arena) {
    Arena scratch = {0};
    Names labels = {0};
    size_t *first = ARENA_NEW(&scratch, size_t, count), *group = ARENA_NEW(&scratch, size_t, count);
    bool *differs = ARENA_NEW(&scratch, bool, count);
    for (size_t i = 0; i < count; i++) {
        const size_t known = labels.count;
        group[i] = names_add(&labels, &scratch, runs[i].label);
        if (group[i] == known)
            first[known] = i;
        else if (!text_equal(distinction(&runs[i], step, &scratch),
                             distinction(&runs[first[group[i]]], step, &scratch)))
            differs[group[i]] = true;
    }
    for (size_t i = 0; i < count; i++) {
        const char *addition = differs[group[i]] ? distinction(&runs[i], step, &scratch) : "";
        if (*addition)
            runs[i].label = arena_format(arena, "%s %s", runs[i].label, addition);
    }
    const bool shared = labels.count < count;
    arena_free(&scratch);
    return shared;
}

void run_label_all(Run *runs, size_t count, Arena *arena) {
    enum { DISTINCTION_COUNT = 7 };
    for (size_t i = 0; i < count; i++)
        runs[i].label = runs[i].app;
    for (size_t step = 0; step < DISTINCTION_COUNT && refine_labels(runs, count, step, arena);)
        step++;
}

static DataColumn column_named(const Dataset *dataset, const char *name) {
    for (size_t i = 0; i < dataset->column_count; i++)
        if (text_equal(dataset->columns[i].name, name))
            return dataset->columns[i];
    return (DataColumn){0};
}

const double *run_dataset_numbers(const Dataset *dataset, const char *name) {
    return column_named(dataset, name).numbers;
}

const char *const *run_dataset_texts(const Dataset *dataset, const char *name) {
    return column_named(dataset, name).texts;
}

double run_join(Aggregation aggregation, double left, double right) {
    if (isnan(left) || isnan(right))
        return isnan(left) ? right : left;
    return aggregation == AGGREGATE_MIN   ? fmin(left, right)
           : aggregation == AGGREGATE_MAX ? fmax(left, right)
                                          : left + right;
}
