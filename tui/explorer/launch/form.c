#include "tui/explorer/launch/form.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "collectors/jobs/slurm.h"
#include "tui/explorer/key.h"

const Option form_directory_option = {"directory", OPTION_TEXT, "DIR", .help = "where the command runs"};

// What most launches need, in this order; the other fields follow by group.
static const char *const common_names[] = {"ranks",  "threads",  "vary",      "app",
                                           "repeat", "counters", "directory", "slurm"};

bool form_is_launch(const Form *form) {
    return form->command && form->command->takes_command;
}

static const Command *other_launch(const Form *form) {
    return command_named(text_equal(form->command->name, "record") ? "sweep" : "record");
}

static FormField *field_named(const Form *form, const char *name) {
    for (size_t i = 1; i < form->fields.count; i++)
        if (text_equal(form->fields.items[i].option->name, name))
            return &form->fields.items[i];
    return NULL;
}

const char *form_text(const Form *form, const char *name) {
    const FormField *field = field_named(form, name);
    return field ? editor_text(&field->editor) : "";
}

bool form_shows(const Form *form, const FormField *field) {
    if (!field->option || field->option == &form_directory_option)
        return true;
    const Options options = command_options(form->command);
    return options_find(&options, field->option->name) &&
           (field->group != FORM_SLURM || *form_text(form, "slurm") || *form_text(form, "print"));
}

// The TUI decides these itself, and "part" and "shares" are for the tasks of a job array.
static bool is_field(const Option *option) {
    static const char *const names[] = {"store", "help", "background", "wait", "part", "shares"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(option->name, names[i]))
            return false;
    return true;
}

static void add_field(Form *form, const Option *option, FormGroup group, const Options *given) {
    if (option && (!is_field(option) || field_named(form, option->name)))
        return;
    Buffer text = {0};
    const char *value = NULL;
    if (!option)
        words_join(&text, &given->operands);
    for (size_t i = 0; option && (value = options_item(given, option->name, i)); i++) {
        buffer_separate(&text, " ");
        if (option->kind == OPTION_LIST)
            words_quote(&text, value);
        else
            buffer_add(&text, option->kind == OPTION_FLAG ? "yes" : value);
    }
    LIST_PUSH(&form->fields,
              (FormField){option, group, {text, text.length}, text.length > 0 && form->command->fill_form});
}

static void add_group(Form *form, const Options *options, FormGroup group, const Options *given) {
    for (size_t i = 0; i < OPTIONS_TABLE_LIMIT; i++)
        for (const Option *option = options->tables[i]; option && option->name; option++)
            if (group == FORM_COMMON || (options->tables[i] == slurm_options) == (group == FORM_SLURM))
                add_field(form, option, group, given);
}

// It has the fields of both record and sweep, so that switching between them loses nothing.
static void add_launch_fields(Form *form, const Options *given) {
    const Options other = command_options(other_launch(form));
    for (size_t i = 0; i < COUNT_OF(common_names); i++) {
        const char *name = common_names[i];
        const Option *option = text_equal(name, form_directory_option.name) ? &form_directory_option
                               : options_find(given, name)                  ? options_find(given, name)
                                                                            : options_find(&other, name);
        if (option)
            add_field(form, option, FORM_COMMON, given);
    }
    for (FormGroup group = FORM_SLURM; group <= FORM_MORE; group++) {
        add_group(form, given, group, given);
        add_group(form, &other, group, given);
    }
}

bool form_open(Form *form, const Words *words, Error *error) {
    const Command *command = command_named(words->items[0]);
    Options given = command_options(command);
    const bool ok = options_parse(&given, words->items + 1, words->count - 1, command->takes_command, error);
    if (ok) {
        Form opened = {.command = command};
        add_field(&opened, NULL, FORM_COMMON, &given);
        if (command->takes_command)
            add_launch_fields(&opened, &given);
        else
            add_group(&opened, &given, FORM_COMMON, &given);
        form_close(form);
        *form = opened;
    }
    options_free(&given);
    return ok;
}

void form_set(Form *form, const char *name, const char *text) {
    FormField *field = field_named(form, name);
    if (field)
        editor_set(&field->editor, text);
}

void form_switch_launch(Form *form) {
    form->command = other_launch(form);
    if (!form_shows(form, &form->fields.items[form->focus]))
        form->focus = 0;
}

void form_close(Form *form) {
    for (size_t i = 0; i < form->fields.count; i++)
        editor_free(&form->fields.items[i].editor);
    free(form->fields.items);
    *form = (Form){0};
}

bool form_is_picked(const FormField *field) {
    return field->option && (field->option->kind == OPTION_FLAG || field->option->kind == OPTION_CHOICE);
}

static void step_choice(FormField *field, bool forward) {
    Words choices = {0};
    words_add(&choices, "");
    if (field->option->kind == OPTION_FLAG)
        words_add(&choices, "yes");
    else
        options_choices(field->option, &choices);
    size_t at = 0;
    for (size_t i = 0; i < choices.count; i++)
        at = text_equal(choices.items[i], editor_text(&field->editor)) ? i : at;
    if (choices.count)
        editor_set(&field->editor, choices.items[(at + (forward ? 1 : choices.count - 1)) % choices.count]);
    words_free(&choices);
}

static void move_focus(Form *form, bool forward) {
    do
        form->focus = (form->focus + (forward ? 1 : form->fields.count - 1)) % form->fields.count;
    while (!form_shows(form, &form->fields.items[form->focus]));
}

void form_key(Form *form, int key) {
    FormField *field = &form->fields.items[form->focus];
    if (key == PRESS_DOWN || key == PRESS_TAB)
        move_focus(form, true);
    else if (key == PRESS_UP || key == PRESS_BACK_TAB)
        move_focus(form, false);
    else if (!form_is_picked(field))
        editor_key(&field->editor, key);
    else if (key == ' ' || key == PRESS_RIGHT || key == PRESS_LEFT)
        step_choice(field, key != PRESS_LEFT);
    if (!form_shows(form, field))
        move_focus(form, false);
}

static bool read_field(const FormField *field, Options *options, Error *error) {
    const char *text = editor_text(&field->editor);
    if (field->option->kind != OPTION_LIST)
        return (!*text && !(field->was_filled && field->option->kind == OPTION_TEXT)) ||
               options_set(options, field->option->name, text, error);
    Words items = {0};
    bool ok = words_split(&items, text, error);
    for (size_t i = 0; ok && i < items.count; i++)
        ok = options_set(options, field->option->name, items.items[i], error);
    words_free(&items);
    return ok;
}

static bool add_program(const char *line, const Words *program, Words *words, Error *error) {
    static const char *const operators[] = {" < ", " > ", " >> ", " | ", " && ", " 2>&1"};
    if (program->count == 0)
        return error_usage(error, "type the command to measure, such as: mpirun -n 2 ./app");
    for (size_t i = 0; i < program->count; i++)
        for (size_t j = 0; j < COUNT_OF(operators); j++)
            if (strstr(line, operators[j]) && strncmp(program->items[i], operators[j] + 1, 1) == 0 &&
                strlen(program->items[i]) <= 4)
                return error_usage(error, "no shell reads this line; for %s write: sh -c '...'", program->items[i]);
    words_add(words, "--");
    if (program->items[0][strcspn(program->items[0], "=/")] == '=')
        words_add(words, "env");
    words_add_all(words, program);
    return true;
}

bool form_words(const Form *form, Words *words, Error *error) {
    Options options = command_options(form->command);
    const char *line = editor_text(&form->fields.items[0].editor);
    bool ok = command_detach(&options, error);
    for (const FormField *field = form->fields.items + 1; ok && field < form->fields.items + form->fields.count;
         field++)
        if (field->option != &form_directory_option && form_shows(form, field))
            ok = read_field(field, &options, error);
    if (ok && slurm_is_wanted(&options))
        ok = command_detach(&options, error);
    words_add(words, form->command->name);
    options_to_words(&options, words);
    ok = ok && words_split(&options.operands, line, error);
    if (ok && form->command->takes_command)
        ok = add_program(line, &options.operands, words, error);
    else if (ok)
        words_add_all(words, &options.operands);
    options_free(&options);
    return ok;
}
