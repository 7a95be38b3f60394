#include "views/efficiency/series.h"

#include "base/text.h"
#include "store/datasets/replay.h"

const Option series_options[] = {
    {"region", OPTION_TEXT, "NAME", REGION_ALL, .help = "this region with all that it calls, instead of the whole run"},
    {"resources", OPTION_CHOICE, "cpu|gpu|cpu+gpu", "cpu",
     .help = "what counts as a worker: a thread; a GPU; or both a GPU and the CPU side of a rank"},
    {0},
};

// NULL too where the view has no such option.
static const char *given(const Options *options, const char *name) {
    return options_find(options, name) && options_given(options, name) ? options_text(options, name) : NULL;
}

static void set_context(Page *page, const ScalingStudy *study) {
    const Run *run = &study->points.items[0].run;
    if (study->series.count > 1)
        page_context(page, "%zu series", study->series.count);
    else
        page_context(page, "%s%s%s%s%s", run->app, *run->version ? " " : "", run->version, *run->machine ? " on " : "",
                     run->machine);
    if (!text_equal(study->choice.region, REGION_ALL))
        page_context(page, "%s, region %s", page->context, study->choice.region);
}

const ScalingStudy *series_study(Build *build, RunList runs) {
    const Options *options = build->options;
    ScalingChoice choice = {
        given(options, "region"),           POP_CPU,
        given(options, "scaling"),          given(options, "baseline"),
        given(options, "all-rows") != NULL, given(options, "clock") && options_is(options, "clock", "window")};
    if (given(options, "resources") && !options_is(options, "resources", "cpu"))
        choice.resources = options_is(options, "resources", "gpu") ? POP_GPU : POP_CPU_AND_GPU;
    const ScalingStudy *study = scaling_study(build->analysis, runs, choice);
    if (!study)
        return NULL;
    for (size_t i = 0; i < study->regions.count && study->regions.count > 1 && options_find(options, "region"); i++)
        page_add_step(build->page, "region", study->regions.items[i]);
    set_context(build->page, study);
    return study;
}

void series_add_kind(Page *page, const ScalingStudy *study) {
    static const char *const bases[] = {
        [BASIS_ASSUMED] = " assumed", [BASIS_SEEN] = " by the data", [BASIS_TOLD] = " as told"};
    const ScalingSeries *first = study->series.items;
    bool has_one_kind = true, has_one_basis = true;
    for (const ScalingSeries *series = first; series < first + study->series.count; series++) {
        has_one_kind &= series->is_weak == first->is_weak;
        has_one_basis &= series->basis == first->basis;
    }
    page_context(page, "%s, %s scaling%s", page->context,
                 !has_one_kind    ? "strong and weak"
                 : first->is_weak ? "weak"
                                  : "strong",
                 has_one_basis ? bases[first->basis] : "");
}

PopFactor series_level(const Options *options) {
    return options_is(options, "panel", "mpi")      ? POP_MPI_PARALLEL
           : options_is(options, "panel", "openmp") ? POP_OMP_PARALLEL
                                                    : POP_PARALLEL;
}

GETTER(ranks_cell, Run, cell_count(item->ranks))
GETTER(threads_cell, Run, cell_count(item->threads))

Table *series_new_data(Page *page, const Column *columns) {
    static const Column identity[] = {{"run", .flags = COLUMN_LABEL, MEMBER(Run, label)},
                                      {"ranks", .format = FORMAT_INTEGER, .get = ranks_cell},
                                      {"threads", .format = FORMAT_INTEGER, .get = threads_cell},
                                      {0}};
    Table *table = table_new_data(page, identity);
    for (; columns->name; columns++)
        table_add_column(table, columns);
    return table;
}

void series_add_row(Table *table, const ScalePoint *point, const void *item) {
    table_add(table, scaling_point_key(point), item)->run = point->run.id;
}

static void set_baseline(Link *link, const ScalePoint *point) {
    Buffer name = {0};
    scaling_add_point_name(&name, point);
    link_set(link, "baseline", buffer_text(&name));
    buffer_free(&name);
}

void series_link(Link *link, const char *view, const ScalingSeries *series) {
    link_open(link, view);
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++)
        for (size_t i = 0; i < point->repeat_count; i++)
            link_add_run(link, point->runs[i].id);
    link_keep(link, "region");
    if (options_find(&link->route.options, "resources"))
        link_keep(link, "resources");
    if (!options_find(&link->from->options, "scaling") || !options_find(&link->route.options, "scaling"))
        return;
    link_keep(link, "scaling");
    if (series->chosen)
        set_baseline(link, series->chosen);
}

void series_link_baseline(Link *link, const ScalePoint *point) {
    link_change(link);
    set_baseline(link, point);
}

static bool link_run(Link *link, const char *view, const Run *run, const char *data) {
    if (!run_has(run, data))
        return false;
    link_open(link, view);
    link_add_run(link, run->id);
    return true;
}

bool series_link_cause(Link *link, const ScalePoint *point, PopFactor factor) {
    const PopFactor whole = pop_whole(factor);
    if (whole == POP_LOAD_BALANCE)
        return link_run(link, "ranks", &point->run, "spread");
    if (whole < POP_COMMUNICATION || whole > POP_TRANSFER || !link_run(link, "waits", &point->run, waits_dataset.name))
        return false;
    if (!options_is(&link->from->options, "region", REGION_ALL) && options_find(&link->route.options, "region"))
        link_keep(link, "region");
    return true;
}

bool series_link_regions(Link *link, const ScalePoint *point) {
    return link_run(link, "regions", &point->run, "profile");
}
