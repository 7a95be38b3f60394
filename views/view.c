#include "views/view.h"

#include <inttypes.h>

#include "analysis/studies/figures/figures.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/ceilings.h"

#define GROUP(name)
#define VIEW(name) extern const View name##_view;
#include "views/registry.def"
#undef VIEW

#define VIEW(name) &name##_view,
const View *const views[] = {
#include "views/registry.def"
    NULL};

const View *view_named(const char *name) {
    const View *const *view = views;
    while (*view && !text_equal((*view)->name, name))
        view++;
    return *view;
}

static void keep_newest(Build *build) {
    RunList *runs = &build->runs;
    for (size_t i = 1; i < runs->count; i++)
        if (runs->items[i].id > runs->items[0].id)
            runs->items[0] = runs->items[i];
    if (runs->count > 1)
        page_note(build->page, "This is run %" PRId64 ", the newest of the %zu in scope.", runs->items[0].id,
                  runs->count);
    runs->count = 1;
    const Run *run = &runs->items[0];
    const char *scale = run_scale(run, build->arena);
    page_context(build->page, "run %" PRId64 ": %s%s%s", run->id, run->app, *scale ? " on " : "", scale);
}

// Machines are stored as runs, but only the list of runs and a scope of machines alone mean them.
static void leave_out_machines(const View *view, bool has_scope, RunList *runs) {
    if (view->lists_everything)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++)
        if (!ceilings_is_machine(&runs->items[i]) || (view->needs && run_has(&runs->items[i], view->needs)))
            runs->items[kept++] = runs->items[i];
    runs->count = kept || !has_scope ? kept : runs->count;
}

static bool choose_runs(Build *build, const View *view) {
    RunList *runs = &build->runs;
    const Words *scope = &build->options->operands;
    if (!figures_select(build->store, scope, build->arena, runs, build->error))
        return false;
    const size_t selected = runs->count;
    leave_out_machines(view, scope->count > 0, runs);
    const size_t in_scope = runs->count;
    runs->count = 0;
    for (size_t i = 0; i < in_scope; i++)
        if (!view->needs || run_has(&runs->items[i], view->needs))
            runs->items[runs->count++] = runs->items[i];
    if (runs->count == 0 && view->subject != VIEW_OF_ANY_RUNS) {
        if (in_scope)
            return error_set(build->error, "no run in scope has %s", view->lack);
        if (selected)
            return error_set(build->error, "the store has only machines; record or import a run of an application");
        return error_set(build->error, scope->count ? "no run matches this scope; `perfkin runs` lists them all"
                                                    : "the store has no runs yet; record or import some");
    }
    if (scope->count && runs->count < in_scope && view->subject != VIEW_OF_ONE_RUN)
        page_note(build->page, "%zu of the %zu runs in scope lack the data for this view.", in_scope - runs->count,
                  in_scope);
    if (view->subject == VIEW_OF_ONE_RUN)
        keep_newest(build);
    if (view->subject != VIEW_OF_ANY_RUNS)
        run_label_all(runs->items, runs->count, build->arena);
    for (size_t i = 0; i < runs->count && (scope->count || view->subject == VIEW_OF_ONE_RUN); i++)
        ARENA_PUSH(build->arena, &build->page->runs, runs->items[i].id);
    return true;
}

static Build start_build(Store *store, Page *page, Error *error) {
    Analysis *analysis = ARENA_NEW(&page->arena, Analysis, 1);
    *analysis = (Analysis){store, &page->arena, error, &page->notes};
    return (Build){store,          &page->route.options, .page = page, .arena = &page->arena,
                   .error = error, .analysis = analysis};
}

static Page *build_page(Store *store, const Route *route, bool is_for_screen, Error *error) {
    Page *page = page_new(route);
    Build build = start_build(store, page, error);
    build.is_for_screen = is_for_screen;
    const View *view = route->view;
    const bool built = (view->subject == VIEW_OF_OPERANDS || choose_runs(&build, view)) && view->build(&build);
    // A failed read or a cancellation is the real cause of whatever the view then complained of.
    if (store_check(store, error) && task_check(error) && built)
        return page;
    page_free(page);
    return NULL;
}

Page *view_build(Store *store, const Route *route, Error *error) {
    return build_page(store, route, false, error);
}

Page *view_build_for_screen(Store *store, const Route *route, Error *error) {
    return build_page(store, route, true, error);
}

Page *view_build_preview(Store *store, const Route *route) {
    enum { PREVIEW_RUNS = 200 };
    const Options *options = &route->options;
    if (!route->view->lists_everything || options->operands.count || options_given(options, "sort") ||
        options_given(options, "reverse") || options_given(options, "filter"))
        return NULL;
    Page *page = page_new(route);
    Error ignored = {0};
    Build build = start_build(store, page, &ignored);
    build.runs = read_oldest_runs(store, build.arena, PREVIEW_RUNS + 1);
    const bool has_more = build.runs.count > PREVIEW_RUNS;
    build.runs.count -= has_more;
    if (!has_more || !route->view->build(&build)) {
        page_free(page);
        return NULL;
    }
    page_finding(page, "These are the oldest %d runs; the rest are not read yet.", PREVIEW_RUNS);
    return page;
}
