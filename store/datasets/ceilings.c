#include "store/datasets/ceilings.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

#define COMPUTE_UNIT "GFLOP/s"

const char *ceilings_unit(const Ceiling *ceiling) {
    return ceiling->is_compute ? COMPUTE_UNIT : "GB/s";
}

Run *ceilings_begin_run(Sink *sink, const char *source, const char *machine, const Ceiling *ceilings, size_t count) {
    Run *run = sink_begin_run(sink, source);
    run->app = CEILINGS_APP;
    run->machine = machine;
    LIST(StoredCeiling) rows = {0};
    for (const Ceiling *from = ceilings; rows.count < count; from++)
        LIST_PUSH(&rows, (StoredCeiling){from->name, ceilings_unit(from), run_origin_name(from->origin), from->how,
                                         from->threads ? from->threads : -1, from->value});
    dataset_write(sink, &ceilings_dataset, rows.items, count);
    free(rows.items);
    return run;
}

bool ceilings_is_machine(const Run *run) {
    return run_has(run, ceilings_dataset.name);
}

const char *ceilings_machine_name(const Run *run) {
    return *run->machine ? run->machine : run->app;
}

RunList ceilings_runs(Store *store, Arena *arena, const char *machine) {
    RunList runs = read_runs(store, arena);
    size_t kept = 0;
    for (size_t i = 0; i < runs.count; i++)
        if (ceilings_is_machine(&runs.items[i]) &&
            (!machine || text_equal_nocase(ceilings_machine_name(&runs.items[i]), machine)))
            runs.items[kept++] = runs.items[i];
    runs.count = kept;
    return runs;
}

static void add_run(Store *store, Arena *arena, int64_t run, CeilingList *all) {
    size_t count = 0;
    const StoredCeiling *row = dataset_read(store, arena, run, &ceilings_dataset, &count);
    for (; count; count--, row++)
        if (row->value > 0 && isfinite(row->value))
            ARENA_PUSH(arena, all,
                       (Ceiling){row->ceiling, MAX_OF(row->threads, 0), row->value, text_equal(row->unit, COMPUTE_UNIT),
                                 run_origin_named(row->origin), row->how, run});
}

static size_t place_of(const Ceiling *ceiling) {
    static const char *const order[] = {"fp64", "fp32", "fp16", "lds", "l1", "l2", "l3", "l4"};
    size_t place = 0;
    while (place < COUNT_OF(order) && !text_equal(order[place], ceiling->name))
        place++;
    return place + text_equal(ceiling->name, "dram");
}

static int width_of(int threads) {
    return threads > 0 ? threads : INT_MAX;
}

static int compare_ceilings(const void *left, const void *right, const void *context) {
    (void)context;
    const Ceiling *a = left, *b = right;
    if (a->is_compute != b->is_compute)
        return COMPARE(b->is_compute, a->is_compute);
    if (!text_equal(a->name, b->name))
        return place_of(a) != place_of(b) ? COMPARE(place_of(a), place_of(b)) : strcmp(a->name, b->name);
    return a->threads != b->threads ? COMPARE(width_of(a->threads), width_of(b->threads)) : COMPARE(b->run, a->run);
}

CeilingList ceilings_read(Store *store, Arena *arena, const RunList *runs) {
    CeilingList all = {0};
    for (size_t i = 0; i < runs->count; i++)
        add_run(store, arena, runs->items[i].id, &all);
    if (all.count == 0)
        return all;
    memory_sort(all.items, all.count, sizeof *all.items, compare_ceilings, NULL);
    size_t kept = 1;
    for (size_t i = 1; i < all.count; i++) {
        const Ceiling *last = &all.items[kept - 1];
        if (!text_equal(last->name, all.items[i].name) || last->threads != all.items[i].threads)
            all.items[kept++] = all.items[i];
    }
    all.count = kept;
    return all;
}

const Ceiling *ceilings_choose(const CeilingList *all, const char *name, int threads) {
    const Ceiling *chosen = NULL;
    for (size_t i = 0; i < all->count; i++) {
        const Ceiling *next = &all->items[i];
        // A figure for the whole machine yields to a later measurement of several threads.
        if (text_equal(next->name, name) &&
            (!chosen || (width_of(chosen->threads) < width_of(threads) &&
                         (next->threads || next->run >= chosen->run || chosen->threads == 1))))
            chosen = next;
    }
    return chosen;
}

CeilingList ceilings_of(Store *store, Arena *arena, const char *machine) {
    const RunList runs = ceilings_runs(store, arena, machine);
    return ceilings_read(store, arena, &runs);
}

double ceilings_attribute(Store *store, Arena *arena, const RunList *runs, const char *key) {
    for (size_t i = runs->count; i-- > 0;) {
        const char *text = read_attribute(store, arena, runs->items[i].id, key);
        double value = NAN;
        if (text && number_parse(text, &value) && value > 0)
            return value;
    }
    return NAN;
}
