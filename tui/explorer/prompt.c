#include "tui/explorer/prompt.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tui/cli/help.h"
#include "tui/explorer/actions.h"
#include "tui/explorer/key.h"
#include "tui/explorer/screen.h"
#include "tui/explorer/tasks/invoke.h"
#include "tui/explorer/tasks/load.h"
#include "tui/explorer/tasks/rows.h"
#include "tui/explorer/tasks/save.h"
#include "views/view.h"

void prompt_close(Explorer *explorer) {
    Prompt *prompt = &explorer->prompt;
    buffer_free(&prompt->label);
    buffer_free(&prompt->hint);
    editor_free(&prompt->editor);
    queue_drop(explorer->queue, prompt->task);
    canvas_free(&prompt->screen);
    *prompt = (Prompt){0};
}

static Prompt *begin(Explorer *explorer, PromptKind kind, const char *label, const char *hint, const char *text) {
    Prompt *prompt = &explorer->prompt;
    prompt->kind = kind;
    buffer_add(&prompt->label, label);
    buffer_add(&prompt->hint, hint);
    editor_set(&prompt->editor, text ? text : "");
    buffer_truncate(&explorer->status, 0);
    return prompt;
}

static void add_names(Words *candidates) {
    for (const View *const *view = views; *view; view++)
        words_add(candidates, (*view)->name);
    for (const Command *const *command = commands; *command; command++)
        if (!(*command)->is_internal && !(*command)->needs_terminal && !view_named((*command)->name))
            words_add(candidates, (*command)->name);
}

static void add_options(Words *candidates, const char *line) {
    char *name = memory_format("%.*s", (int)strcspn(line, " "), line);
    Route route = {0};
    if (command_named(name))
        route.options = command_options(command_named(name));
    else if (view_named(name))
        route_init(&route, view_named(name));
    const Option *option = NULL;
    for (size_t i = 0; (option = options_at(&route.options, i)); i++)
        words_format(candidates, "--%s", option->name);
    free(name);
}

// Puts in `hint` what the last word of the `:` line may become. With `extend`, adds to the word what all of those
// share.
static void complete_line(Editor *editor, bool extend, Buffer *hint) {
    const char *line = editor_text(editor), *space = strrchr(line, ' '), *word = space ? space + 1 : line;
    Words candidates = {0};
    if (space)
        add_options(&candidates, line);
    else
        add_names(&candidates);
    buffer_truncate(hint, 0);
    const char *first = NULL;
    size_t shared = 0, matches = 0;
    for (size_t i = 0; i < candidates.count; i++) {
        const char *candidate = candidates.items[i];
        if (!text_starts(candidate, word))
            continue;
        buffer_separate(hint, " ");
        buffer_add(hint, candidate);
        if (matches++ == 0)
            shared = strlen(first = candidate);
        shared = MIN_OF(shared, text_shared_start(first, candidate));
    }
    if (extend && first) {
        char *completed =
            memory_format("%.*s%.*s%s", (int)(word - line), line, (int)shared, first, matches > 1 ? "" : " ");
        editor_set(editor, completed);
        free(completed);
        complete_line(editor, false, hint);
    }
    words_free(&candidates);
}

void prompt_open(Explorer *explorer, PromptKind kind) {
    if (kind == PROMPT_COMMAND)
        complete_line(&begin(explorer, kind, ":", "", "")->editor, false, &explorer->prompt.hint);
    else if (kind == PROMPT_SEARCH)
        begin(explorer, kind, "Search: ", "", "");
    else
        begin(explorer, kind, "Filter: ", "", options_text(&explorer_frame(explorer)->route.options, "filter"));
}

void prompt_ask_option(Explorer *explorer, const Option *option) {
    const char *present = options_text(&explorer_frame(explorer)->route.options, option->name);
    Prompt *prompt =
        begin(explorer, PROMPT_OPTION, option->name, option->help, option->kind == OPTION_LIST ? "" : present);
    buffer_add(&prompt->label, ": ");
    prompt->option = option;
}

void prompt_ask_file(Explorer *explorer, bool whole_page) {
    const PageFrame *frame = explorer_frame(explorer);
    const Canvas screen = whole_page ? (Canvas){0} : screen_paint(explorer, NULL);
    Buffer name = {0};
    buffer_format(&name, "perfkin-%s.txt", frame->route.view ? frame->route.view->name : frame->page->title);
    Prompt *prompt = begin(explorer, PROMPT_SAVE, whole_page ? "Save the page as: " : "Save the screen as: ",
                           whole_page ? "The ending chooses the format: .txt, .ansi, .csv, .json, .md or .html"
                                      : "A name ending in .ansi keeps the colours; Ctrl-U clears the line.",
                           buffer_text(&name));
    prompt->screen = screen;
    buffer_free(&name);
}

void prompt_confirm(Explorer *explorer, const char *label, const char *question, ExplorerTask *task) {
    begin(explorer, PROMPT_QUESTION, label, question, "")->task = task;
}

static void run_line(Explorer *explorer, const Words *words, Error *error) {
    const char *name = words->items[0];
    const Command *command = command_named(name);
    Route route = {0};
    // A name that is both opens the view, unless the line has options that only the command takes.
    const bool is_route = view_named(name) && route_parse(&route, words, command ? &(Error){0} : error);
    if (text_equal(name, "q") || text_equal(name, "quit")) {
        explorer->must_quit = true;
    } else if (words->count == 2 && text_equal(words->items[1], "--help")) {
        error->kind = ERROR_NONE;
        invoke_command(explorer, &(Words){(char *[]){"help", words->items[0], NULL}, 2}, "", NULL);
    } else if (is_route) {
        load_view(explorer, &route, explorer->frames.count, false);
    } else if (!command) {
        if (!error->kind)
            help_refuse_name(name, error);
    } else if (command->needs_terminal || command->is_internal) {
        error_raise(error, ERROR_USAGE, "%s runs only from the shell", name);
    } else if (command->takes_command || (command->fill_form && words->count == 1)) {
        invoke_form(explorer, words);
    } else {
        invoke_command(explorer, words, "", NULL);
    }
    route_free(&route);
}

// A command line from the foot of a page can be pasted whole.
static void accept_line(Explorer *explorer, const char *line) {
    Words words = {0};
    Error error = {0};
    line += strspn(line, "$ ");
    line += text_starts(line, "perfkin ") ? strlen("perfkin ") : 0;
    if (words_split(&words, line, &error) && words.count)
        run_line(explorer, &words, &error);
    explorer_check(explorer, &error);
    words_free(&words);
}

static void accept(Explorer *explorer) {
    Prompt *prompt = &explorer->prompt;
    const char *text = editor_text(&prompt->editor);
    if (prompt->kind == PROMPT_COMMAND) {
        accept_line(explorer, text);
    } else if (prompt->kind == PROMPT_OPTION) {
        actions_change_option(explorer, prompt->option->name, *text ? text : NULL);
    } else if (prompt->kind == PROMPT_SAVE && *text) {
        Buffer screen = {0};
        canvas_write(&prompt->screen, text_ends(text, ".ansi"), &screen);
        save_file(explorer, text, screen.bytes);
    } else if (prompt->kind == PROMPT_QUESTION) {
        queue_submit(explorer->queue, prompt->task);
        prompt->task = NULL;
    }
    prompt_close(explorer);
}

// Searches and filters act as they are typed.
static void follow_text(Explorer *explorer, const char *text) {
    Prompt *prompt = &explorer->prompt;
    if (prompt->kind == PROMPT_SEARCH && *text) {
        buffer_truncate(&explorer->search, 0);
        buffer_add(&explorer->search, text);
        rows_search(explorer, 0);
    } else if (prompt->kind == PROMPT_FILTER) {
        rows_filter(explorer, text);
    }
}

void prompt_key(Explorer *explorer, int key) {
    Prompt *prompt = &explorer->prompt;
    const bool is_question = prompt->kind == PROMPT_QUESTION;
    if (is_question ? key == 'y' || key == 'Y' : key == PRESS_ENTER) {
        accept(explorer);
    } else if (is_question || key == PRESS_ESCAPE || key == KEY_CONTROL('C')) {
        follow_text(explorer, "");
        prompt_close(explorer);
    } else if (prompt->kind == PROMPT_COMMAND) {
        editor_key(&prompt->editor, key);
        complete_line(&prompt->editor, key == PRESS_TAB, &prompt->hint);
    } else if (editor_key(&prompt->editor, key)) {
        follow_text(explorer, editor_text(&prompt->editor));
    } else if (key == PRESS_UP || key == PRESS_DOWN) {
        browser_move(&explorer_frame(explorer)->browser, key == PRESS_UP ? -1 : 1);
    }
}
