// A command's operands and options as a form, which shows the exact command that it will run.
#pragma once

#include "tui/cli/command.h"
#include "tui/explorer/editor.h"
#include "tui/explorer/launch/launch_facts.h"

typedef enum { FORM_COMMON, FORM_SLURM, FORM_MORE } FormGroup;

// A launch's field that is no option of its command.
extern const Option form_directory_option;

typedef struct {
    const Option *option; // NULL for the operands, which come first
    FormGroup group;
    Editor editor;
    bool was_filled;
} FormField;

typedef struct {
    const Command *command; // NULL for no form
    LIST(FormField) fields;
    size_t focus;
} Form;

// Fills it in from a command line, whose first word is the command.
bool form_open(Form *form, const Words *words, Error *error);
void form_close(Form *form);
// Whether it is for record or sweep.
bool form_is_launch(const Form *form);
// From record to sweep and back.
void form_switch_launch(Form *form);
// A hidden field keeps its text, which is no part of the command.
bool form_shows(const Form *form, const FormField *field);
// Whether its value is chosen, not typed.
bool form_is_picked(const FormField *field);
// "" if there is no such field.
const char *form_text(const Form *form, const char *name);
void form_set(Form *form, const char *name, const char *text);
void form_key(Form *form, int key);
// The command line, whose first word is the command. On failure `words` may hold a part of it.
bool form_words(const Form *form, Words *words, Error *error);
// Returns the text cursor's place through x and y.
void form_paint(const Form *form, const LaunchFacts *facts, Canvas *canvas, int *x, int *y);
