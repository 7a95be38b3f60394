#include "tui/explorer/explorer.h"

#include <stdlib.h>
#include <string.h>

#include "base/task.h"
#include "base/text.h"
#include "tui/explorer/actions.h"
#include "tui/explorer/key.h"
#include "tui/explorer/launch/launch.h"
#include "tui/explorer/prompt.h"
#include "tui/explorer/screen.h"
#include "views/view.h"
#include "views/widgets/prose.h"

static const double poll_interval_s = 1, settle_s = 0.1;

Frame *explorer_frame(const Explorer *explorer) {
    return explorer->frames.count ? &explorer->frames.items[explorer->frames.count - 1] : NULL;
}

void explorer_say(Explorer *explorer, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Arena scratch = {0};
    const char *message = arena_vformat(&scratch, format, arguments);
    va_end(arguments);
    buffer_truncate(&explorer->status, 0);
    buffer_add(&explorer->status, message);
    explorer->status_style = style;
    arena_free(&scratch);
}

void explorer_submit(Explorer *explorer, Request *request) {
    request->look = explorer->look;
    request->width = request->kind == REQUEST_COMMAND ? explorer->width - 2 : explorer->width;
    if (request->kind != REQUEST_REFRESH)
        explorer->waiting_since = task_clock();
    worker_submit(explorer->worker, request);
}

void explorer_open(Explorer *explorer, const Route *route) {
    Request *request = request_new(REQUEST_OPEN, route);
    request->depth = explorer->frames.count;
    request->is_preview = explorer->frames.count == 0;
    explorer_submit(explorer, request);
}

void explorer_run(Explorer *explorer, const Words *command) {
    Request *request = request_new(REQUEST_COMMAND, NULL);
    words_add_all(&request->words, command);
    explorer_submit(explorer, request);
}

static void refresh_within(Explorer *explorer, double seconds) {
    const double moment = task_clock() + seconds;
    explorer->refresh_at = explorer->refresh_at > 0 ? MIN_OF(explorer->refresh_at, moment) : moment;
}

void explorer_notice_change(Explorer *explorer) {
    refresh_within(explorer, settle_s);
}

static void push_frame(Explorer *explorer, Page *page, const Browser *browser, int64_t revision) {
    LIST_PUSH(&explorer->frames, (Frame){.page = page, .browser = *browser, .revision = revision});
    Frame *frame = explorer_frame(explorer);
    route_copy(&frame->route, &page->route);
    frame->route.options.tables[OPTIONS_TABLE_LIMIT - 1] = frame->route.view ? NULL : route_options;
    screen_fit(explorer);
}

void explorer_show(Explorer *explorer, Page *page) {
    Browser browser;
    browser_open(&browser, page, &page->route.options, &explorer->look);
    push_frame(explorer, page, &browser, 0);
}

void explorer_close_frames(Explorer *explorer, size_t depth) {
    for (; explorer->frames.count > depth; explorer->frames.count--) {
        Frame *frame = explorer_frame(explorer);
        errand_discard(explorer, frame->page, &frame->browser);
        route_free(&frame->route);
        for (size_t i = 0; i < frame->undo.count; i++)
            route_free(&frame->undo.items[i]);
        free(frame->undo.items);
        explorer->refreshed_depth = 0;
        refresh_within(explorer, 0); // the page that this uncovers may be out of date
    }
}

static void replace_page(Explorer *explorer, Request *answer) {
    Frame *frame = explorer_frame(explorer);
    Route old_route = {0};
    if (answer->kind != REQUEST_REFRESH) {
        old_route = frame->route;
        route_copy(&frame->route, &answer->route);
    }
    errand_discard(explorer, frame->page, &frame->browser);
    frame->browser = explorer->arrival_browser;
    frame->page = answer->page;
    frame->revision = answer->revision;
    answer->page = NULL;
    if (answer->kind == REQUEST_CHANGE)
        LIST_PUSH(&frame->undo, old_route);
    else
        route_free(&old_route);
    screen_fit(explorer);
}

// One line goes in the status line; more get a page.
static void show_command_result(Explorer *explorer, const Request *answer) {
    Buffer text = {0};
    buffer_format(&text, "%s%s%s", answer->output ? answer->output : "", answer->messages ? answer->messages : "",
                  answer->error.kind ? answer->error.message : "");
    const char *result = text.bytes;
    buffer_truncate(&text, text.length - text_ends(result, "\n"));
    if (text_equal(answer->words.items[0], "remove") && !answer->error.kind)
        explorer->marked.count = 0;
    explorer->is_form_shown &= answer->error.kind != ERROR_NONE;
    if (strchr(result, '\n') && !explorer->is_form_shown) {
        Page *page = page_new(NULL);
        page->title = arena_text(&page->arena, answer->words.items[0]);
        prose_add(prose_new(page), "", "%s", result);
        explorer_show(explorer, page);
    } else {
        explorer_say(explorer, answer->error.kind ? ROLE_BAD : ROLE_GOOD, "%s",
                     answer->error.kind ? answer->error.message : result);
    }
    buffer_free(&text);
    refresh_within(explorer, 0);
}

static void take_page(Explorer *explorer, Request *answer) {
    if (answer->kind == REQUEST_OPEN) {
        explorer_close_frames(explorer, answer->depth);
        push_frame(explorer, answer->page, &explorer->arrival_browser, answer->is_preview ? -1 : answer->revision);
        answer->page = NULL;
        if (answer->is_preview)
            explorer_submit(explorer, request_new(REQUEST_REPLACE, &answer->route));
    } else {
        replace_page(explorer, answer);
    }
    explorer->arrival_browser = (Browser){0};
}

static void take_answer(Explorer *explorer, Request *answer) {
    const bool job_ended = answer->active_jobs < explorer->active_jobs && !answer->error.kind;
    explorer->active_jobs = answer->active_jobs;
    explorer->waiting_since = 0;
    if (answer->kind == REQUEST_COMMAND) {
        show_command_result(explorer, answer);
    } else if (answer->kind == REQUEST_FORM && !answer->error.kind) {
        explorer->is_form_shown = form_open(&explorer->form, &answer->words, &answer->error);
    } else if (answer->kind == REQUEST_LAUNCH && !answer->error.kind) {
        launch_take_facts(explorer, answer);
    } else if (answer->kind == REQUEST_COMPLETE && !answer->error.kind) {
        launch_take_completion(explorer, &answer->completion);
    } else if (answer->file_exists) {
        prompt_confirm_overwrite(explorer, answer);
        return;
    } else if (answer->error.kind && explorer->frames.count == 0) {
        explorer->failure = answer->error;
        explorer->must_quit = true;
    } else if (answer->error.kind || answer->messages) {
        explorer_say(explorer, ROLE_BAD, "%s", answer->error.kind ? answer->error.message : answer->messages);
    } else if (answer->kind == REQUEST_SAVE) {
        explorer_say(explorer, ROLE_GOOD, "Saved %s", answer->path);
    } else if (job_ended) {
        explorer_say(explorer, ROLE_GOOD, "A job has ended: 1 lists its runs, 7 shows its state and log.");
    }
    if (answer->page)
        take_page(explorer, answer);
    const Frame *frame = explorer_frame(explorer);
    if (explorer->active_jobs || (frame && frame->page->is_live))
        refresh_within(explorer, poll_interval_s);
    request_free(answer);
}

static void lay_out_arrival(Explorer *explorer, int key) {
    (void)key;
    const Request *answer = explorer->arrival;
    const Frame *frame = explorer_frame(explorer);
    const Route *route = answer->kind == REQUEST_REFRESH ? &frame->route : &answer->route;
    browser_open(&explorer->arrival_browser, answer->page, &route->options, &explorer->look);
    if (answer->kind != REQUEST_OPEN)
        browser_inherit(&explorer->arrival_browser, &frame->browser);
}

static void collect_answer(Explorer *explorer) {
    Request *answer = explorer->arrival = worker_collect(explorer->worker);
    if (!answer || !answer->page)
        return;
    if (answer->kind == REQUEST_REFRESH && explorer->refreshed_depth != explorer->frames.count) {
        errand_discard(explorer, answer->page, &(Browser){0});
        answer->page = NULL;
        return;
    }
    errand_plan(explorer, (ErrandPlan){lay_out_arrival});
    errand_start(explorer);
}

static void start_refresh(Explorer *explorer) {
    const Frame *frame = explorer_frame(explorer);
    Request *request = request_new(REQUEST_REFRESH, &frame->route);
    explorer->refreshed_depth = explorer->frames.count;
    request->revision = frame->revision;
    request->is_live = frame->page->is_live || (frame->route.view && frame->route.view->subject == VIEW_OF_OPERANDS);
    request->is_tab = true;
    explorer->refresh_at = 0;
    explorer_submit(explorer, request);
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
        actions_form_key(explorer, key);
    else
        actions_key(explorer, key);
    errand_start(explorer);
}

static bool is_occupied(const Explorer *explorer) {
    return explorer->waiting_since > 0 || explorer->errand.is_running;
}

// Keys that are typed while a page is being built are meant for that page, so they wait for it.
void explorer_key(Explorer *explorer, int key) {
    const bool is_waiting = explorer->waiting_since > 0;
    const bool gives_up = key == KEY_CONTROL('C') || (key == PRESS_ESCAPE && screen_shows_progress(explorer));
    if (is_waiting && gives_up) {
        explorer->must_quit = task_cancelled() && key != PRESS_ESCAPE; // the second Ctrl-C does not wait
        explorer->typed_ahead.count = 0;
        task_cancel();
    } else if (key == KEY_CONTROL('C') && explorer->errand.plan.activity && !explorer->prompt.kind) {
        explorer->typed_ahead.count = 0; // it is meant for the work, so it must not quit
    } else if (is_occupied(explorer)) {
        LIST_PUSH(&explorer->typed_ahead, key);
    } else if (!explorer->must_quit) {
        handle_key(explorer, key);
    }
}

void explorer_advance(Explorer *explorer) {
    if (errand_collect(explorer) && !explorer->arrival)
        collect_answer(explorer);
    if (explorer->errand.is_running)
        return;
    if (explorer->arrival)
        take_answer(explorer, explorer->arrival);
    explorer->arrival = NULL;
    size_t done = 0;
    while (done < explorer->typed_ahead.count && !is_occupied(explorer))
        explorer_key(explorer, explorer->typed_ahead.items[done++]);
    explorer->typed_ahead.count -= done;
    if (done)
        memmove(explorer->typed_ahead.items, explorer->typed_ahead.items + done,
                explorer->typed_ahead.count * sizeof(int));
    if (explorer_timeout(explorer) == 0 && !explorer->must_quit)
        start_refresh(explorer);
}

int explorer_timeout(const Explorer *explorer) {
    if (explorer->errand.is_running)
        return -1;
    if (worker_is_busy(explorer->worker))
        return explorer->waiting_since > 0 ? 250 : -1;
    if (explorer->refresh_at == 0 || explorer->frames.count == 0)
        return -1;
    const double seconds = explorer->refresh_at - task_clock();
    return seconds > 0 ? (int)(seconds * 1000) + 1 : 0;
}

bool explorer_start(Explorer *explorer, const char *store_directory, const Route *route, Error *error) {
    explorer->worker = worker_start(store_directory, error);
    if (explorer->worker)
        explorer_open(explorer, route);
    return explorer->worker != NULL;
}

void explorer_stop(Explorer *explorer) {
    errand_wait(explorer);
    browser_close(&explorer->arrival_browser);
    request_free(explorer->arrival);
    if (explorer->worker)
        worker_stop(explorer->worker);
    prompt_close(explorer);
    explorer_close_frames(explorer, 0);
    form_close(&explorer->form);
    form_close(&explorer->draft);
    launch_facts_free(&explorer->facts);
    free(explorer->frames.items);
    free(explorer->marked.items);
    free(explorer->typed_ahead.items);
    buffer_free(&explorer->search);
    buffer_free(&explorer->status);
    buffer_free(&explorer->clipboard);
}
