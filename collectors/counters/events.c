#include "collectors/counters/events.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "collectors/spool/counters.h"

// PAPI has no presets for the newest processors, so the kernel's generic event stands in where there is one.
static const char *const default_events[] = {
    "PAPI_TOT_INS|perf::INSTRUCTIONS",
    "PAPI_BR_INS|perf::BRANCHES",
    "PAPI_BR_MSP|perf::BRANCH-MISSES",
    "PAPI_LD_INS|perf::L1-DCACHE-LOADS",
    "PAPI_SR_INS|perf::L1-DCACHE-STORES",
    "PAPI_L1_DCM|perf::L1-DCACHE-LOAD-MISSES",
    "PAPI_L1_ICM|perf::L1-ICACHE-LOAD-MISSES",
    "PAPI_L2_TCM|PAPI_L2_DCM",
    "PAPI_L3_TCM|perf::CACHE-MISSES",
    "PAPI_TLB_DM|perf::DTLB-LOAD-MISSES",
    "PAPI_TLB_IM|perf::ITLB-LOAD-MISSES",
    "PAPI_RES_STL|perf::STALLED-CYCLES-BACKEND",
    "PAPI_DP_OPS|PAPI_FP_OPS",
};

static void add_once(Words *events, const char *event) {
    for (size_t i = 0; i < events->count; i++)
        if (text_equal_nocase(events->items[i], event))
            return;
    words_add(events, event);
}

// An event that is named is wanted even where the set has it, and must not be counted twice.
static void add_default(Words *events) {
    const size_t named_count = events->count;
    for (size_t i = 0; i < COUNT_OF(default_events); i++) {
        const size_t length = strcspn(default_events[i], "|");
        bool is_named = false;
        for (size_t k = 0; k < named_count; k++)
            is_named |= text_equal_nocase(events->items[k], default_events[i] + length + 1) ||
                        (strlen(events->items[k]) == length && text_starts_nocase(default_events[i], events->items[k]));
        if (!is_named)
            words_add(events, default_events[i]);
    }
}

bool events_check_name(const char *name, Error *error) {
    if (text_equal_nocase(name, "sim"))
        return error_usage(error, "--counters: simulated and measured counts do not mix; give `sim` alone");
    if (events_is_gpu(name))
        return error_usage(error, "--counters: the GPU's and the processor's counts do not mix; give `gpu` alone");
    if (strlen(name) > COUNTING_NAME_LIMIT)
        return error_usage(error, "--counters: '%.40s...' is longer than %d characters", name, COUNTING_NAME_LIMIT);
    for (const char *at = name; *at; at++)
        if (*at <= ' ' || *at > '~' || *at == '|' || *at == ';' || *at == ',' || *name == '+')
            return error_usage(error, "--counters: '%s' is no event's name; separate names with commas", name);
    return true;
}

bool events_parse(const char *list, Words *events, Error *error) {
    char *copy = memory_text(list), *rest = copy;
    bool ok = true, wants_default = false;
    while (ok && rest) {
        const char *name = text_trim(strsep(&rest, ","));
        if (text_equal_nocase(name, "default"))
            wants_default = true;
        else if (text_equal_nocase(name, "all"))
            add_once(events, "all");
        else if (*name && (ok = events_check_name(name, error)))
            add_once(events, name);
        if (events->count > COUNTING_EVENT_LIMIT)
            ok = error_usage(error, "--counters takes at most %d events", COUNTING_EVENT_LIMIT);
    }
    free(copy);
    if (wants_default)
        add_default(events);
    return ok && (events->count ||
                  error_usage(error, "--counters needs `all`, `default`, concept groups, event names or `sim`"));
}

bool events_may_be_set(const char *word) {
    return !word[strspn(word, "abcdefghijklmnopqrstuvwxyz0123456789/-_")];
}

bool events_may_have_sets(const Words *events) {
    for (size_t i = 0; i < events->count; i++)
        if (events_may_be_set(events->items[i]))
            return true;
    return false;
}

bool events_is_optional(const char *event) {
    return strchr(event, '|') != NULL;
}

char *events_request(const Words *events, Arena *arena) {
    Buffer request = {0};
    for (size_t i = 0; i < events->count; i++) {
        buffer_separate(&request, ",");
        buffer_add(&request, events->items[i]);
    }
    return buffer_into_arena(&request, arena);
}

bool events_is_simulation(const char *list) {
    return list && text_equal_nocase(list, "sim");
}

bool events_is_gpu(const char *list) {
    return list && text_equal_nocase(list, "gpu");
}
