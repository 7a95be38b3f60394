#include "tui/explorer/launch/launch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tui/explorer/key.h"
#include "tui/explorer/launch/complete_path.h"
#include "tui/explorer/launch/estimate.h"
#include "tui/explorer/tasks/invoke.h"

enum { MATCHES_SHOWN = 40 };

// An earlier job's --resume was for that job alone.
static bool fill_from_job(Explorer *explorer, const Words *words, const char *directory, Error *error) {
    if (!form_open(&explorer->form, words, error))
        return false;
    form_set(&explorer->form, "directory", text_equal(directory, explorer->facts.directory) ? "" : directory);
    form_set(&explorer->form, "resume", "");
    return true;
}

typedef struct {
    ExplorerTask task;
    Words words;
    LaunchFacts facts;
} LaunchFactsTask;

static void read_facts(void *task, WatchedStore *store) {
    LaunchFactsTask *reading = task;
    launch_facts_read(store->open, &reading->words, &reading->facts, &reading->task.error);
}

static void open_form(Explorer *explorer, const Words *words, Error *error) {
    if (explorer->facts.asked_directory)
        fill_from_job(explorer, words, explorer->facts.asked_directory, error);
    else if (words->count > 1 || !form_is_launch(&explorer->form))
        form_open(&explorer->form, words, error);
    else if (explorer->form.command != command_named(words->items[0]))
        form_switch_launch(&explorer->form);
    explorer->is_form_shown = !error->kind;
    explorer->recalled = 0;
}

static void take_facts(void *task, Explorer *explorer) {
    LaunchFactsTask *reading = task;
    Error *error = &reading->task.error;
    launch_facts_free(error->kind ? &reading->facts : &explorer->facts);
    if (!error->kind) {
        explorer->facts = reading->facts;
        open_form(explorer, &reading->words, error);
    }
    explorer_check(explorer, error);
    words_free(&reading->words);
}

void launch_open(Explorer *explorer, const Words *words) {
    LaunchFactsTask *reading = TASK_NEW(LaunchFactsTask, {read_facts, take_facts});
    words_add_all(&reading->words, words);
    queue_submit(explorer->queue, &reading->task);
}

static void swap_draft(Explorer *explorer) {
    const Form form = explorer->form;
    explorer->form = explorer->draft;
    explorer->draft = form;
}

static void recall(Explorer *explorer, bool earlier) {
    const size_t count = explorer->facts.launches.count;
    if (explorer->recalled == (earlier ? count : 0)) {
        explorer_say(explorer, ROLE_DIM, "There is no %s launch.", earlier ? "earlier" : "later");
        return;
    }
    if (explorer->recalled == (earlier ? 0 : 1))
        swap_draft(explorer);
    explorer->recalled = earlier ? explorer->recalled + 1 : explorer->recalled - 1;
    if (explorer->recalled == 0)
        return;
    const EarlierLaunch *launch = &explorer->facts.launches.items[explorer->recalled - 1];
    Error error = {0};
    if (fill_from_job(explorer, &launch->words, launch->directory, &error)) {
        explorer_say(explorer, ROLE_ACCENT, "From job %" PRId64 " (launch %zu of %zu).", launch->job,
                     explorer->recalled, count);
        return;
    }
    explorer_say(explorer, ROLE_BAD, "Job %" PRId64 ": %s", launch->job, error.message);
    form_open(&explorer->form, &(Words){launch->words.items, 1, 1}, &error);
}

// Finds the shell word that ends at the cursor, whose quote may still be open.
static void find_word(const Editor *editor, PathCompletion *completion) {
    const char *text = editor_text(editor);
    char quote = '\0';
    for (size_t i = 0; i < editor->cursor; i++) {
        if (text[i] == '\\' && quote != '\'')
            i++;
        else if (quote && text[i] == quote)
            quote = '\0';
        else if (!quote && (text[i] == '\'' || text[i] == '"'))
            quote = text[i];
        else if (!quote && text[i] == ' ')
            completion->start = i + 1;
    }
    Buffer closed = {0};
    buffer_format(&closed, "%.*s%s", (int)(editor->cursor - completion->start), text + completion->start,
                  (char[]){quote, '\0'});
    Words words = {0};
    if (words_split(&words, buffer_text(&closed), &(Error){0}) && words.count)
        buffer_add(&completion->word, words.items[0]);
    completion->kind = strspn(text, " ") >= completion->start ? COMPLETE_PROGRAM : COMPLETE_ARGUMENT;
    words_free(&words);
    buffer_free(&closed);
}

typedef struct {
    ExplorerTask task;
    char *directory;
    PathCompletion completion;
} CompletionTask;

static void find_matches(void *task, WatchedStore *store) {
    (void)store;
    CompletionTask *completing = task;
    complete_path(&completing->completion, completing->directory);
}

static void extend_word(Explorer *explorer, const PathCompletion *completion) {
    const Words *matches = &completion->matches;
    if (matches->count == 0) {
        form_key(&explorer->form, PRESS_TAB);
        return;
    }
    FormField *field = &explorer->form.fields.items[explorer->form.focus];
    const char *word = buffer_text(&completion->word);
    Buffer text = {0};
    (field->option ? buffer_add : words_quote)(&text, word);
    if (!field->option && matches->count == 1 && !text_ends(word, "/"))
        buffer_add_char(&text, ' ');
    editor_replace(&field->editor, completion->start, field->editor.cursor, buffer_text(&text));
    buffer_truncate(&text, 0);
    for (size_t i = 0; i < MIN_OF(matches->count, (size_t)MATCHES_SHOWN); i++)
        buffer_format(&text, "  %s", matches->items[i]);
    if (matches->count > 1)
        explorer_say(explorer, ROLE_ACCENT, "%zu match:%s", matches->count, buffer_text(&text));
    buffer_free(&text);
}

static void take_matches(void *task, Explorer *explorer) {
    CompletionTask *completing = task;
    if (!completing->task.error.kind) // a part of the matches would complete too far
        extend_word(explorer, &completing->completion);
    complete_path_free(&completing->completion);
    free(completing->directory);
}

static void complete(Explorer *explorer) {
    const FormField *field = &explorer->form.fields.items[explorer->form.focus];
    const char *value = field->option && field->option->kind == OPTION_TEXT ? field->option->value : "";
    PathCompletion completion = {0};
    if (!field->option) {
        find_word(&field->editor, &completion);
    } else if (text_equal(value, "DIR") || text_equal(value, "FILE")) {
        completion.kind = text_equal(value, "DIR") ? COMPLETE_DIRECTORY : COMPLETE_FILE;
        buffer_add_bytes(&completion.word, editor_text(&field->editor), field->editor.cursor);
    }
    if (completion.word.length == 0) {
        complete_path_free(&completion);
        form_key(&explorer->form, PRESS_TAB);
        return;
    }
    char *directory =
        memory_text(field->option == &form_directory_option ? "" : form_text(&explorer->form, "directory"));
    queue_submit(explorer->queue, &TASK_NEW(CompletionTask, {find_matches, take_matches}, directory, completion)->task);
}

static void start(Explorer *explorer) {
    static const char question[] = "This looks like a login node, which others share. Run it here, without Slurm?";
    Words words = {0};
    Error error = {0};
    Estimate estimate = {0};
    if (form_words(&explorer->form, &words, &error) &&
        (!form_is_launch(&explorer->form) || estimate_launch(&words, &explorer->facts, &estimate, &error)))
        invoke_command(explorer, &words, form_text(&explorer->form, "directory"),
                       estimate.needs_consent ? question : NULL);
    else
        explorer_check(explorer, &error);
    words_free(&words);
}

void launch_key(Explorer *explorer, int key) {
    if (key == PRESS_ESCAPE || key == KEY_CONTROL('C'))
        explorer->is_form_shown = false;
    else if (key == PRESS_ENTER)
        start(explorer);
    else if (!form_is_launch(&explorer->form))
        form_key(&explorer->form, key);
    else if (key == PRESS_TAB)
        complete(explorer);
    else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
        recall(explorer, key == PRESS_PAGE_UP);
    else if (key == KEY_CONTROL('T'))
        form_switch_launch(&explorer->form);
    else
        form_key(&explorer->form, key);
}
