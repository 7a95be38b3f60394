#include "analysis/studies/diff/doubts.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/text.h"

static const char *const side_words[SIDE_COUNT] = {"before", "after"};

bool doubts_start(DiffDoubts *doubts, const Analysis *analysis) {
    *doubts = (DiffDoubts){analysis};
    return disturbance_limits(analysis, &doubts->limits);
}

void doubts_add_profile(DiffDoubts *doubts, SideIndex side, const Profile *profile) {
    ARENA_PUSH(doubts->analysis->arena, &doubts->off_cpu[side],
               disturbance_off_cpu(doubts->analysis, profile, &doubts->limits));
}

void doubts_add_repeats(DiffDoubts *doubts, const Changes *changes, const Change *runtime, const size_t *wild) {
    Arena *arena = doubts->analysis->arena;
    for (SideIndex side = 0; side < SIDE_COUNT; side++) {
        const MedianRange spread = runtime->spread[side];
        const double range = (spread.high - spread.low) / spread.median;
        if (!(range > doubts->limits.repeat_range))
            continue;
        const char *clause =
            wild[side] == NO_INDEX || runtime->known[side] == 2
                ? arena_format(arena, "the repeats %s differ by %s", side_words[side], number_percent(range).text)
                : arena_format(arena, "run %" PRId64 " seems disturbed, at %s where its repeats' median is %s",
                               changes->sides[side].runs.items[wild[side]].id,
                               number_seconds(runtime->values[side][wild[side]]).text,
                               number_seconds(spread.median).text);
        doubts->repeats = doubts->repeats ? arena_format(arena, "%s, and %s", doubts->repeats, clause) : clause;
    }
}

static bool shares_cores(const DiffDoubts *doubts, const DiffSide *side) {
    size_t count = 0;
    for (size_t i = 0; i < side->runs.count; i++)
        count += disturbance_shared_cores(doubts->analysis, &side->runs.items[i]) != NULL;
    return 2 * count >= side->runs.count;
}

static const Change *find_change(const Changes *changes, ChangeKind kind, const char *name) {
    for (const Change *change = changes->all.items; change < changes->all.items + changes->all.count; change++)
        if (change->kind == kind && (!name || text_equal(change->name, name)))
            return change;
    return NULL;
}

void doubts_apply(const DiffDoubts *doubts, Changes *changes) {
    Arena *arena = doubts->analysis->arena;
    const Change *runtime = find_change(changes, KIND_WALL, NULL),
                 *scripts = find_change(changes, KIND_PHASE, "outside");
    const char *doubt = NULL;
    double off_s[SIDE_COUNT], reach_s = 0, most = 0; // `reach_s` is how much of a runtime may be the machine's
    for (SideIndex side = 0; side < SIDE_COUNT; side++) {
        const double off = fmax(statistics_range(doubts->off_cpu[side].items, doubts->off_cpu[side].count).median, 0);
        const double life_s =
            runtime ? runtime->spread[side].median - (scripts ? fmax(scripts->spread[side].median, 0) : 0) : 0;
        off_s[side] = off * life_s;
        if (shares_cores(doubts, &changes->sides[side])) {
            doubt = arena_format(arena, "cores were shared in the runs %s", side_words[side]);
            reach_s = fmax(reach_s, life_s);
            most = 1;
        } else if (off >= doubts->limits.off_cpu_share) {
            if (off > most)
                doubt =
                    arena_format(arena, "%s, threads were off the CPU for %s of the time, for sleep, I/O or other jobs",
                                 side_words[side], number_percent(off).text);
            reach_s = fmax(reach_s, off_s[side]);
            most = fmax(most, off);
        }
    }
    changes->doubt = doubt && doubts->repeats ? arena_format(arena, "%s; %s", doubt, doubts->repeats)
                     : doubt                  ? doubt
                                              : doubts->repeats;
    reach_s = fmax(reach_s, fabs(off_s[SIDE_AFTER] - off_s[SIDE_BEFORE]));
    for (Change *change = changes->all.items; change < changes->all.items + changes->all.count; change++) {
        const bool is_runtime = change->kind == KIND_WALL || change->kind == KIND_PHASE;
        const bool is_timed = change->kind == KIND_POP || text_equal(change->metric.unit, "s");
        const bool is_idle =
            changes_is_off_cpu(change) || (change->kind == KIND_PARADIGM && text_equal(change->name, "idle"));
        if (change->noise == NOISE_BEYOND && is_timed &&
            (is_runtime ? fabs(change->difference) < 2 * reach_s : doubt || is_idle))
            change->noise = NOISE_DISTURBED;
    }
}
