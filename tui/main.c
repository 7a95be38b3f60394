// Finds the command or view that the arguments name, runs it, and turns its failure into a message and a status.
#include <ctype.h>
#include <langinfo.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "base/task.h"
#include "base/text.h"
#include "base/version.h"
#include "tui/cli/help.h"
#include "tui/cli/progress.h"
#include "tui/cli/show.h"
#include "views/view.h"
#include "views/widgets/paint/look.h"

static void on_interrupt(int number) {
    (void)number;
    task_cancel();
}

// A second signal ends the process at once.
static void cancel_on_signals(void) {
    const struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGXFSZ, SIG_IGN); // a file size limit is then a failed write, like a full disk
}

// Options may stand before the name, as in `perfkin --store DIR runs`. Returns `count` if there is no name.
static size_t find_name(char *const *words, size_t count) {
    const Options leading = {.tables = {command_common_options, look_options, show_options}};
    size_t at = 0;
    while (at < count && words[at][0] == '-') {
        const Option *option = words[at][1] == '-' ? options_find(&leading, words[at] + 2) : NULL;
        at += option && option->kind != OPTION_FLAG ? 2 : 1;
    }
    return MIN_OF(at, count);
}

static bool dispatch(char *const *words, size_t count, Invocation *invocation, Options *options, Error *error) {
    const size_t at = find_name(words, count);
    const char *name = at < count ? words[at] : "tui";
    const Command *command = command_named(name);
    const View *view = view_named(name);
    if (!command && !view)
        return help_refuse_name(name, error);
    *options = command ? command_options(command) : show_view_options(view);
    if (!options_parse(options, words, at, false, error) ||
        (at < count &&
         !options_parse(options, words + at + 1, count - at - 1, command && command->takes_command, error)))
        return false;
    if (options_given(options, "help"))
        return help_print(at < count ? name : NULL, stdout, error);
    if (!command_locate_store(invocation, error))
        return false;
    if (!command || !command->keeps_signals)
        cancel_on_signals();
    progress_start();
    return command ? command->run(invocation, error) : show_view(invocation, view, error);
}

// Only the character set is wanted. A Turkish locale does not pair I with i, and so would break rules and patterns.
static void choose_locale(void) {
    setlocale(LC_CTYPE, "");
    if (toupper('i') != 'I' && (!text_equal(nl_langinfo(CODESET), "UTF-8") || !setlocale(LC_CTYPE, "C.UTF-8")))
        setlocale(LC_CTYPE, "C");
}

static int run(int argc, char **argv) {
    choose_locale();
    if (argc == 2 && text_equal(argv[1], "--version"))
        return puts("perfkin " PERFKIN_VERSION) < 0;
    Options options = {0};
    Invocation invocation = {.options = &options, .out = stdout, .messages = stderr};
    Error error = {0};
    bool ok = dispatch(argv + 1, argc > 0 ? (size_t)argc - 1 : 0, &invocation, &options, &error);
    progress_clear();
    if (ok && (fflush(stdout) != 0 || ferror(stdout)))
        ok = error_errno(&error, "cannot write the output");
    if (!ok)
        command_say(&invocation, "%s", error.message);
    options_free(&options);
    arena_free(&invocation.arena);
    if (ok || invocation.status)
        return invocation.status;
    return error.kind == ERROR_USAGE ? EXIT_USAGE : error.kind == ERROR_CANCELLED ? EXIT_INTERRUPTED : EXIT_FAILURE;
}

static struct {
    int argc, status;
    char **argv;
} call;

static void run_call(void) {
    call.status = run(call.argc, call.argv);
}

// libdw puts hundreds of kilobytes on the stack, and the limit is the job's to choose, so it cannot be raised.
int main(int argc, char **argv) {
    enum { LEAST_STACK_BYTES = 2 << 20, OWN_STACK_BYTES = 8 << 20 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= LEAST_STACK_BYTES)
        return run(argc, argv);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, OWN_STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = memory_alloc(OWN_STACK_BYTES, 1), .ss_size = OWN_STACK_BYTES};
    inner.uc_link = &outer;
    call.argc = argc;
    call.argv = argv;
    makecontext(&inner, run_call, 0);
    swapcontext(&outer, &inner);
    free(inner.uc_stack.ss_sp);
    return call.status;
}
