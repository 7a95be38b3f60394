// Ranks that are slow because of where they ran.
#include <math.h>

#include "analysis/maths/statistics.h"
#include "analysis/studies/domain/placement_effects.h"
#include "base/text.h"
#include "views/catalogue/findings/rule.h"
#include "views/profile_display.h"

static void state(Inquiry *inquiry, const PlacementEffects *study, const HardwareGrouping *grouping) {
    const Effect *effect = &grouping->effect;
    const Metric *metric = &study->values.metric;
    const NumberText slow = profile_text(metric, effect->mean), others = profile_text(metric, effect->other_mean);
    Finding *finding = rule_state(inquiry, FINDING_LOSS,
                                  "Ranks on %s%s are %s slower, and that follows the hardware, not the problem.",
                                  grouping->culprits, grouping->spans_hosts ? " of every node" : "",
                                  number_percent(effect->mean / effect->other_mean - 1).text);
    finding->evidence = rule_text(
        inquiry,
        "These %zu ranks have a mean %s of %s against %s, which explains %s of the variance. Try another placement.",
        effect->rank_count, study->values.words, slow.text, others.text, number_percent(effect->share).text);
    rule_bound(inquiry, finding, inquiry->window * (1 - effect->other_mean / effect->mean), POOL_ALL,
               "Tw x (1 - B / A)\n  A = %s: the mean of the slow ranks\n  B = %s: that of the others", slow.text,
               others.text);
    rule_show_run(inquiry, finding, "hardware");
}

static RuleVerdict check(Inquiry *inquiry) {
    if (inquiry->run->ranks < STATISTICS_LEAST_FOR_OUTLIERS)
        return VERDICT_BESIDE_THE_POINT;
    PlacementEffects study;
    if (!run_has(inquiry->run, PLACEMENT_NEEDS) || !(inquiry->runtime > 0) ||
        !placement_effects_find(inquiry->aside, inquiry->run, (RunPart){0}, NULL, NULL, &study) ||
        !text_equal(study.values.metric.unit, "s"))
        return VERDICT_LACKS_DATA;
    bool is_tested = false;
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++) {
        const Effect *effect = &study.groupings[kind].effect;
        is_tested |= effect->verdict != EFFECT_UNTESTED;
        if (effect->verdict == EFFECT_HARDWARE && effect->other_mean > 0 &&
            effect->other_mean <= (1 - rule_threshold(inquiry, "gain")) * effect->mean)
            state(inquiry, &study, &study.groupings[kind]);
    }
    return is_tested ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
}

const Rule hardware_rule = {"hardware", "nodes and sockets", "the times and places of many ranks",
                            check,      "slow hardware",     .part_of = "late_ranks"};
