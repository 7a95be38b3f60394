#include "store/scope.h"

#include <string.h>

#include "analysis/studies/figures/figures.h"
#include "base/text.h"
#include "store/edit.h"
#include "store/read.h"
#include "tui/cli/command.h"

static const Option scope_options[] = {
    {"forget", OPTION_FLAG, .help = "delete the saved scope; its runs stay"},
    {0},
};

static bool list(Invocation *invocation, Store *store, const char *name, Error *error) {
    const AttributeList saved = read_settings(store, &invocation->arena, SCOPE_SETTING_PREFIX);
    size_t listed = 0;
    for (size_t i = 0; i < saved.count; i++) {
        const char *own = saved.items[i].key + strlen(SCOPE_SETTING_PREFIX);
        if (name && !text_equal(own, name))
            continue;
        if (!options_given(invocation->options, "forget"))
            fprintf(invocation->out, "@%s %s\n", own, saved.items[i].value);
        listed++;
    }
    if (!name && !listed)
        command_say(invocation, "no scope is saved; `perfkin scope NAME SCOPE...` saves one");
    return store_check(store, error) && (listed || !name || error_set(error, "no scope is saved as @%s", name));
}

static bool save(Invocation *invocation, Store *store, const char *name, const char *key, Error *error) {
    const Words *operands = &invocation->options->operands;
    const Words given = {operands->items + 1, operands->count - 1, 0};
    Words expanded = {0};
    RunList runs = {0};
    Buffer line = {0};
    bool ok = scope_expand(store, &given, &expanded, error) &&
              figures_select(store, &expanded, &invocation->arena, &runs, error);
    words_join(&line, &expanded);
    ok = ok && edit_setting(store, key, buffer_text(&line), error);
    if (ok)
        command_say(invocation, "@%s now stands for %zu run%s", name, runs.count, text_plural(runs.count));
    buffer_free(&line);
    words_free(&expanded);
    return ok;
}

static bool run_scope(Invocation *invocation, Error *error) {
    const Words *operands = &invocation->options->operands;
    const char *name = operands->count ? operands->items[0] + (operands->items[0][0] == '@') : NULL;
    const char *key = arena_format(&invocation->arena, SCOPE_SETTING_PREFIX "%s", name ? name : "");
    const bool forgets = options_given(invocation->options, "forget");
    if (name && (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-")]))
        return error_usage(error, "'%s' is no name for a scope; use letters, digits, '_', '.' and '-'", name);
    if (forgets && operands->count != 1)
        return error_usage(error, "--forget takes the name of one saved scope");
    Store *store = command_open_store(invocation, error);
    const bool ok =
        store &&
        (operands->count > 1 ? save(invocation, store, name, key, error) : list(invocation, store, name, error)) &&
        (!forgets || edit_setting(store, key, NULL, error));
    store_close(store);
    return ok;
}

const Command scope_command = {
    .name = "scope",
    .operands = "[NAME [SCOPE...]]",
    .summary = "save a scope by name, or list the saved ones",
    .manual = "Saves a scope in the store, after which @NAME stands for its words in any scope. It is the words that "
              "are saved, so runs that come later are chosen too. Without a scope it lists what is saved.",
    .options = scope_options,
    .run = run_scope,
};
