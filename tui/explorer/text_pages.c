#include "tui/explorer/text_pages.h"

#include "tui/explorer/actions.h"
#include "tui/explorer/key.h"
#include "views/view.h"
#include "views/widgets/prose.h"

static Prose *add_section(Page *page, const char *title) {
    Prose *prose = prose_new(page);
    prose->block->title = title;
    return prose;
}

static void add_key(Prose *prose, int key, const char *help) {
    Buffer name = {0};
    key_add_name(&name, key);
    prose_add(prose, buffer_text(&name), "%s", help);
    buffer_free(&name);
}

Page *text_pages_help(const PageFrame *frame) {
    const View *view = frame->route.view;
    Page *page = page_new(NULL);
    page->title = "help";
    page_finding(page, "%s: %s.", view->name, view->summary);
    Prose *own = add_section(page, "In this view");
    for (const ViewKey *key = view->keys; key && key->key; key++)
        add_key(own, key->key, key->help);
    if (view->steps)
        prose_add(own, "[ ]", "previous and next %s", view->steps);
    const Option *option = NULL;
    for (size_t i = 0; (option = options_at(&frame->route.options, i)); i++)
        if (option->key)
            add_key(own, option->key, option->help);
    own->block->is_hidden = own->entries.count == 0;
    Prose *common = add_section(page, "Everywhere");
    for (const Action *action = actions; action->label; action++)
        prose_add(common, action->label, "%s", action->help);
    prose_add(add_section(page, "About this view"), "", "%s", view->manual);
    return page;
}

void text_pages_add_detail(const PageFrame *frame, Buffer *out) {
    const Pane *pane = browser_focus(&frame->browser);
    if (pane && pane->block->detail)
        pane->block->detail(pane->block->context, pane_spot(pane), out);
    else if (pane && !pane->block->widget->is_prose)
        pane->block->widget->row_text(pane, pane->row, out);
}

Page *text_pages_explanation(const PageFrame *frame) {
    const Pane *pane = browser_focus(&frame->browser);
    Page *page = page_new(NULL);
    page->title = "explain";
    page_finding(page, "%s", frame->page->finding);
    Buffer text = {0};
    text_pages_add_detail(frame, &text);
    if (pane && pane->block->explain) {
        buffer_separate(&text, "\n\n");
        pane->block->explain(pane->block->context, pane_spot(pane), &text);
    }
    if (text.length)
        prose_add(add_section(page, "Under the cursor"), "", "%s", buffer_text(&text));
    Prose *notes = frame->page->notes.count ? add_section(page, "Notes") : NULL;
    for (size_t i = 0; i < frame->page->notes.count; i++)
        prose_add(notes, "!", "%s", frame->page->notes.items[i]);
    buffer_truncate(&text, 0);
    route_add_command(&text, &frame->route);
    prose_add(add_section(page, "To reproduce it"), "", "%s", buffer_text(&text));
    buffer_free(&text);
    return page;
}
