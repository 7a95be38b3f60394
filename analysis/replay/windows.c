#include "analysis/replay/windows.h"

#define NEVER UINT64_MAX

enum { BATCH = 1024 };

// A window stands only for lost epochs whose mean length is within this factor of its own, and that take at most this
// share of the run.
static const double LIKENESS = 3, LONGEST_LOSS = 1.0 / 3;

// In ticks, with both ends; or in epochs, without `to`.
typedef struct {
    uint64_t from, to;
} LogSpan;

typedef LIST(LogSpan) LogSpans;

typedef struct {
    const ReplaySource *source;
    size_t location, at, count;
    uint64_t position;
    uint64_t epoch, began; // the present one, and its first tick
    bool has_gap;          // in the epoch that the latest step has passed
    bool is_cut;
    LogRecord records[BATCH];
} LogWalk;

static const LogRecord *next_record(LogWalk *walk) {
    if (walk->at == walk->count) {
        walk->count = walk->source->read(walk->source->context, walk->location, walk->position, walk->records, BATCH);
        walk->position += walk->count;
        walk->at = 0;
    }
    const LogRecord *record = walk->at < walk->count ? &walk->records[walk->at++] : NULL;
    walk->is_cut |= record && record->kind == LOG_CUT && !record->flags;
    return record && record->kind != LOG_NOTHING && !walk->is_cut ? record : NULL;
}

// Steps to the next epoch whose start is in the log. False at the end.
static bool next_epoch(LogWalk *walk) {
    bool has_ended = false;
    walk->has_gap = false;
    for (const LogRecord *record = next_record(walk); record; record = next_record(walk)) {
        walk->epoch += log_epochs(record);
        walk->has_gap |= record->kind == LOG_CUT;
        has_ended |= log_ends_epoch(record);
        if (has_ended && record->kind == LOG_LEAVE) {
            walk->began = record->ticks;
            return true;
        }
    }
    return false;
}

static int compare_starts(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const LogSpan *)left)->from, ((const LogSpan *)right)->from);
}

// Sorts them, and joins those that touch.
static void join_spans(LogSpans *spans) {
    memory_sort(spans->items, spans->count, sizeof(LogSpan), compare_starts, NULL);
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        if (kept && spans->items[i].from <= spans->items[kept - 1].to)
            spans->items[kept - 1].to = MAX_OF(spans->items[kept - 1].to, spans->items[i].to);
        else
            spans->items[kept++] = spans->items[i];
    }
    spans->count = kept;
}

// Returns whether the log is cut.
static bool add_gaps(const ReplaySource *source, size_t location, LogSpans *gaps, Arena *arena) {
    LogWalk walk = {source, location};
    uint64_t latest = 0;
    for (const LogRecord *record = next_record(&walk); record; record = next_record(&walk)) {
        latest = record->kind <= LOG_LAST_TIMED ? record->ticks : latest;
        if (record->kind == LOG_CUT && record->flags == LOG_GAP_BEGIN)
            ARENA_PUSH(arena, gaps, (LogSpan){latest, NEVER});
        else if (record->kind == LOG_CUT && gaps->count)
            gaps->items[gaps->count - 1].to = latest;
    }
    if (walk.is_cut)
        ARENA_PUSH(arena, gaps, (LogSpan){latest, NEVER});
    return walk.is_cut;
}

// Adds the epochs that a process has not logged in full. Returns whether its log is cut.
static bool add_lost(const ReplaySource *source, size_t first_location, size_t thread_count, LogSpans *lost,
                     Arena *arena) {
    Arena scratch = {0};
    LogSpans gaps = {0};
    bool is_cut = false;
    for (size_t i = 1; i < thread_count; i++)
        is_cut |= add_gaps(source, first_location + i, &gaps, &scratch);
    join_spans(&gaps);
    LogWalk walk = {source, first_location};
    for (size_t gap = 0, goes_on = true; goes_on;) {
        const uint64_t epoch = walk.epoch;
        while (gap < gaps.count && gaps.items[gap].to < walk.began)
            gap++;
        goes_on = next_epoch(&walk);
        if (!walk.has_gap && !walk.is_cut && !(gap < gaps.count && (!goes_on || gaps.items[gap].from <= walk.began)))
            continue;
        if (!lost->count || lost->items[lost->count - 1].to != epoch)
            ARENA_PUSH(arena, lost, (LogSpan){epoch});
        lost->items[lost->count - 1].to = goes_on ? walk.epoch : NEVER;
    }
    arena_free(&scratch);
    join_spans(lost);
    return is_cut || walk.is_cut;
}

// On the clock of the first process. Epochs must be asked for in order.
static double start_of(LogWalk *walk, uint64_t epoch) {
    const ReplayProcess *process = walk->source->processes;
    bool goes_on = true;
    while (goes_on && walk->epoch < epoch)
        goes_on = next_epoch(walk);
    const uint64_t ticks = goes_on ? MIN_OF(walk->began, process->window_end) : process->window_end;
    return (double)(MAX_OF(ticks, process->window_begin) - process->window_begin);
}

// Only the end of the window stands for the loss, since a window tends to begin with whatever took long.
static void add_window(WindowPlan *plan, LogWalk *walk, uint64_t first, LogSpan lost, bool may_stand_in, Arena *arena) {
    const ReplayProcess *process = walk->source->processes;
    const uint64_t count = MIN_OF((3 * (lost.from - first) + 3) / 4, lost.to - lost.from);
    const double start = start_of(walk, lost.from - count), end = start_of(walk, lost.from);
    const double lost_ticks = start_of(walk, lost.to) - end;
    const double ratio = lost_ticks / (double)(walk->epoch - lost.from) / ((end - start) / (double)count);
    const bool is_alike = may_stand_in && ratio <= LIKENESS && ratio >= 1 / LIKENESS &&
                          lost_ticks <= LONGEST_LOSS * (double)(process->window_end - process->window_begin);
    if (first && first < lost.from - count)
        ARENA_PUSH(arena, &plan->changes, (WeightChange){first, 1});
    ARENA_PUSH(arena, &plan->changes, (WeightChange){lost.from - count, is_alike ? 1 + lost_ticks / (end - start) : 1});
    ARENA_PUSH(arena, &plan->changes, (WeightChange){lost.from, 0});
}

WindowPlan windows_plan(const ReplaySource *source, Arena *arena) {
    LogSpans lost = {0};
    bool is_cut = false;
    for (size_t i = 0, location = 0; i < source->process_count; location += source->processes[i++].thread_count)
        is_cut |= add_lost(source, location, source->processes[i].thread_count, &lost, arena);
    WindowPlan plan = {0};
    if (!lost.count || lost.items[0].from < 4) // the first epoch is never weighted
        return plan;
    LogWalk walk = {source, 0};
    uint64_t first = 0;
    for (const LogSpan *span = lost.items; span < lost.items + lost.count; first = span++->to)
        add_window(&plan, &walk, first, *span, span->to != NEVER || !is_cut, arena);
    if (first != NEVER)
        ARENA_PUSH(arena, &plan.changes, (WeightChange){first, 1});
    plan.window_count = lost.count + (first != NEVER);
    return plan;
}
