#include "tui/cli/show.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "tui/cli/progress.h"
#include "tui/cli/question.h"
#include "views/view.h"
#include "views/widgets/print/print.h"

enum { PIPE_WIDTH = 100, NARROWEST = 20 };

const Option show_options[] = {
    {"format", OPTION_CHOICE, PRINT_FORMATS, .help = "the output; ansi on a terminal and text elsewhere unless given"},
    {"width", OPTION_INTEGER, "N", .help = "columns of text; the terminal's, or 100, unless given",
     .minimum = NARROWEST, .maximum = 10000},
    {0},
};

Options show_view_options(const View *view) {
    return (Options){.tables = {view->options, view->shared_options, route_options, show_options, look_options,
                                command_common_options}};
}

static int terminal_colours(void) {
    const char *name = getenv("TERM");
    if (!name || !*name || text_equal(name, "dumb") || text_starts(name, "vt"))
        return 0;
    return strstr(name, "256") || strstr(name, "direct") || text_starts(name, "xterm-") || getenv("COLORTERM") ? 256
                                                                                                               : 8;
}

bool show_page(const Invocation *invocation, const Page *page, Error *error) {
    const Options *options = invocation->options;
    const int descriptor = invocation->in_tui ? -1 : fileno(invocation->out);
    struct winsize size = {0};
    const bool on_terminal = descriptor >= 0 && ioctl(descriptor, TIOCGWINSZ, &size) == 0;
    const char *format = options_text(options, "format");
    Look look = look_choose(options, format ? 256 : terminal_colours());
    if (!format)
        format = on_terminal && look.colours ? "ansi" : "text";
    int width = size.ws_col >= NARROWEST ? size.ws_col : PIPE_WIDTH;
    if (options_given(options, "width"))
        width = (int)options_number(options, "width");
    if (!invocation->in_tui)
        progress_clear();
    // CSV has no place for caveats, and they must not get lost.
    for (size_t i = 0; text_equal(format, "csv") && i < page->notes.count; i++)
        command_say(invocation, "note: %s", page->notes.items[i]);
    return print_page(page, &page->route, format, width, &look, invocation->out, error);
}

// Builds the page again after each answer.
static Page *build_asking(Invocation *invocation, Store *store, const Route *route, Error *error) {
    Page *page = view_build(store, route, error);
    bool ok = true, is_answered = question_can_ask(invocation);
    while (page && page->question && is_answered &&
           (ok = question_ask(invocation, store, page->question, &is_answered, error)) && is_answered) {
        page_free(page);
        page = view_build(store, route, error);
    }
    if (ok && page && page->question) {
        page->question->block->is_hidden = true;
        ok = !page->question->is_blocking || error_usage(error, "%s", page->question->remedy);
    }
    if (!ok)
        page_free(page);
    return ok ? page : NULL;
}

bool show_view(Invocation *invocation, const View *view, Error *error) {
    Route route;
    route_from_options(&route, view, invocation->options);
    Store *store = command_open_store(invocation, error);
    Page *page = store ? build_asking(invocation, store, &route, error) : NULL;
    const bool ok =
        page && show_page(invocation, page, error) && (!page->failure || error_set(error, "%s", page->failure));
    page_free(page);
    store_close(store);
    route_free(&route);
    return ok;
}
