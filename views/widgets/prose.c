#include "views/widgets/prose.h"

#include <stdlib.h>

#include "base/text.h"
#include "views/widgets/widget.h"

typedef struct {
    const ProseEntry *entry;
    const char *start;
    size_t length;
} ProseLine;

typedef struct {
    LIST(ProseLine) lines;
    int width, indent;
} ProseState;

static void open_pane(Pane *pane) {
    pane->state = ARENA_NEW(&pane->arena, ProseState, 1);
    pane->shape = SHAPE_TEXT;
    pane->row = ((const Prose *)pane->block->content)->follows_end ? SIZE_MAX : 0;
}

static void layout(Pane *pane) {
    const Prose *prose = pane->block->content;
    ProseState *state = pane->state;
    if (state->width == pane->width)
        return;
    state->width = pane->width;
    state->lines.count = 0;
    state->indent = 0;
    for (size_t i = 0; i < prose->entries.count; i++)
        state->indent =
            MAX_OF(state->indent, MIN_OF(text_width(prose->entries.items[i].label) + 2, pane->width * 2 / 5));
    for (size_t i = 0; i < prose->entries.count; i++) {
        const ProseEntry *entry = &prose->entries.items[i];
        const int width = pane->width - pane->left - (*entry->label ? state->indent : 0) - (entry->is_command ? 2 : 0);
        const char *next = entry->text;
        const bool is_overlong = *entry->label && text_width(entry->label) + 2 > state->indent;
        if (is_overlong) // the label takes a line of its own
            ARENA_PUSH(&pane->arena, &state->lines, (ProseLine){entry, "", 0});
        do {
            const char *start = next;
            ARENA_PUSH(&pane->arena, &state->lines, (ProseLine){entry, start, text_wrap(start, width, &next)});
        } while (*next);
    }
    pane->row_count = state->lines.count;
}

static void row_text(const Pane *pane, size_t row, Buffer *out) {
    const ProseLine *line = &((const ProseState *)pane->state)->lines.items[row];
    buffer_format(out, "%s %.*s", line->entry->label, (int)line->length, line->start);
}

static void paint_row(const Pane *pane, Canvas *canvas, int y, size_t row) {
    const ProseState *state = pane->state;
    const ProseLine *line = &state->lines.items[row];
    if (row == 0 || line[-1].entry != line->entry)
        canvas_text(canvas, pane->left, y, pane->width, line->entry->label, ROLE_ACCENT);
    const bool goes_on = line->entry->is_command && line->start[line->length];
    const char *ending = !goes_on ? "" : line->start[line->length] == ' ' ? " \\" : "\\";
    char *text = memory_format("%.*s%s", (int)line->length, line->start, ending);
    canvas_text(canvas, pane->left + (*line->entry->label ? state->indent : 0), y, pane->width, text,
                line->entry->style);
    free(text);
}

static void export_pane(const Pane *pane, Export *export) {
    static const char *const names[] = {"field", "value"};
    const Prose *prose = pane->block->content;
    export_header(export, names, (const bool[]){true, true}, COUNT_OF(names));
    for (size_t i = 0; i < prose->entries.count; i++)
        export_row(export,
                   (const Cell[]){{.text = prose->entries.items[i].label}, {.text = prose->entries.items[i].text}});
}

static void inherit(Pane *pane, const Pane *old) {
    if (((const Prose *)pane->block->content)->follows_end && old->row + 1 >= old->row_count)
        pane->row = SIZE_MAX;
}

static const Widget prose_widget = {
    .is_prose = true,
    .open = open_pane,
    .layout = layout,
    .paint_row = paint_row,
    .row_text = row_text,
    .export = export_pane,
    .inherit = inherit,
};

Prose *prose_new(Page *page) {
    Prose *prose = ARENA_NEW(&page->arena, Prose, 1);
    prose->arena = &page->arena;
    prose->block = page_add_block(page, &prose_widget, prose);
    return prose;
}

ProseEntry *prose_add(Prose *prose, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const ProseEntry entry = {arena_text(prose->arena, label), arena_vformat(prose->arena, format, arguments),
                              ROLE_PLAIN, false};
    va_end(arguments);
    ARENA_PUSH(prose->arena, &prose->entries, entry);
    return &prose->entries.items[prose->entries.count - 1];
}
