#include "analysis/studies/waits/when.h"

#include <math.h>

#include "base/text.h"
#include "store/datasets/replay.h"

static const double MOST = 0.9;      // of the waiting
static const double SHORT = 1.0 / 3; // of the run
static const double EDGE = 0.1;      // of the run: its start or end
static const double ONE_WAIT = 0.7;  // of the stretch

typedef struct {
    double wait_s[WAIT_PERIODS], longest_s[WAIT_PERIODS];
    double period_s, total_s;
} WaitPeriods;

static bool is_asked(const Waits *study, const WaitTimeRow *row, const WaitSum *sum, unsigned aspects) {
    if (aspects & BY_CAUSE && row->cause != sum->of[ASPECT_CAUSE])
        return false;
    return !(aspects & BY_CALL) ||
           (sum->of[ASPECT_CALL] != NO_INDEX && text_equal(row->call, study->texts.items[sum->of[ASPECT_CALL]]));
}

static WaitPeriods read_periods(Store *store, const Waits *study, const WaitSum *sum, unsigned aspects) {
    Arena scratch = {0};
    LIST(WaitTimeRow) rows;
    DATASET_READ(store, &scratch, study->run->id, &wait_times_dataset, &rows);
    WaitPeriods periods = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const WaitTimeRow *row = &rows.items[i];
        const double period_s = row->end_s - row->start_s, place = round(row->start_s / period_s);
        if (!(period_s > 0 && place >= 0 && place < WAIT_PERIODS && row->wait_s > 0) ||
            !is_asked(study, row, sum, aspects))
            continue;
        periods.wait_s[(size_t)place] += row->wait_s;
        periods.longest_s[(size_t)place] = fmax(periods.longest_s[(size_t)place], row->longest_s);
        periods.total_s += row->wait_s;
        periods.period_s = period_s;
    }
    arena_free(&scratch);
    return periods;
}

// Returns the number of its periods.
static size_t find_stretch(const WaitPeriods *periods, size_t *first) {
    size_t shortest = WAIT_PERIODS;
    for (size_t start = 0; start < WAIT_PERIODS; start++) {
        double sum_s = 0;
        for (size_t count = 1; count < shortest && start + count <= WAIT_PERIODS; count++) {
            sum_s += periods->wait_s[start + count - 1];
            if (sum_s >= MOST * periods->total_s) {
                *first = start;
                shortest = count;
            }
        }
    }
    return shortest;
}

static const char *find_words(const WaitStretch *stretch, double run_s, Arena *arena) {
    const char *once = stretch->is_once ? "once, " : "only ";
    if (stretch->from_s <= EDGE * run_s && stretch->to_s <= 2 * SHORT * run_s)
        return arena_format(arena, "%sat the start", once);
    if (stretch->to_s >= (1 - EDGE) * run_s && stretch->from_s >= run_s / 2)
        return arena_format(arena, "%snear the end", once);
    return arena_format(arena, "%sbetween %s and %s", once, number_seconds(stretch->from_s).text,
                        number_seconds(stretch->to_s).text);
}

WaitStretch when_waited(const Analysis *analysis, const Waits *study, const WaitSum *sum, unsigned aspects) {
    const WaitPeriods periods = read_periods(analysis->store, study, sum, aspects);
    if (!(periods.total_s > 0 && isfinite(periods.total_s)))
        return (WaitStretch){NAN, NAN, .words = ""};
    size_t first = 0;
    const size_t count = find_stretch(&periods, &first);
    double longest_s = 0, densest_s = 0;
    for (size_t i = first; i < first + count; i++) {
        longest_s = fmax(longest_s, periods.longest_s[i]);
        densest_s = fmax(densest_s, periods.wait_s[i]);
    }
    // The stretch is whole periods, of which the first and the last may be nearly empty.
    const double length_s = (double)count * periods.period_s;
    const double busy_s = fmax(length_s - periods.period_s, fmin(densest_s, periods.period_s));
    WaitStretch stretch = {(double)first * periods.period_s, (double)(first + count) * periods.period_s,
                           .is_once = longest_s >= ONE_WAIT * busy_s, .words = ""};
    stretch.is_confined = stretch.is_once || (double)count <= SHORT * WAIT_PERIODS;
    if (stretch.is_confined)
        stretch.words = find_words(&stretch, WAIT_PERIODS * periods.period_s, analysis->arena);
    return stretch;
}
