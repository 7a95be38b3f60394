#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "store/edit.h"
#include "store/read.h"
#include "store/sink.h"
#include "tui/cli/command.h"

// The run's own fields, then those of the PAP portal. Each option sets the key of its name.
static const Option field_options[] = {
    {"app", OPTION_TEXT, "NAME", .help = "the application"},
    {"version", OPTION_TEXT, "TEXT", .help = "its version"},
    {"problem", OPTION_TEXT, "TEXT", .help = "the input, or its size"},
    {"config", OPTION_TEXT, "TEXT", .help = "the configuration"},
    {"machine", OPTION_TEXT, "NAME", .help = "where it ran"},
    {"ranks", OPTION_TEXT, "N", .help = "processes"},
    {"threads", OPTION_TEXT, "N", .help = "threads per rank"},
    {"wall_s", OPTION_TEXT, "SECONDS", .help = "the wall time"},
    {"flops", OPTION_TEXT, "NUMBER", .help = "floating-point operations a second, such as 2.5e12"},
    {"language", OPTION_TEXT, "TEXT", .help = "the programming languages"},
    {"io", OPTION_TEXT, "TEXT", .help = "the I/O technique, such as a file per process or MPI-IO"},
    {"distribution", OPTION_TEXT, "TEXT", .help = "how the data are distributed, such as equally"},
    {"replication", OPTION_TEXT, "TEXT", .help = "whether the data are replicated"},
    {"scheduling", OPTION_TEXT, "TEXT", .help = "how work is assigned, such as static or dynamic"},
    {"omp_schedule", OPTION_TEXT, "TEXT", .help = "the OpenMP schedule clauses"},
    {"job_script", OPTION_TEXT, "TEXT", .help = "the job script"},
    {"comments", OPTION_TEXT, "TEXT", .help = "anything else"},
    {"parent", OPTION_TEXT, "APP", .help = "the application of which this one is a proxy"},
    {0},
};

static const Option set_options[] = {
    {"tag", OPTION_LIST, "KEY=VALUE", .help = "a tag of your own"},
    {"read", OPTION_LIST, "KEY=FILE", .help = "take a value from a file, as in job_script=run.sh"},
    {"where", OPTION_LIST, "TERM", .help = "a term of the scope, such as ranks=8..64"},
    {"new", OPTION_FLAG, .help = "create a run from these values alone"},
    {0},
};

typedef struct {
    Invocation *invocation;
    Words scope;
    AttributeList assignments;
} FieldChange;

static bool add_assignment(FieldChange *change, const char *text, Error *error) {
    Arena *arena = &change->invocation->arena;
    Attribute assignment;
    if (!run_parse_assignment(text, &assignment, arena, error))
        return false;
    if (!text_is_utf8(assignment.value))
        return error_set(error, "the value of %s is not UTF-8; convert it with iconv", assignment.key);
    ARENA_PUSH(arena, &change->assignments, assignment);
    return true;
}

static bool add_file(FieldChange *change, const char *text, Error *error) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return error_usage(error, "--read takes KEY=FILE, not '%s'", text);
    Buffer assignment = {0};
    buffer_add_bytes(&assignment, text, (size_t)(equals + 1 - text));
    const bool ok = files_read(equals + 1, SINK_TEXT_LIMIT, &assignment, error) &&
                    (strlen(assignment.bytes) == assignment.length || error_set(error, "%s is not text", equals + 1)) &&
                    add_assignment(change, assignment.bytes, error);
    buffer_free(&assignment);
    return ok;
}

static bool read_change(FieldChange *change, Error *error) {
    const Options *options = change->invocation->options;
    const char *text = NULL;
    bool ok = true;
    for (const Option *field = field_options; ok && field->name; field++)
        if ((text = options_text(options, field->name)))
            ok = add_assignment(change, arena_format(&change->invocation->arena, "%s=%s", field->name, text), error);
    for (size_t i = 0; ok && i < options->operands.count; i++) {
        if (strchr(options->operands.items[i], '='))
            ok = add_assignment(change, options->operands.items[i], error);
        else
            words_add(&change->scope, options->operands.items[i]);
    }
    for (size_t i = 0; ok && (text = options_item(options, "tag", i)); i++)
        ok = add_assignment(change, text, error);
    for (size_t i = 0; ok && (text = options_item(options, "read", i)); i++)
        ok = add_file(change, text, error);
    for (size_t i = 0; (text = options_item(options, "where", i)); i++)
        words_add(&change->scope, text);
    return ok;
}

// A parent may be imported later, so an unknown one is only remarked on.
static void check_parent(Invocation *invocation, Store *store, const char *parent) {
    const RunList runs = read_runs(store, &invocation->arena);
    const char *similar = NULL;
    for (size_t i = 0; i < runs.count; i++) {
        if (text_equal(runs.items[i].app, parent))
            return;
        similar = text_resembles(parent, runs.items[i].app) ? runs.items[i].app : similar;
    }
    command_say(invocation, "note: no run is named '%s' yet%s%s", parent, similar ? "; there is " : "",
                similar ? similar : "");
}

static bool change_runs(FieldChange *change, Store *store, Error *error) {
    RunList runs = {0};
    if (!command_select_runs(change->invocation, store, &change->scope, &runs, error) ||
        !edit_assign(store, &runs, change->assignments.items, change->assignments.count, error))
        return false;
    command_say(change->invocation, "changed %zu run%s", runs.count, text_plural(runs.count));
    return true;
}

static bool create_run(FieldChange *change, Store *store, Error *error) {
    Invocation *invocation = change->invocation;
    Sink *sink = sink_open(invocation->store_directory, error);
    if (!sink)
        return false;
    const Run *run = sink_begin_run(sink, "typed");
    for (size_t i = 0; i < change->assignments.count; i++)
        sink_set(sink, change->assignments.items[i].key, change->assignments.items[i].value);
    const bool is_named = *run->app || error_usage(error, "a new run needs a name, as in app=lulesh");
    sink_note(sink, "", "The numbers were typed in.");
    sink_end_run(sink);
    AdoptionList adopted = {0};
    const char *sealed = is_named ? sink_seal(sink, error) : NULL;
    const bool ok = sealed && store_adopt(store, sealed, &invocation->arena, &adopted, error);
    if (ok)
        command_say(invocation, "%s run %lld",
                    adopted.items[0].kind == ADOPTED_KNOWN ? "these values were typed before, as" : "created",
                    (long long)adopted.items[0].id);
    sink_close(sink);
    return ok;
}

static bool run_set(Invocation *invocation, Error *error) {
    FieldChange change = {invocation};
    const bool is_new = options_given(invocation->options, "new");
    bool ok = read_change(&change, error);
    if (ok && is_new && change.scope.count)
        ok = error_usage(error, "--new takes values only, as in: perfkin set --new app=lulesh ranks=8 wall_s=12.5");
    if (ok && !is_new && (change.scope.count == 0 || change.assignments.count == 0))
        ok = error_usage(error, "set needs runs and what to set, as in: perfkin set sw4lite parent=sw4");
    Store *store = ok ? command_open_store(invocation, error) : NULL;
    ok = store && (is_new ? create_run : change_runs)(&change, store, error);
    for (size_t i = 0; ok && i < change.assignments.count; i++)
        if (text_equal(change.assignments.items[i].key, "parent") && *change.assignments.items[i].value)
            check_parent(invocation, store, change.assignments.items[i].value);
    store_close(store);
    words_free(&change.scope);
    return ok;
}

// The form starts with the values that all the runs share.
static bool fill_form(Invocation *invocation, Words *words, Error *error) {
    FieldChange change = {invocation};
    RunList runs = {0};
    Arena *arena = &invocation->arena;
    Store *store = read_change(&change, error) ? command_open_store(invocation, error) : NULL;
    const bool ok =
        store && (change.scope.count == 0 || command_select_runs(invocation, store, &change.scope, &runs, error));
    for (const Option *field = field_options; runs.count && field->name; field++) {
        const char *shared = NULL;
        for (const Run *run = runs.items; run < runs.items + runs.count && (!shared || *shared); run++) {
            const char *value = run_is_field(field->name) ? run_field(run, field->name, arena)
                                                          : read_attribute(store, arena, run->id, field->name);
            shared = value && (!shared || text_equal(value, shared)) ? value : "";
        }
        if (shared && *shared)
            words_format(words, "--%s=%s", field->name, shared);
    }
    if (change.scope.count == 0)
        words_add(words, "--new");
    store_close(store);
    words_free(&change.scope);
    return ok;
}

const Command set_command = {
    .name = "set",
    .operands = "SCOPE... KEY=VALUE...",
    .summary = "change the fields and tags of runs, or type in a new run",
    .manual = "Sets fields or tags of every run in scope; an empty value clears one. KEY=VALUE and --KEY VALUE are the "
              "same, and any other key is a tag of your own. Since a word with = is an assignment here, the scope's "
              "terms go after --where. With --new it creates a run from the values alone.",
    .options = field_options,
    .shared_options = set_options,
    .run = run_set,
    .fill_form = fill_form,
};
