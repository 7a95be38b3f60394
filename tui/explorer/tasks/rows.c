#include "tui/explorer/tasks/rows.h"

#include <stdlib.h>

typedef struct {
    ExplorerTask task;
    PageFrame *frame;
    Options options; // the frame's, with the new sorting or filter
    bool has_folded, has_unfolded;
    Pane *panes; // the result: copies of the browser's, which share all but `ordered` with them
} ArrangeTask;

static void arrange(void *task, WatchedStore *store) {
    (void)store;
    ArrangeTask *arranging = task;
    const Browser *browser = &arranging->frame->browser;
    arranging->panes = memory_alloc(browser->pane_count, sizeof *arranging->panes);
    for (size_t i = 0; i < browser->pane_count; i++)
        arranging->panes[i] = pane_arranged(&browser->panes[i], &arranging->options);
}

static bool fold_at_cursor(const PageFrame *frame, bool folded) {
    Pane *pane = browser_focus(&frame->browser);
    return pane && pane->block->widget->fold && pane->block->widget->fold(pane, folded);
}

static void show_arranged(void *task, Explorer *explorer) {
    (void)explorer;
    ArrangeTask *arranging = task;
    PageFrame *frame = arranging->frame;
    Browser *browser = &frame->browser;
    Pane *unused = arranging->panes;
    if (!arranging->task.error.kind) {
        unused = browser->panes;
        browser->panes = arranging->panes;
        for (Pane *pane = browser->panes; pane < browser->panes + browser->pane_count; pane++)
            if (pane->block->widget->arrange)
                pane->block->widget->arrange(pane);
        browser_resize(browser, browser->width, browser->height);
        const Options old = frame->route.options;
        frame->route.options = arranging->options;
        arranging->options = old;
    } else if (arranging->has_folded || arranging->has_unfolded) {
        fold_at_cursor(frame, arranging->has_unfolded);
    }
    for (size_t i = 0; i < browser->pane_count && unused; i++)
        free(unused[i].ordered);
    free(unused);
    options_free(&arranging->options);
}

static ArrangeTask *new_arranging(const Explorer *explorer, const char *activity) {
    ArrangeTask *arranging =
        TASK_NEW(ArrangeTask, {arrange, show_arranged, activity, .reads_browser = true}, explorer_frame(explorer));
    options_copy(&arranging->options, &arranging->frame->route.options);
    return arranging;
}

void rows_sort(Explorer *explorer, const char *column, bool reverses) {
    ArrangeTask *arranging = new_arranging(explorer, "Sorting");
    if (column)
        options_set(&arranging->options, "sort", column, &(Error){0});
    options_set(&arranging->options, "reverse", reverses ? "" : NULL, &(Error){0});
    queue_submit(explorer->queue, &arranging->task);
}

void rows_filter(Explorer *explorer, const char *text) {
    ArrangeTask *arranging = new_arranging(explorer, "Filtering");
    options_set(&arranging->options, "filter", *text ? text : NULL, &(Error){0});
    queue_submit(explorer->queue, &arranging->task);
}

bool rows_fold(Explorer *explorer, bool folded) {
    if (!fold_at_cursor(explorer_frame(explorer), folded))
        return false;
    ArrangeTask *arranging = new_arranging(explorer, folded ? "Folding" : "Unfolding");
    arranging->has_folded = folded;
    arranging->has_unfolded = !folded;
    queue_submit(explorer->queue, &arranging->task);
    return true;
}

typedef struct {
    ExplorerTask task;
    Browser *browser;
    char *text;
    int direction;
    size_t row; // the result
} SearchTask;

static void search(void *task, WatchedStore *store) {
    (void)store;
    SearchTask *searching = task;
    searching->row = browser_search(searching->browser, searching->text, searching->direction);
}

static void show_match(void *task, Explorer *explorer) {
    SearchTask *searching = task;
    if (!searching->task.error.kind && searching->row == NO_INDEX)
        explorer_say(explorer, ROLE_WARNING, "No row has '%s'.", searching->text);
    else if (!searching->task.error.kind)
        browser_place_cursor(searching->browser, searching->row);
    free(searching->text);
}

void rows_search(Explorer *explorer, int direction) {
    SearchTask *searching =
        TASK_NEW(SearchTask, {search, show_match, "Searching", .reads_browser = true},
                 &explorer_frame(explorer)->browser, memory_text(buffer_text(&explorer->search)), direction);
    queue_submit(explorer->queue, &searching->task);
}
