// remove, and restore, which undoes it.
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "store/edit.h"
#include "store/read.h"
#include "store/scope.h"
#include "tui/cli/command.h"
#include "tui/cli/question.h"

enum { SHOWN_BEFORE_ASKING = 10 };

static void list_runs(FILE *out, const RunList *runs, size_t limit, Arena *arena) {
    run_label_all(runs->items, runs->count, arena);
    for (size_t i = 0; i < MIN_OF(runs->count, limit); i++)
        fprintf(out, "%6" PRId64 "  %s\n", runs->items[i].id, text_printable(runs->items[i].label, arena));
    if (runs->count > limit)
        fprintf(out, "        and %zu more\n", runs->count - limit);
}

static bool confirm(Invocation *invocation, const RunList *runs, Error *error) {
    if (options_given(invocation->options, "yes"))
        return true;
    if (invocation->in_tui || !isatty(STDIN_FILENO))
        return error_usage(error, "this would remove %zu run%s; add --yes to confirm", runs->count,
                           text_plural(runs->count));
    list_runs(invocation->messages, runs, SHOWN_BEFORE_ASKING, &invocation->arena);
    fprintf(invocation->messages, "Remove %zu run%s? [y/N] ", runs->count, text_plural(runs->count));
    const char *answer = question_read_line(invocation, error);
    if (!answer)
        return false;
    return text_equal_nocase(answer, "y") || text_equal_nocase(answer, "yes") ||
           error_set(error, "nothing was removed");
}

static bool run_remove(Invocation *invocation, Error *error) {
    const Words *scope = &invocation->options->operands;
    if (scope->count == 0)
        return error_usage(error, "remove needs a scope, as in: perfkin remove 3..7");
    RunList runs = {0};
    Store *store = command_open_store(invocation, error);
    const bool ok = store && command_select_runs(invocation, store, scope, &runs, error) &&
                    confirm(invocation, &runs, error) && edit_mark_removed(store, &runs, true, error);
    if (ok)
        command_say(invocation, "removed %zu run%s; `perfkin restore` undoes it", runs.count, text_plural(runs.count));
    store_close(store);
    return ok;
}

const Command remove_command = {
    .name = "remove",
    .operands = "SCOPE...",
    .summary = "take runs out of every view, until they are restored",
    .manual = "Lists the runs in scope and asks before it removes them. Without a terminal, and in the TUI, it needs "
              "--yes. Removed runs stay whole in the store and keep their ids, so that perfkin restore can bring them "
              "back; no space is freed.",
    .options = (const Option[]){{"yes", OPTION_FLAG, .help = "do not ask"}, {0}},
    .removes_runs = true,
    .run = run_remove,
};

static bool choose_removed(Invocation *invocation, Store *store, RunList *runs, Error *error) {
    const Words *scope = &invocation->options->operands;
    const bool last_only = scope->count == 0 && !options_given(invocation->options, "list");
    const RunList removed = read_removed_runs(store, &invocation->arena, last_only);
    *runs = removed;
    if (!store_check(store, error))
        return false;
    if (removed.count == 0 || scope->count == 0)
        return true;
    const bool ok = scope_choose(store, &removed, scope, &invocation->arena, runs, error) &&
                    (runs->count || error_set(error, "none matches this scope"));
    return ok || error_context(error, "among the removed runs, which `perfkin restore --list` shows");
}

static bool run_restore(Invocation *invocation, Error *error) {
    RunList runs = {0};
    Store *store = command_open_store(invocation, error);
    bool ok = store && choose_removed(invocation, store, &runs, error);
    if (ok && options_given(invocation->options, "list")) {
        list_runs(invocation->out, &runs, runs.count, &invocation->arena);
        if (runs.count == 0)
            command_say(invocation, "no run has been removed");
    } else if (ok) {
        ok = (runs.count || error_set(error, "no run has been removed, so there is nothing to restore")) &&
             edit_mark_removed(store, &runs, false, error);
        if (ok)
            command_say(invocation, "restored %zu run%s", runs.count, text_plural(runs.count));
    }
    store_close(store);
    return ok;
}

const Command restore_command = {
    .name = "restore",
    .operands = "[SCOPE...]",
    .summary = "bring back removed runs",
    .manual = "Without a scope it undoes the last removal, and each further call the one before. With a scope it "
              "brings back the removed runs that match, whenever they were removed. Its terms may name fields and "
              "tags, but not derived figures.",
    .options = (const Option[]){{"list", OPTION_FLAG, .help = "only list the removed runs, with their ids"}, {0}},
    .run = run_restore,
};
