#include "views/efficiency/remarks.h"

#include <math.h>

#include "views/efficiency/wording.h"

typedef LIST(const Point *) PointList;

// Sentences, each with the points that it holds for.
typedef struct {
    Arena *arena;
    Names texts;
    LIST(PointList) points;
} Remarks;

static void remark(Remarks *remarks, const Point *point, const char *text) {
    const size_t index = names_add(&remarks->texts, remarks->arena, text);
    if (index == remarks->points.count)
        ARENA_PUSH(remarks->arena, &remarks->points, (PointList){0});
    ARENA_PUSH(remarks->arena, &remarks->points.items[index], point);
}

static void remark_unknown(Remarks *remarks, const Point *point) {
    static const struct {
        PopFactor factor;
        const char *rows;
    } gaps[] = {
        {POP_PARALLEL, "The efficiencies"},
        {POP_LOAD_BALANCE, "The parts of parallel efficiency"},
        {POP_TRANSFER, "Serialisation and transfer"},
        {POP_MPI_PARALLEL, "Some MPI and OpenMP rows"},
        {POP_OMP_PARALLEL, "Some MPI and OpenMP rows"},
    };
    if (*point->series->model && !isnan(point->factors.of[POP_PARALLEL])) {
        if (isnan(point->factors.of[POP_LOAD_BALANCE]))
            remark(remarks, point,
                   arena_format(
                       remarks->arena,
                       "%s's MPI and OpenMP rows need not multiply to parallel efficiency, so they are not stacked.",
                       point->series->model));
        return;
    }
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        const PopFactor factor = gaps[i].factor;
        if (isnan(point->factors.of[factor]) && (point->series->is_hybrid || !pop_is_part(factor))) {
            remark(remarks, point,
                   arena_format(remarks->arena, "%s are n/a: %s.", gaps[i].rows, wording_reason(point, factor)));
            return;
        }
    }
}

static void remark_trust(Remarks *remarks, const Point *point) {
    const char *reporter = NULL;
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++)
        if (point->reporters[factor] && !pop_is_extra(factor) && (point->series->is_hybrid || !pop_is_part(factor)))
            reporter = point->reporters[factor];
    if (reporter && *point->series->model)
        remark(remarks, point,
               arena_format(remarks->arena, "Rows marked %s are as it printed them, in its own model.", reporter));
    else if (reporter)
        remark(remarks, point,
               arena_format(remarks->arena, "Raw times are missing, so efficiencies are shown as %s printed them.",
                            reporter));
    else if (point->times.origin == ORIGIN_REPORTED)
        remark(remarks, point,
               arena_format(remarks->arena, "The times were imported from a report (%s).", point->run.source));
    else if (point->times.origin != ORIGIN_MEASURED)
        remark(remarks, point, arena_format(remarks->arena, "The times are %s.", run_origin_name(point->times.origin)));
    if (point->counts_devices)
        remark(remarks, point,
               point->times.of[POP_WORKERS] <= point->times.of[POP_GPUS]
                   ? "Each GPU is one worker, and the CPUs are none."
                   : "Each GPU is one worker, and so is the CPU side of each rank.");
    else if (point->run.threads > 1 && point->times.of[POP_WORKERS] == point->run.ranks)
        remark(remarks, point, "Only one thread of each rank counts as a worker, so losses among threads do not show.");
    else if (point->times.of[POP_WORKERS] == 1 && !point->series->baseline)
        remark(remarks, point, "There is one worker, so a high efficiency says nothing about scaling.");
    if (point->repeat_count > 1)
        remark(remarks, point,
               arena_format(remarks->arena, "Each value is the median of %zu repeats.", point->repeat_count));
}

void remarks_note(Build *build, const Study *study) {
    analysis_note_runs(build->analysis, build->runs.items, build->runs.count, "pop");
    Remarks remarks = {.arena = build->arena};
    for (size_t i = 0; i < study->points.count; i++) {
        remark_unknown(&remarks, &study->points.items[i]);
        remark_trust(&remarks, &study->points.items[i]);
        if (!study->points.items[i].counts_devices && !options_is(build->options, "resources", "cpu"))
            remark(&remarks, &study->points.items[i], "There are no times of GPUs, so only threads are workers.");
    }
    for (size_t i = 0; i < remarks.points.count; i++) {
        const PointList *points = &remarks.points.items[i];
        const char *text = remarks.texts.items[i], *first = wording_place(study, points->items[0]);
        if (points->count == study->points.count)
            page_note(build->page, "%s", text);
        else if (points->count > 2)
            page_note(build->page, "%s and %zu others: %s", first, points->count - 1, text);
        else
            page_note(build->page, "%s%s%s: %s", first, points->count > 1 ? " and " : "",
                      points->count > 1 ? wording_place(study, points->items[1]) : "", text);
    }
}
