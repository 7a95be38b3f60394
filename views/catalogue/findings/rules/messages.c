// Time that MPI itself takes: for many small messages, or for whatever else.
#include <math.h>

#include "analysis/studies/communication/messages.h"
#include "views/catalogue/findings/rule.h"

enum { SMALL_BYTES = 1024 };

static bool has_path(const Inquiry *inquiry) {
    return !isnan(rule_factor(inquiry, POP_TRANSFER, POP_MPI_PARALLEL));
}

// Without a critical path, the loss of communication holds that of transfer.
static double efficiency_of(const Inquiry *inquiry) {
    return rule_factor(inquiry, has_path(inquiry) ? POP_TRANSFER : POP_COMMUNICATION, POP_MPI_PARALLEL);
}

static const char *factor_words(const Inquiry *inquiry) {
    return has_path(inquiry) ? "MPI transfer efficiency" : "MPI communication efficiency";
}

// A rank that loses its core inside a call holds up its partner too, and both times look like transfer.
static bool may_be_the_hosts(Inquiry *inquiry, double loss_s) {
    inquiry->lack = loss_s < inquiry->taken_s ? RULE_OWN_CORES : inquiry->lack;
    return loss_s < inquiry->taken_s;
}

static RuleVerdict check_small_messages(Inquiry *inquiry) {
    const int ranks = inquiry->run->ranks;
    if (ranks < 2)
        return VERDICT_BESIDE_THE_POINT;
    const double loss_s = inquiry->window * (1 - efficiency_of(inquiry));
    if (!rule_is_notable(inquiry, loss_s))
        return rule_is_within(inquiry, loss_s, POP_COMMUNICATION) ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
    if (may_be_the_hosts(inquiry, loss_s))
        return VERDICT_LACKS_DATA;
    const bool has_traffic = run_has(inquiry->run, TRAFFIC_DATASET);
    const MessageCounts messages = messages_count(inquiry->aside, inquiry->run, inquiry->paths, SMALL_BYTES);
    const double calls_s =
        inquiry->paths ? path_times_in(inquiry->paths, messages_is_point_to_point).longest : (double)NAN;
    const double gain_s = fmin(loss_s, calls_s), each = messages.all / ranks;
    if (messages.all == 0)
        return calls_s == 0 ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
    if (messages.small < rule_threshold(inquiry, "share") * messages.all ||
        gain_s / each > rule_threshold(inquiry, "seconds") || !rule_is_notable(inquiry, gain_s))
        return VERDICT_CHECKED;
    Finding *finding =
        rule_state(inquiry, FINDING_LOSS, "Many small messages take the time; send fewer and larger ones.");
    finding->evidence =
        rule_text(inquiry, "A rank sends %s messages a second, %s of them below %s; the mean is %s. %s is %s.",
                  number_count(round(each / inquiry->window)).text, number_percent(messages.small / messages.all).text,
                  "1 KiB", number_bytes(round(messages.bytes / messages.all)).text, factor_words(inquiry),
                  number_percent(efficiency_of(inquiry)).text);
    rule_bound(inquiry, finding, gain_s, POOL_EFFICIENCY,
               "min(Tw x (1 - E), C)\n  E = %s: %s\n  C = %s: the most time of a rank in point-to-point calls",
               number_percent(efficiency_of(inquiry)).text, factor_words(inquiry), number_seconds(calls_s).text);
    rule_show_run(inquiry, finding, has_traffic ? "comm" : "regions");
    rule_show_option(inquiry, finding, has_traffic ? "by" : "metric", has_traffic ? "messages" : "visits");
    return VERDICT_CHECKED;
}

static RuleVerdict check_transfer(Inquiry *inquiry) {
    const int ranks = inquiry->run->ranks;
    const double efficiency = efficiency_of(inquiry), loss_s = inquiry->window * (1 - efficiency);
    if (!rule_has_ranks(inquiry))
        return VERDICT_BESIDE_THE_POINT;
    if (!isnan(inquiry->factors->of[POP_COMMUNICATION]))
        inquiry->lack = RULE_WHOLE_LOG;
    if (!rule_is_notable(inquiry, loss_s))
        return rule_is_within(inquiry, loss_s, POP_COMMUNICATION) ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
    if (may_be_the_hosts(inquiry, loss_s))
        return VERDICT_LACKS_DATA;
    const double named_s = rule_gain_of(inquiry, "small_messages"), gain_s = rule_rest_of(inquiry, loss_s, named_s);
    if (!rule_is_notable(inquiry, gain_s))
        return VERDICT_BESIDE_THE_POINT;
    const TimeSpent mpi = path_times_in(inquiry->paths, path_times_is_mpi);
    Finding *finding = rule_state(
        inquiry, FINDING_LOSS, "%s",
        has_path(inquiry) ? "Communication takes time even when no rank is late."
                          : "Even the busiest rank spends much time in MPI, on transfers or on waiting in turn.");
    const char *call = mpi.top == NO_INDEX
                           ? ""
                           : rule_text(inquiry, " The costliest call is %s, with %s a rank.",
                                       rule_region_name(inquiry, mpi.top), number_seconds(mpi.top_total / ranks).text);
    finding->evidence = rule_text(inquiry, "%s is %s.%s", factor_words(inquiry), number_percent(efficiency).text, call);
    rule_bound(inquiry, finding, gain_s, POOL_EFFICIENCY,
               "Tw x (1 - E) - G\n  E = %s: %s\n  G = %s: the gain of small messages", number_percent(efficiency).text,
               factor_words(inquiry), number_seconds(named_s).text);
    if (mpi.top == NO_INDEX) {
        rule_show_run(inquiry, finding, "pop");
    } else {
        rule_show_run(inquiry, finding, "regions");
        rule_show_option(inquiry, finding, "filter", "mpi");
    }
    return VERDICT_CHECKED;
}

const Rule small_messages_rule = {"small_messages",
                                  "message sizes",
                                  "counts of messages, and efficiencies",
                                  check_small_messages,
                                  "small messages",
                                  true,
                                  "transfer"};
const Rule transfer_rule = {"transfer",     "cost of communication", "each rank's useful time",
                            check_transfer, "time in MPI",           true};
