#include "tui/explorer/tasks/load.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/inotify.h>

#include "base/task.h"
#include "collectors/record/recover.h"
#include "store/jobs/jobs.h"
#include "store/read.h"
#include "tui/explorer/screen.h"
#include "views/view.h"

typedef struct {
    ExplorerTask task;
    const Look *look;
    PageFrame frame;    // it comes with the route, and for a refresh with the revision of the page on show
    const Browser *old; // to inherit from
    size_t depth;       // the pages below it
    bool replaces, is_undoable, is_tab;
    bool is_preview;   // a preview would do; in the result, the page is one
    bool is_current;   // it needs no building unless the revision has changed
    int64_t focus_run; // for a route without a scope: the run that it should be about, if that has the data
    size_t active_jobs;
    char *trouble; // with what jobs have left, which is no failure of the page
} LoadTask;

// The second step of a replacement, which puts the cursor and the folds where they are on the old page.
static void inherit(void *task, WatchedStore *store) {
    (void)store;
    LoadTask *load = task;
    browser_inherit(&load->frame.browser, load->old);
}

static void replace_frame(void *task, Explorer *explorer) {
    const LoadTask *load = task;
    PageFrame *top = explorer_frame(explorer), unused = load->frame;
    if (!load->task.error.kind) {
        unused = *top;
        *top = load->frame;
        top->undo = unused.undo;
        unused.undo = (RouteHistory){0};
        if (load->is_undoable) {
            LIST_PUSH(&top->undo, unused.route);
            unused.route = (Route){0};
        }
        screen_fit(explorer);
    }
    if (load->task.error.kind || top->page->is_live)
        explorer_refresh_within(explorer, EXPLORER_POLL_S);
    explorer_discard(explorer, &unused, 1);
}

static void watch_store(const WatchedStore *store) {
    static const struct {
        const char *place;
        uint32_t events;
    } watches[] = {{"", IN_CREATE | IN_DELETE | IN_MODIFY}, {"inbox", IN_MOVED_TO}, {"jobs", IN_CREATE | IN_MOVED_TO}};
    for (size_t i = 0; i < COUNT_OF(watches) && store->watch >= 0; i++) {
        char *path = memory_format("%s/%s", store->directory, watches[i].place);
        inotify_add_watch(store->watch, path, watches[i].events);
        free(path);
    }
}

static void note_trouble(LoadTask *load, const char *message) {
    if (message && !load->trouble && !task_cancelled())
        load->trouble = memory_text(message);
}

static void catch_up(LoadTask *load, const WatchedStore *store) {
    Error error = {0};
    watch_store(store);
    // Counted first: a job publishes its runs before it ends, so none can slip between the two.
    load->active_jobs = jobs_count_active(store->directory);
    note_trouble(load, recover_runs(store->directory, &error) ? NULL : error.message);
    note_trouble(load, load->trouble || task_cancelled() ? NULL : store_take_notice(store->open));
    note_trouble(load, store_adopt_inbox(store->open, &error) ? NULL : error.message);
}

static void narrow_to_focus(Store *store, int64_t focus_run, Route *route) {
    const View *view = route->view;
    Words *scope = &route->options.operands;
    Arena arena = {0};
    Run run;
    if (focus_run && read_run(store, &arena, focus_run, &run) && (!view->needs || run_has(&run, view->needs))) {
        const bool is_plain = *run.app && !strchr("0123456789.+-@", *run.app) && !strpbrk(run.app, "=*?[\\");
        words_free(scope);
        if (view->subject == VIEW_OF_ONE_RUN)
            words_format(scope, "%" PRId64, run.id);
        else
            words_format(scope, "%s%s", is_plain ? "" : "app=", run.app);
    }
    arena_free(&arena);
}

static Page *build_page(LoadTask *load, Store *store) {
    Route *route = &load->frame.route;
    Error *error = &load->task.error;
    narrow_to_focus(store, load->focus_run, route);
    Page *page = load->is_preview ? view_build_preview(store, route) : NULL;
    load->is_preview = page != NULL;
    if (page || (page = view_build_for_screen(store, route, error)) || error->kind == ERROR_CANCELLED || !load->is_tab)
        return page;
    page = page_new(route);
    page_finding(page, "Nothing to show: %s.", error->message);
    error->kind = ERROR_NONE;
    return page;
}

static void build(void *task, WatchedStore *store) {
    LoadTask *load = task;
    PageFrame *frame = &load->frame;
    if (!store->open && !(store->open = store_open(store->directory, &load->task.error)))
        return;
    catch_up(load, store);
    const int64_t known = frame->revision;
    frame->revision = store_revision(store->open);
    if (frame->route.view && (!load->is_current || frame->revision != known) && !task_cancelled())
        frame->page = build_page(load, store->open);
    if (frame->page)
        browser_open(&frame->browser, frame->page, &frame->page->route.options, load->look);
    if (task_cancelled()) // here, where it holds up no key
        explorer_free_frame(frame);
}

static void tell(const LoadTask *load, Explorer *explorer) {
    const Error *error = &load->task.error;
    if (error->kind && explorer->frames.count == 0) {
        explorer->failure = *error;
        explorer->must_quit = true;
    } else if (explorer_check(explorer, error) && load->trouble) {
        explorer_say(explorer, ROLE_BAD, "%s", load->trouble);
    } else if (!error->kind && load->active_jobs < explorer->active_jobs) {
        explorer_say(explorer, ROLE_GOOD, "A job has ended: 1 lists its runs, 7 shows its state and log.");
    }
    if (error->kind != ERROR_CANCELLED)
        explorer->active_jobs = load->active_jobs;
}

static void show(void *task, Explorer *explorer) {
    LoadTask *load = task;
    PageFrame *frame = &load->frame;
    tell(load, explorer);
    free(load->trouble);
    // Keys go on during a refresh, and may have covered its page.
    if (load->task.error.kind || !frame->page || (load->replaces && load->depth + 1 != explorer->frames.count)) {
        explorer_discard(explorer, frame, 1);
    } else if (load->replaces) {
        LoadTask *heir = TASK_NEW(LoadTask, {inherit, replace_frame, .reads_browser = true}, .frame = *frame,
                                  .old = &explorer_frame(explorer)->browser, .is_undoable = load->is_undoable);
        queue_submit(explorer->queue, &heir->task);
    } else {
        explorer_close_frames(explorer, load->depth);
        explorer_push_frame(explorer, frame->page, &frame->browser, load->is_preview ? -1 : frame->revision);
        if (load->is_preview)
            load_replace(explorer, &frame->route, false);
        route_free(&frame->route);
    }
    const PageFrame *top = explorer_frame(explorer);
    if (explorer->active_jobs || (top && top->page->is_live) || (load->task.is_quiet && load->task.is_cancelled))
        explorer_refresh_within(explorer, EXPLORER_POLL_S);
}

static LoadTask *new_load(const Explorer *explorer, const Route *route, size_t depth, bool replaces) {
    LoadTask *load = TASK_NEW(LoadTask, {build, show}, &explorer->look, .depth = depth, .replaces = replaces);
    route_copy(&load->frame.route, route);
    return load;
}

void load_open(Explorer *explorer, const Route *route) {
    LoadTask *load = new_load(explorer, route, explorer->frames.count, false);
    load->is_preview = explorer->frames.count == 0;
    queue_submit(explorer->queue, &load->task);
}

static void carry_scope(const Explorer *explorer, LoadTask *load) {
    const View *view = load->frame.route.view;
    const Route *root = &explorer->frames.items[0].route;
    Words *scope = &load->frame.route.options.operands;
    if (scope->count || view->subject == VIEW_OF_OPERANDS || view->subject == VIEW_OF_ANY_RUNS)
        return;
    for (size_t i = 0; i < explorer->marked.count; i++)
        words_format(scope, "%" PRId64, explorer->marked.items[i]);
    if (scope->count)
        return;
    if (root->view->subject != VIEW_OF_OPERANDS)
        words_add_all(scope, &root->options.operands);
    if (view->subject == VIEW_OF_ONE_RUN || (view->is_of_series && scope->count == 0))
        load->focus_run = explorer_focused_run(explorer);
}

void load_view(Explorer *explorer, const Route *route, size_t depth, bool is_tab) {
    LoadTask *load = new_load(explorer, route, depth, false);
    load->is_tab = is_tab;
    carry_scope(explorer, load);
    queue_submit(explorer->queue, &load->task);
}

void load_replace(Explorer *explorer, const Route *route, bool is_undoable) {
    LoadTask *load = new_load(explorer, route, explorer->frames.count - 1, true);
    load->is_undoable = is_undoable;
    queue_submit(explorer->queue, &load->task);
}

void load_refresh(Explorer *explorer) {
    const PageFrame *top = explorer_frame(explorer);
    LoadTask *load = new_load(explorer, &top->route, explorer->frames.count - 1, true);
    load->task.is_quiet = load->is_tab = true;
    load->frame.revision = top->revision;
    load->is_current = !top->page->is_live && !(top->route.view && top->route.view->reads_jobs);
    queue_submit(explorer->queue, &load->task);
}
