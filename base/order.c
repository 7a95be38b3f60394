#include "base/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/task.h"
#include "base/text.h"

enum { FEW = 24, BUCKET_BITS = 8, BUCKETS = 1 << BUCKET_BITS, KEY_DIGITS = 19, DEPTH_LIMIT = 100 };

typedef struct {
    uint64_t key;
    size_t index;
} SortItem;

typedef struct {
    const char **unread; // of each item's text
    SortItem *spare;
    uint64_t flip; // all ones for a descending order
} Sorter;

static void insert_each(SortItem *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const SortItem item = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

// Stable. It spreads the items by the highest bits in which they differ.
static void sort_keys(SortItem *items, size_t count, SortItem *spare) {
    if (count <= FEW) {
        insert_each(items, count);
        return;
    }
    uint64_t differing = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= items[i].key ^ items[0].key;
        is_sorted &= items[i - 1].key <= items[i].key;
    }
    if (is_sorted || task_cancelled())
        return;
    const int shift = MAX_OF(64 - __builtin_clzll(differing) - BUCKET_BITS, 0);
    size_t places[BUCKETS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(items[i].key >> shift) % BUCKETS + 1]++;
    for (size_t bucket = 1; bucket < BUCKETS; bucket++)
        places[bucket] += places[bucket - 1];
    for (size_t i = 0; i < count; i++)
        spare[places[(items[i].key >> shift) % BUCKETS]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    for (size_t bucket = 0, first = 0; bucket < BUCKETS && shift; first = places[bucket++])
        if (places[bucket] - first > 1)
            sort_keys(items + first, places[bucket] - first, spare);
}

// Unknown is last either way.
static uint64_t key_of_number(double number, uint64_t flip) {
    const double plain = number + 0.0; // no negative zero
    uint64_t bits = 0;
    memcpy(&bits, &plain, sizeof bits);
    return isnan(number) ? UINT64_MAX : (plain < 0 ? ~bits : bits | (uint64_t)1 << 63) ^ flip;
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

// Up to eight characters in lower case. A number ends them, and is left unread, with '0' in its place.
static uint64_t take_letters(const char **text) {
    const char *at = *text;
    uint64_t key = 0;
    int shift = 56;
    for (; shift >= 0 && *at && !is_digit(*at); shift -= 8, at++)
        key |= (uint64_t)(unsigned char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at) << shift;
    *text = at;
    return shift >= 0 && *at ? key | (uint64_t)'0' << shift : key;
}

// One that is too long for a key is left unread, and gives UINT64_MAX.
static uint64_t take_number(const char **text) {
    const char *at = *text;
    uint64_t key = 0;
    for (int digits = 0; is_digit(*at); at++) {
        key = key * 10 + (uint64_t)(*at - '0');
        if (key && ++digits >= KEY_DIGITS)
            return UINT64_MAX;
    }
    *text = at;
    return key;
}

static int compare_unread(const void *left, const void *right, const void *context) {
    const Sorter *sorter = context;
    if (task_cancelled())
        return 0;
    const int order = text_compare_natural(sorter->unread[((const SortItem *)left)->index],
                                           sorter->unread[((const SortItem *)right)->index]);
    return sorter->flip ? -order : order;
}

// The length of the start that all these texts have, short of a number that may go on. Long names share most of theirs.
static size_t shared_start(const Sorter *sorter, const SortItem *items, size_t count) {
    const char *first = count ? sorter->unread[items->index] : "";
    size_t length = strlen(first);
    for (size_t i = 1; i < count && length && !task_cancelled(); i++) {
        const char *text = sorter->unread[items[i].index];
        if (strncmp(text, first, length) != 0)
            for (length = 0; text[length] == first[length];)
                length++;
    }
    while (length && is_digit(first[length - 1]))
        length--;
    return length;
}

// In the order of text_compare_natural: by the next piece of each text, then those that agree in it by the rest.
static void sort_texts(const Sorter *sorter, SortItem *items, size_t count, bool at_number, int depth) {
    const size_t shared = at_number ? 0 : shared_start(sorter, items, count);
    for (SortItem *item = items; item < items + count && !task_cancelled(); item++) {
        const char **text = &sorter->unread[item->index];
        *text += shared;
        item->key = (at_number ? take_number(text) : take_letters(text)) ^ sorter->flip;
    }
    sort_keys(items, count, sorter->spare);
    for (size_t first = 0, end = 0; first < count && !task_cancelled(); first = end) {
        while (end < count && items[end].key == items[first].key)
            end++;
        const uint64_t key = items[first].key ^ sorter->flip;
        const bool before_number = !at_number && key && (key >> (__builtin_ctzll(key) & ~7) & 0xff) == '0';
        if (end - first == 1 || !(at_number || before_number || key & 0xff))
            continue;
        if (key == UINT64_MAX || depth == DEPTH_LIMIT)
            memory_sort(items + first, end - first, sizeof *items, compare_unread, sorter);
        else
            sort_texts(sorter, items + first, end - first, before_number, depth + 1);
    }
}

size_t *order_new(size_t count) {
    size_t *order = memory_resize(NULL, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    return order;
}

void order_by_number(size_t *order, size_t count, OrderNumber *number_of, const void *context, bool descending) {
    SortItem *items = memory_alloc(count, 2 * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (SortItem){
            task_cancelled() ? 0 : key_of_number(number_of(context, order[i]), descending ? UINT64_MAX : 0), order[i]};
    sort_keys(items, count, items + count);
    for (size_t i = 0; i < count; i++)
        order[i] = items[i].index;
    free(items);
}

void order_by_text(size_t *order, size_t count, OrderText *text_of, const void *context, bool descending) {
    SortItem *items = memory_alloc(count, 2 * sizeof *items);
    const Sorter sorter = {memory_alloc(count, sizeof *sorter.unread), items + count, descending ? UINT64_MAX : 0};
    for (size_t i = 0; i < count; i++) {
        items[i].index = i;
        sorter.unread[i] = task_cancelled() ? "" : text_of(context, order[i]);
    }
    sort_texts(&sorter, items, count, false, 0);
    for (size_t i = 0; i < count; i++)
        items[i].index = order[items[i].index];
    for (size_t i = 0; i < count; i++)
        order[i] = items[i].index;
    free(sorter.unread);
    free(items);
}

// One cycle of the permutation at a time, which needs no second array.
void order_apply(size_t *order, size_t count, void *items, size_t size) {
    char *bytes = items, *held = memory_alloc(1, size);
    for (size_t first = 0; first < count; first++) {
        if (order[first] == first)
            continue;
        memcpy(held, bytes + first * size, size);
        for (size_t place = first, source; (source = order[place]) != place; place = source) {
            memcpy(bytes + place * size, source == first ? held : bytes + source * size, size);
            order[place] = place;
        }
    }
    free(held);
}
