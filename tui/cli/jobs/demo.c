#include "collectors/jobs/demo.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "base/text.h"
#include "tui/cli/progress.h"
#include "tui/cli/show.h"
#include "views/view.h"
#include "views/widgets/paint/look.h"

// The first marks a store as the demo's. The second exists once all is measured, and lists what was left out.
#define MARK_FILE "demo"
#define FINISHED_FILE "demo-finished"

enum { FINISHED_LIMIT = 1 << 16 };

static const Option demo_options[] = {
    {"again", OPTION_FLAG, .help = "measure again, even if the demo's store is complete"},
    {"quick", OPTION_FLAG, .help = "use tiny problems, which check an installation but give meaningless timings"},
    {0},
};

static const char *file_in_store(Invocation *invocation, const char *name) {
    return arena_format(&invocation->arena, "%s/%s", invocation->store_directory, name);
}

static bool is_default_store(const char *directory) {
    Error ignored;
    char *usual = store_locate(NULL, &ignored);
    const bool is_same = usual && text_equal(usual, directory);
    free(usual);
    return is_same;
}

static bool choose_store(Invocation *invocation, Error *error) {
    if (!options_given(invocation->options, "store")) {
        char *cache = files_xdg_directory("XDG_CACHE_HOME", ".cache");
        char *directory = cache ? store_locate(arena_format(&invocation->arena, "%s/demo", cache), error) : NULL;
        invocation->store_directory = arena_text(&invocation->arena, directory ? directory : "");
        free(directory);
        free(cache);
        if (!*invocation->store_directory)
            return error_set(error, "the demo has no place for its store; give it one with --store DIR");
    }
    const char *directory = invocation->store_directory, *mark = file_in_store(invocation, MARK_FILE);
    if (files_exists(mark) && !files_is_directory(mark))
        return true;
    Words names = {0};
    const bool ok = !files_exists(directory) || files_list(directory, &names, error);
    const bool is_taken = names.count > 0 || is_default_store(directory);
    words_free(&names);
    if (ok && is_taken)
        return error_set(error, "%s is not the demo's own store; give --store a new directory", directory);
    return ok && files_make_directory(directory, error) && files_replace(mark, "", 0, error);
}

// Users record their own runs while they try the demo, so the old ones are kept.
static bool set_old_runs_aside(Invocation *invocation, Error *error) {
    const char *database = file_in_store(invocation, "store.db"), *old = NULL;
    unlink(file_in_store(invocation, FINISHED_FILE));
    if (!files_exists(database) && !files_exists(file_in_store(invocation, "inbox")))
        return true;
    store_close(command_open_store(invocation, &(Error){0})); // empties the inbox; a damaged store is moved as well
    for (int number = 1; !old || files_exists(old); number++)
        old = arena_format(&invocation->arena, "%s/earlier-%d", invocation->store_directory, number);
    if (!files_make_directory(old, error))
        return false;
    if (rename(database, arena_format(&invocation->arena, "%s/store.db", old)) != 0)
        return error_errno(error, "cannot move %s", database);
    command_say(invocation, "the earlier runs are now in the store %s", old);
    return true;
}

static void announce(const void *invocation, const char *line) {
    command_say(invocation, "%s", line);
}

static bool measure(Invocation *invocation, Buffer *omissions, Error *error) {
    Demo demo = {invocation->store_directory, options_given(invocation->options, "quick"), announce, invocation};
    command_say(invocation, "measuring the examples into %s", demo.store_directory);
    bool ok = set_old_runs_aside(invocation, error) && demo_measure(&demo, error);
    if (demo.is_quick)
        words_add(&demo.omissions, "these runs are of tiny problems (--quick), so their timings mean little");
    for (size_t i = 0; ok && i < demo.omissions.count; i++)
        buffer_format(omissions, "%s\n", demo.omissions.items[i]);
    if (ok && demo.recorded == 0)
        ok = error_set(error, "the demo measured nothing; `perfkin doctor` says what this host lacks");
    if (ok && demo.failed)
        invocation->status = EXIT_FAILURE;
    else if (ok)
        ok = files_replace(file_in_store(invocation, FINISHED_FILE), buffer_text(omissions), omissions->length, error);
    words_free(&demo.omissions);
    return ok;
}

static bool fill_store(Invocation *invocation, Error *error) {
    Buffer omissions = {0};
    const bool is_reused =
        !options_given(invocation->options, "again") && files_exists(file_in_store(invocation, "store.db")) &&
        files_read(file_in_store(invocation, FINISHED_FILE), FINISHED_LIMIT, &omissions, &(Error){0});
    if (is_reused)
        command_say(invocation, "showing the runs in %s; --again measures them anew", invocation->store_directory);
    const bool ok = is_reused || measure(invocation, &omissions, error);
    char *rest = NULL;
    for (const char *line = strtok_r(buffer_into_arena(&omissions, &invocation->arena), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        command_say(invocation, "%s", line);
    return ok;
}

// A view that lacks its data says so, and the others go on.
static void print_views(const Invocation *invocation) {
    static char *const routes[][3] = {{"runs"},
                                      {"findings", "faults"},
                                      {"findings", "stencil"},
                                      {"angles"},
                                      {"proxies"},
                                      {"pop", "stencil"},
                                      {"losses", "stencil"},
                                      {"regions", "md"},
                                      {"roofline"},
                                      {"domain", "flame", "--metric=cpu_ms"},
                                      {"comm", "flame"},
                                      {"communicators", "splits"}};
    progress_start(); // or the minute of measuring would count as a slow view's
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        const View *view = view_named(routes[i][0]);
        Options options = show_view_options(view);
        Invocation showing = *invocation;
        showing.options = &options;
        Error error = {0};
        if (options_parse(&options, &routes[i][1], (size_t)(routes[i][1] != NULL) + (routes[i][2] != NULL), false,
                          &error) &&
            show_view(&showing, view, &error))
            fputc('\n', invocation->out);
        else
            command_say(invocation, "%s is left out: %s", view->name, error.message);
        fflush(invocation->out);
        options_free(&options);
    }
}

static bool open_tui(const Invocation *invocation, const Words *environment, Error *error) {
    Words command = {0};
    spawn_add_perfkin(&command, invocation->store_directory);
    Options look = {.tables = {look_options}};
    options_take(&look, invocation->options);
    options_to_words(&look, &command);
    options_free(&look);
    execve(command.items[0], command.items, environment->items);
    error_raise_errno(error, "cannot run %s", command.items[0]);
    words_free(&command);
    return false;
}

static bool run_demo(Invocation *invocation, Error *error) {
    if (invocation->options->operands.count)
        return error_usage(error, "demo takes no operands; --store DIR chooses its store");
    // Measuring sets variables that must not reach the runs that the user then starts from the TUI.
    Words environment = {0};
    for (char **entry = environ; *entry; entry++)
        words_add(&environment, *entry);
    bool ok = choose_store(invocation, error) && fill_store(invocation, error);
    if (ok) {
        Buffer store = {0};
        words_quote(&store, invocation->store_directory);
        command_say(invocation, "explore these runs at any time with: perfkin --store %s", buffer_text(&store));
        buffer_free(&store);
    }
    if (ok && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        ok = open_tui(invocation, &environment, error);
    else if (ok)
        print_views(invocation);
    words_free(&environment);
    return ok;
}

const Command demo_command = {
    .name = "demo",
    .operands = "",
    .summary = "measure the example programs and explore the result",
    .manual =
        "Measures small real programs, in about a minute, and opens the TUI on them; without a terminal it prints the "
        "main views. lj is a proxy of md, and spmv of cg; sort and triad are unlike them; primes uses MPI with OpenMP; "
        "and stencil, which is imbalanced on purpose, is run as a scaling series of 1, 2 and 4 ranks, and 8 if there "
        "are the cores. flame, on 12 ranks, has a hot spot that crosses its domain, and splits, on 6, makes its rows "
        "and columns anew 1,000 times. Fingerprints come from hardware counters where they work, and else from "
        "valgrind's simulator. The kernels declare their FLOPs and bytes, and a short measurement of this machine "
        "gives them a roofline. What this host cannot do is skipped and listed.\n\nThe demo has a store of its own, "
        "$XDG_CACHE_HOME/perfkin/demo, and ignores $PERFKIN_STORE; --store names a new directory instead. A finished "
        "demo is shown again without measuring. Measuring again moves the old runs to a store earlier-N inside it.",
    .options = demo_options,
    .shared_options = look_options,
    .needs_terminal = true,
    .run = run_demo,
};
