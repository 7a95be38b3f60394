#include "tui/explorer/launch/launch.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "tui/explorer/key.h"
#include "tui/explorer/launch/estimate.h"
#include "tui/explorer/prompt.h"

enum { MATCHES_SHOWN = 40 };

// An earlier job's --resume was for that job alone.
static bool fill_from_job(Explorer *explorer, const Words *words, const char *directory, Error *error) {
    if (!form_open(&explorer->form, words, error))
        return false;
    form_set(&explorer->form, "directory", text_equal(directory, explorer->facts.directory) ? "" : directory);
    form_set(&explorer->form, "resume", "");
    return true;
}

void launch_take_facts(Explorer *explorer, Request *answer) {
    launch_facts_free(&explorer->facts);
    explorer->facts = answer->facts;
    answer->facts = (LaunchFacts){0};
    explorer->recalled = 0;
    const Words *words = &answer->words;
    Error error = {0};
    if (explorer->facts.asked_directory) {
        fill_from_job(explorer, words, explorer->facts.asked_directory, &error);
    } else if (words->count > 1 || !form_is_launch(&explorer->form)) {
        form_open(&explorer->form, words, &error);
    } else if (explorer->form.command != command_named(words->items[0])) {
        form_switch_launch(&explorer->form);
    }
    explorer->is_form_shown = !error.kind;
    if (error.kind)
        explorer_say(explorer, ROLE_BAD, "%s", error.message);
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

static char *directory_of(const Form *form) {
    const char *directory = form_text(form, "directory");
    return *directory ? memory_text(directory) : NULL;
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

static void complete(Explorer *explorer) {
    const FormField *field = &explorer->form.fields.items[explorer->form.focus];
    const char *value = field->option && field->option->kind == OPTION_TEXT ? field->option->value : "";
    Request *request = request_new(REQUEST_COMPLETE, NULL);
    if (!field->option) {
        find_word(&field->editor, &request->completion);
    } else if (text_equal(value, "DIR") || text_equal(value, "FILE")) {
        request->completion.kind = text_equal(value, "DIR") ? COMPLETE_DIRECTORY : COMPLETE_FILE;
        buffer_add_bytes(&request->completion.word, editor_text(&field->editor), field->editor.cursor);
    }
    request->directory = field->option == &form_directory_option ? NULL : directory_of(&explorer->form);
    if (request->completion.word.length) {
        explorer_submit(explorer, request);
        return;
    }
    request_free(request);
    form_key(&explorer->form, PRESS_TAB);
}

void launch_take_completion(Explorer *explorer, const PathCompletion *completion) {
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

static void start(Explorer *explorer) {
    Words words = {0};
    Error error = {0};
    Estimate estimate;
    if (!form_words(&explorer->form, &words, &error) || !estimate_launch(&words, &explorer->facts, &estimate, &error)) {
        explorer_say(explorer, ROLE_BAD, "%s", error.message);
    } else if (estimate.needs_consent) {
        prompt_confirm_command(explorer,
                               "This looks like a login node, which others share. Run it here, without Slurm?", &words);
        explorer->prompt.request->directory = directory_of(&explorer->form);
    } else {
        Request *request = request_new(REQUEST_COMMAND, NULL);
        words_add_all(&request->words, &words);
        request->directory = directory_of(&explorer->form);
        explorer_submit(explorer, request);
    }
    words_free(&words);
}

void launch_key(Explorer *explorer, int key) {
    if (key == PRESS_ENTER)
        start(explorer);
    else if (key == PRESS_TAB)
        complete(explorer);
    else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
        recall(explorer, key == PRESS_PAGE_UP);
    else if (key == KEY_CONTROL('T'))
        form_switch_launch(&explorer->form);
    else
        form_key(&explorer->form, key);
}
