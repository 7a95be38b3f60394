// What the shells' completion asks on Tab. It reads the descriptors, so the scripts in packaging/ name no option.
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/names.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "store/read.h"
#include "tui/cli/show.h"
#include "views/view.h"
#include "views/widgets/paint/look.h"

// The line up to the cursor.
typedef struct {
    Invocation *invocation;
    const char *word; // being typed; of `--name=value`, the value
    const char *name, *operands, *store;
    Options options;
    const Option *pending; // the word is its value
    size_t operand_count;
    size_t program; // where another program's command line starts, from 1; or 0
    bool takes_program, is_literal;
} TypedLine;

static void offer(const TypedLine *line, const char *word, const char *help) {
    if (text_starts(word, line->word) && text_equal(word, text_printable(word, &line->invocation->arena)))
        fprintf(line->invocation->out, "%s\t%s\n", word, help ? help : "");
}

static void offer_names(const TypedLine *line, bool with_commands) {
    for (const Command *const *command = commands; with_commands && *command; command++)
        if (!(*command)->is_internal)
            offer(line, (*command)->name, (*command)->summary);
    for (const View *const *view = views; *view; view++)
        if (!with_commands || !command_named((*view)->name))
            offer(line, (*view)->name, (*view)->summary);
}

static void offer_options(const TypedLine *line) {
    const Option *option = NULL;
    for (size_t i = 0; (option = options_at(&line->options, i)); i++)
        offer(line, arena_format(&line->invocation->arena, "--%s", option->name), option->help);
    if (!line->name)
        offer(line, "--version", "print the version");
    if (line->takes_program)
        offer(line, "--", "the command to run follows");
}

// A key press makes no store and adopts nothing.
static void offer_apps(const TypedLine *line) {
    Arena *arena = &line->invocation->arena;
    char *directory = store_locate(line->store, &(Error){0});
    const bool exists = directory && files_exists(arena_format(arena, "%s/store.db", directory));
    Store *store = exists ? store_open(directory, &(Error){0}) : NULL;
    const RunList runs = store ? read_runs(store, arena) : (RunList){0};
    Names seen = {0};
    for (size_t i = 0; i < runs.count; i++)
        names_add(&seen, arena, runs.items[i].app);
    for (size_t i = 0; i < seen.count; i++)
        offer(line, seen.items[i], NULL);
    store_close(store);
    free(directory);
}

static void offer_values(const TypedLine *line, const Option *option) {
    Words choices = {0};
    if (option->kind == OPTION_CHOICE)
        options_choices(option, &choices);
    for (size_t i = 0; i < choices.count; i++)
        offer(line, choices.items[i], NULL);
    words_free(&choices);
    for (const Importer *const *importer = importers; text_equal(option->value, "FORMAT") && *importer; importer++)
        offer(line, (*importer)->name, (*importer)->summary);
    if (text_equal(option->value, "APP") || text_equal(option->name, "app"))
        offer_apps(line);
}

static void take_name(TypedLine *line, const char *name) {
    const bool is_in_tui = line->name != NULL;
    const Command *command = is_in_tui ? NULL : command_named(name);
    const View *view = view_named(name);
    line->name = name;
    line->operands = command ? command->operands : !view ? NULL : view->operands ? view->operands : "SCOPE";
    line->takes_program = command && command->takes_command && !text_equal(name, "tui");
    if (command)
        line->options = command_options(command);
    else if (view && is_in_tui)
        line->options = (Options){.tables = {view->options, view->shared_options, route_options,
                                             line->options.tables[0], look_options, command_common_options}};
    else if (view)
        line->options = show_view_options(view);
}

static bool wants_name(const TypedLine *line) {
    return !line->name || text_equal(line->name, "tui");
}

// The option of `--name` or `--name=value`, if it takes a value.
static const Option *option_with_value(const TypedLine *line, const char *word) {
    if (line->is_literal || !text_starts(word, "--"))
        return NULL;
    const char *name = arena_format(&line->invocation->arena, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    const Option *option = options_find(&line->options, name);
    return option && option->kind != OPTION_FLAG ? option : NULL;
}

static void take_word(TypedLine *line, const char *word, size_t position) {
    const Option *option = line->pending ? line->pending : option_with_value(line, word);
    const char *equals = strchr(word, '='), *value = line->pending ? word : equals ? equals + 1 : NULL;
    if (option) {
        line->pending = value ? NULL : option;
        line->store = text_equal(option->name, "store") ? value : line->store;
    } else if (!line->is_literal && word[0] == '-' && word[1]) {
        line->is_literal = text_equal(word, "--");
    } else if (wants_name(line)) {
        take_name(line, word);
    } else if (line->takes_program) {
        line->program = position;
    } else {
        line->operand_count++;
    }
}

static void answer(TypedLine *line, size_t position) {
    FILE *out = line->invocation->out;
    if (!line->pending && !line->program && strchr(line->word, '=') &&
        (line->pending = option_with_value(line, line->word)))
        line->word = strchr(line->word, '=') + 1;
    const bool is_option = !line->pending && !line->is_literal && line->word[0] == '-';
    const char *wanted = line->pending ? line->pending->value : is_option ? NULL : line->operands;
    if (line->program || (line->takes_program && !line->pending && !is_option)) {
        fprintf(out, "program %zu\n", line->program ? line->program : position);
        return;
    }
    if (wanted && (strstr(wanted, "FILE") || strstr(wanted, "DIR"))) {
        fputs(strstr(wanted, "FILE") ? "files\n" : "directories\n", out);
        return;
    }
    fputs("words\n", out);
    if (line->pending)
        offer_values(line, line->pending);
    else if (is_option)
        offer_options(line);
    else if (wants_name(line))
        offer_names(line, !line->name);
    else if (text_equal(line->name, "help") && line->operand_count == 0)
        offer_names(line, true);
    else if (wanted && (strstr(wanted, "SCOPE") || strstr(wanted, "RUN")))
        offer_apps(line);
}

static bool run_complete(Invocation *invocation, Error *error) {
    const Words *words = &invocation->options->operands;
    if (!words->count)
        return error_usage(error, "complete takes the words up to the cursor, of which the last may be empty");
    TypedLine line = {.invocation = invocation,
                      .word = words->items[words->count - 1],
                      .options = {.tables = {look_options, show_options, command_common_options}}};
    for (size_t i = 0; i + 1 < words->count && !line.program; i++)
        take_word(&line, words->items[i], i + 1);
    answer(&line, words->count);
    return true;
}

const Command complete_command = {
    .name = "complete",
    .operands = "-- WORD...",
    .summary = "say what the last word may become",
    .manual = "Takes the words after `perfkin` up to the cursor. Prints files; directories; program N, where another "
              "command line starts at word N; or words, and then a line for each, with a tab before its description.",
    .is_internal = true,
    .run = run_complete,
};
