#include "views/widgets/finding_list.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "views/widgets/widget.h"

enum { INDENT = 4, WIDEST_LINE = 110 };

typedef struct {
    const char *start;
    size_t length;
    Style style;
} FindingLine;

typedef struct {
    LIST(FindingLine) lines;
    LIST(size_t) owners; // the finding of each line
    int width;
} FindingListState;

static const FindingList *findings_of(const Pane *pane) {
    return pane->block->content;
}

static bool is_kept(const Pane *pane, const ListedFinding *finding) {
    return !pane->filter || strcasestr(finding->sentence, pane->filter) || strcasestr(finding->evidence, pane->filter);
}

static void open_pane(Pane *pane) {
    pane->state = ARENA_NEW(&pane->arena, FindingListState, 1);
    pane->shape = SHAPE_TEXT;
}

static void add_paragraph(Pane *pane, size_t owner, const char *text, Style style) {
    FindingListState *state = pane->state;
    do {
        const char *start = text;
        const size_t length = text_wrap(start, MIN_OF(pane->width - pane->left - INDENT, WIDEST_LINE), &text);
        ARENA_PUSH(&pane->arena, &state->lines, (FindingLine){start, length, style});
        ARENA_PUSH(&pane->arena, &state->owners, owner);
    } while (*text);
}

static bool starts_finding(const Pane *pane, size_t row) {
    return row == 0 || pane->order[row - 1] != pane->order[row];
}

static void wrap(Pane *pane) {
    FindingListState *state = pane->state;
    const size_t held = pane->row < pane->row_count ? pane->order[pane->row] : 0;
    state->width = pane->width;
    state->lines.count = state->owners.count = 0;
    pane->row = 0;
    for (size_t i = 0; i < findings_of(pane)->count; i++) {
        const ListedFinding *finding = &findings_of(pane)->items[i];
        if (!is_kept(pane, finding))
            continue;
        if (state->lines.count)
            add_paragraph(pane, state->owners.items[state->owners.count - 1], "", ROLE_PLAIN);
        pane->row = i == held ? state->lines.count : pane->row;
        add_paragraph(pane, i, finding->sentence, finding->is_doubt ? ROLE_WARNING : ROLE_STRONG);
        if (*finding->evidence)
            add_paragraph(pane, i, finding->evidence, ROLE_PLAIN);
        if (*finding->gain)
            add_paragraph(pane, i, finding->gain, ROLE_ACCENT);
    }
    pane->order = state->owners.items;
    pane->row_count = state->lines.count;
}

// The browser looks for the cursor's key at once, so the lines must exist even before the width is known.
static void arrange(Pane *pane) {
    pane->width = pane->width ? pane->width : WIDEST_LINE;
    wrap(pane);
}

static void layout(Pane *pane) {
    if (((const FindingListState *)pane->state)->width != pane->width)
        wrap(pane);
}

static void paint_row(const Pane *pane, Canvas *canvas, int y, size_t row) {
    const FindingLine *line = &((const FindingListState *)pane->state)->lines.items[row];
    char *text = memory_format("%.*s", (int)line->length, line->start);
    if (starts_finding(pane, row))
        canvas_text(canvas, pane->left, y, INDENT, number_fixed((double)pane->order[row] + 1, 0).text, ROLE_HEADING);
    canvas_text(canvas, pane->left + INDENT, y, pane->width, text, line->style);
    free(text);
    if (pane->is_focused && pane->order[row] == pane->order[pane->row] && line->length &&
        (line->style == ROLE_STRONG || line->style == ROLE_WARNING))
        canvas_select_line(canvas, y);
}

static void row_text(const Pane *pane, size_t row, Buffer *out) {
    const ListedFinding *finding = &findings_of(pane)->items[pane->order[row]];
    if (starts_finding(pane, row))
        buffer_format(out, "%s %s", finding->sentence, finding->evidence);
}

static uint64_t row_key(const Pane *pane, size_t row) {
    const ListedFinding *finding = &findings_of(pane)->items[pane->order[row]];
    return hash_of_text(finding->sentence);
}

static int64_t row_run(const Pane *pane, size_t row) {
    return starts_finding(pane, row) ? findings_of(pane)->items[pane->order[row]].run : 0;
}

static long stride(const Pane *pane, int direction) {
    long rows = 1;
    for (long row = (long)pane->row + direction;
         row > 0 && row < (long)pane->row_count && !starts_finding(pane, (size_t)row); row += direction)
        rows++;
    return rows;
}

static void export_pane(const Pane *pane, Export *export) {
    static const char *const names[] = {"#", "finding", "evidence", "gain"};
    export_header(export, names, (const bool[]){false, true, true, true}, COUNT_OF(names));
    for (size_t i = 0; i < findings_of(pane)->count; i++) {
        const ListedFinding *finding = &findings_of(pane)->items[i];
        const NumberText number = number_fixed((double)i + 1, 0);
        if (is_kept(pane, finding))
            export_row(export, (const Cell[]){{.text = number.text},
                                              {.text = finding->sentence},
                                              {.text = finding->evidence},
                                              {.text = finding->gain}});
    }
}

static const Widget list_widget = {
    .open = open_pane,
    .arrange = arrange,
    .layout = layout,
    .paint_row = paint_row,
    .row_text = row_text,
    .export = export_pane,
    .row_key = row_key,
    .row_run = row_run,
    .stride = stride,
};

Block *finding_list_new(Page *page, FindingList findings) {
    return page_add_block(page, &list_widget, arena_copy(&page->arena, &findings, 1, sizeof findings));
}
