#include "tui/explorer/screen.h"

#include <string.h>

#include "base/text.h"
#include "tui/explorer/key.h"
#include "tui/explorer/text_pages.h"
#include "views/view.h"

enum { TABS_FROM = 16, COMMAND_FROM = 12, TITLE_FROM = 4, ROOMY_FROM = 32, NOTE_INDENT = 2 };

// The height of each part, top to bottom.
typedef struct {
    int tabs, title, finding, gap, body, legend, notes, detail, command, keys;
} ScreenLayout;

bool screen_shows_progress(const Explorer *explorer) {
    return queue_waited_s(explorer->queue) > 0.2;
}

const View *screen_main_view(const Explorer *explorer) {
    for (size_t i = explorer->frames.count; i-- > 0;) {
        const View *view = explorer->frames.items[i].route.view;
        if (view && view->tab)
            return view;
    }
    return NULL;
}

static int notes_height(const Page *page, int width) {
    int lines = 0;
    for (size_t i = 0; i < page->notes.count; i++)
        lines += canvas_paragraph_height(page->notes.items[i], width - NOTE_INDENT);
    return lines;
}

// The tallest of all panes', so that the body keeps its size as the cursor moves.
static int legend_height(const Explorer *explorer, const Browser *browser) {
    Canvas measure = {.width = explorer->width, .look = &explorer->look};
    int lines = 0;
    for (size_t i = 0; i < browser->pane_count; i++) {
        const int own = pane_paint_legend(&browser->panes[i], &measure, 0);
        lines = MAX_OF(lines, own);
    }
    return lines;
}

static ScreenLayout lay_out(Explorer *explorer) {
    const int height = explorer->height, width = explorer->width, roomy = height >= ROOMY_FROM;
    PageFrame *frame = explorer_frame(explorer);
    ScreenLayout layout = {.tabs = height >= TABS_FROM,
                           .title = height >= TITLE_FROM,
                           .detail = (height >= TITLE_FROM) + roomy,
                           .command = height >= COMMAND_FROM && !explorer->is_form_shown,
                           .keys = height > 1};
    int left = height - layout.tabs - layout.title - layout.detail - layout.command - layout.keys;
    layout.body = left;
    if (!frame || explorer->is_form_shown)
        return layout;
    const int finding = canvas_paragraph_height(frame->page->finding, width);
    const int legend = legend_height(explorer, &frame->browser), notes = notes_height(frame->page, width);
    left -= layout.finding = MIN_OF(finding, frame->browser.pane_count ? MIN_OF(left / 4, 3) : left);
    left -= layout.legend = MIN_OF(legend, left / 6);
    left -= layout.notes = MIN_OF(notes, left / 7);
    left -= layout.gap = roomy;
    const ExplorerTask *task = explorer->queue->running;
    if (!task || !task->reads_browser)
        browser_resize(&frame->browser, width, left);
    layout.body = (int)MIN_OF(browser_line_count(&frame->browser), (long)left);
    left -= layout.body;
    const int more_notes = MIN_OF(notes - layout.notes, left);
    layout.notes += more_notes;
    layout.gap |= left > more_notes;
    return layout;
}

void screen_fit(Explorer *explorer) {
    lay_out(explorer);
}

static void paint_tabs(const Explorer *explorer, Canvas *canvas) {
    const View *present = explorer->is_form_shown ? NULL : screen_main_view(explorer);
    Buffer state = {0};
    if (explorer->marked.count)
        buffer_format(&state, "%zu marked", explorer->marked.count);
    if (explorer->baseline) {
        buffer_separate(&state, ", ");
        buffer_format(&state, "baseline %lld", (long long)explorer->baseline);
    }
    if (explorer->active_jobs) {
        buffer_separate(&state, ", ");
        buffer_format(&state, "%zu active", explorer->active_jobs);
    }
    int x = 0;
    for (int tab = '1'; tab <= '9'; tab++) {
        for (const View *const *view = views; *view; view++) {
            if ((*view)->tab != tab)
                continue;
            x += canvas_put(canvas, x, 0, (uint32_t)tab, *view == present ? ROLE_BAR | STYLE_BOLD : ROLE_ACCENT);
            x += canvas_put(canvas, x, 0, ' ', *view == present ? ROLE_BAR : ROLE_PLAIN);
            x = canvas_text(canvas, x, 0, canvas->width, (*view)->name,
                            *view == present ? ROLE_BAR | STYLE_BOLD : ROLE_DIM);
            x += canvas->width >= 100 ? 3 : 1;
        }
    }
    canvas_fill(canvas, canvas->width - (int)state.length - 1, 0, state.length ? 1 : 0, ' ', ROLE_PLAIN);
    canvas_text_right(canvas, canvas->width, 0, buffer_text(&state), ROLE_WARNING);
    buffer_free(&state);
}

static void paint_title(const Explorer *explorer, Canvas *canvas) {
    const PageFrame *frame = explorer_frame(explorer);
    Buffer trail = {0};
    for (size_t i = 0; i < explorer->frames.count; i++) {
        buffer_separate(&trail, " > ");
        buffer_add(&trail, explorer->frames.items[i].page->title);
    }
    if (explorer->is_form_shown)
        buffer_format(&trail, " > %s", explorer->form.command->name);
    const char *context = explorer->is_form_shown ? explorer->form.command->summary : frame ? frame->page->context : "";
    // The trail loses its outer end before the context loses anything.
    const char *shown = buffer_text(&trail);
    for (const char *next;
         text_width(shown) + text_width(context) + 4 > canvas->width && (next = strstr(shown + 1, "> "));)
        shown = next;
    canvas_fill(canvas, 0, 0, canvas->width, ' ', ROLE_BAR);
    const int end = canvas_text(canvas, 1, 0, canvas->width - 2, shown, ROLE_BAR | STYLE_BOLD);
    const int start = MAX_OF(end + 2, canvas->width - 1 - text_width(context));
    canvas_text(canvas, start, 0, canvas->width - 1 - start, context, ROLE_BAR);
    buffer_free(&trail);
}

static void paint_notes(const Page *page, Canvas *canvas) {
    int y = 0;
    for (size_t i = 0; i < page->notes.count && y < canvas->height; i++) {
        canvas_put(canvas, 0, y, '!', ROLE_WARNING);
        y += canvas_paragraph(canvas, NOTE_INDENT, y, canvas->height - y, page->notes.items[i], ROLE_WARNING);
    }
    if (notes_height(page, canvas->width) > canvas->height) {
        static const char more[] = "  i: all notes";
        canvas_text_right(canvas, canvas->width, canvas->height - 1, more, ROLE_ACCENT);
    }
}

// Messages may take more lines than the detail has, and grow upwards over the page.
static void paint_detail(const Explorer *explorer, Canvas *screen, int y, int height) {
    const PageFrame *frame = explorer_frame(explorer);
    Buffer text = {0};
    Style style = ROLE_PLAIN;
    const ExplorerTask *task = queue_awaited(explorer->queue);
    if (screen_shows_progress(explorer) || (task && task->activity)) {
        if (screen_shows_progress(explorer))
            buffer_format(&text, "Working for %.0f s; Ctrl-C cancels. ", queue_waited_s(explorer->queue));
        if (task->activity)
            buffer_format(&text, "%s...", task->activity);
        else
            queue_add_progress(explorer->queue, &text);
        style = ROLE_ACCENT;
    } else if (explorer->status.length) {
        buffer_add(&text, buffer_text(&explorer->status));
        style = explorer->status_style;
    } else if (explorer->prompt.hint.length) {
        buffer_add(&text, buffer_text(&explorer->prompt.hint));
        style = explorer->prompt.kind == PROMPT_QUESTION ? ROLE_BAD : ROLE_ACCENT;
    } else if (frame && !explorer->is_form_shown) {
        text_pages_add_detail(frame, &text);
    }
    const int wanted = canvas_paragraph_height(buffer_text(&text), screen->width);
    const int lines = MIN_OF(wanted, style == ROLE_PLAIN || height == 0 ? height : MAX_OF(screen->height / 5, 1));
    for (int i = 0; i < lines; i++)
        canvas_fill(screen, 0, y + height - lines + i, screen->width, ' ', ROLE_PLAIN);
    canvas_paragraph(screen, 0, y + height - lines, lines, buffer_text(&text), style);
    buffer_free(&text);
}

static void paint_command(const PageFrame *frame, Canvas *canvas) {
    Buffer command = {0}, position = {0};
    if (frame->route.view) {
        buffer_add(&command, "$ ");
        route_add_command(&command, &frame->route);
    }
    browser_add_position(&frame->browser, &position);
    const int room = canvas->width - (position.length ? (int)position.length + 2 : 0);
    canvas_text(canvas, 0, 0, room, buffer_text(&command), ROLE_DIM);
    canvas_text_right(canvas, canvas->width, 0, buffer_text(&position), ROLE_DIM);
    buffer_free(&command);
    buffer_free(&position);
}

// Paints a key and its word if both fit before `end`.
static void paint_hint(Canvas *canvas, int *x, int end, const char *key, const char *word) {
    if (*x + text_width(key) + 1 + text_width(word) > end)
        return;
    *x = canvas_text(canvas, *x, 0, end, key, ROLE_HEADING) + 1;
    *x = canvas_text(canvas, *x, 0, end, word, ROLE_PLAIN) + 2;
}

static void paint_view_hints(const PageFrame *frame, Canvas *canvas, int *x, int end) {
    const View *view = frame->route.view;
    if (view->offers_launch)
        paint_hint(canvas, x, end, "r", "record");
    for (const ViewKey *key = view->keys; key && key->key; key++) {
        if (!key->label || text_equal(key->label, view->name)) // a shared key that leads to this very view
            continue;
        Buffer name = {0};
        key_add_name(&name, key->key);
        paint_hint(canvas, x, end, buffer_text(&name), key->label);
        buffer_free(&name);
    }
    if (view->steps && frame->page->steps.count > 1)
        paint_hint(canvas, x, end, "[ ]", view->steps);
    const Option *option = NULL;
    for (size_t i = 0; (option = options_at(&frame->route.options, i)); i++)
        if (option->key)
            paint_hint(canvas, x, end, (char[]){option->key, '\0'}, option->name);
    if (!view->offers_launch)
        paint_hint(canvas, x, end, "i", "explain");
    if (view->is_home)
        paint_hint(canvas, x, end, "Space", "mark");
}

static void paint_keys(const Explorer *explorer, Canvas *canvas) {
    static const char *const form_hints[][2] = {{"Enter", "do it"}, {"Up Down", "field"}, {"Esc", "back"}};
    static const char *const launch_hints[][2] = {{"Enter", "launch"},
                                                  {"Up Down", "field"},
                                                  {"Tab", "complete"},
                                                  {"PgUp PgDn", "earlier launches"},
                                                  {"Esc", "back"}};
    static const char *const common_hints[][2] = {{"e", "save"},    {"/", "search"}, {":", "command"},
                                                  {"\\", "filter"}, {"< >", "sort"}, {"Tab", "next view"}};
    const PageFrame *frame = explorer_frame(explorer);
    const int end = canvas->width - (int)strlen("  ? help  q back");
    int x = 0;
    const bool is_launch = explorer->is_form_shown && form_is_launch(&explorer->form);
    for (size_t i = 0; i < COUNT_OF(launch_hints) && is_launch; i++)
        paint_hint(canvas, &x, canvas->width, launch_hints[i][0], launch_hints[i][1]);
    for (size_t i = 0; i < COUNT_OF(form_hints) && explorer->is_form_shown && !is_launch; i++)
        paint_hint(canvas, &x, canvas->width, form_hints[i][0], form_hints[i][1]);
    if (explorer->is_form_shown || !frame)
        return;
    if (frame->route.view)
        paint_view_hints(frame, canvas, &x, end);
    const Pane *pane = browser_focus(&frame->browser);
    const bool sorts = pane && pane->block->widget->sort_column && pane->block->widget->sort_column(pane, 1);
    for (size_t i = 0; i < (frame->route.view ? COUNT_OF(common_hints) : 2); i++)
        if (sorts || *common_hints[i][0] != '<')
            paint_hint(canvas, &x, end, common_hints[i][0], common_hints[i][1]);
    if (frame->route.view)
        paint_hint(canvas, &x, canvas->width, "?", "help");
    paint_hint(canvas, &x, canvas->width, "q", explorer->frames.count > 1 ? "back" : "quit");
}

// The next `height` lines of the screen.
static Canvas next_part(const Canvas *screen, int *y, int height) {
    *y += height;
    return canvas_lines(screen, *y - height, height);
}

static void paint_page(const Explorer *explorer, const ScreenLayout *layout, Canvas *screen, int y) {
    const PageFrame *frame = explorer_frame(explorer);
    Canvas part = next_part(screen, &y, layout->finding);
    canvas_paragraph(&part, 0, 0, part.height, frame->page->finding, ROLE_STRONG);
    y += layout->gap;
    part = next_part(screen, &y, layout->body);
    browser_paint(&frame->browser, &part, &explorer->marked);
    const int end = screen->height - layout->keys - layout->command - layout->detail;
    y += y + layout->legend + layout->notes < end;
    part = next_part(screen, &y, layout->legend);
    const Pane *focus = browser_focus(&frame->browser);
    bool has_legend = focus && pane_paint_legend(focus, &part, 0);
    for (size_t i = 0; i < frame->browser.pane_count && !has_legend; i++)
        has_legend = pane_paint_legend(&frame->browser.panes[i], &part, 0);
    part = next_part(screen, &y, layout->notes);
    paint_notes(frame->page, &part);
    part = canvas_lines(screen, end + layout->detail, layout->command);
    paint_command(frame, &part);
}

Canvas screen_paint(Explorer *explorer, TextCursor *cursor) {
    const ScreenLayout layout = lay_out(explorer);
    const Prompt *prompt = &explorer->prompt;
    Canvas screen = canvas_new(explorer->width, explorer->height, &explorer->look);
    TextCursor typing = {-1, 0};
    int y = 0;
    Canvas part = next_part(&screen, &y, layout.tabs);
    paint_tabs(explorer, &part);
    part = next_part(&screen, &y, layout.title);
    paint_title(explorer, &part);
    if (explorer->is_form_shown) {
        part = canvas_lines(&screen, y, layout.body);
        form_paint(&explorer->form, &explorer->facts, &part, &typing.x, &typing.y);
        typing.y += y;
    } else if (explorer->frames.count) {
        paint_page(explorer, &layout, &screen, y);
    }
    paint_detail(explorer, &screen, screen.height - layout.keys - layout.command - layout.detail, layout.detail);
    part = canvas_lines(&screen, screen.height - layout.keys, layout.keys);
    if (prompt->kind) {
        const int x = canvas_text(&part, 0, 0, part.width, buffer_text(&prompt->label), ROLE_HEADING);
        typing =
            (TextCursor){editor_paint(&prompt->editor, &part, x, 0, part.width - x, ROLE_PLAIN), screen.height - 1};
    } else {
        paint_keys(explorer, &part);
    }
    if (cursor)
        *cursor = typing;
    return screen;
}
