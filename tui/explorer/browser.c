#include "tui/explorer/browser.h"

#include <stdlib.h>

#include "base/task.h"
#include "base/text.h"

enum { GUTTER = 2, NEAR_ROWS = 1000 };

static bool is_prose(const Pane *pane) {
    return pane->block->widget->is_prose;
}

// A blank line follows each pane.
static long pane_start(const Browser *browser, size_t index) {
    long line = 0;
    for (size_t i = 0; i < index; i++)
        line += pane_heading_height(&browser->panes[i]) + (long)browser->panes[i].row_count + 1;
    return line;
}

static long first_row_line(const Browser *browser, size_t index) {
    return pane_start(browser, index) + pane_heading_height(&browser->panes[index]);
}

long browser_line_count(const Browser *browser) {
    return browser->pane_count ? pane_start(browser, browser->pane_count) - 1 : 0;
}

Pane *browser_focus(const Browser *browser) {
    return browser->pane_count && browser->panes[browser->focus].row_count ? &browser->panes[browser->focus] : NULL;
}

int64_t browser_run(const Browser *browser) {
    const Pane *pane = browser_focus(browser);
    return pane && pane->block->widget->row_run ? pane->block->widget->row_run(pane, pane->row) : 0;
}

static int frozen_height(const Browser *browser, const Pane *pane) {
    return MIN_OF(pane_heading_height(pane), MAX_OF(browser->height - 1, 0));
}

static void reveal_column(const Browser *browser, Pane *pane) {
    if (!pane->has_cell_cursor || pane->column_count == 0)
        return;
    pane->first_column =
        CLAMP(pane->first_column, pane->column - MIN_OF(pane->column, (size_t)pane->width), pane->column);
    pane_resize(pane, browser->width, browser->height);
    for (int tries = 0; pane->column >= pane->end_column && tries < pane->width; tries++) {
        pane->first_column++;
        pane_resize(pane, browser->width, browser->height);
    }
}

static void reveal_cursor(Browser *browser) {
    for (size_t i = 0; i < browser->pane_count && !browser_focus(browser); i++)
        browser->focus = i;
    for (size_t i = 0; i < browser->pane_count; i++)
        browser->panes[i].is_focused = i == browser->focus;
    Pane *pane = browser_focus(browser);
    if (pane) {
        reveal_column(browser, pane);
        const long line = first_row_line(browser, browser->focus) + (long)pane->row;
        if (pane->row == 0 && line < browser->height)
            browser->top = 0;
        browser->top = CLAMP(browser->top, line - browser->height + 1, line - frozen_height(browser, pane));
    }
    browser->top = CLAMP(browser->top, 0, browser_line_count(browser) - browser->height);
}

void browser_resize(Browser *browser, int width, int height) {
    const bool has_grown = height > browser->height;
    browser->width = width;
    browser->height = MAX_OF(height, 1);
    for (size_t i = 0; i < browser->pane_count; i++)
        pane_resize(&browser->panes[i], width, browser->height);
    // Rows that only a small window had pushed out come back.
    const Pane *pane = browser_focus(browser);
    if (has_grown && pane && first_row_line(browser, browser->focus) + (long)pane->row < height)
        browser->top = 0;
    reveal_cursor(browser);
}

void browser_open(Browser *browser, const Page *page, const Options *options, const Look *look) {
    *browser = (Browser){.panes = memory_alloc(page->blocks.count, sizeof *browser->panes), .width = 80, .height = 1};
    for (size_t i = 0; i < page->blocks.count; i++)
        if (!page->blocks.items[i]->is_hidden)
            pane_open(&browser->panes[browser->pane_count++], page->blocks.items[i], options, look, GUTTER);
}

static void find_key(Pane *pane, uint64_t key) {
    if (pane->row < pane->row_count && pane_row_key(pane, pane->row) == key)
        return;
    for (size_t row = 0; row < pane->row_count && !task_cancelled(); row++) {
        if (pane_row_key(pane, row) == key) {
            pane->row = row;
            return;
        }
    }
}

void browser_inherit(Browser *browser, const Browser *old) {
    for (size_t i = 0; i < MIN_OF(browser->pane_count, old->pane_count); i++) {
        Pane *pane = &browser->panes[i];
        const Pane *before = &old->panes[i];
        const Widget *widget = pane->block->widget;
        if (widget != before->block->widget)
            continue;
        pane->row = before->row;
        pane->column = before->column;
        pane->first_column = before->first_column;
        if (widget->inherit)
            widget->inherit(pane, before);
        pane_arrange(pane);
        if (!is_prose(pane) && before->row < before->row_count)
            find_key(pane, pane_row_key(before, before->row));
        browser->focus = i == old->focus ? i : browser->focus;
    }
    browser->top = old->top;
    browser->height = old->height;
    browser_resize(browser, old->width, old->height);
}

void browser_close(Browser *browser) {
    for (size_t i = 0; i < browser->pane_count; i++)
        pane_close(&browser->panes[i]);
    free(browser->panes);
    *browser = (Browser){0};
}

// Rows are numbered through all panes, so that the cursor passes from one to the next.
static size_t rows_before(const Browser *browser, size_t index) {
    size_t count = 0;
    for (size_t i = 0; i < index; i++)
        count += browser->panes[i].row_count;
    return count;
}

static Pane *locate(const Browser *browser, size_t *row) {
    Pane *pane = browser->panes;
    for (; *row >= pane->row_count; pane++)
        *row -= pane->row_count;
    return pane;
}

void browser_place_cursor(Browser *browser, size_t row) {
    Pane *pane = locate(browser, &row);
    pane->row = row;
    browser->focus = (size_t)(pane - browser->panes);
    reveal_cursor(browser);
}

void browser_move(Browser *browser, long rows) {
    const Pane *pane = browser_focus(browser);
    if (!pane)
        return;
    long row = (long)pane->row;
    if (labs(rows) == 1 && pane->block->widget->stride)
        rows *= pane->block->widget->stride(pane, (int)rows);
    // Prose shows no cursor, so it moves from the edge of what is in view, and every key scrolls.
    if (is_prose(pane)) {
        const long edge = rows > 0 ? browser->top + browser->height - 1 : browser->top + frozen_height(browser, pane);
        row = CLAMP(edge - first_row_line(browser, browser->focus), 0, (long)pane->row_count - 1);
    }
    const long last = (long)rows_before(browser, browser->pane_count) - 1;
    browser_place_cursor(browser, (size_t)CLAMP((long)rows_before(browser, browser->focus) + row + rows, 0, last));
}

void browser_move_sideways(Browser *browser, long columns) {
    Pane *pane = browser_focus(browser);
    if (!pane || pane->column_count == 0)
        return;
    size_t *place = pane->has_cell_cursor ? &pane->column : &pane->first_column;
    if (pane->has_cell_cursor || columns < 0 || pane->end_column < pane->column_count)
        *place = (size_t)CLAMP((long)*place + columns, 0, (long)pane->column_count - 1);
    browser_resize(browser, browser->width, browser->height);
}

static bool row_has(const Pane *pane, size_t row, const char *part) {
    const Widget *widget = pane->block->widget;
    if (widget->row_has)
        return widget->row_has(pane, row, part);
    Buffer line = {0};
    widget->row_text(pane, row, &line);
    const bool has = text_has_nocase(buffer_text(&line), part);
    buffer_free(&line);
    return has;
}

// Which rows have the text, by the view's numbers. Going through a sorted table in that order, as it lies in memory,
// is ten times as quick.
static bool *find_rows(const Pane *pane, const char *part) {
    size_t limit = 0;
    for (size_t row = 0; row < pane->row_count; row++)
        limit = MAX_OF(limit, widget_view_row(pane, row) + 1);
    size_t *places = memory_alloc(limit, sizeof *places); // from 1; 0 for a row that is not shown
    bool *found = memory_alloc(limit, sizeof *found);
    for (size_t row = 0; row < pane->row_count; row++)
        places[widget_view_row(pane, row)] = row + 1;
    for (size_t i = 0; i < limit && !task_cancelled(); i++)
        found[i] = places[i] && row_has(pane, places[i] - 1, part);
    free(places);
    return found;
}

size_t browser_search(const Browser *browser, const char *text, int direction) {
    const Pane *focus = browser_focus(browser), *searched = NULL;
    if (!focus)
        return NO_INDEX;
    const size_t count = rows_before(browser, browser->pane_count);
    size_t at = rows_before(browser, browser->focus) + focus->row;
    bool found = false, *matches = NULL;
    for (size_t tried = 0; tried < count && !found && !task_cancelled(); tried++) {
        if (tried || direction)
            at = direction < 0 ? (at ? at : count) - 1 : at + 1 < count ? at + 1 : 0;
        size_t row = at;
        const Pane *pane = locate(browser, &row);
        if (tried >= NEAR_ROWS && pane != searched) {
            free(matches);
            matches = find_rows(searched = pane, text);
        }
        found = matches ? matches[widget_view_row(pane, row)] : row_has(pane, row, text);
    }
    free(matches);
    return found ? at : NO_INDEX;
}

static void paint_gutter(const Pane *pane, Canvas *canvas, int y, size_t row, const RunIds *marked) {
    const Widget *widget = pane->block->widget;
    const bool has_cursor = pane->is_focused && row == pane->row && !is_prose(pane);
    const Style style = (Style)(has_cursor && !pane->has_cell_cursor ? ROLE_SELECTED : ROLE_HEADING);
    if (has_cursor)
        canvas_put(canvas, 0, y, '>', style);
    const int64_t run = widget->row_run ? widget->row_run(pane, row) : 0;
    for (size_t i = 0; i < marked->count && run; i++)
        if (marked->items[i] == run)
            canvas_put(canvas, 1, y, '*', style);
}

void browser_paint(const Browser *browser, Canvas *canvas, const RunIds *marked) {
    for (size_t i = 0; i < browser->pane_count; i++) {
        const Pane *pane = &browser->panes[i];
        const long first = first_row_line(browser, i) - browser->top, end = first + (long)pane->row_count;
        const int heading = pane_heading_height(pane);
        if (end <= 0 || first - heading >= canvas->height)
            continue;
        // The heading stays at the top until the pane's last row pushes it out.
        const int heading_end = (int)MIN_OF(MAX_OF(first, frozen_height(browser, pane)), MAX_OF(end - 1, first));
        pane_paint_heading(pane, canvas, heading_end - heading);
        for (int y = MAX_OF(heading_end, 0); y < MIN_OF(end, canvas->height); y++) {
            pane->block->widget->paint_row(pane, canvas, y, (size_t)(y - first));
            paint_gutter(pane, canvas, y, (size_t)(y - first), marked);
        }
    }
}

void browser_add_position(const Browser *browser, Buffer *out) {
    const Pane *pane = browser_focus(browser);
    const long lines = browser_line_count(browser);
    if (!pane)
        return;
    if (lines > browser->height && (is_prose(pane) || browser->pane_count > 1))
        buffer_format(out, "lines %ld-%ld/%ld", browser->top + 1, browser->top + browser->height, lines);
    else if (lines > browser->height)
        buffer_format(out, "row %zu/%zu", pane->row + 1, pane->row_count);
    if (pane->first_column > 0 || pane->end_column < pane->column_count) {
        buffer_separate(out, ", ");
        buffer_format(out, "columns %zu-%zu/%zu", pane->first_column + 1, pane->end_column, pane->column_count);
    }
}
