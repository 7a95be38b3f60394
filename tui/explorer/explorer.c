#include "tui/explorer/explorer.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/task.h"
#include "tui/explorer/actions.h"
#include "tui/explorer/key.h"
#include "tui/explorer/launch/launch.h"
#include "tui/explorer/prompt.h"
#include "tui/explorer/screen.h"
#include "tui/explorer/tasks/load.h"

// A task that ends within this time is never seen to run. With the painting, a key still takes less than 16 ms.
static const double patience_s = 0.003;

PageFrame *explorer_frame(const Explorer *explorer) {
    return explorer->frames.count ? &explorer->frames.items[explorer->frames.count - 1] : NULL;
}

void explorer_say(Explorer *explorer, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = memory_vformat(format, arguments);
    va_end(arguments);
    buffer_truncate(&explorer->status, 0);
    buffer_add(&explorer->status, message);
    explorer->status_style = style;
    free(message);
}

bool explorer_check(Explorer *explorer, const Error *error) {
    if (error->kind && error->kind != ERROR_CANCELLED)
        explorer_say(explorer, ROLE_BAD, "%s", error->message);
    return !error->kind;
}

int64_t explorer_focused_run(const Explorer *explorer) {
    for (const PageFrame *frame = explorer_frame(explorer);; frame--) {
        const int64_t run = frame->page->runs.count == 1 ? frame->page->runs.items[0] : browser_run(&frame->browser);
        if (run || frame == explorer->frames.items)
            return run;
    }
}

void explorer_refresh_within(Explorer *explorer, double seconds) {
    const double moment = task_clock() + seconds;
    explorer->refresh_at = explorer->refresh_at > 0 ? MIN_OF(explorer->refresh_at, moment) : moment;
}

void explorer_push_frame(Explorer *explorer, Page *page, const Browser *browser, int64_t revision) {
    LIST_PUSH(&explorer->frames, (PageFrame){.page = page, .browser = *browser, .revision = revision});
    PageFrame *frame = explorer_frame(explorer);
    route_copy(&frame->route, &page->route);
    frame->route.options.tables[OPTIONS_TABLE_LIMIT - 1] = frame->route.view ? NULL : route_options;
    screen_fit(explorer);
}

void explorer_show(Explorer *explorer, Page *page) {
    Browser browser;
    browser_open(&browser, page, &page->route.options, &explorer->look);
    explorer_push_frame(explorer, page, &browser, 0);
}

void explorer_free_frame(PageFrame *frame) {
    browser_close(&frame->browser);
    page_free(frame->page);
    route_free(&frame->route);
    for (size_t i = 0; i < frame->undo.count; i++)
        route_free(&frame->undo.items[i]);
    free(frame->undo.items);
    *frame = (PageFrame){0};
}

// A page of a million rows takes longer to free than a key may.
typedef struct {
    ExplorerTask task;
    LIST(PageFrame) frames;
} DiscardTask;

static void free_frames(void *task, WatchedStore *store) {
    (void)store;
    DiscardTask *discard = task;
    while (discard->frames.count)
        explorer_free_frame(&discard->frames.items[--discard->frames.count]);
}

static void finish_discard(void *task, Explorer *explorer) {
    (void)explorer;
    free_frames(task, NULL);
    free(((DiscardTask *)task)->frames.items);
}

void explorer_discard(Explorer *explorer, PageFrame *frames, size_t count) {
    if (!frames->page) {
        explorer_free_frame(frames);
        return;
    }
    DiscardTask *discard = TASK_NEW(DiscardTask, {free_frames, finish_discard, .is_quiet = true});
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(&discard->frames, frames[i]);
    queue_submit(explorer->queue, &discard->task);
}

// As a newer task, the discarding also cancels a refresh of a page that it closes.
void explorer_close_frames(Explorer *explorer, size_t depth) {
    const size_t count = explorer->frames.count;
    if (count <= depth)
        return;
    explorer->frames.count = depth;
    explorer_discard(explorer, explorer->frames.items + depth, count - depth);
    explorer_refresh_within(explorer, 0); // the page that this uncovers may be out of date
}

static void handle_key(Explorer *explorer, int key) {
    if (key == KEY_CONTROL('L') || key == KEY_CONTROL('Z')) {
        *(key == KEY_CONTROL('L') ? &explorer->must_redraw : &explorer->must_suspend) = true;
        return;
    }
    screen_fit(explorer);
    // The saved screen is the one that the user sees, message and all.
    if (explorer->prompt.kind || explorer->is_form_shown || (key != 'e' && key != 'y'))
        buffer_truncate(&explorer->status, 0);
    if (explorer->prompt.kind)
        prompt_key(explorer, key);
    else if (explorer->is_form_shown)
        launch_key(explorer, key);
    else
        actions_key(explorer, key);
}

// Keys that are typed during a task are meant for its result, so they wait for it. But the next letter of a search or
// a filter makes that result useless, and starts a newer task.
static void handle_keys(Explorer *explorer) {
    int *keys = explorer->typed_ahead.items;
    while (explorer->typed_ahead.count && !explorer->must_quit) {
        const ExplorerTask *task = queue_awaited(explorer->queue);
        const int key = keys[0];
        if (task && !(task->activity && explorer->prompt.kind && key_is_printable(key)))
            return;
        memmove(keys, keys + 1, --explorer->typed_ahead.count * sizeof *keys);
        handle_key(explorer, key);
    }
}

void explorer_key(Explorer *explorer, int key) {
    const ExplorerTask *task = queue_awaited(explorer->queue);
    const bool gives_up = task && (key == KEY_CONTROL('C') || (key == PRESS_ESCAPE && screen_shows_progress(explorer)));
    if (gives_up) {
        explorer->must_quit = task->is_cancelled && key != PRESS_ESCAPE; // the second Ctrl-C does not wait
        explorer->typed_ahead.count = 0;
        explorer_say(explorer, ROLE_BAD, "cancelled");
        queue_cancel(explorer->queue);
    }
    if (!gives_up || explorer->prompt.kind) // it goes on to close the prompt
        LIST_PUSH(&explorer->typed_ahead, key);
    handle_keys(explorer);
}

void explorer_advance(Explorer *explorer) {
    for (bool goes_on = true; goes_on; handle_keys(explorer)) {
        const ExplorerTask *task = queue_awaited(explorer->queue);
        goes_on = queue_collect(explorer->queue, task && task->reads_browser ? patience_s : 0);
    }
    if (explorer_timeout(explorer) == 0 && !explorer->must_quit) {
        explorer->refresh_at = 0;
        load_refresh(explorer);
    }
}

void explorer_settle(Explorer *explorer) {
    for (explorer_advance(explorer); explorer->queue->running; explorer_advance(explorer))
        poll(&(struct pollfd){explorer->queue->wake, POLLIN}, 1, -1);
}

int explorer_timeout(const Explorer *explorer) {
    if (explorer->queue->running)
        return queue_awaited(explorer->queue) ? 250 : -1;
    if (explorer->refresh_at == 0 || explorer->frames.count == 0)
        return -1;
    const double seconds = explorer->refresh_at - task_clock();
    return seconds > 0 ? (int)(seconds * 1000) + 1 : 0;
}

bool explorer_start(Explorer *explorer, const char *store_directory, const Route *route, Error *error) {
    explorer->queue = queue_start(explorer, store_directory, error);
    if (explorer->queue)
        load_open(explorer, route);
    return explorer->queue != NULL;
}

bool explorer_stop(Explorer *explorer, Error *error) {
    const bool ok = !explorer->failure.kind;
    if (!ok)
        *error = explorer->failure;
    prompt_close(explorer);
    if (explorer->queue && !queue_stop(explorer->queue))
        return ok;
    while (explorer->frames.count)
        explorer_free_frame(&explorer->frames.items[--explorer->frames.count]);
    form_close(&explorer->form);
    form_close(&explorer->draft);
    launch_facts_free(&explorer->facts);
    free(explorer->frames.items);
    free(explorer->marked.items);
    free(explorer->typed_ahead.items);
    buffer_free(&explorer->search);
    buffer_free(&explorer->status);
    buffer_free(&explorer->clipboard);
    return ok;
}
