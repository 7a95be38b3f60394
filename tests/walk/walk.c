// Usage: walk STORE PART PARTS SCOPE...
//
// Takes every PARTSth view through every scope in one process: each option's choices, each key, prompts and sizes.
// It prints each page in every format, as fields that end in NUL, and each fault as a line on standard error.
// With WALK_PAGES set, it only prints each plain page, or why there is none, each after its command.
// With WALK_TRACE set, it also prints each route and key there, so that the last line leads to a crash.
#include <locale.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tui/explorer/key.h"
#include "tui/explorer/screen.h"
#include "views/domain/selection.h"
#include "views/view.h"
#include "views/widgets/print/print.h"

typedef struct {
    int width, height;
} Size;

static const Size usual = {80, 24};
static const Size sizes[] = {{1, 1}, {300, 100}, {2, 30}, {300, 2}, {13, 7}, {45, 15}};
// What is typed at an option's prompt: some suit it, and the others must be refused.
static const char *const answers[] = {"1", "0", "all", "-1", "0-1", "2x2", "time", "1e300"};

static Explorer explorer;
static Store *store;
static regex_t non_number;
static Buffer place, typed; // the command and the keys since, to reproduce a fault with `perfkin tui --keys`
static bool is_traced, has_failed;
static unsigned seed;

static unsigned draw(size_t limit) {
    return (unsigned)rand_r(&seed) % (unsigned)limit;
}

static void fail(const char *what, const char *evidence) {
    fprintf(stderr, "%s --keys '%s': %s\n%s", buffer_text(&place), buffer_text(&typed), what, evidence);
    has_failed = true;
}

static void paint(void) {
    if (is_traced)
        fprintf(stderr, "%s --keys '%s'\n", buffer_text(&place), buffer_text(&typed));
    Canvas canvas = screen_paint(&explorer, NULL);
    if (explorer.width == usual.width) {
        Buffer text = {0};
        canvas_write(&canvas, false, &text);
        const char *screen = buffer_text(&text);
        if ((strstr(screen, "nan") || strstr(screen, "inf") || strstr(screen, "(null)")) &&
            regexec(&non_number, screen, 0, NULL, 0) == 0)
            fail("an unknown value is printed raw", screen);
        buffer_free(&text);
    }
    canvas_free(&canvas);
}

static void press_unseen(int key) {
    const bool is_named = !key_is_printable(key);
    buffer_add(&typed, key == '<' ? "<lt>" : key == ' ' ? " " : is_named ? "<" : "");
    if (key != '<' && key != ' ')
        key_add_name(&typed, key);
    buffer_add(&typed, is_named ? ">" : "");
    explorer_key(&explorer, key);
    explorer_settle(&explorer);
}

static void press(int key) {
    press_unseen(key);
    paint();
}

static void type(const char *keys) {
    for (; *keys; keys++)
        press_unseen(*keys);
    paint();
}

static void resize(Size size) {
    explorer.width = size.width;
    explorer.height = size.height;
    buffer_format(&typed, "<%dx%d>", size.width, size.height);
    paint();
}

static const Pane *focus(void) {
    return browser_focus(&explorer_frame(&explorer)->browser);
}

// Which block and row the cursor is on, and which column. Prose has no cursor.
static void add_selection(Buffer *out) {
    const Pane *pane = focus();
    if (pane && !pane->block->widget->is_prose)
        buffer_format(out, "block %zu, row %zu, column %zu\n", explorer_frame(&explorer)->browser.focus,
                      pane_spot(pane).row, pane->has_cell_cursor ? pane_spot(pane).column : 0);
}

static void pass_through(const Size *list, size_t count) {
    Buffer before = {0}, after = {0};
    add_selection(&before);
    for (size_t i = 0; i < count; i++)
        resize(list[i]);
    resize(usual);
    add_selection(&after);
    if (!text_equal(buffer_text(&before), buffer_text(&after))) {
        buffer_add(&before, buffer_text(&after));
        fail("the selection did not survive", buffer_text(&before));
    }
    buffer_free(&before);
    buffer_free(&after);
}

// The largest size costs as much as all others together, so it comes up less often.
static void pass_through_any(void) {
    const Size size = {1 + (int)draw(draw(8) ? 90 : 300), 1 + (int)draw(draw(8) ? 25 : 100)};
    pass_through(&size, 1);
}

static void dismiss(void) {
    if (!explorer.prompt.kind && !explorer.is_form_shown)
        return;
    pass_through_any();
    press_unseen(PRESS_ESCAPE);
}

static void return_to(size_t depth) {
    dismiss();
    while (explorer.frames.count > depth)
        press_unseen('q');
}

// A command that asks nothing first would change the store, or start a job.
static bool acts_at_once(int key) {
    const Pane *pane = focus();
    Link link = {.key = key, .from = &explorer_frame(&explorer)->route};
    if (pane && pane->block->link)
        pane->block->link(pane->block->context, pane_spot(pane), &link);
    const bool acts = link.kind == LINK_COMMAND && link.message.length == 0;
    link_free(&link);
    return acts;
}

static void visit(int key) {
    const size_t depth = explorer.frames.count;
    if (acts_at_once(key))
        return;
    press(key);
    if (explorer.frames.count > depth)
        pass_through_any();
    return_to(depth);
}

// The callbacks of a block get every place, or for a large block its edges and a sample.
static void ask_blocks(void) {
    enum { SAMPLE = 6 };
    const PageFrame *frame = explorer_frame(&explorer);
    const bool hops = frame->route.view->shared_options == selection_options;
    size_t rows = 0;
    for (size_t i = 0; i < frame->browser.pane_count; i++) {
        Pane pane = frame->browser.panes[i];
        const Block *block = pane.block;
        rows += pane.row_count;
        if (hops && pane.row_count && !block->link)
            fail("the keys that hop do nothing in one block", "");
        for (size_t turn = 0; turn < SAMPLE && pane.row_count; turn++) {
            const size_t columns = pane.has_cell_cursor ? MAX_OF(pane.column_count, 1U) : 1;
            pane.row = turn == 0 ? 0 : turn == 1 ? pane.row_count - 1 : draw(pane.row_count);
            pane.column = turn == 0 ? 0 : turn == 1 ? columns - 1 : draw(columns);
            Buffer text = {0};
            if (block->detail)
                block->detail(block->context, pane_spot(&pane), &text);
            buffer_add_char(&text, '\n');
            if (block->explain)
                block->explain(block->context, pane_spot(&pane), &text);
            buffer_add_char(&text, '\n');
            if (regexec(&non_number, buffer_text(&text), 0, NULL, 0) == 0)
                fail("an unknown value is explained raw", buffer_text(&text));
            buffer_free(&text);
            for (const ViewKey *key = frame->route.view->keys; key && key->key && block->link; key++) {
                Link link = {.key = key->key, .from = &frame->route};
                block->link(block->context, pane_spot(&pane), &link);
                link_free(&link);
            }
        }
    }
    if (hops && rows == 0)
        fail("there is no row to hop from", "");
}

static void print_formats(const Page *page) {
    static const char *const formats[] = {"json", "csv", "text", "ansi", "markdown"};
    Look look = explorer.look;
    look.ascii = true;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        Error error = {0};
        if (!print_page(page, &page->route, formats[i], usual.width, &look, stdout, &error))
            fail(error.message, "");
        putchar('\0');
    }
}

// A view may refuse a route, in one line.
static bool open_route(const Route *route) {
    buffer_truncate(&place, 0);
    buffer_truncate(&typed, 0);
    route_add_command(&place, route);
    if (is_traced)
        fprintf(stderr, "%s\n", buffer_text(&place));
    Error error = {0};
    Page *page = view_build(store, route, &error);
    if (!page) {
        if (!error.kind || !*error.message || strchr(error.message, '\n') || strstr(error.message, "(null)"))
            fail("it is refused without a proper message", error.message);
        return false;
    }
    explorer_close_frames(&explorer, 0);
    explorer_settle(&explorer);
    explorer.marked.count = 0;
    explorer_show(&explorer, page);
    explorer_frame(&explorer)->revision = store_revision(store);
    explorer.refresh_at = 0;
    paint();
    ask_blocks();
    return true;
}

static void try_option(const Route *route, const Option *option, const char *value) {
    Route changed;
    route_copy(&changed, route);
    if (options_set(&changed.options, option->name, value, &(Error){0}) && open_route(&changed)) {
        print_formats(explorer_frame(&explorer)->page);
        type("Gl");
        pass_through_any();
    }
    route_free(&changed);
}

static void try_choices(const Route *route) {
    const Option *option = NULL;
    for (size_t i = 0; (option = options_at(&route->options, i)); i++) {
        Words choices = {0};
        if (option->kind == OPTION_CHOICE)
            options_choices(option, &choices);
        else if (!option->key && options_find(&(Options){.tables = {route_options}}, option->name) == NULL)
            words_add(&choices, answers[draw(COUNT_OF(answers))]);
        for (size_t choice = 0; choice < choices.count; choice++)
            if (!option->fallback || !text_equal(choices.items[choice], option->fallback))
                try_option(route, option, choices.items[choice]);
        words_free(&choices);
    }
}

// Changes pile up, so that options also meet each other.
static void try_keys(const Route *route) {
    type("jl");
    pass_through(sizes, COUNT_OF(sizes));
    visit('i');
    visit(PRESS_ENTER);
    for (const char *key = "]G>I-+L[kgh"; *key; key++)
        draw(3) ? press_unseen(*key) : press(*key);
    type("/e");
    pass_through_any();
    type("\nnN\\1");
    dismiss();
    type("\\no such row\njli");
    return_to(1);
    press_unseen(PRESS_ESCAPE);
    for (const ViewKey *key = route->view->keys; key && key->key; key++)
        visit(key->key);
    const Option *option = NULL;
    for (size_t i = 0; (option = options_at(&route->options, i)); i++) {
        if (!option->key)
            continue;
        press(option->key);
        if (explorer.prompt.kind) {
            press_unseen(KEY_CONTROL('U'));
            type(answers[draw(COUNT_OF(answers))]);
            press(PRESS_ENTER);
        }
        ask_blocks();
    }
    press('u');
    press("?:eEry"[draw(6)]);
    return_to(1);
}

static void print_only(const Route *route) {
    Error error = {0};
    Page *page = view_build(store, route, &error);
    buffer_truncate(&place, 0);
    route_add_command(&place, route);
    printf("%s%c", buffer_text(&place), '\0');
    if (!page || !print_page(page, route, "json", usual.width, &explorer.look, stdout, &error))
        fputs(error.message, stdout);
    putchar('\0');
    page_free(page);
}

static void walk(const View *view, const char *scope) {
    Route route;
    route_init(&route, view);
    words_split(&route.options.operands, scope, &(Error){0});
    seed = 0;
    for (const char *letter = view->name; *letter; letter++)
        seed = 31 * seed + (unsigned char)*letter;
    seed += (unsigned)atoi(scope);
    if (getenv("WALK_PAGES")) {
        print_only(&route);
    } else {
        if (open_route(&route)) {
            print_formats(explorer_frame(&explorer)->page);
            try_keys(&route);
        }
        try_choices(&route);
    }
    route_free(&route);
}

int main(int count, char **arguments) {
    setlocale(LC_CTYPE, "");
    is_traced = getenv("WALK_TRACE") != NULL;
    regcomp(&non_number, "(^|[^[:alpha:]_])(nan|inf)([^[:alpha:]_~\u2026]|$)|\\(null\\)", REG_EXTENDED | REG_NOSUB);
    Error error = {0};
    Route first;
    route_init(&first, view_named("runs"));
    explorer = (Explorer){
        .look = look_choose(&(Options){.tables = {look_options}}, 256), .width = usual.width, .height = usual.height};
    if (count < 4 || !(store = store_open(arguments[1], &error)) ||
        !explorer_start(&explorer, arguments[1], &first, &error)) {
        fprintf(stderr, "usage: walk STORE PART PARTS SCOPE...\n%s\n", error.message);
        return 2;
    }
    explorer_settle(&explorer);
    for (int i = 0; views[i]; i++)
        for (int scope = 4; scope < count && i % atoi(arguments[3]) == atoi(arguments[2]); scope++)
            if (!strchr(arguments[scope], ' ') || views[i]->subject != VIEW_OF_ONE_RUN)
                walk(views[i], arguments[scope]);
    explorer_stop(&explorer, &error);
    store_close(store);
    route_free(&first);
    regfree(&non_number);
    return has_failed;
}
