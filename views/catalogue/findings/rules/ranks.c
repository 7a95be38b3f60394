// Ranks that wait for each other: for one that works alone, for a receiver, or for those that are late.
#include <math.h>

#include "analysis/studies/imbalance/imbalance.h"
#include "analysis/studies/profile/time_account.h"
#include "base/text.h"
#include "views/catalogue/findings/waiting.h"

enum { NAMED_RANKS = 3 };

static double balance_of(const Inquiry *inquiry) {
    return rule_factor(inquiry, POP_LOAD_BALANCE, POP_MPI_PARALLEL);
}

// 1 where it is unknown.
static double serialisation_of(const Inquiry *inquiry) {
    return fmin(rule_factor(inquiry, POP_SERIALISATION, POP_MPI_PARALLEL), 1);
}

static double waiting_of(const Inquiry *inquiry) {
    return inquiry->window * (1 - balance_of(inquiry) * serialisation_of(inquiry));
}

static RuleVerdict check_serial_rank(Inquiry *inquiry) {
    const int ranks = inquiry->run->ranks;
    if (ranks < 2)
        return VERDICT_BESIDE_THE_POINT;
    if (!inquiry->paths || !run_has(inquiry->run, "spread") || isnan(waiting_of(inquiry)))
        return VERDICT_LACKS_DATA;
    if (!rule_is_notable(inquiry, waiting_of(inquiry)))
        return VERDICT_CHECKED;
    const Solo solo = rule_find_solo(inquiry, false);
    const double gain_s = fmin(solo.extra_s * (1 - 1.0 / ranks), waiting_of(inquiry));
    if (!rule_is_notable(inquiry, gain_s))
        return rule_without_solo(inquiry);
    const Waiting waiting = waiting_behind(inquiry, true, gain_s);
    Finding *finding =
        rule_state(inquiry, FINDING_LOSS, "There is a serial section: rank %d alone runs %s, and the others wait.%s",
                   solo.who, rule_region_name(inquiry, solo.top), waiting_tell_when(inquiry, &waiting));
    finding->evidence = rule_text(inquiry, "It spends %s of %s in code that no other rank runs. Load balance is %s.",
                                  number_seconds(solo.seconds).text, number_seconds(inquiry->own_window).text,
                                  number_percent(balance_of(inquiry)).text);
    rule_bound(inquiry, finding, gain_s, POOL_ALL,
               "min(S x (1 - 1 / P), W)\n  S = %s: the serial time\n  P = %d: the ranks\n"
               "  W = %s: Tw x (1 - MPI load balance x MPI serialisation)",
               number_seconds(solo.extra_s).text, ranks, number_seconds(waiting_of(inquiry)).text);
    rule_show_region(inquiry, finding, solo.top);
    return VERDICT_CHECKED;
}

// A sender that waits for a rank with more work waits for that rank's being late, so only serialisation counts.
static RuleVerdict check_late_receiver(Inquiry *inquiry) {
    const double loss_s = inquiry->window * (1 - rule_factor(inquiry, POP_SERIALISATION, POP_MPI_PARALLEL));
    if (inquiry->run->ranks < 2)
        return VERDICT_BESIDE_THE_POINT;
    if (rule_is_within(inquiry, loss_s, POP_COMMUNICATION))
        return VERDICT_CHECKED;
    const Waiting all = isnan(loss_s) ? (Waiting){0} : waiting_behind(inquiry, true, loss_s);
    if (!all.study || waiting_top(inquiry, &all, BY_KIND)->of[ASPECT_KIND] == NO_INDEX)
        return VERDICT_LACKS_DATA;
    const Waiting held = waiting_narrowed(inquiry, &all, ASPECT_KIND, wait_kind_name(WAIT_LATE_RECEIVER));
    const WaitSum *sender = held.study ? waiting_top(inquiry, &held, BY_WAITER) : NULL;
    const double held_s = sender ? sender->time_s : 0, gain_s = fmin(held_s, loss_s);
    if (!sender || !rule_is_notable(inquiry, gain_s))
        return VERDICT_BESIDE_THE_POINT;
    Finding *finding = rule_state(
        inquiry, FINDING_LOSS, "Senders wait for a late receiver; post the receive sooner, or send without waiting.%s",
        waiting_tell_when(inquiry, &held));
    finding->evidence =
        rule_text(inquiry, "A sender is held for up to %s, and serialisation is %s.%s", number_seconds(held_s).text,
                  number_percent(serialisation_of(inquiry)).text, waiting_tell_where(inquiry, &held));
    rule_bound(
        inquiry, finding, gain_s, POOL_ALL,
        "min(H, Tw x (1 - Ser))\n  H = %s: the most that one rank waited for receivers\n  Ser = %s: MPI serialisation",
        number_seconds(held_s).text, number_percent(serialisation_of(inquiry)).text);
    rule_show_run(inquiry, finding, waiting_view(inquiry));
    return VERDICT_CHECKED;
}

typedef struct {
    size_t count;      // 0 if it is not known who is late
    const char *who;   // "Rank 3 is", "Ranks 3 and 5 are" or "Rank 3 and 16 others are"
    double above_mean; // in useful time
    double off_cpu_s;  // the mean, above that of the rank with the least; 0 unless that is most of the lateness
} Late;

// Sleep, I/O and waiting for a core count as useful, but are not more work. On a busy host, though, a rank with
// more work is also off the CPU for longer.
static double lateness_off_cpu(const Inquiry *inquiry, const Imbalance *useful) {
    static const double LEAST_S = 0.02; // less is what a few missing samples leave
    const double excess_s = useful->all.high - useful->all.mean;
    const Profile *profile = inquiry->paths && excess_s >= LEAST_S ? inquiry->paths->profile : NULL;
    for (size_t i = 0; profile && i < profile->entries.count; i++) {
        const ProfileEntry *entry = &profile->entries.items[i];
        const Imbalance *off =
            time_account_is_off_cpu(entry)
                ? imbalance_study(inquiry->aside, inquiry->run,
                                  (ImbalanceChoice){"time", entry->region->name, .is_per_rank = true})
                : NULL;
        if (!off || off->locations.count != useful->locations.count)
            continue;
        const double more_work_s = excess_s - (off->of.values[useful->all.highest] - off->all.mean);
        return more_work_s < useful->above_mean * (useful->all.mean - off->all.mean) / 2 ? off->all.mean - off->all.low
                                                                                         : 0;
    }
    return 0;
}

// The late ranks are those nearer to the busiest than to the mean.
static Late find_late(Inquiry *inquiry) {
    const Imbalance *useful =
        imbalance_study(inquiry->aside, inquiry->run, (ImbalanceChoice){"useful", .is_per_rank = true});
    if (!useful || useful->all.known < 2)
        return (Late){0};
    Late late = {.above_mean = useful->above_mean, .off_cpu_s = lateness_off_cpu(inquiry, useful)};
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

// Of the mean rank.
static double off_cpu_of(const Inquiry *inquiry) {
    return path_times_in(inquiry->paths, time_account_is_off_cpu).total / inquiry->run->ranks;
}

static const char *lateness_of(const Inquiry *inquiry, const Late *late) {
    if (!late->count)
        return rule_text(inquiry, "Some ranks are late: the busiest has %s more work than the mean.",
                         number_percent(1 / balance_of(inquiry) - 1).text);
    if (late->off_cpu_s > 0)
        return rule_text(inquiry, "%s late, mostly by being off the CPU: asleep, or waiting for files or a core.",
                         late->who);
    return rule_text(inquiry, "%s late, with %s%s more work than the mean.", late->who, late->count > 1 ? "up to " : "",
                     number_percent(late->above_mean).text);
}

static RuleVerdict check_late_ranks(Inquiry *inquiry) {
    const double balance = balance_of(inquiry), serialisation = serialisation_of(inquiry), loss_s = waiting_of(inquiry);
    if (!rule_has_ranks(inquiry))
        return VERDICT_BESIDE_THE_POINT;
    const double held_s = rule_gain_of(inquiry, "late_receiver");
    const double named_s = held_s + fmax(rule_gain_of(inquiry, "serial_rank"), rule_gain_of(inquiry, "hardware"));
    const double gain_s = rule_rest_of(inquiry, loss_s, named_s);
    if (!rule_is_notable(inquiry, gain_s))
        return isnan(gain_s) ? VERDICT_LACKS_DATA : named_s > 0 ? VERDICT_BESIDE_THE_POINT : VERDICT_CHECKED;
    const bool is_uneven =
        1 - balance - (named_s - held_s) / inquiry->window >= 1 - serialisation - held_s / inquiry->window;
    if (!is_uneven && gain_s < inquiry->taken_s) {
        inquiry->lack = RULE_OWN_CORES;
        return VERDICT_LACKS_DATA;
    }
    const Late late = is_uneven ? find_late(inquiry) : (Late){0};
    // The factors multiply, so the waits themselves are only a part of what they lose together.
    const Waiting waiting =
        waiting_behind(inquiry, true, loss_s * fmin(rule_factor(inquiry, POP_TRANSFER, POP_MPI_PARALLEL), 1));
    Finding *finding = rule_state(inquiry, FINDING_LOSS, "%s%s",
                                  is_uneven ? lateness_of(inquiry, &late)
                                            : "Ranks wait for each other in turn: now one is late, now another.",
                                  waiting_tell_when(inquiry, &waiting));
    finding->evidence = rule_text(
        inquiry, "Between ranks, load balance is %s%s.%s", number_percent(balance).text,
        serialisation < 0.995 ? rule_text(inquiry, " and serialisation %s", number_percent(serialisation).text) : "",
        waiting_tell_where(inquiry, &waiting));
    rule_bound(
        inquiry, finding, gain_s, POOL_ALL,
        "Tw x (1 - LB x Ser) - G\n  LB = %s: MPI load balance\n  Ser = %s: MPI serialisation, or 100%% if unknown\n"
        "  G = %s: the gains of the causes already named",
        number_percent(balance).text, number_percent(serialisation).text, number_seconds(named_s).text);
    finding->lead = is_uneven ? "late ranks" : "ranks that wait in turn";
    if (late.off_cpu_s > 0 && inquiry->taken_s == 0 && rule_rest_of(inquiry, off_cpu_of(inquiry), late.off_cpu_s) == 0)
        finding->stands_for = "off_cpu";
    rule_show_run(inquiry, finding, late.count ? "ranks" : waiting.study ? waiting_view(inquiry) : "pop");
    if (late.count && rule_threads(inquiry) > 1)
        rule_show_option(inquiry, finding, "per-rank", NULL);
    return VERDICT_CHECKED;
}

const Rule serial_rank_rule = {"serial_rank",     "serial code between ranks", "each rank's time by region",
                               check_serial_rank, "a serial section",          true,
                               "late_ranks"};
const Rule late_receiver_rule = {
    "late_receiver", "late receivers", RULE_WHOLE_LOG, check_late_receiver, "a late receiver", true, "late_ranks"};
const Rule late_ranks_rule = {"late_ranks", "balance of ranks", "each rank's useful time", check_late_ranks, NULL,
                              true};
