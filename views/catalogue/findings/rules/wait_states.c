// What a Scalasca trace analysis was made to find, also where it is too little to be a loss.
#include <string.h>

#include "base/number.h"
#include "views/catalogue/findings/waiting.h"

static RuleVerdict check(Inquiry *inquiry) {
    const Profile *profile = inquiry->paths ? inquiry->paths->profile : NULL;
    if (!profile || read_find_metric(&profile->metrics, POP_WAIT_STATE_METRIC) == NO_INDEX ||
        rule_gain_of(inquiry, "late_ranks") + rule_gain_of(inquiry, "late_receiver") > 0)
        return VERDICT_BESIDE_THE_POINT;
    const Waiting waiting = waiting_behind(inquiry, true, 0);
    if (!waiting.study)
        return VERDICT_BESIDE_THE_POINT;
    Finding *finding = rule_state(inquiry, FINDING_ADVICE, "Scalasca's wait states in MPI take %s, %s of the time.",
                                  number_seconds(waiting.set.total_s).text,
                                  number_percent(profile_share(&inquiry->paths->time, waiting.set.total_s)).text);
    finding->evidence = waiting_tell_where(inquiry, &waiting) + strlen(" ");
    finding->formula = "It is stated for a trace analysis whose wait states are part of no loss.";
    rule_show_run(inquiry, finding, waiting_view(inquiry));
    return VERDICT_CHECKED;
}

const Rule wait_states_rule = {"wait_states", .check = check};
