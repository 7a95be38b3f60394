#include <unistd.h>

#include "tui/cli/help.h"
#include "tui/cli/show.h"
#include "tui/explorer/script.h"
#include "tui/screen/loop.h"
#include "views/view.h"

static const Option tui_options[] = {
    {"keys", OPTION_TEXT, "SCRIPT", .help = "press these keys without a terminal, and print the screen"},
    {0},
};

static bool play(const Invocation *invocation, const Route *route, Error *error) {
    const Options *options = invocation->options;
    Explorer explorer = {.look = look_choose(options, 256), .width = 80, .height = 24};
    const bool ok = explorer_start(&explorer, invocation->store_directory, route, error) &&
                    script_play(&explorer, options_text(options, "keys"), options_given(options, "colours"),
                                invocation->out, error);
    return explorer_stop(&explorer, error) && ok;
}

// The view's own options and the TUI's may be mixed after the view's name.
static bool parse(const Options *given, const char *name, Options *all, Error *error) {
    const Words *words = &given->operands;
    const View *view = view_named(name);
    if (!view)
        return command_named(name) ? error_usage(error, "%s is a command, not a view", name)
                                   : help_refuse_name(name, error);
    *all = (Options){.tables = {view->options, view->shared_options, route_options, tui_options, look_options,
                                command_common_options}};
    options_take(all, given);
    return words->count < 2 || options_parse(all, words->items + 1, words->count - 1, false, error);
}

static bool explore(Invocation *invocation, const View *view, Error *error) {
    Route route;
    route_from_options(&route, view, invocation->options);
    bool ok = false;
    if (options_given(invocation->options, "help"))
        ok = help_print(view->name, invocation->out, error);
    else if (options_given(invocation->options, "keys"))
        ok = play(invocation, &route, error);
    else if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        ok = loop_run(invocation->store_directory, &route, invocation->options, &invocation->status, error);
    else
        ok = show_view(invocation, view, error);
    route_free(&route);
    return ok;
}

static bool run_tui(Invocation *invocation, Error *error) {
    const Options *given = invocation->options;
    Options all = {0};
    invocation->options = &all;
    const char *name = given->operands.count ? given->operands.items[0] : "runs";
    const bool ok = parse(given, name, &all, error) && command_locate_store(invocation, error) &&
                    explore(invocation, view_named(name), error);
    invocation->options = given;
    options_free(&all);
    return ok;
}

const Command tui_command = {
    .name = "tui",
    .operands = "[VIEW [SCOPE...]]",
    .summary = "browse the store, as perfkin alone does, starting at any view",
    .manual = "Opens the explorer on the run list, or on the view named, which takes its usual options. Without a "
              "terminal it prints that view.\n\n"
              "In a script for --keys each character is a key, except for names in angle brackets: <Enter>, <Esc>, "
              "<Down>, <Ctrl-U> and the like, <lt> for the bracket itself, <120x40> to resize from 80x24, and <Show> "
              "to print the screen on the way. With --colours the screens keep their colours.",
    .options = tui_options,
    .shared_options = look_options,
    .takes_command = true,
    .needs_terminal = true,
    .keeps_signals = true,
    .run = run_tui,
};
