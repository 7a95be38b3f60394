#include "analysis/studies/waits/waits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/studies/efficiency/run_efficiency.h"
#include "analysis/studies/profile/scalasca.h"
#include "base/order.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/replay.h"

enum { FEW_SUMS = 16 };

// What is asked of one aspect. A rank or thread of -1 is any.
typedef struct {
    const char *text;
    int64_t rank, thread;
} WaitFilter;

const char *waits_aspect_name(WaitAspect aspect) {
    static const char *const names[ASPECT_COUNT] = {"waiter", "cause", "call", "region", "caller", "kind"};
    return names[aspect];
}

bool waits_is_place(WaitAspect aspect) {
    return aspect == ASPECT_WAITER || aspect == ASPECT_CAUSE;
}

static bool parse_filter(const Analysis *analysis, WaitAspect aspect, const char *text, WaitFilter *filter) {
    *filter = (WaitFilter){text, -1, -1};
    if (!filter->text || !waits_is_place(aspect) || text_equal(filter->text, WAITS_NONE))
        return true;
    const char *dot = filter->text + strcspn(filter->text, ".");
    if (number_parse_integer(arena_slice(analysis->arena, filter->text, (size_t)(dot - filter->text)), &filter->rank) &&
        filter->rank >= 0 && (!*dot || (number_parse_integer(dot + 1, &filter->thread) && filter->thread >= 0)))
        return true;
    return error_usage(analysis->error, "--%s takes a rank, RANK.THREAD or " WAITS_NONE ", not '%.200s'",
                       waits_aspect_name(aspect), filter->text);
}

static bool grants(const Waits *study, const WaitFilter *filter, WaitAspect aspect, size_t value) {
    if (!filter->text || value == NO_INDEX)
        return !filter->text || text_equal(filter->text, WAITS_NONE);
    if (!waits_is_place(aspect))
        return (aspect == ASPECT_CALL || aspect == ASPECT_KIND ? text_equal_nocase
                                                               : text_equal)(study->texts.items[value], filter->text);
    const Location *location = &study->locations.items[value];
    return location->rank == filter->rank && (filter->thread < 0 || location->thread == filter->thread);
}

// A row of any of the datasets.
typedef struct {
    size_t locations[ASPECT_CALL];
    const char *texts[ASPECT_COUNT];
    double time_s, count;
} StoredWait;

static void add_wait(Waits *study, WaitSet *set, const WaitFilter *filters, const StoredWait *stored, Arena *arena) {
    WaitSum wait = {.time_s = stored->time_s, .count = stored->count};
    if (!isfinite(wait.time_s) || wait.time_s <= 0)
        return;
    bool is_kept = true;
    for (WaitAspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        size_t *value = &wait.of[aspect];
        *value = NO_INDEX;
        if (waits_is_place(aspect) && stored->locations[aspect] < study->locations.count) {
            *value = stored->locations[aspect];
            study->locations.has_threads |= study->locations.items[*value].thread > 0;
        } else if (stored->texts[aspect] && *stored->texts[aspect]) {
            *value = names_add(&study->texts, arena, stored->texts[aspect]);
        }
        is_kept &= !(set->aspects & ASPECT_BIT(aspect)) || grants(study, &filters[aspect], aspect, *value);
    }
    set->total_s += wait.time_s;
    set->kept_s += is_kept ? wait.time_s : 0;
    if (is_kept)
        ARENA_PUSH(arena, &set->kept, wait);
}

static StoredWait stored_wait(WaitSource source, const void *rows, size_t i) {
    if (source == SOURCE_WAITS) {
        const WaitRow *row = (const WaitRow *)rows + i;
        return (StoredWait){{row->waiter, row->cause},
                            {[ASPECT_CALL] = row->call, row->region, [ASPECT_KIND] = row->kind},
                            row->wait_s,
                            row->count};
    }
    if (source == SOURCE_PATH) {
        const CriticalPathRow *row = (const CriticalPathRow *)rows + i;
        return (StoredWait){{NO_INDEX, row->location}, {[ASPECT_REGION] = row->region}, row->time_s, NAN};
    }
    const CallerRow *row = (const CallerRow *)rows + i;
    return (StoredWait){
        {NO_INDEX, NO_INDEX}, {[ASPECT_CALL] = row->call, [ASPECT_CALLER] = row->caller}, row->time_s, NAN};
}

// False if the user's rules are faulty.
static bool add_scalascas(const Analysis *analysis, Waits *study, const WaitFilter *filters) {
    Arena scratch = {0};
    ScalascaWaits found = {0};
    const bool ok = scalasca_read_waits(analysis, study->run, &scratch, &found);
    study->is_scalascas = found.is_analysis;
    for (size_t i = 0; i < found.waits.count + found.path.count; i++) {
        const WaitSource source = i < found.waits.count ? SOURCE_WAITS : SOURCE_PATH;
        const StoredWait stored = source == SOURCE_WAITS ? stored_wait(source, found.waits.items, i)
                                                         : stored_wait(source, found.path.items, i - found.waits.count);
        add_wait(study, &study->sets[source], filters, &stored, analysis->arena);
    }
    arena_free(&scratch);
    return ok;
}

const Waits *waits_read(const Analysis *analysis, const Run *run, const char *const *only) {
    static const DatasetKind *const kinds[SOURCE_COUNT] = {&waits_dataset, &critical_path_dataset, &callers_dataset};
    static const unsigned aspects[SOURCE_COUNT] = {BY_WAITER | BY_CAUSE | BY_CALL | BY_REGION | BY_KIND,
                                                   BY_CAUSE | BY_REGION, BY_CALL | BY_CALLER};
    Waits *study = ARENA_NEW(analysis->arena, Waits, 1);
    *study = (Waits){run, locations_read(analysis, run)};
    study->locations.has_threads = false; // until a dataset names another thread than the first
    const FigureList figures = read_figures(analysis->store, analysis->arena, run->id);
    study->coverage = log_coverage_of(&figures);
    WaitFilter filters[ASPECT_COUNT];
    for (WaitAspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (!parse_filter(analysis, aspect, only ? only[aspect] : NULL, &filters[aspect]))
            return NULL;
        study->narrowed |= filters[aspect].text ? ASPECT_BIT(aspect) : 0;
    }
    for (WaitSource source = 0; source < SOURCE_COUNT; source++) {
        Arena scratch = {0};
        size_t count = 0;
        const bool is_wanted = only || source == SOURCE_CALLERS || !study->coverage.is_only_start;
        const void *rows = is_wanted ? dataset_read(analysis->store, &scratch, run->id, kinds[source], &count) : NULL;
        study->sets[source] = (WaitSet){{ARENA_NEW(analysis->arena, WaitSum, count), 0, count}, aspects[source]};
        for (size_t i = 0; i < count && !task_cancelled(); i++) {
            const StoredWait stored = stored_wait(source, rows, i);
            add_wait(study, &study->sets[source], filters, &stored, analysis->arena);
        }
        arena_free(&scratch);
    }
    if (study->sets[SOURCE_WAITS].total_s == 0 && isnan(study->coverage.share) &&
        !add_scalascas(analysis, study, filters))
        return NULL;
    return task_check(analysis->error) ? study : NULL;
}

typedef struct {
    const WaitSum *waits;
    WaitAspect aspect;
} AspectOf;

static double aspect_at(const void *context, size_t index) {
    const AspectOf *of = context;
    const size_t value = of->waits[index].of[of->aspect];
    return value == NO_INDEX ? (double)NAN : (double)value;
}

static double time_at(const void *waits, size_t index) {
    return ((const WaitSum *)waits)[index].time_s;
}

static bool agree(const WaitSum *first, const WaitSum *second, unsigned aspects) {
    for (WaitAspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (aspects & ASPECT_BIT(aspect) && first->of[aspect] != second->of[aspect])
            return false;
    return true;
}

// In the order of the aspects. The caller frees the items.
static WaitSums add_up(const WaitSums *waits, unsigned aspects) {
    size_t *order = order_new(waits->count);
    for (WaitAspect aspect = ASPECT_COUNT; aspect-- > 0;)
        if (aspects & ASPECT_BIT(aspect))
            order_by_number(order, waits->count, aspect_at, &(AspectOf){waits->items, aspect}, false);
    WaitSums sums = {memory_alloc(waits->count, sizeof(WaitSum))};
    for (size_t i = 0; i < waits->count; i++) {
        const WaitSum *wait = &waits->items[order[i]];
        if (sums.count && agree(&sums.items[sums.count - 1], wait, aspects)) {
            sums.items[sums.count - 1].time_s += wait->time_s;
            sums.items[sums.count - 1].count += wait->count;
        } else {
            sums.items[sums.count++] = *wait;
        }
    }
    free(order);
    return sums;
}

// Drops most of the sums that cannot be among the largest `limit`, which spares sorting them.
static size_t keep_contenders(WaitSum *sums, size_t count, size_t limit) {
    if (count <= limit || limit > FEW_SUMS)
        return count;
    double largest[FEW_SUMS + 1] = {0}; // so far, in order
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t place = limit;
        for (; place > 0 && largest[place - 1] < sums[i].time_s; place--)
            largest[place] = largest[place - 1];
        largest[place] = sums[i].time_s;
        if (place < limit)
            sums[kept++] = sums[i];
    }
    return kept;
}

WaitSums waits_top(const WaitSet *set, unsigned aspects, size_t limit, size_t *total_count, Arena *arena) {
    WaitSums sums = add_up(&set->kept, aspects);
    if (total_count)
        *total_count = sums.count;
    sums.count = keep_contenders(sums.items, sums.count, limit);
    size_t *order = order_new(sums.count);
    order_by_number(order, sums.count, time_at, sums.items, true);
    const size_t count = MIN_OF(sums.count, limit);
    const WaitSums top = {ARENA_NEW(arena, WaitSum, count), count, count};
    for (size_t i = 0; i < count; i++)
        top.items[i] = sums.items[order[i]];
    free(order);
    free(sums.items);
    return top;
}

WaitSet waits_part(const WaitSet *set, const WaitSum *sum, unsigned aspects, Arena *arena) {
    WaitSet part = {.aspects = set->aspects, .total_s = set->total_s};
    for (const WaitSum *wait = set->kept.items; wait < set->kept.items + set->kept.count; wait++) {
        if (agree(wait, sum, aspects)) {
            ARENA_PUSH(arena, &part.kept, *wait);
            part.kept_s += wait->time_s;
        }
    }
    return part;
}

WaitKind waits_main_kind(const Waits *study, const WaitSet *set, Arena *arena) {
    const WaitSums top = waits_top(set, BY_KIND, 1, NULL, arena);
    const size_t text = top.count && top.items->time_s > set->kept_s / 2 ? top.items->of[ASPECT_KIND] : NO_INDEX;
    return text == NO_INDEX ? WAIT_KIND_COUNT : wait_kind_named(study->texts.items[text]);
}

void waits_add_name(const Waits *study, const WaitSum *wait, WaitAspect aspect, Buffer *out) {
    const size_t value = wait->of[aspect];
    if (value == NO_INDEX)
        buffer_add(out, aspect == ASPECT_REGION                          ? "(unmarked)"
                        : aspect == ASPECT_CAUSE && !study->is_scalascas ? "(others)"
                                                                         : "(unknown)");
    else if (waits_is_place(aspect))
        locations_add_name(&study->locations, value, out);
    else
        buffer_add(out, study->texts.items[value]);
}

WaitContext waits_context(const Analysis *analysis, const Waits *study) {
    RunEfficiency efficiency; // faulty rules only cost this answer
    if (!run_has(study->run, waits_dataset.name) || study->coverage.is_only_start || study->is_scalascas ||
        !run_efficiency(analysis_aside(analysis->store, analysis->arena), study->run, REGION_ALL, POP_CPU, &efficiency))
        return (WaitContext){NAN, NAN};
    const double *times = efficiency.times.of;
    return (WaitContext){times[POP_WORKERS] * (times[POP_RUNTIME] - times[POP_USEFUL_AVG]),
                         times[POP_WORKERS] * (times[POP_RUNTIME] - times[POP_IDEAL])};
}
