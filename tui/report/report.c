#include "tui/report/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/parse/date.h"
#include "base/phrase.h"
#include "base/task.h"
#include "base/text.h"
#include "base/version.h"
#include "store/datasets/ceilings.h"
#include "store/datasets/portability.h"
#include "store/scope.h"
#include "views/catalogue/findings/findings.h"
#include "views/widgets/prose.h"

enum { SERIES_LIMIT = 3, FOLLOWED_FINDINGS = 8, NAMED_APPS = 3, NAMED_VALUES = 4 };

typedef enum { OF_SCOPE, OF_SERIES, OF_LARGEST_RUN } ReportReach;

// A view is tried where at least `least` runs have the data; for a series, that many scales.
static const struct {
    const char *name;
    ReportReach reach;
    size_t least;
    const char *needs; // if more than the view's own
} main_views[] = {
    {"pop", OF_SERIES, 1},
    {"losses", OF_SERIES, 2},
    {"scaling", OF_SERIES, 2},
    {"regions", OF_LARGEST_RUN, 1},
    {"waits", OF_LARGEST_RUN, 1},
    {"comm", OF_LARGEST_RUN, 1},
    {"domain", OF_LARGEST_RUN, 1, "step_values rank_fields"},
    {"angles", OF_SCOPE, 2},
    {"proxies", OF_SCOPE, 2},
    {"roofline", OF_SCOPE, 1},
    {"portability", OF_SCOPE, 1, PORTABILITY_KINDS},
    {"energy", OF_SCOPE, 1, "energy"},
};

void report_add_ids(Words *scope, const Run *runs, size_t count) {
    int64_t *ids = memory_alloc(count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = runs[i].id;
    scope_add_ids(scope, ids, count);
    free(ids);
}

// Two routes may spell one page differently. The runs and the options tell.
static bool is_new(Report *report, const Page *page) {
    Words words = {0};
    words_add(&words, page->route.view->name);
    options_to_words(&page->route.options, &words);
    if (page->runs.count == 0)
        words_add_all(&words, &page->route.options.operands);
    for (size_t i = 0; i < page->runs.count; i++)
        words_format(&words, "%" PRId64, page->runs.items[i]);
    Buffer key = {0};
    words_join(&key, &words);
    const size_t count = report->shown.count;
    names_add(&report->shown, report->arena, buffer_text(&key));
    buffer_free(&key);
    words_free(&words);
    return report->shown.count > count;
}

// Frees the route.
static bool add_page(Report *report, Route *route, Error *error) {
    Page *page = view_build(report->store, route, error);
    route_free(route);
    if (!page)
        return false;
    const PageQuestion *question = page->question;
    const bool ok = !question || !question->is_blocking || error_usage(error, "%s", question->remedy);
    if (question)
        question->block->is_hidden = true;
    if (ok && is_new(report, page))
        ARENA_PUSH(report->arena, &report->document.pages, page);
    else
        page_free(page);
    return ok;
}

// A view that nobody asked for does not stop the report, unless the store failed or the user cancelled.
static bool offer_page(Report *report, Route *route) {
    const char *name = route->view->name;
    Error trouble = {0};
    if (add_page(report, route, &trouble))
        return true;
    page_note(report->caveats, "The view %s is left out: %s.", name, trouble.message);
    return store_check(report->store, report->error) && task_check(report->error);
}

static bool add_view(Report *report, const char *name, const Run *runs, size_t count, bool is_needed) {
    Route route;
    route_init(&route, view_named(name));
    report_add_ids(&route.options.operands, runs, count);
    return is_needed ? add_page(report, &route, report->error) : offer_page(report, &route);
}

static size_t count_scales(const RunList *runs) {
    size_t count = runs->count > 0;
    for (size_t i = 1; i < runs->count; i++)
        if (runs->items[i].ranks != runs->items[0].ranks || runs->items[i].threads != runs->items[0].threads)
            count = 2;
    return count;
}

// A complete run if there is one; of those the largest, and of those the newest.
static const Run *largest_of(const RunList *runs) {
    const Run *best = runs->items;
    for (const Run *run = runs->items; run < runs->items + runs->count; run++) {
        int order = COMPARE(run->status == RUN_COMPLETE, best->status == RUN_COMPLETE);
        if (!order)
            order =
                COMPARE((double)run->ranks * MAX_OF(run->threads, 1), (double)best->ranks * MAX_OF(best->threads, 1));
        best = order > 0 || (!order && run->id > best->id) ? run : best;
    }
    return best;
}

static bool add_main_views(Report *report, const RunList *runs, bool is_series) {
    for (size_t i = 0; i < COUNT_OF(main_views); i++) {
        const ReportReach reach = main_views[i].reach;
        const char *name = main_views[i].name,
                   *needs = main_views[i].needs ? main_views[i].needs : view_named(name)->needs;
        RunList able = {0};
        for (size_t j = 0; j < runs->count && is_series == (reach != OF_SCOPE); j++)
            if (!needs || run_has(&runs->items[j], needs))
                ARENA_PUSH(report->arena, &able, runs->items[j]);
        if ((reach == OF_SERIES ? count_scales(&able) : able.count) < main_views[i].least)
            continue;
        const bool is_of_one = reach == OF_LARGEST_RUN;
        if (!add_view(report, name, is_of_one ? largest_of(&able) : able.items, is_of_one ? 1 : able.count, false))
            return false;
    }
    return true;
}

typedef struct {
    const Run *firsts[SERIES_LIMIT];
    size_t count;
    bool has_more;
} ReportSubjects;

static void add_subject(ReportSubjects *subjects, const Run *run) {
    for (size_t i = 0; i < subjects->count; i++)
        if (run_same_series(subjects->firsts[i], run))
            return;
    if (subjects->count < SERIES_LIMIT)
        subjects->firsts[subjects->count++] = run;
    else
        subjects->has_more = true;
}

// The series with the largest losses, then the newest.
static bool add_series(Report *report, const Findings *findings) {
    ReportSubjects subjects = {0};
    for (size_t i = 0; findings && i < findings->found.count; i++)
        if (findings->found.items[i].kind == FINDING_LOSS)
            add_subject(&subjects, findings->found.items[i].run);
    for (size_t i = report->runs.count; i-- > 0;)
        if (!ceilings_is_machine(&report->runs.items[i]))
            add_subject(&subjects, &report->runs.items[i]);
    if (subjects.has_more)
        page_note(report->caveats, "Only %d series are shown in detail; narrow the scope to see another.",
                  SERIES_LIMIT);
    for (size_t i = 0; i < subjects.count; i++) {
        RunList series = {0};
        for (size_t j = 0; j < report->runs.count; j++)
            if (run_same_series(subjects.firsts[i], &report->runs.items[j]))
                ARENA_PUSH(report->arena, &series, report->runs.items[j]);
        if (!add_main_views(report, &series, true))
            return false;
    }
    return true;
}

static bool add_relevant(Report *report, const Findings *findings) {
    const size_t count = findings ? findings->found.count : 0;
    if (count > FOLLOWED_FINDINGS)
        page_note(report->caveats, "The views of only the first %d findings follow.", FOLLOWED_FINDINGS);
    for (size_t i = 0; i < MIN_OF(count, (size_t)FOLLOWED_FINDINGS); i++) {
        Route route;
        findings_route(&findings->found.items[i], &route);
        if (!offer_page(report, &route))
            return false;
    }
    const Run *run = report->runs.items;
    if (report->runs.count == 1 && !run_has(run, "profile") &&
        !add_view(report, ceilings_is_machine(run) ? "machine" : "summary", run, 1, false))
        return false;
    return add_series(report, findings) && add_main_views(report, &report->runs, false);
}

static bool add_route(Report *report, const Words *words) {
    Route route;
    if (!route_parse(&route, words, report->error)) {
        route_free(&route);
        return error_context(report->error, "--view");
    }
    const bool takes_scope = route.view->subject != VIEW_OF_OPERANDS || strstr(route.view->operands, "SCOPE");
    if (takes_scope && route.options.operands.count == 0)
        report_add_ids(&route.options.operands, report->runs.items, report->runs.count);
    return add_page(report, &route, report->error) || error_context(report->error, "--view %s", words->items[0]);
}

// A lone word may be several names, with commas between.
static bool add_wanted(Report *report, const char *text) {
    Words words = {0};
    bool ok = words_split(&words, text, report->error);
    if (ok && words.count != 1)
        ok = add_route(report, &words);
    char *rest = NULL, *name = words.count == 1 ? strtok_r(words.items[0], ",", &rest) : NULL;
    for (; ok && name; name = strtok_r(NULL, ",", &rest))
        ok = add_route(report, &(Words){&name, 1});
    words_free(&words);
    return ok;
}

static void add_platform(Report *report, Page *page) {
    static const char *const keys[] = {"host", "processor", "mpi_library", "openmp", "modules"};
    Prose *prose = prose_new(page);
    for (size_t key = 0; key < COUNT_OF(keys); key++) {
        Names values = {0};
        for (size_t i = 0; i < report->runs.count && values.count <= NAMED_VALUES; i++) {
            const char *value = read_attribute(report->store, report->arena, report->runs.items[i].id, keys[key]);
            if (value && *value)
                names_add(&values, report->arena, value);
        }
        Buffer text = {0};
        for (size_t i = 0; i < values.count; i++)
            buffer_format(&text, "%s%s", i ? "; " : "", i < NAMED_VALUES ? values.items[i] : "and others");
        if (values.count)
            prose_add(prose, keys[key], "%s", buffer_text(&text));
        buffer_free(&text);
    }
    prose->block->is_hidden = prose->entries.count == 0;
}

static void add_caveats(Report *report) {
    Page *page = report->caveats;
    const Analysis analysis = {report->store, &page->arena, report->error, &page->notes};
    analysis_note_runs(&analysis, report->runs.items, report->runs.count, NULL);
    page->title = "caveats";
    page_finding(page, "%s",
                 page->notes.count ? "Read the report with these in mind. Each view adds its own."
                                   : "The runs carry no caveats. Each view gives its own.");
    ARENA_PUSH(report->arena, &report->document.pages, page);
    report->document.caveats = page;
}

static void name_document(Report *report) {
    Names apps = {0};
    for (size_t i = 0; i < report->runs.count; i++)
        if (report->runs.count == 1 || !ceilings_is_machine(&report->runs.items[i]))
            names_add(&apps, report->arena, report->runs.items[i].app);
    report->document.title = arena_format(report->arena, "Performance report%s%s", apps.count ? ": " : "",
                                          phrase_of_names(apps.items, apps.count, NAMED_APPS, report->arena));
    report->document.byline =
        arena_format(report->arena, "%zu run%s; written by perfkin " PERFKIN_VERSION " on %s", report->runs.count,
                     text_plural(report->runs.count), date_text(time(NULL), DATE_UTC).text);
}

bool report_gather(Report *report, const Options *options) {
    const RunList *runs = &report->runs;
    report->caveats = page_new(NULL);
    name_document(report);
    bool ok = add_view(report, "findings", runs->items, runs->count, false);
    const Findings *findings = report->document.pages.count ? findings_of_page(report->document.pages.items[0]) : NULL;
    ok = ok && add_view(report, "runs", runs->items, runs->count, true);
    if (ok)
        add_platform(report, report->document.pages.items[report->document.pages.count - 1]);
    add_caveats(report);
    for (size_t i = 0; ok && options_item(options, "view", i); i++)
        ok = add_wanted(report, options_item(options, "view", i));
    return ok && (options_given(options, "view") || add_relevant(report, findings)) &&
           store_check(report->store, report->error);
}

void report_free(Report *report) {
    for (size_t i = 0; i < report->document.pages.count; i++)
        page_free(report->document.pages.items[i]);
}
