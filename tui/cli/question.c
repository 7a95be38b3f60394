#include "tui/cli/question.h"

#include <ctype.h>
#include <poll.h>
#include <unistd.h>

#include "base/task.h"
#include "base/text.h"
#include "store/edit.h"
#include "tui/cli/progress.h"

enum { CANCEL_CHECK_MS = 200 };

const char *question_read_line(Invocation *invocation, Error *error) {
    fflush(invocation->messages);
    // Ctrl-C only cancels the task, and would not end a read.
    while (!task_cancelled() && poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, CANCEL_CHECK_MS) <= 0)
        continue;
    char line[256];
    if (!task_check(error))
        return NULL;
    return arena_text(&invocation->arena, fgets(line, sizeof line, stdin) ? text_trim(line) : "");
}

bool question_can_ask(const Invocation *invocation) {
    return !invocation->in_tui && isatty(STDIN_FILENO) && isatty(fileno(invocation->messages));
}

bool question_ask(Invocation *invocation, Store *store, const PageQuestion *question, bool *is_answered, Error *error) {
    progress_clear();
    fprintf(invocation->messages, "%s\n", text_printable(question->text, &invocation->arena));
    for (size_t i = 0; i < question->answer_count; i++)
        fprintf(invocation->messages, "  %c  %s\n", question->answers[i].letter, question->answers[i].text);
    for (*is_answered = false;;) {
        fputs("Type a letter, or nothing to skip it: ", invocation->messages);
        const char *line = question_read_line(invocation, error);
        if (!line || !*line)
            return line != NULL;
        for (const PageAnswer *answer = question->answers; answer < question->answers + question->answer_count;
             answer++) {
            if ((tolower((unsigned char)*line) != answer->letter || line[1]) && !text_equal_nocase(line, answer->value))
                continue;
            *is_answered = true;
            return edit_assign(store, &question->runs, &(Attribute){answer->key, answer->value}, 1, error);
        }
    }
}
