// A form on screen: its fields, which scroll, then the focused one's help, the exact command and a launch's cost.
#include <stdlib.h>

#include "base/text.h"
#include "tui/explorer/launch/estimate.h"
#include "tui/explorer/launch/form.h"

enum { MARGIN = 2, LABEL_WIDTH = 16, FIELD_MOST = 110, HELP_LINES = 2, COMMAND_LEAST = 2 };

// A line of the list: a field, or the heading of the group that it starts.
typedef struct {
    const FormField *field;
    bool is_heading;
} FormLine;

static const char *empty_hint(const Form *form, const LaunchFacts *facts, const Option *option) {
    if (!option)
        return !form_is_launch(form)                      ? ""
               : text_equal(form->command->name, "sweep") ? "such as: mpirun -n {ranks} ./app"
                                                          : "such as: mpirun -n 2 ./app";
    if (option == &form_directory_option)
        return facts->directory;
    if (option->kind != OPTION_FLAG && options_given(&facts->site, option->name))
        return options_text(&facts->site, option->name);
    return option->kind == OPTION_FLAG ? "no" : option->fallback ? option->fallback : "-";
}

static int paint_field(const Form *form, const LaunchFacts *facts, const FormField *field, Canvas *canvas, int y) {
    const Option *option = field->option;
    const bool has_focus = field == &form->fields.items[form->focus];
    const int width = MIN_OF(canvas->width - LABEL_WIDTH - 1, FIELD_MOST);
    const char *label = option ? option->name : form_is_launch(form) ? "command" : "runs";
    canvas_put(canvas, 0, y, has_focus ? '>' : ' ', ROLE_HEADING);
    canvas_text(canvas, MARGIN, y, LABEL_WIDTH - 3, label, has_focus ? ROLE_HEADING : ROLE_ACCENT);
    const Editor shown = {field->editor.text, has_focus ? field->editor.cursor : 0};
    const int x = editor_paint(&shown, canvas, LABEL_WIDTH, y, width, has_focus ? ROLE_SELECTED : ROLE_PLAIN);
    if (!*editor_text(&shown) && (!has_focus || form_is_picked(field)))
        canvas_text(canvas, LABEL_WIDTH, y, width, empty_hint(form, facts, option),
                    has_focus ? ROLE_SELECTED : ROLE_DIM);
    return x;
}

static void paint_modes(const Form *form, Canvas *canvas) {
    static const char *const modes[][2] = {{"record", "one command"}, {"sweep", "a scaling study"}};
    int x = MARGIN;
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const bool is_chosen = text_equal(form->command->name, modes[i][0]);
        char *text = memory_format("(%c) %s %s", is_chosen ? '*' : ' ', modes[i][0], modes[i][1]);
        x = canvas_text(canvas, x, 0, canvas->width, text, is_chosen ? ROLE_STRONG : ROLE_DIM) + 3;
        free(text);
    }
    x = canvas_text(canvas, x, 0, canvas->width, "Ctrl-T", ROLE_HEADING);
    canvas_text(canvas, x + 1, 0, canvas->width, "switches", ROLE_PLAIN);
}

static void add_help(const Form *form, Buffer *out) {
    const FormField *field = &form->fields.items[form->focus];
    if (field->option == &form_directory_option) {
        buffer_add(out, "The directory in which the command runs; empty for the present one.");
    } else if (field->option) {
        options_add_synopsis(out, field->option);
        buffer_format(out, ": %s%s", field->option->help, form_is_picked(field) ? " (Space changes it)" : "");
    } else if (form_is_launch(form)) {
        buffer_format(out, "The program with its launcher%s. It runs as a job, which goes on if you quit.",
                      text_equal(form->command->name, "sweep") ? ", and {ranks}, {threads} or {NAME} for what varies"
                                                               : ", as you would start it");
    } else {
        buffer_add(out, form->command->operands);
    }
}

static void add_command(const Form *form, const Words *words, Buffer *out) {
    const char *directory = form_text(form, "directory");
    buffer_add(out, "$ ");
    if (*directory) {
        const int home = text_starts(directory, "~/") ? 2 : text_equal(directory, "~");
        buffer_format(out, "cd %.*s", home, directory);
        if (directory[home])
            words_quote(out, directory + home);
        buffer_add(out, " && ");
    }
    buffer_add(out, "perfkin ");
    words_join(out, words);
}

// Paints from line 1, in at most `room` lines and one more about the rest. Returns the lines used.
static int paint_fields(const Form *form, const LaunchFacts *facts, Canvas *canvas, int room, int *x, int *y) {
    static const char *const headings[] = {[FORM_SLURM] = "Slurm", [FORM_MORE] = "More options"};
    FormLine *lines = memory_alloc(2 * form->fields.count, sizeof *lines);
    int count = 0, focus = 0;
    for (size_t i = 0; i < form->fields.count; i++) {
        const FormField *field = &form->fields.items[i];
        if (!form_shows(form, field))
            continue;
        if (count && lines[count - 1].field->group != field->group)
            lines[count++] = (FormLine){field, true};
        focus = i == form->focus ? count : focus;
        lines[count++] = (FormLine){field, false};
    }
    const int shown = MIN_OF(count, room), first = CLAMP(focus - shown * 2 / 3, 0, count - shown);
    for (int i = 0; i < shown; i++) {
        const FormLine *line = &lines[first + i];
        if (line->is_heading) {
            canvas_text(canvas, 1, i + 1, canvas->width, headings[line->field->group], ROLE_STRONG);
            continue;
        }
        const int cursor = paint_field(form, facts, line->field, canvas, i + 1);
        if (first + i == focus) {
            *x = cursor;
            *y = i + 1;
        }
    }
    const bool has_more = first + shown < count;
    for (int column = 0; column < MIN_OF(canvas->width, LABEL_WIDTH + FIELD_MOST); column++)
        canvas_glyph(canvas, column, shown + 1, GLYPH_RULE, ROLE_DIM);
    canvas_text(canvas, MARGIN, shown + 1, canvas->width,
                first && has_more ? " more above and below "
                : first           ? " more above "
                : has_more        ? " more below "
                                  : "",
                ROLE_DIM);
    free(lines);
    return shown + 1;
}

void form_paint(const Form *form, const LaunchFacts *facts, Canvas *canvas, int *x, int *y) {
    Words words = {0};
    Error error = {0};
    Estimate estimate = {0};
    Buffer command = {0}, cost = {0}, help = {0};
    const bool is_valid = form_words(form, &words, &error) &&
                          (!form_is_launch(form) || estimate_launch(&words, facts, &estimate, &error));
    if (is_valid)
        add_command(form, &words, &command);
    else
        buffer_add(&command, error.message);
    if (is_valid && form_is_launch(form))
        estimate_describe(&estimate, &cost);
    words_free(&words);
    const int wanted = canvas_paragraph_height(buffer_text(&command), canvas->width - MARGIN);
    const int command_lines = MAX_OF(MIN_OF(wanted, canvas->height / 3), COMMAND_LEAST);
    const int foot = HELP_LINES + command_lines + form_is_launch(form);
    if (form_is_launch(form))
        paint_modes(form, canvas);
    int line = 1 + paint_fields(form, facts, canvas, MAX_OF(canvas->height - foot - 3, 1), x, y);
    add_help(form, &help);
    canvas_paragraph(canvas, MARGIN, line, HELP_LINES, buffer_text(&help), ROLE_DIM);
    line += HELP_LINES + 1;
    line += canvas_paragraph(canvas, MARGIN, line, command_lines, buffer_text(&command),
                             is_valid ? ROLE_STRONG : ROLE_WARNING);
    canvas_text(canvas, MARGIN, line, canvas->width - MARGIN, buffer_text(&cost),
                estimate.needs_consent ? ROLE_WARNING : ROLE_ACCENT);
    buffer_free(&help);
    buffer_free(&command);
    buffer_free(&cost);
}
