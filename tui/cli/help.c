#include "tui/cli/help.h"

#include <string.h>

#include "base/text.h"
#include "tui/cli/show.h"
#include "views/view.h"

enum { HELP_WIDTH = 80, NAME_WIDTH = 17, OPTION_WIDTH = 26 };

// Each study's heading, followed by the views of its registries.
#define GROUP(name) {.heading = #name},
#define VIEW(name) {.view = #name},
static const struct {
    const char *heading, *view;
} view_list[] = {
#include "views/registry.def"
};
#undef VIEW

static void print_entry(FILE *out, int indent, const char *name, const char *text) {
    const bool is_overlong = (int)strlen(name) + 4 > indent;
    if (*name)
        fprintf(out, is_overlong ? "  %-*s\n" : "  %-*s", is_overlong ? 0 : indent - 2, name);
    for (const char *line = text, *next = NULL; *line; line = next) {
        const int length = (int)text_wrap(line, HELP_WIDTH - indent, &next);
        fprintf(out, "%*s%.*s\n", line == text && !is_overlong ? 0 : indent, "", length, line);
    }
}

static void print_overview(FILE *out) {
    fputs("perfkin: a terminal performance explorer for HPC applications\n\n"
          "usage: perfkin                            browse the store\n"
          "       perfkin COMMAND [OPTION...] ...\n"
          "       perfkin VIEW [SCOPE...] [--format text|ansi|csv|json|markdown|html]\n\nCommands:\n",
          out);
    for (const Command *const *command = commands; *command; command++)
        if (!(*command)->is_internal)
            print_entry(out, NAME_WIDTH, (*command)->name, (*command)->summary);
    for (size_t i = 0; i < COUNT_OF(view_list); i++) {
        if (view_list[i].heading)
            fprintf(out, "\n%s views:\n", view_list[i].heading);
        else
            print_entry(out, NAME_WIDTH, view_list[i].view, view_named(view_list[i].view)->summary);
    }
    fputs("\nA scope is run ids, app names or globs, with terms such as ranks=8..64.\n"
          "`perfkin NAME --help` describes a command or a view, and `man perfkin` all.\n",
          out);
}

static void print_topic(FILE *out, const char *name, const char *operands, const char *manual, Options options) {
    fprintf(out, "usage: perfkin %s [OPTION...]%s%s\n\n", name, operands ? " " : "", operands ? operands : "");
    print_entry(out, 0, "", manual);
    fputs("\nOptions:\n", out);
    const Option *option = NULL;
    for (size_t i = 0; (option = options_at(&options, i)); i++) {
        Buffer synopsis = {0}, help = {0};
        options_add_synopsis(&synopsis, option);
        options_add_help(&help, option);
        print_entry(out, OPTION_WIDTH, buffer_text(&synopsis), buffer_text(&help));
        buffer_free(&synopsis);
        buffer_free(&help);
    }
}

// `best` may be NULL.
static const char *closer_name(const char *typed, const char *best, const char *name) {
    return text_resembles(typed, name) && (!best || text_slips(typed, name) < text_slips(typed, best)) ? name : best;
}

bool help_refuse_name(const char *name, Error *error) {
    const char *similar = NULL;
    for (const Command *const *command = commands; *command; command++)
        similar = (*command)->is_internal ? similar : closer_name(name, similar, (*command)->name);
    for (const View *const *view = views; *view; view++)
        similar = closer_name(name, similar, (*view)->name);
    if (similar)
        return error_usage(error, "'%s' is no command or view; did you mean '%s'?", name, similar);
    return error_usage(error, "'%s' is no command or view; `perfkin help` lists them", name);
}

bool help_print(const char *topic, FILE *out, Error *error) {
    const Command *command = topic ? command_named(topic) : NULL;
    const View *view = topic ? view_named(topic) : NULL;
    if (command)
        print_topic(out, topic, command->operands, command->manual, command_options(command));
    else if (view)
        print_topic(out, topic, view->operands ? view->operands : "[SCOPE...]", view->manual, show_view_options(view));
    else if (topic)
        return help_refuse_name(topic, error);
    else
        print_overview(out);
    return true;
}

static bool run_help(Invocation *invocation, Error *error) {
    const Words *operands = &invocation->options->operands;
    return help_print(operands->count ? operands->items[0] : NULL, invocation->out, error);
}

const Command help_command = {
    .name = "help",
    .operands = "[NAME]",
    .summary = "list the commands and views, or describe one",
    .manual = "Lists the commands and views, or describes the one named.",
    .run = run_help,
};
