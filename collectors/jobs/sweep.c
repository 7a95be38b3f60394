#include "collectors/jobs/sweep.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "collectors/record/launchers/launcher.h"

enum { WORKER_LIMIT = 10000000 };

const Option sweep_options[] = {
    {"ranks", OPTION_TEXT, "N,N...", .help = "the numbers of ranks, which fill {ranks} in the command"},
    {"threads", OPTION_TEXT, "N,N...", .help = "the numbers of threads, which set OMP_NUM_THREADS and fill {threads}"},
    {"vary", OPTION_LIST, "NAME=A,B...", .help = "fill {NAME} with each value in turn; write \\, for a comma"},
    {"paired", OPTION_LIST, "NAME=A,B...", .help = "fill {NAME} in step with --ranks, one value for each"},
    {"scaling", OPTION_CHOICE, "strong|weak",
     .help = "whether the problem is fixed or grows with the ranks; weak if --paired is given, else assumed strong"},
    {0},
};

typedef enum { AXIS_VARIED, AXIS_THREADS, AXIS_RANKS, AXIS_PAIRED } AxisKind;

typedef struct {
    AxisKind kind;
    const char *name;
    LIST(const char *) values;
    bool is_used;
} SweepAxis;

typedef LIST(SweepAxis) SweepAxes;

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && isdigit((unsigned char)text[length])))
        length++;
    return length;
}

// The length of {name} at `text`, or 0.
static size_t braces_length(const char *text) {
    const size_t length = text[0] == '{' ? name_length(text + 1) : 0;
    return length && text[length + 1] == '}' ? length + 2 : 0;
}

// The length of {{name}} at `text`, or 0.
static size_t escape_length(const char *text) {
    const size_t length = text[0] == '{' ? braces_length(text + 1) : 0;
    return length && text[length + 1] == '}' ? length + 2 : 0;
}

// A script's ${name} is no placeholder.
static size_t placeholder_length(const char *word, const char *at) {
    return at > word && at[-1] == '$' ? 0 : braces_length(at);
}

static bool is_placeholder_of(const char *name, const char *at, size_t length) {
    return length && strlen(name) == length - 2 && strncmp(name, at + 1, length - 2) == 0;
}

void sweep_fill(Buffer *out, const char *word, const SweepPoint *point) {
    for (const char *at = word; *at;) {
        const size_t escape = escape_length(at), length = placeholder_length(word, at);
        const char *value = NULL;
        for (size_t i = 0; i < point->values.count; i++)
            if (is_placeholder_of(point->values.items[i].key, at, length))
                value = point->values.items[i].value;
        if (escape)
            buffer_add_bytes(out, at + 1, escape - 2);
        else if (value)
            buffer_add(out, value);
        else
            buffer_add_char(out, *at);
        at += escape ? escape : value ? length : 1;
    }
}

void sweep_fill_command(Words *out, const Words *command, const SweepPoint *point) {
    for (size_t i = 0; i < command->count; i++) {
        Buffer word = {0};
        sweep_fill(&word, command->items[i], point);
        words_add(out, buffer_text(&word));
        buffer_free(&word);
    }
}

static SweepAxis *axis_named(const SweepAxes *axes, const char *name) {
    for (size_t i = 0; i < axes->count; i++)
        if (text_equal(axes->items[i].name, name))
            return &axes->items[i];
    return NULL;
}

static int worker_count(const char *text) {
    int64_t count = 0;
    return text && number_parse_integer(text, &count) && count > 0 && count <= WORKER_LIMIT ? (int)count : 0;
}

static bool add_value(SweepAxis *axis, char *value, Arena *arena, Error *error) {
    const bool is_count = axis->kind == AXIS_RANKS || axis->kind == AXIS_THREADS;
    const int count = is_count ? worker_count(text_trim(arena_text(arena, value))) : 0;
    if (is_count && !count)
        return error_usage(error, "--%s takes whole numbers from 1, separated by commas, as in 1,2,4; not '%s'",
                           axis->name, value);
    if (is_count)
        value = arena_format(arena, "%d", count);
    if (!value[0])
        return error_usage(error, "one of the values of %s is empty; remove the extra comma", axis->name);
    if (axis->values.count == SWEEP_POINT_LIMIT)
        return error_usage(error, "%s has more than %d values; split the sweep", axis->name, SWEEP_POINT_LIMIT);
    for (size_t i = 0; axis->kind != AXIS_PAIRED && i < axis->values.count; i++)
        if (text_equal(axis->values.items[i], value))
            return error_usage(error, "%s has the value %s twice; --repeat runs each point again", axis->name, value);
    ARENA_PUSH(arena, &axis->values, value);
    return true;
}

static bool add_axis(SweepAxes *axes, SweepAxis axis, const char *list, Arena *arena, Error *error) {
    if (axis_named(axes, axis.name))
        return error_usage(error, "%s is given twice; put all its values in one list", axis.name);
    Buffer value = {0};
    for (const char *at = list;; at++) {
        if (at[0] == '\\' && at[1] == ',')
            buffer_add_char(&value, *++at);
        else if (*at && *at != ',')
            buffer_add_char(&value, *at);
        else if (!add_value(&axis, buffer_into_arena(&value, arena), arena, error))
            return false;
        if (!*at)
            break;
    }
    ARENA_PUSH(arena, axes, axis);
    return true;
}

// A parameter becomes a tag, which must not overwrite what record knows of the run.
static bool is_reserved(const char *name) {
    static const char *const names[] = {"scaling", "scaling_assumed", "curve",  "command", "directory",
                                        "host",    "exit_status",     "resumes"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return true;
    return run_is_field(name) && !text_equal(name, "problem") && !text_equal(name, "config");
}

static bool add_parameters(SweepAxes *axes, const Options *options, AxisKind kind, Arena *arena, Error *error) {
    const char *option = kind == AXIS_PAIRED ? "paired" : "vary", *text = NULL;
    for (size_t i = 0; (text = options_item(options, option, i)); i++) {
        const size_t length = name_length(text);
        if (!length || text[length] != '=')
            return error_usage(error, "--%s takes NAME=A,B..., with a name of letters, digits and '_'; not '%s'",
                               option, text);
        const char *name = arena_slice(arena, text, length);
        if (text_equal(name, "ranks") || text_equal(name, "threads"))
            return error_usage(error, "give the %s with --%s, not with --%s", name, name, option);
        if (is_reserved(name))
            return error_usage(error, "every run has its own '%s'; give the parameter another name", name);
        if (!add_axis(axes, (SweepAxis){kind, .name = name}, text + length + 1, arena, error))
            return false;
    }
    return true;
}

static bool read_axes(const Options *options, Arena *arena, SweepAxes *axes, Error *error) {
    const char *ranks = options_text(options, "ranks"), *threads = options_text(options, "threads");
    if ((ranks && !add_axis(axes, (SweepAxis){AXIS_RANKS, .name = "ranks"}, ranks, arena, error)) ||
        !add_parameters(axes, options, AXIS_PAIRED, arena, error) ||
        (threads && !add_axis(axes, (SweepAxis){AXIS_THREADS, "threads", .is_used = true}, threads, arena, error)) ||
        !add_parameters(axes, options, AXIS_VARIED, arena, error))
        return false;
    if (!axes->count)
        return error_usage(error, "sweep needs --ranks, --threads or --vary, as in: "
                                  "perfkin sweep --ranks 1,2,4 -- mpirun -n {ranks} ./app");
    for (size_t i = 0; i < axes->count; i++) {
        const SweepAxis *axis = &axes->items[i];
        if (axis->kind == AXIS_PAIRED && !ranks)
            return error_usage(error, "--paired goes in step with --ranks; give that too, or use --vary");
        if (axis->kind == AXIS_PAIRED && axis->values.count != axes->items[0].values.count)
            return error_usage(error, "--paired %s has %zu value%s, but --ranks has %zu; give one for each", axis->name,
                               axis->values.count, text_plural(axis->values.count), axes->items[0].values.count);
    }
    return true;
}

static bool refuse_placeholder(const SweepAxes *axes, const char *name, Error *error) {
    if (text_equal(name, "ranks") || text_equal(name, "threads"))
        return error_usage(error, "the command has {%s}, but no --%s gives its values", name, name);
    for (size_t i = 0; i < axes->count; i++)
        if (text_resembles(name, axes->items[i].name))
            return error_usage(error, "unknown placeholder {%s}; did you mean {%s}?", name, axes->items[i].name);
    return error_usage(error, "unknown placeholder {%s}; give --vary %s=A,B..., or write {{%s}} to keep the braces",
                       name, name, name);
}

static bool check_placeholders(const SweepAxes *axes, const Words *command, Arena *arena, Error *error) {
    for (size_t i = 0; i < command->count; i++) {
        for (const char *at = command->items[i]; *at; at += MAX_OF(escape_length(at), (size_t)1)) {
            const size_t length = placeholder_length(command->items[i], at);
            if (!length)
                continue;
            const char *name = arena_slice(arena, at + 1, length - 2);
            SweepAxis *axis = axis_named(axes, name);
            if (!axis)
                return refuse_placeholder(axes, name, error);
            axis->is_used = true;
        }
    }
    for (size_t i = 0; i < axes->count; i++)
        if (!axes->items[i].is_used)
            return error_usage(error, "the command has no {%s}, so its values would change nothing; put it in%s",
                               axes->items[i].name,
                               axes->items[i].kind == AXIS_RANKS ? ", as in mpirun -n {ranks} ./app" : "");
    return true;
}

// As in OMP_NUM_THREADS=4 or -genv OMP_NUM_THREADS 4; else 0.
static int assigned_threads(const Words *command) {
    static const char variable[] = "OMP_NUM_THREADS";
    int count = 0;
    for (size_t i = 0; i < command->count && !count; i++) {
        const char *rest = text_starts(command->items[i], variable) ? command->items[i] + strlen(variable) : NULL;
        count = rest ? worker_count(*rest ? rest + (*rest == '=') : command->items[i + 1]) : 0;
    }
    return count;
}

// Fills in what the point lacks from what the launcher is told.
static void read_scale(const Words *command, SweepPoint *point) {
    const LaunchOutline outline = launcher_outline(command);
    if (!point->ranks && outline.ranks <= WORKER_LIMIT)
        point->ranks = outline.ranks;
    if (!point->threads)
        point->threads = assigned_threads(command);
    if (!point->threads && outline.threads <= WORKER_LIMIT)
        point->threads = outline.threads;
}

bool sweep_is_weak(const Options *options) {
    return options_given(options, "scaling") ? options_is(options, "scaling", "weak")
                                             : options_given(options, "paired");
}

// The ranks change fastest, so that a sweep which is cut short has whole scaling curves.
static SweepPoint point_at(const SweepAxes *axes, const Options *options, size_t index, Arena *arena) {
    const double repeats = options_number(options, "repeat");
    SweepPoint point = {.repeats = isnan(repeats) ? 1 : (int)repeats};
    Buffer label = {0}, problem = {0}, curve = {0};
    size_t rest = index;
    for (size_t i = 0; i < axes->count; i++) {
        const SweepAxis *axis = &axes->items[i];
        const char *value = axis->values.items[(axis->kind == AXIS_PAIRED ? index : rest) % axis->values.count];
        rest /= axis->kind == AXIS_PAIRED ? 1 : axis->values.count;
        ARENA_PUSH(arena, &point.values, (Attribute){axis->name, value});
        buffer_format(&label, "%s%s=%s", i ? " " : "", axis->name, value);
        if (axis->kind == AXIS_VARIED && axes->items[0].kind != AXIS_VARIED)
            buffer_format(&curve, "%s%s=%s", curve.length ? " " : "", axis->name, value);
        if (axis->kind == AXIS_RANKS)
            point.ranks = worker_count(value);
        else if (axis->kind == AXIS_THREADS)
            point.threads = worker_count(value);
        else if (axis->kind == AXIS_VARIED || sweep_is_weak(options)) // else it only divides a fixed problem
            buffer_format(&problem, "%s%s=%s", problem.length ? " " : "", axis->name, value);
    }
    point.label = buffer_into_arena(&label, arena);
    point.curve = buffer_into_arena(&curve, arena);
    point.problem = buffer_into_arena(&problem, arena);
    Words command = {0};
    sweep_fill_command(&command, &options->operands, &point);
    read_scale(&command, &point);
    words_free(&command);
    return point;
}

bool sweep_points(const Options *options, Arena *arena, SweepPoints *points, Error *error) {
    SweepAxes axes = {0};
    *points = (SweepPoints){0};
    if (options_find(options, "vary")) {
        if (!options->operands.count)
            return error_usage(error, "sweep needs a command, as in: "
                                      "perfkin sweep --ranks 1,2,4 -- mpirun -n {ranks} ./app");
        if (!read_axes(options, arena, &axes, error) || !check_placeholders(&axes, &options->operands, arena, error))
            return false;
    }
    size_t count = 1;
    for (size_t i = 0; i < axes.count && count <= SWEEP_POINT_LIMIT; i++)
        count *= axes.items[i].kind == AXIS_PAIRED ? 1 : axes.items[i].values.count;
    if (count > SWEEP_POINT_LIMIT)
        return error_usage(error, "the sweep has more than %d points; split it", SWEEP_POINT_LIMIT);
    for (size_t i = 0; i < count; i++)
        ARENA_PUSH(arena, points, point_at(&axes, options, i, arena));
    return true;
}
