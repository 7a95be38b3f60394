#include "tui/explorer/tasks/invoke.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "store/jobs/jobs.h"
#include "tui/cli/help.h"
#include "tui/explorer/launch/complete_path.h"
#include "tui/explorer/launch/launch.h"
#include "tui/explorer/prompt.h"
#include "views/widgets/prose.h"

typedef struct {
    ExplorerTask task;
    char *directory; // NULL for a form
    int width;
    Words words;             // a form adds what it starts with
    char *output, *messages; // NULL unless it has run
    size_t active_jobs;      // after it; NO_INDEX if unknown
} CommandTask;

// No shell runs here, but people type ~/ and *.cubex all the same.
static void add_expanded(Words *words, const char *path, bool globs) {
    glob_t found = {0};
    if (globs && !files_exists(path) && glob(path, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            words_add(words, found.gl_pathv[i]);
    } else {
        words_add(words, path);
    }
    globfree(&found);
}

static bool parse(const CommandTask *call, const Command *command, Options *options, Arena *arena, Error *error) {
    if (!options_parse(options, call->words.items + 1, call->words.count - 1, command->takes_command, error))
        return false;
    Words expanded = {0};
    for (size_t i = 0; i < options->operands.count; i++)
        add_expanded(&expanded, complete_path_home(options->operands.items[i], arena),
                     command->operands && strstr(command->operands, "FILE"));
    words_free(&options->operands);
    options->operands = expanded;
    if (options_find(options, "width") && !options_given(options, "width"))
        options_set(options, "width", number_fixed(MAX_OF(call->width, 40), 0).text, error);
    return command_detach(options, error);
}

// A pasted line may name the open store. One that names another must not act on this one.
static bool check_store(Invocation *invocation, Error *error) {
    const char *named = options_text(invocation->options, "store");
    struct stat given, own;
    return !named ||
           (stat(complete_path_home(named, &invocation->arena), &given) == 0 &&
            stat(invocation->store_directory, &own) == 0 && given.st_dev == own.st_dev && given.st_ino == own.st_ino) ||
           error_usage(error, "%s is not the open store; run this from the shell", named);
}

static bool dispatch(CommandTask *call, const Command *command, Invocation *invocation, Error *error) {
    if (options_given(invocation->options, "help"))
        return help_print(command->name, invocation->out, error);
    if (!check_store(invocation, error))
        return false;
    return call->directory
               ? command_run_in(complete_path_home(call->directory, &invocation->arena), command, invocation, error)
               : command->fill_form(invocation, &call->words, error);
}

static void run(void *task, WatchedStore *store) {
    CommandTask *call = task;
    Error *error = &call->task.error;
    const Command *command = command_named(call->words.items[0]);
    Options options = command_options(command);
    size_t output_size = 0, messages_size = 0;
    Invocation invocation = {.store_directory = store->directory,
                             .options = &options,
                             .out = open_memstream(&call->output, &output_size),
                             .messages = open_memstream(&call->messages, &messages_size),
                             .in_tui = true};
    if (!invocation.out || !invocation.messages)
        memory_exhausted();
    if (parse(call, command, &options, &invocation.arena, error) && dispatch(call, command, &invocation, error))
        error->kind = ERROR_NONE;
    fclose(invocation.out);
    fclose(invocation.messages);
    arena_free(&invocation.arena);
    options_free(&options);
    // Now, so that the news of a job which it has cancelled does not replace its own message.
    const size_t active_jobs = jobs_count_active(store->directory);
    call->active_jobs = task_cancelled() ? NO_INDEX : active_jobs;
}

// One line goes in the status line; more get a page.
static void show_result(const CommandTask *call, Explorer *explorer) {
    const Error *error = &call->task.error;
    Buffer text = {0};
    buffer_format(&text, "%s%s%s", call->output, call->messages, error->kind ? error->message : "");
    const char *result = text.bytes;
    buffer_truncate(&text, text.length - text_ends(result, "\n"));
    if (command_named(call->words.items[0])->removes_runs && !error->kind)
        explorer->marked.count = 0;
    explorer->active_jobs = call->active_jobs == NO_INDEX ? explorer->active_jobs : call->active_jobs;
    explorer->is_form_shown &= error->kind != ERROR_NONE;
    if (strchr(result, '\n') && !explorer->is_form_shown) {
        Page *page = page_new(NULL);
        page->title = arena_text(&page->arena, call->words.items[0]);
        prose_add(prose_new(page), "", "%s", result);
        explorer_show(explorer, page);
    } else {
        explorer_say(explorer, error->kind ? ROLE_BAD : ROLE_GOOD, "%s", error->kind ? error->message : result);
    }
    buffer_free(&text);
    explorer_refresh_within(explorer, 0);
}

static void finish(void *task, Explorer *explorer) {
    CommandTask *call = task;
    if (call->directory && call->output) {
        show_result(call, explorer);
    } else {
        if (!call->task.error.kind)
            explorer->is_form_shown = form_open(&explorer->form, &call->words, &call->task.error);
        explorer_check(explorer, &call->task.error);
    }
    words_free(&call->words);
    free(call->directory);
    free(call->output);
    free(call->messages);
}

void invoke_command(Explorer *explorer, const Words *words, const char *directory, const char *question) {
    CommandTask *call =
        TASK_NEW(CommandTask, {run, finish, .has_effects = true}, memory_text(directory), explorer->width - 2);
    words_add_all(&call->words, words);
    if (question)
        prompt_confirm(explorer, "y or n: ", question, &call->task);
    else
        queue_submit(explorer->queue, &call->task);
}

void invoke_form(Explorer *explorer, const Words *words) {
    if (!command_named(words->items[0])->fill_form) {
        launch_open(explorer, words);
        return;
    }
    CommandTask *call = TASK_NEW(CommandTask, {run, finish}, NULL, explorer->width);
    words_add_all(&call->words, words);
    queue_submit(explorer->queue, &call->task);
}
