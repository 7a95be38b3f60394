// Ranks that are slow because of where they ran.
#include <math.h>

#include "base/text.h"
#include "views/catalogue/findings/rule.h"
#include "views/hardware/placement/hardware_effects.h"

// Lower than for other losses, since another placement is a cheap remedy.
static const double LEAST_SLOWDOWN = 0.05;

static void state(Inquiry *inquiry, const HardwareStudy *study, size_t kind) {
    const Effect *effect = &study->groupings[kind].effect;
    const Metric *metric = &study->values.metric;
    const NumberText slow = profile_text(metric, effect->mean), others = profile_text(metric, effect->other_mean);
    Finding *finding = rule_state(inquiry, FINDING_LOSS,
                                  "Ranks on %s%s are %s slower, and that follows the hardware, not the problem.",
                                  hardware_effects_culprits(study, kind, inquiry->build->arena),
                                  kind == HARDWARE_SIDE || kind == HARDWARE_CORE ? " of every node" : "",
                                  number_percent(effect->mean / effect->other_mean - 1).text);
    finding->evidence = rule_text(
        inquiry,
        "These %zu ranks have a mean %s of %s against %s, which explains %s of the variance. Try another placement.",
        effect->rank_count, study->values.words, slow.text, others.text, number_percent(effect->share).text);
    rule_bound(inquiry, finding, inquiry->runtime * (1 - effect->other_mean / effect->mean), POOL_ALL,
               "T x (1 - B / A)\n  A = %s: the mean of the slow ranks\n  B = %s: that of the others", slow.text,
               others.text);
    rule_show_run(inquiry, finding, "hardware");
}

static Verdict check(Inquiry *inquiry) {
    if (inquiry->run->ranks < DISPERSION_LEAST_FOR_OUTLIERS)
        return VERDICT_BESIDE_THE_POINT;
    if (!run_has(inquiry->run, view_named("hardware")->needs) || !(inquiry->runtime > 0))
        return VERDICT_LACKS_DATA;
    Build *build = rule_borrow(inquiry, "hardware", inquiry->run, 1);
    build->traffic = inquiry->traffic;
    HardwareStudy study = {.placement = placement_read(build->store, build->arena, inquiry->run->id)};
    if (!study.placement.host_count || !values_open(build, study.placement.rank_count, &study.source) ||
        !values_read(build, &study.source, NULL, &study.values) || !text_equal(study.values.metric.unit, "s"))
        return VERDICT_LACKS_DATA;
    study.rank_count = MIN_OF(study.source.rank_count, study.placement.rank_count);
    if (!hardware_effects_find(build, &study))
        return VERDICT_LACKS_DATA;
    bool is_tested = false;
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++) {
        const Effect *effect = &study.groupings[kind].effect;
        is_tested |= effect->verdict != EFFECT_UNTESTED;
        if (effect->verdict == EFFECT_HARDWARE && effect->other_mean > 0 &&
            effect->other_mean <= (1 - LEAST_SLOWDOWN) * effect->mean)
            state(inquiry, &study, kind);
    }
    return is_tested ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
}

const Rule hardware_rule = {"hardware", "nodes and sockets", "the times and places of many ranks", check};
