#include "analysis/studies/similarity/repeats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/maths/statistics.h"
#include "base/number.h"
#include "base/order.h"
#include "base/text.h"

// Standard deviation over mean. Two repeats exceed it when one is 2.1 times the other.
static const double unstable_variation = 0.5;

// Repeats are next to each other in this order.
static int compare_identities(const Fingerprint *left, const Fingerprint *right) {
    const Run *a = left->run, *b = right->run;
    const int steps[] = {
        strcmp(a->app, b->app),
        strcmp(a->version, b->version),
        strcmp(a->machine, b->machine),
        strcmp(a->problem, b->problem),
        strcmp(a->config, b->config),
        strcmp(a->counter_set, b->counter_set),
        strcmp(left->per, right->per),
        COMPARE(a->ranks, b->ranks),
        COMPARE(a->threads, b->threads),
        COMPARE(a->status, b->status),
        left->is_simulated - right->is_simulated,
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (steps[i])
            return steps[i];
    return 0;
}

static int compare_indices(const void *left, const void *right, const void *context) {
    const Fingerprint *prints = context;
    return compare_identities(&prints[*(const size_t *)left], &prints[*(const size_t *)right]);
}

// The mean over the repeats that have the event, or NaN if it is unstable.
static double settle_event(FingerprintSet *set, const Fingerprint *print, size_t event, double *room, Arena *arena) {
    const FingerprintRepeat *repeats = print->repeats.items;
    for (size_t i = 0; i < print->repeats.count; i++)
        room[i] = repeats[i].rates[event];
    const Statistics rates = statistics_moments(room, print->repeats.count);
    if (rates.known < 2 || rates.sample_deviation <= unstable_variation * rates.mean)
        return rates.mean;
    for (size_t i = 0; i < print->repeats.count; i++)
        repeats[i].rates[event] = NAN;
    Omission *omission =
        omissions_add(&set->omissions, arena, set->events.items[event].name, OMITTED_UNSTABLE, print->run);
    omission->run_count += print->repeats.count - 1;
    if (!omission->evidence)
        omission->evidence = arena_format(arena, "%s to %s", number_real(rates.low).text, number_real(rates.high).text);
    return NAN;
}

// What told repeats apart is no longer needed in their label.
static void relabel(FingerprintSet *set, Arena *arena) {
    Run *runs = ARENA_NEW(arena, Run, set->prints.count);
    for (size_t i = 0; i < set->prints.count; i++) {
        runs[i] = *set->prints.items[i].run;
        set->prints.items[i].run = &runs[i];
    }
    run_label_all(runs, set->prints.count, arena);
}

void repeats_collapse(FingerprintSet *set, Arena *arena) {
    Fingerprint *prints = set->prints.items;
    const size_t count = set->prints.count;
    size_t *order = order_new(count);
    memory_sort(order, count, sizeof *order, compare_indices, prints);
    for (size_t first = 0, i = 1; i < count; i++) {
        Fingerprint *kept = &prints[order[first]], *print = &prints[order[i]];
        if (compare_identities(kept, print) != 0) {
            first = i;
            continue;
        }
        ARENA_PUSH(arena, &kept->repeats, print->repeats.items[0]);
        print->repeats.count = 0;
    }
    free(order);
    set->prints.count = 0;
    for (size_t i = 0; i < count; i++)
        if (prints[i].repeats.count)
            prints[set->prints.count++] = prints[i];
    if (set->prints.count < count)
        relabel(set, arena);
    double *room = ARENA_NEW(arena, double, count);
    for (Fingerprint *print = prints; print < prints + set->prints.count; print++) {
        if (print->repeats.count == 1)
            continue;
        print->rates = ARENA_NEW(arena, double, set->events.count);
        for (size_t event = 0; event < set->events.count; event++)
            print->rates[event] = settle_event(set, print, event, room, arena);
    }
}

static void divide(double *rates, const double *maxima, size_t count) {
    for (size_t i = 0; i < count; i++)
        rates[i] /= maxima[i] > 0 ? maxima[i] : 1;
}

void repeats_scale(FingerprintSet *set, Arena *arena) {
    const size_t width = set->events.count;
    const Fingerprint *end = set->prints.items + set->prints.count;
    double *both = ARENA_NEW(arena, double, 2 * width);
    for (const Fingerprint *print = set->prints.items; print < end; print++) {
        double *maxima = both + (print->is_simulated ? width : 0);
        for (size_t i = 0; i < width; i++)
            maxima[i] = print->rates[i] > maxima[i] ? print->rates[i] : maxima[i];
    }
    for (const Fingerprint *print = set->prints.items; print < end; print++) {
        const double *maxima = both + (print->is_simulated ? width : 0);
        divide(print->rates, maxima, width);
        for (size_t i = 0; i < print->repeats.count && print->repeats.count > 1; i++)
            divide(print->repeats.items[i].rates, maxima, width);
    }
    set->maxima = both;
}
