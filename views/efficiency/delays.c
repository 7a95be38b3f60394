#include "views/efficiency/delays.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/order.h"
#include "base/task.h"
#include "base/text.h"

// As an option's value: no place, or no name.
#define NONE "none"

enum { FEW_SUMS = 16 };

static const struct {
    const char *dataset, *time, *columns[ASPECT_COUNT];
} sources[SOURCE_COUNT] = {
    [SOURCE_WAITS] = {"waits", "wait_s", {"waiter", "cause", "call", "region"}},
    [SOURCE_PATH] = {"critical_path", "time_s", {[ASPECT_CAUSE] = "location", [ASPECT_REGION] = "region"}},
    [SOURCE_CALLERS] = {"callers", "time_s", {[ASPECT_CALL] = "call", [ASPECT_CALLER] = "caller"}},
};

// What the options ask of one aspect. A rank or thread of -1 is any.
typedef struct {
    const char *text;
    int64_t rank, thread;
} Wish;

const char *delays_aspect_name(Aspect aspect) {
    static const char *const names[ASPECT_COUNT] = {"waiter", "cause", "call", "region", "caller"};
    return names[aspect];
}

bool delays_is_place(Aspect aspect) {
    return aspect == ASPECT_WAITER || aspect == ASPECT_CAUSE;
}

static bool parse_wish(Build *build, Aspect aspect, Wish *wish) {
    *wish = (Wish){options_text(build->options, delays_aspect_name(aspect)), -1, -1};
    if (!wish->text || !delays_is_place(aspect) || text_equal(wish->text, NONE))
        return true;
    const char *dot = wish->text + strcspn(wish->text, ".");
    if (number_parse_integer(arena_slice(build->arena, wish->text, (size_t)(dot - wish->text)), &wish->rank) &&
        wish->rank >= 0 && (!*dot || (number_parse_integer(dot + 1, &wish->thread) && wish->thread >= 0)))
        return true;
    return error_usage(build->error, "--%s takes a rank, RANK.THREAD or " NONE ", not '%.200s'",
                       delays_aspect_name(aspect), wish->text);
}

static bool grants(const Delays *delays, const Wish *wish, Aspect aspect, size_t value) {
    if (!wish->text || value == NO_INDEX)
        return !wish->text || text_equal(wish->text, NONE);
    if (!delays_is_place(aspect))
        return (aspect == ASPECT_CALL ? text_equal_nocase : text_equal)(delays->texts.items[value], wish->text);
    const Location *location = &delays->places.items[value];
    return location->rank == wish->rank && (wish->thread < 0 || location->thread == wish->thread);
}

static void read_source(Build *build, Delays *delays, Source source, const Wish *wishes) {
    Arena scratch = {0};
    const Dataset data = read_dataset(build->store, &scratch, build->runs.items[0].id, sources[source].dataset);
    const double *times = run_dataset_numbers(&data, sources[source].time),
                 *counts = run_dataset_numbers(&data, "count");
    const double *numbers[ASPECT_COUNT] = {0};
    const char *const *texts[ASPECT_COUNT] = {0};
    DelaySet *set = &delays->sets[source];
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        const char *column = sources[source].columns[aspect];
        set->aspects |= column ? ASPECT_BIT(aspect) : 0;
        if (column && delays_is_place(aspect))
            numbers[aspect] = run_dataset_numbers(&data, column);
        else if (column)
            texts[aspect] = run_dataset_texts(&data, column);
    }
    set->kept = (DelayList){ARENA_NEW(build->arena, Delay, data.row_count), 0, data.row_count};
    for (size_t row = 0; times && row < data.row_count && !task_cancelled(); row++) {
        Delay delay = {.time_s = times[row], .count = counts ? counts[row] : (double)NAN};
        if (!isfinite(delay.time_s) || delay.time_s <= 0)
            continue;
        bool is_kept = true;
        for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
            size_t *value = &delay.of[aspect];
            *value = numbers[aspect] ? places_index(&delays->places, numbers[aspect][row]) : NO_INDEX;
            if (*value != NO_INDEX)
                delays->places.has_threads |= delays->places.items[*value].thread > 0;
            if (texts[aspect] && *texts[aspect][row])
                *value = names_add(&delays->texts, build->arena, texts[aspect][row]);
            is_kept &= !(set->aspects & ASPECT_BIT(aspect)) || grants(delays, &wishes[aspect], aspect, *value);
        }
        set->total_s += delay.time_s;
        set->kept_s += is_kept ? delay.time_s : 0;
        if (is_kept)
            set->kept.items[set->kept.count++] = delay;
    }
    arena_free(&scratch);
}

Delays *delays_read(Build *build) {
    Delays *delays = ARENA_NEW(build->arena, Delays, 1);
    delays->places = places_read(build);
    delays->places.has_threads = false; // until a dataset names another thread than the first
    Wish wishes[ASPECT_COUNT];
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (!parse_wish(build, aspect, &wishes[aspect]))
            return NULL;
        delays->narrowed |= wishes[aspect].text ? ASPECT_BIT(aspect) : 0;
    }
    for (Source source = 0; source < SOURCE_COUNT; source++)
        read_source(build, delays, source, wishes);
    return task_check(build->error) ? delays : NULL;
}

typedef struct {
    const Delay *delays;
    Aspect aspect;
} AspectOf;

static double aspect_at(const void *context, size_t index) {
    const AspectOf *of = context;
    const size_t value = of->delays[index].of[of->aspect];
    return value == NO_INDEX ? (double)NAN : (double)value;
}

static double time_at(const void *delays, size_t index) {
    return ((const Delay *)delays)[index].time_s;
}

static bool agree(const Delay *first, const Delay *second, unsigned aspects) {
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (aspects & ASPECT_BIT(aspect) && first->of[aspect] != second->of[aspect])
            return false;
    return true;
}

// In the order of the aspects. The caller frees the items.
static DelayList add_up(const DelayList *delays, unsigned aspects) {
    size_t *order = order_new(delays->count);
    for (Aspect aspect = ASPECT_COUNT; aspect-- > 0;)
        if (aspects & ASPECT_BIT(aspect))
            order_by_number(order, delays->count, aspect_at, &(AspectOf){delays->items, aspect}, false);
    DelayList sums = {memory_alloc(delays->count, sizeof(Delay))};
    for (size_t i = 0; i < delays->count; i++) {
        const Delay *delay = &delays->items[order[i]];
        if (sums.count && agree(&sums.items[sums.count - 1], delay, aspects)) {
            sums.items[sums.count - 1].time_s += delay->time_s;
            sums.items[sums.count - 1].count += delay->count;
        } else {
            sums.items[sums.count++] = *delay;
        }
    }
    free(order);
    return sums;
}

// Drops most of the sums that cannot be among the largest `limit`, which spares sorting them.
static size_t keep_contenders(Delay *sums, size_t count, size_t limit) {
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

DelayList delays_top(const DelaySet *set, unsigned aspects, size_t limit, size_t *total_count, Arena *arena) {
    DelayList sums = add_up(&set->kept, aspects);
    if (total_count)
        *total_count = sums.count;
    sums.count = keep_contenders(sums.items, sums.count, limit);
    size_t *order = order_new(sums.count);
    order_by_number(order, sums.count, time_at, sums.items, true);
    const size_t count = MIN_OF(sums.count, limit);
    const DelayList top = {ARENA_NEW(arena, Delay, count), count, count};
    for (size_t i = 0; i < count; i++)
        top.items[i] = sums.items[order[i]];
    free(order);
    free(sums.items);
    return top;
}

void delays_add_name(const Delays *delays, const Delay *delay, Aspect aspect, Buffer *out) {
    const size_t value = delay->of[aspect];
    if (value == NO_INDEX)
        buffer_add(out, aspect == ASPECT_REGION ? "(unmarked)" : aspect == ASPECT_CAUSE ? "(others)" : "(unknown)");
    else if (delays_is_place(aspect))
        places_add_name(&delays->places, value, out);
    else
        buffer_add(out, delays->texts.items[value]);
}

void delays_link(const Delays *delays, const Delay *delay, Aspect aspect, Link *link) {
    const size_t value = delay->of[aspect];
    if (value != NO_INDEX && delays_is_place(aspect))
        link_set(link, delays_aspect_name(aspect), places_short_name(&delays->places, value).text);
    else
        link_set(link, delays_aspect_name(aspect), value == NO_INDEX ? NONE : delays->texts.items[value]);
}
