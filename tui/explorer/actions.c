#include "tui/explorer/actions.h"

#include "base/text.h"
#include "tui/explorer/key.h"
#include "tui/explorer/launch/launch.h"
#include "tui/explorer/prompt.h"
#include "tui/explorer/screen.h"
#include "tui/explorer/tasks/invoke.h"
#include "tui/explorer/tasks/load.h"
#include "tui/explorer/tasks/rows.h"
#include "tui/explorer/text_pages.h"
#include "views/view.h"

enum { FAR = 1 << 30 };

static Browser *browser_of(const Explorer *explorer) {
    return &explorer_frame(explorer)->browser;
}

static void move(Explorer *explorer, int key) {
    if (key == PRESS_LEFT || key == 'h' || key == PRESS_RIGHT || key == 'l')
        browser_move_sideways(browser_of(explorer), key == PRESS_LEFT || key == 'h' ? -1 : 1);
    else
        browser_move(browser_of(explorer), key == PRESS_UP || key == 'k' ? -1 : 1);
}

static void turn_page(Explorer *explorer, int key) {
    Browser *browser = browser_of(explorer);
    const Pane *pane = browser_focus(browser);
    if (pane && (key == 'H' || key == 'L'))
        browser_move_sideways(browser, (long)(pane->end_column - pane->first_column) * (key == 'H' ? -1 : 1));
    else
        browser_move(browser, (long)MAX_OF(browser->height - 2, 1) * (key == PRESS_PAGE_UP ? -1 : 1));
}

static void jump(Explorer *explorer, int key) {
    browser_move(browser_of(explorer), key == 'g' || key == PRESS_HOME ? -FAR : FAR);
}

static void follow_link(Explorer *explorer, int key) {
    const PageFrame *frame = explorer_frame(explorer);
    const Pane *pane = browser_focus(&frame->browser);
    Link link = {
        .key = key, .from = &frame->route, .marked = explorer->marked.items, .marked_count = explorer->marked.count};
    if (pane && pane->block->link)
        pane->block->link(pane->block->context, pane_spot(pane), &link);
    if (link.kind == LINK_OPEN)
        load_open(explorer, &link.route);
    else if (link.kind == LINK_CHANGE)
        load_replace(explorer, &link.route, true);
    else if (link.kind == LINK_FORM)
        invoke_form(explorer, &link.command);
    else if (link.kind == LINK_COMMAND)
        invoke_command(explorer, &link.command, "", link.message.length ? buffer_text(&link.message) : NULL);
    else
        explorer_say(explorer, ROLE_WARNING, "%s",
                     link.message.length ? buffer_text(&link.message) : "That key leads nowhere from here.");
    link_free(&link);
}

static void go_back(Explorer *explorer, int key) {
    if (key == PRESS_ESCAPE && options_given(&explorer_frame(explorer)->route.options, "filter"))
        rows_filter(explorer, "");
    else if (explorer->frames.count > 1)
        explorer_close_frames(explorer, explorer->frames.count - 1);
    else if (key == 'q')
        explorer->must_quit = true;
    else
        explorer_say(explorer, ROLE_DIM, "This is the top; q quits.");
}

static void quit(Explorer *explorer, int key) {
    (void)key;
    explorer->must_quit = true;
}

static const View *view_of_tab(int tab) {
    const View *const *view = views;
    while (*view && (*view)->tab != tab)
        view++;
    return *view;
}

static void switch_view(Explorer *explorer, int key) {
    const View *view = view_of_tab(key), *present = screen_main_view(explorer);
    int tab = present ? present->tab - '1' : 0;
    while (!view && (key == PRESS_TAB || key == PRESS_BACK_TAB))
        view = view_of_tab('1' + (tab = (tab + (key == PRESS_TAB ? 1 : 8)) % 9));
    if (!view)
        return;
    if (explorer->frames.items[0].route.view == view) {
        explorer_close_frames(explorer, 1);
        return;
    }
    Route route;
    route_init(&route, view);
    load_view(explorer, &route, view->is_home ? 0 : 1, true);
}

static void ask(Explorer *explorer, int key) {
    prompt_open(explorer, key == ':' ? PROMPT_COMMAND : key == '/' ? PROMPT_SEARCH : PROMPT_FILTER);
}

static void search(Explorer *explorer, int key) {
    if (key == '/' || explorer->search.length == 0)
        ask(explorer, '/');
    else
        rows_search(explorer, key == 'n' ? 1 : -1);
}

static void show_help(Explorer *explorer, int key) {
    const PageFrame *frame = explorer_frame(explorer);
    if (frame->route.view)
        explorer_show(explorer, key == 'i' ? text_pages_explanation(frame) : text_pages_help(frame));
    else
        go_back(explorer, key);
}

static void sort(Explorer *explorer, int key) {
    PageFrame *frame = explorer_frame(explorer);
    const Pane *pane = browser_focus(&frame->browser);
    const char *(*column_at)(const Pane *, int) = pane ? pane->block->widget->sort_column : NULL;
    if (!column_at || !column_at(pane, 1))
        explorer_say(explorer, ROLE_WARNING, "These rows have a fixed order.");
    else if (key == 'I')
        rows_sort(explorer, NULL, !options_given(&frame->route.options, "reverse"));
    else
        rows_sort(explorer, column_at(pane, key == '>' ? 1 : -1), false);
}

static void mark(Explorer *explorer, int key) {
    const int64_t run = browser_run(browser_of(explorer));
    RunIds *marked = &explorer->marked;
    const size_t before = marked->count;
    marked->count = 0;
    explorer->baseline = key == ' ' ? explorer->baseline : 0;
    for (size_t i = 0; i < before && key == ' '; i++)
        if (marked->items[i] != run)
            marked->items[marked->count++] = marked->items[i];
    if (key == ' ' && !run)
        explorer_say(explorer, ROLE_WARNING, "Only rows that stand for a run can be marked.");
    if (key != ' ' || !run)
        return;
    if (marked->count == before)
        LIST_PUSH(marked, run);
    browser_move(browser_of(explorer), 1);
}

void actions_change_option(Explorer *explorer, const char *name, const char *value) {
    Route route;
    route_copy(&route, &explorer_frame(explorer)->route);
    const char *fallback = options_find(&route.options, name)->fallback;
    Error error = {0};
    if (options_set(&route.options, name, value && fallback && text_equal(value, fallback) ? NULL : value, &error))
        load_replace(explorer, &route, true);
    explorer_check(explorer, &error);
    route_free(&route);
}

static void cycle_option(Explorer *explorer, const char *name, const char *const *values, size_t count, bool forward) {
    size_t at = 0;
    for (size_t i = 0; i < count; i++)
        at = options_is(&explorer_frame(explorer)->route.options, name, values[i]) ? i : at;
    if (count)
        actions_change_option(explorer, name, values[(at + (forward ? 1 : count - 1)) % count]);
}

static void step(Explorer *explorer, int key) {
    const Page *page = explorer_frame(explorer)->page;
    if (page->steps.count > 1)
        cycle_option(explorer, page->step_option, page->steps.items, page->steps.count, key == ']');
    else
        explorer_say(explorer, ROLE_WARNING, "There is nothing to step through here.");
}

static void use_option(Explorer *explorer, const Option *option) {
    Words choices = {0};
    if (option->kind == OPTION_FLAG) {
        const bool is_set = options_given(&explorer_frame(explorer)->route.options, option->name);
        actions_change_option(explorer, option->name, is_set ? NULL : "");
    } else if (option->kind == OPTION_CHOICE) {
        options_choices(option, &choices);
        cycle_option(explorer, option->name, (const char *const *)choices.items, choices.count, true);
    } else {
        prompt_ask_option(explorer, option);
    }
    words_free(&choices);
}

static void fold(Explorer *explorer, int key) {
    if (!rows_fold(explorer, key == '-'))
        explorer_say(explorer, ROLE_DIM, "There is nothing to %s here.", key == '-' ? "fold" : "unfold");
}

static void undo(Explorer *explorer, int key) {
    (void)key;
    PageFrame *frame = explorer_frame(explorer);
    if (frame->undo.count == 0) {
        explorer_say(explorer, ROLE_DIM, "There is nothing to undo.");
        return;
    }
    Route *earlier = &frame->undo.items[--frame->undo.count];
    load_replace(explorer, earlier, false);
    route_free(earlier);
}

static void launch(Explorer *explorer, int key) {
    (void)key;
    Words words = {0};
    words_add(&words, form_is_launch(&explorer->form) ? explorer->form.command->name : "record");
    launch_open(explorer, &words);
    words_free(&words);
}

static void compare(Explorer *explorer, int key) {
    const int64_t run = explorer_focused_run(explorer);
    if (key == 'b') {
        explorer->baseline = run;
        explorer_say(explorer, run ? ROLE_GOOD : ROLE_WARNING,
                     run ? "This run is the baseline; d compares the marked runs, or the one under the cursor, with it."
                         : "Only a run can be the baseline.");
        return;
    }
    Link link = {0};
    link_open(&link, "diff");
    for (size_t i = 0; i < explorer->marked.count; i++)
        link_add_run(&link, explorer->marked.items[i]);
    if (run && explorer->marked.count < (explorer->baseline ? 1U : 2U))
        link_add_run(&link, run);
    if (explorer->baseline)
        link_set(&link, "baseline", number_fixed((double)explorer->baseline, 0).text);
    load_open(explorer, &link.route);
    link_free(&link);
}

static void save(Explorer *explorer, int key) {
    prompt_ask_file(explorer, key == 'E');
}

static void copy(Explorer *explorer, int key) {
    (void)key;
    canvas_flush(screen_paint(explorer, NULL), false, &explorer->clipboard);
    explorer_say(explorer, ROLE_GOOD, "Sent to the clipboard, if your terminal allows OSC 52; e saves a file.");
}

const Action actions[] = {
    {{PRESS_UP, PRESS_DOWN, PRESS_LEFT, PRESS_RIGHT, 'h', 'j', 'k', 'l'}, "arrows, h j k l", "move", move},
    {{PRESS_PAGE_UP, PRESS_PAGE_DOWN, 'H', 'L'}, "PgUp PgDn; H L", "page up and down; left and right", turn_page},
    {{'g', 'G', PRESS_HOME, PRESS_END}, "g G", "first and last row", jump},
    {{PRESS_ENTER}, "Enter", "drill in", follow_link},
    {{PRESS_ESCAPE, PRESS_BACKSPACE}, "Esc, Backspace", "back; Esc first clears a filter, and never quits", go_back},
    {{'q'}, "q", "close the view, quitting at the top", go_back},
    {{'Q', KEY_CONTROL('C')}, "Q, Ctrl-C", "quit; jobs go on. Ctrl-C first cancels work in progress", quit},
    {{'1', '2', '3', '4', '5', '6', '7', '8', '9'},
     "1 to 9",
     "a main view, of the marked runs or the one under the cursor",
     switch_view},
    {{PRESS_TAB, PRESS_BACK_TAB}, "Tab, Shift-Tab", "next and previous main view", switch_view},
    {{':'}, ":", "any view or command by name; Tab completes", ask},
    {{'?', PRESS_F1}, "?", "this view's keys", show_help},
    {{'i'}, "i", "the formula and inputs of the number under the cursor, and all notes", show_help},
    {{'/', 'n', 'N'}, "/ n N", "search; next and previous match", search},
    {{'\\'}, "\\", "filter the rows", ask},
    {{'<', '>', 'I'}, "< >; I", "sort by the previous or next column; reverse", sort},
    {{' ', 'U'}, "Space; U", "mark a run for the next view; forget marks and baseline", mark},
    {{'b', 'd'}, "b; d", "set the baseline; compare the marked runs, or this one with the baseline", compare},
    {{'[', ']'}, "[ ]", "previous and next concept group or metric", step},
    {{'+', '=', '-'}, "+ -", "unfold and fold", fold},
    {{'u'}, "u", "undo the last change to this view", undo},
    {{'r'}, "r", "launch a run or a sweep, in the background or through Slurm", launch},
    {{'e'}, "e", "save the screen as text; a name ending in .ansi keeps the colours", save},
    {{'E'}, "E", "save the whole page, as .txt, .ansi, .csv, .json, .md or .html", save},
    {{'y'}, "y", "copy the screen through OSC 52", copy},
    {{0}, "Ctrl-L; Ctrl-Z", "redraw; suspend", NULL}, // explorer.c takes these, since they work in prompts too
    {{0}, NULL, NULL, NULL},
};

void actions_key(Explorer *explorer, int key) {
    const Route *route = &explorer_frame(explorer)->route;
    for (const ViewKey *own = route->view ? route->view->keys : NULL; own && own->key; own++) {
        if (own->key == key) {
            follow_link(explorer, key);
            return;
        }
    }
    const Option *option = NULL;
    for (size_t i = 0; (option = options_at(&route->options, i)); i++) {
        if (option->key == key) {
            use_option(explorer, option);
            return;
        }
    }
    for (const Action *action = actions; action->label; action++)
        for (size_t i = 0; i < ACTION_KEY_LIMIT && action->keys[i]; i++)
            if (action->keys[i] == key)
                action->act(explorer, key);
}
