// LIKWID and PAPI 6 list regions side by side, each with all that ran inside it. One can lie inside another only if
// that has room for its time and every count, on every thread. Most large regions have room for a small one beside
// them, so more is asked of an outermost region: a name such as "total", or that those inside it nearly fill it.
#include <math.h>
#include <string.h>

#include "base/parse/sheet.h"
#include "base/phrase.h"
#include "base/text.h"
#include "collectors/import/counters/counter_run.h"

enum { REGION_LIMIT = 1000, CELL_LIMIT = 4 * 1000 * 1000, NAMES_SHOWN = 8 };
static const double FILLED = 0.8;

typedef struct {
    size_t node, parent, root; // the last two are indices of regions
    size_t children;
    double seconds, visits, seconds_inside;
    bool has_busier_child;
    double *own, *room; // by metric, then place
} FlatRegion;

static bool adds_up(const CounterRunMetric *metric) {
    return metric->metric.aggregation == AGGREGATE_SUM && metric->has_number &&
           !text_equal(metric->metric.name, "visits");
}

static int longest_first(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const FlatRegion *)right)->seconds, ((const FlatRegion *)left)->seconds);
}

static FlatRegion *gather(CounterRun *run, size_t count, size_t width) {
    FlatRegion *regions = ARENA_NEW(&run->arena, FlatRegion, count);
    for (size_t i = 0; i < count; i++)
        regions[i] = (FlatRegion){i, NO_INDEX, .own = ARENA_NEW(&run->arena, double, width)};
    for (size_t i = 0; i < run->metrics.count; i++) {
        const CounterRunMetric *metric = &run->metrics.items[i];
        for (size_t k = 0; k < metric->terms.count; k++) {
            const CounterRunTerm *term = &metric->terms.items[k];
            if (term->node >= count)
                continue;
            FlatRegion *region = &regions[term->node];
            region->own[i * run->places.count + term->place] += adds_up(metric) ? term->value : 0;
            region->seconds += text_equal(metric->metric.name, "time") ? fmax(term->value, 0) : 0;
            region->visits += text_equal(metric->metric.name, "visits") ? term->value : 0;
        }
    }
    memory_sort(regions, count, sizeof *regions, longest_first, NULL);
    return regions;
}

// An unknown count rules nothing out. The markers of the inner region take instructions of their own.
static bool has_room(const CounterRun *run, const FlatRegion *outer, const FlatRegion *inner) {
    for (size_t i = 0; i < run->metrics.count * run->places.count; i++)
        if (inner->own[i] > outer->room[i] || (inner->own[i] > 0 && inner->own[i] == outer->room[i] &&
                                               sheet_is_named(run->metrics.items[i / run->places.count].metric.name,
                                                              "instr_retired_any retired_instructions papi_tot_ins")))
            return false;
    return inner->seconds > 0 && !(run->lists_outer_first && outer->node > inner->node);
}

// As far out as it fits.
static void place(CounterRun *run, FlatRegion *regions, size_t index, size_t width) {
    FlatRegion *inner = &regions[index];
    inner->root = index;
    inner->room = arena_copy(&run->arena, inner->own, width, sizeof(double));
    size_t parent = 0;
    while (parent < index && !has_room(run, &regions[parent], inner))
        parent++;
    if (parent == index)
        return;
    FlatRegion *outer = &regions[inner->parent = parent];
    inner->root = outer->root;
    outer->children++;
    outer->seconds_inside += inner->seconds;
    outer->has_busier_child |= inner->visits > outer->visits;
    for (size_t i = 0; i < width; i++)
        outer->room[i] -= inner->own[i];
}

// Two variants of one kernel take nearly the same time too, but are called equally often.
static bool encloses(const CounterRun *run, const FlatRegion *root) {
    return sheet_is_named(run->flat_regions.items[root->node],
                          "total main all whole overall outer program app application global") ||
           (root->seconds_inside >= FILLED * root->seconds && (root->children > 1 || root->has_busier_child));
}

static void take_out(CounterRun *run, const FlatRegion *inner, size_t parent) {
    for (size_t i = 0; i < run->metrics.count * run->places.count; i++) {
        CounterRunMetric *metric = &run->metrics.items[i / run->places.count];
        if (inner->own[i] != 0)
            sink_add(run->sink, metric->stored, parent, i % run->places.count, -inner->own[i]);
        metric->sum -= inner->own[i];
    }
    for (size_t i = 0; i < run->spans.count; i++)
        if (run->spans.items[i]->node == inner->node)
            run->spans.items[i]->seconds = 0;
}

void counter_run_unnest(CounterRun *run) {
    const size_t count = run->flat_regions.count, width = run->metrics.count * run->places.count;
    if (count < 2)
        return;
    FlatRegion *regions = count <= REGION_LIMIT && count * width <= CELL_LIMIT ? gather(run, count, width) : NULL;
    for (size_t i = 0; regions && i < count; i++)
        place(run, regions, i, width);
    Phrase nested = {NAMES_SHOWN};
    bool may_nest = !regions;
    for (size_t i = 0; regions && i < count; i++) {
        if (regions[i].parent == NO_INDEX)
            continue;
        const size_t parent = regions[regions[i].parent].node;
        if (!encloses(run, &regions[regions[i].root])) {
            may_nest = true;
            continue;
        }
        take_out(run, &regions[i], parent);
        phrase_add(&nested, "%.40s inside %.40s", run->flat_regions.items[regions[i].node],
                   run->flat_regions.items[parent]);
    }
    if (nested.count)
        sink_note(run->sink, "", "The file does not say which regions nest; their times and counts put %s.",
                  phrase_end(&nested, &run->arena));
    if (may_nest)
        sink_note(run->sink, "",
                  "The file does not say which regions nest. Those that do not show it are added up; if one "
                  "is inside another, name the outermost \"total\".");
}
