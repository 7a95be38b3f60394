// Ranks that wait for each other: for one that works alone, or for those that are late.
#include <math.h>

#include "analysis/studies/imbalance/imbalance.h"
#include "analysis/studies/waits/waits.h"
#include "base/text.h"
#include "store/datasets/replay.h"
#include "views/catalogue/findings/rule.h"

// Call paths with less than this share of T are not read.
static const double LEAST_PATH = 0.005;
enum { NAMED_RANKS = 3 };

static double balance_of(const Inquiry *inquiry) {
    return rule_factor(inquiry, POP_LOAD_BALANCE, POP_MPI_PARALLEL);
}

// 1 where it is unknown.
static double serialisation_of(const Inquiry *inquiry) {
    return fmin(rule_factor(inquiry, POP_SERIALISATION, POP_MPI_PARALLEL), 1);
}

static double waiting_of(const Inquiry *inquiry) {
    return inquiry->runtime * (1 - balance_of(inquiry) * serialisation_of(inquiry));
}

typedef struct {
    double seconds, top_s;
    size_t top; // entry
} Solo;

// For each location, the useful time of the call paths that it alone ran. They are few, since each takes a while.
static const Solo *find_solos(const Inquiry *inquiry, size_t location_count) {
    const PathTimes *paths = inquiry->paths;
    const double alone = rule_threshold(inquiry, "alone");
    Solo *solos = ARENA_NEW(inquiry->aside->arena, Solo, location_count);
    double *values = ARENA_NEW(inquiry->aside->arena, double, location_count);
    for (size_t i = 0; i < paths->profile->tree.nodes.count; i++) {
        const Summary *time = &paths->summaries[i];
        if (!path_times_is_code(paths, i) || !(time->maximum >= alone * time->total) ||
            time->total < LEAST_PATH * inquiry->runtime ||
            !read_values(inquiry->aside->store, inquiry->run->id, paths->time.index, i, values, location_count))
            continue;
        Solo *solo = &solos[statistics_moments(values, location_count).highest];
        solo->seconds += time->maximum;
        if (time->maximum > solo->top_s)
            *solo = (Solo){solo->seconds, time->maximum, paths->profile->entry_of_node[i]};
    }
    return solos;
}

static RuleVerdict check_serial_rank(Inquiry *inquiry) {
    const int ranks = inquiry->run->ranks;
    if (ranks < 2)
        return VERDICT_BESIDE_THE_POINT;
    if (!inquiry->paths || !run_has(inquiry->run, "spread") || isnan(waiting_of(inquiry)))
        return VERDICT_LACKS_DATA;
    const Locations locations = locations_read(inquiry->aside, inquiry->run);
    if (!rule_is_worthwhile(inquiry, waiting_of(inquiry)) || locations.count == 0)
        return VERDICT_CHECKED;
    const Solo *solos = find_solos(inquiry, locations.count), *solo = solos;
    for (size_t i = 0; i < locations.count; i++)
        solo = solos[i].seconds > solo->seconds ? &solos[i] : solo;
    const double gain_s = fmin(solo->seconds * (1 - 1.0 / ranks), waiting_of(inquiry));
    if (!rule_is_worthwhile(inquiry, gain_s))
        return VERDICT_CHECKED;
    Finding *finding =
        rule_state(inquiry, FINDING_LOSS, "There is a serial section: rank %d alone runs %s, and the others wait.",
                   locations.items[solo - solos].rank, rule_region_name(inquiry, solo->top));
    finding->evidence = rule_text(inquiry, "It spends %s of %s in code that no other rank runs. Load balance is %s.",
                                  number_seconds(solo->seconds).text, number_seconds(inquiry->own_runtime).text,
                                  number_percent(balance_of(inquiry)).text);
    rule_bound(inquiry, finding, gain_s, POOL_ALL,
               "min(S x (1 - 1 / P), W)\n  S = %s: the serial time\n  P = %d: the ranks\n"
               "  W = %s: T x (1 - MPI load balance x MPI serialisation)",
               number_seconds(solo->seconds).text, ranks, number_seconds(waiting_of(inquiry)).text);
    rule_show_region(inquiry, finding, solo->top);
    return VERDICT_CHECKED;
}

typedef struct {
    size_t count;      // 0 if it is not known who is late
    const char *who;   // "Rank 3 is", "Ranks 3 and 5 are" or "Rank 3 and 16 others are"
    double above_mean; // in useful time
} Late;

// The late ranks are those nearer to the busiest than to the mean.
static Late find_late(Inquiry *inquiry) {
    const Imbalance *useful =
        imbalance_study(inquiry->aside, inquiry->run, (ImbalanceChoice){"useful", .is_per_rank = true});
    if (!useful || useful->all.known < 2)
        return (Late){0};
    Late late = {.above_mean = useful->above_mean};
    const Location *ranks = useful->locations.items;
    int first[NAMED_RANKS] = {0};
    for (size_t i = 0; i < useful->locations.count; i++)
        if (useful->of.values[i] > (useful->all.high + useful->all.mean) / 2 && late.count++ < NAMED_RANKS)
            first[late.count - 1] = ranks[i].rank;
    late.who = late.count == 1   ? rule_text(inquiry, "Rank %d is", first[0])
               : late.count == 2 ? rule_text(inquiry, "Ranks %d and %d are", first[0], first[1])
               : late.count == 3
                   ? rule_text(inquiry, "Ranks %d, %d and %d are", first[0], first[1], first[2])
                   : rule_text(inquiry, "Rank %d and %zu others are", ranks[useful->all.highest].rank, late.count - 1);
    return late;
}

// False if the run has no waits.
static bool add_waits(Inquiry *inquiry, Buffer *out) {
    const Waits *study =
        run_has(inquiry->run, waits_dataset.name) ? waits_read(inquiry->aside, inquiry->run, NULL) : NULL;
    const WaitSet *waits = study ? &study->sets[SOURCE_WAITS] : NULL;
    if (!waits || waits->kept.count == 0)
        return false;
    const WaitSum *call = waits_top(waits, BY_CALL | BY_REGION, 1, NULL, inquiry->aside->arena).items;
    const WaitSum *cause = waits_top(waits, BY_CAUSE, 1, NULL, inquiry->aside->arena).items;
    buffer_format(out, " Of the waiting, %s is in ", number_percent(call->time_s / waits->total_s).text);
    waits_add_name(study, call, ASPECT_CALL, out);
    if (call->of[ASPECT_REGION] != NO_INDEX) {
        buffer_add(out, " inside ");
        waits_add_name(study, call, ASPECT_REGION, out);
    }
    if (cause->of[ASPECT_CAUSE] != NO_INDEX) {
        buffer_format(out, ", and %s is for ", number_percent(cause->time_s / waits->total_s).text);
        waits_add_name(study, cause, ASPECT_CAUSE, out);
    }
    buffer_add(out, ".");
    return true;
}

static RuleVerdict check_late_ranks(Inquiry *inquiry) {
    const double balance = balance_of(inquiry), serialisation = serialisation_of(inquiry), gain_s = waiting_of(inquiry);
    if (inquiry->run->ranks < 2)
        return VERDICT_BESIDE_THE_POINT;
    if (isnan(gain_s))
        return VERDICT_LACKS_DATA;
    if (!rule_is_worthwhile(inquiry, gain_s))
        return VERDICT_CHECKED;
    if (fmax(rule_gain_of(inquiry, "serial_rank"), rule_gain_of(inquiry, "hardware")) >=
        rule_threshold(inquiry, "explained") * gain_s)
        return VERDICT_BESIDE_THE_POINT;
    const bool is_uneven = balance <= serialisation;
    const Late late = is_uneven ? find_late(inquiry) : (Late){0};
    Finding *finding =
        !is_uneven
            ? rule_state(inquiry, FINDING_LOSS, "Ranks wait for each other in turn: now one is late, now another.")
        : late.count
            ? rule_state(inquiry, FINDING_LOSS, "%s late, with %s%s more work than the mean.", late.who,
                         late.count > 1 ? "up to " : "", number_percent(late.above_mean).text)
            : rule_state(inquiry, FINDING_LOSS, "Some ranks are late: the busiest has %s more work than the mean.",
                         number_percent(1 / balance - 1).text);
    Buffer evidence = {0};
    buffer_format(&evidence, "Between ranks, load balance is %s", number_percent(balance).text);
    if (serialisation < 0.995)
        buffer_format(&evidence, " and serialisation %s", number_percent(serialisation).text);
    buffer_add(&evidence, ".");
    const bool has_waits = add_waits(inquiry, &evidence);
    finding->evidence = buffer_into_arena(&evidence, inquiry->build->arena);
    rule_bound(inquiry, finding, gain_s, POOL_ALL,
               "T x (1 - LB x Ser)\n  LB = %s: MPI load balance\n  Ser = %s: MPI serialisation, or 100%% if unknown",
               number_percent(balance).text, number_percent(serialisation).text);
    rule_show_run(inquiry, finding, late.count ? "ranks" : has_waits ? "waits" : "pop");
    if (late.count && rule_threads(inquiry) > 1)
        rule_show_option(inquiry, finding, "per-rank", NULL);
    return VERDICT_CHECKED;
}

const Rule serial_rank_rule = {"serial_rank", "serial code between ranks", "each rank's time by region",
                               check_serial_rank};
const Rule late_ranks_rule = {"late_ranks", "balance of ranks", "each rank's useful time", check_late_ranks};
