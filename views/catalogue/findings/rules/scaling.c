// Which factor limits scaling, and in which region.
#include <math.h>

#include "analysis/studies/efficiency/region_scaling.h"
#include "base/text.h"
#include "views/catalogue/findings/rule.h"
#include "views/efficiency/wording.h"
#include "views/profile_display.h"

// One worker has no losses, even where a tool leaves them unknown.
static double factor_before(const ScalePoint *base, PopFactor factor) {
    return base->workers == 1 && isnan(base->factors.of[factor]) ? 1 : base->factors.of[factor];
}

// The finest factor that has fallen furthest; POP_FACTOR_COUNT if none is known to fall.
static PopFactor limiting_factor(const ScalePoint *base, const ScalePoint *point) {
    const PopStack stack = pop_stack(&point->factors, point->is_hybrid);
    PopFactor worst = POP_FACTOR_COUNT;
    double least = 1;
    for (size_t i = 0; i <= MAX_OF(stack.count, 1U); i++) {
        const PopFactor factor = i == 0 ? POP_COMPUTATION : stack.count ? stack.factors[i - 1] : POP_PARALLEL;
        const double before = factor_before(base, factor);
        if (point->factors.of[factor] / before < least) {
            least = point->factors.of[factor] / before;
            worst = factor;
        }
    }
    return worst;
}

typedef struct {
    const char *name; // NULL for none
    double share;     // of the loss
    bool is_marked;   // it has efficiencies of its own
} ScalingCulprit;

// Of the regions with POP times. One that is nearly the whole run says nothing.
static ScalingCulprit worst_marked(const Inquiry *inquiry, const ScalePoint *base) {
    const char *name = pop_times_figure_name(POP_RUNTIME);
    const ScalePoint *point = inquiry->point;
    const FigureList before = base->repeats[base->typical - base->runs].figures;
    const RunEfficiency *now = &point->repeats[point->typical - point->runs];
    ScalingCulprit worst = {0};
    for (size_t i = 0; i < now->figures.count; i++) {
        const Figure *figure = &now->figures.items[i];
        if (!text_equal(figure->name, name) || text_equal(figure->region, REGION_ALL))
            continue;
        const Figure *then = read_find_figure(&before, figure->region, name);
        const double share = then ? speedup_lost(point, figure->value, then->value, true) / point->speedup.lost_s : 0;
        if (share > worst.share && figure->value < 0.95 * now->times.of[POP_RUNTIME])
            worst = (ScalingCulprit){figure->region, fmin(share, 1), true};
    }
    return worst;
}

static ScalingCulprit worst_function(const Inquiry *inquiry) {
    const RegionScaling *regions = region_scaling_study(inquiry->aside, inquiry->point, REGION_ALL, REGIONS_OF_LOSS);
    const ScaledRegion *top = regions && regions->rows.count ? regions->rows.items : NULL;
    if (!top || !top->is_region || regions->has_moved)
        return (ScalingCulprit){0};
    return (ScalingCulprit){profile_short_name(top->name, inquiry->build->arena), top->share, false};
}

static const char *evidence_of(const Inquiry *inquiry, const ScalePoint *base, PopFactor factor) {
    const ScalePoint *point = inquiry->point;
    const Speedup *speedup = &point->speedup;
    Arena *arena = inquiry->build->arena;
    Buffer text = {0};
    buffer_format(&text, "From %s to %s the runtime goes from %s to %s, where %s would be ideal.", base->title,
                  point->title, number_seconds(base->speedup.runtime.median).text,
                  number_seconds(point->speedup.runtime.median).text,
                  number_seconds(speedup->runtime.median - speedup->lost_s).text);
    if (!isnan(speedup->step_efficiency))
        buffer_format(&text, " With the scale, %s%s.", speedup_step_words(point, arena),
                      point->series->is_per_step ? ", which that allows for"
                                                 : rule_text(inquiry, "; per step it is %s efficient",
                                                             number_percent(speedup->step_efficiency).text));
    if (speedup_is_lost_outside(point))
        buffer_format(&text, " Of the loss, %s lies outside the measured window; the window by itself is %s efficient.",
                      number_seconds(fmin(speedup->outside_lost_s, speedup->lost_s)).text,
                      number_percent(speedup->window_efficiency).text);
    if (factor != POP_FACTOR_COUNT)
        buffer_format(&text, " %s falls from %s to %s: %s.", pop_definition(factor)->title,
                      number_percent(factor_before(base, factor)).text, number_percent(point->factors.of[factor]).text,
                      wording_loss(point, factor));
    if (point->series->looks_weak)
        buffer_add(&text, " A worker's work hardly shrinks: if the problem grew, give --scaling weak.");
    else if (point->series->basis == BASIS_ASSUMED)
        buffer_add(&text, " The problem is assumed to be fixed.");
    return buffer_into_arena(&text, inquiry->build->arena);
}

// The rule that looks into the same loss.
static const char *rule_of(const Inquiry *inquiry, PopFactor factor) {
    const PopFactor whole = pop_whole(factor);
    if (whole < POP_LOAD_BALANCE || whole > POP_TRANSFER)
        return NULL;
    if (factor >= POP_OMP_PARALLEL || inquiry->run->ranks < 2)
        return "uneven_threads";
    return whole == POP_COMMUNICATION || whole == POP_TRANSFER ? "transfer" : "late_ranks";
}

// Whether more steps, rather than slower ones, are most of the loss.
static bool is_lost_in_steps(const ScalePoint *point) {
    return !point->series->is_per_step && point->speedup.step_efficiency > sqrt(point->speedup.efficiency);
}

static const char *kind_of(const ScalingSeries *series) {
    return series->is_weak        ? "Weak scaling"
           : series->is_kind_open ? "If the problem is fixed, scaling"
                                  : "Strong scaling";
}

// They lengthen the run, but the larger problem may well need them.
static void advise_on_steps(Inquiry *inquiry, const ScalePoint *base) {
    const ScalePoint *point = inquiry->point;
    Finding *finding = rule_state(inquiry, FINDING_ADVICE, "Weak scaling is %s efficient per step at %s, but %s.",
                                  number_percent(point->speedup.step_efficiency).text, point->title,
                                  speedup_step_words(point, inquiry->build->arena));
    finding->evidence = rule_text(inquiry,
                                  "From %s the runtime goes from %s to %s. Only another method would change that, if "
                                  "the larger problem needs these steps.",
                                  base->title, number_seconds(base->speedup.runtime.median).text,
                                  number_seconds(point->speedup.runtime.median).text);
    finding->formula = "It is stated where the number of steps of a weak series changes, and little else is lost.";
    rule_show_series(inquiry, finding, "scaling");
}

static void advise_on_dip(Inquiry *inquiry, const ScalePoint *dip) {
    const ScalePoint *point = inquiry->point;
    Finding *finding = rule_state(inquiry, FINDING_ADVICE, "Scaling is %s efficient at %s, but only %s at %s.",
                                  number_percent(point->speedup.judged.median).text, point->title,
                                  number_percent(dip->speedup.judged.median).text, dip->title);
    finding->evidence =
        "That number of ranks and threads may suit the problem badly, or its measurement was disturbed.";
    finding->formula = "It is stated where a smaller scale has under 80% of the efficiency of the largest.";
    rule_show_series(inquiry, finding, "scaling");
}

static void advise_on_small_loss(Inquiry *inquiry) {
    const ScalePoint *point = inquiry->point;
    Finding *finding = rule_state(inquiry, FINDING_ADVICE, "%s is %s efficient at %s.", kind_of(point->series),
                                  number_percent(point->speedup.judged.median).text, point->title);
    finding->evidence = "That is too small a loss to look for its cause, but it may grow with the scale.";
    finding->formula = "It is stated from half the loss that makes a finding.";
    rule_show_series(inquiry, finding, "scaling");
}

// Whether one of two repeats contradicts their mean. A loss stands if the better one shows half of what is worthwhile.
static bool hangs_on_a_repeat(const Inquiry *inquiry) {
    const Speedup *speedup = &inquiry->point->speedup;
    return speedup_is_unsettled(inquiry->point) &&
           (rule_is_worthwhile(inquiry, speedup->lost_s)
                ? !rule_is_worthwhile(inquiry, 2 * (1 - speedup->judged.high) * inquiry->runtime)
                : rule_is_worthwhile(inquiry, (1 - speedup->judged.low) * inquiry->runtime));
}

static void state_loss(Inquiry *inquiry, const ScalePoint *base, PopFactor factor) {
    const ScalePoint *point = inquiry->point;
    const bool is_per_step = point->speedup.is_per_step;
    const bool is_outside = speedup_is_lost_outside(point), is_in_steps = !is_outside && is_lost_in_steps(point);
    ScalingCulprit culprit = is_outside ? (ScalingCulprit){0} : worst_marked(inquiry, base);
    if (culprit.share < rule_threshold(inquiry, "region"))
        culprit = worst_function(inquiry);
    const bool is_named = culprit.name && culprit.share >= rule_threshold(inquiry, "region");
    const char *limit = is_outside                   ? speedup_outside_words(point, inquiry->build->arena)
                        : is_in_steps                ? "the growing number of steps"
                        : factor == POP_FACTOR_COUNT ? ""
                                                     : pop_definition(factor)->words;
    const char *place = is_named
                            ? rule_text(inquiry, "; %s of the loss shows in %s%s", number_percent(culprit.share).text,
                                        culprit.name, culprit.is_marked ? ", with what it calls" : "")
                            : "";
    Finding *finding = rule_state(inquiry, FINDING_LOSS, "%s is %s efficient%s at %s%s%s%s.", kind_of(point->series),
                                  number_percent(point->speedup.judged.median).text, is_per_step ? " per step" : "",
                                  point->title, *limit ? ", limited by " : "", limit, place);
    finding->evidence = evidence_of(inquiry, base, is_outside || is_in_steps ? POP_FACTOR_COUNT : factor);
    rule_bound(inquiry, finding, point->speedup.lost_s, POOL_ALL,
               "T - T0%s\n  T0 = %s: the runtime at %s\n  N0 = %g, N = %g: the workers",
               is_per_step      ? ", with T0's window x steps / steps0"
               : point->is_weak ? ""
                                : " x N0 / N",
               number_seconds(base->speedup.runtime.median).text, base->title, base->workers, point->workers);
    if (point->series->is_kind_open && !point->is_weak)
        finding->lead = rule_text(inquiry, "%s%s", finding->lead, wording_condition(point->series));
    rule_show_series(inquiry, finding,
                     run_has(inquiry->run, POP_KINDS) && !is_outside && !is_in_steps ? "pop" : "scaling");
    if (is_named && culprit.is_marked)
        rule_show_option(inquiry, finding, "region", culprit.name);
}

static RuleVerdict check(Inquiry *inquiry) {
    const ScalePoint *point = inquiry->point, *base = point->speedup.baseline;
    if (!base || base->workers >= point->workers)
        return VERDICT_LACKS_DATA;
    Inquiry by_clock = *inquiry; // the gain is of the runtime that `scaling` compares
    by_clock.runtime = point->speedup.runtime.median;
    if (hangs_on_a_repeat(&by_clock)) {
        inquiry->lack = "a third repeat, since two disagree";
        return VERDICT_LACKS_DATA;
    }
    if (rule_is_worthwhile(&by_clock, point->speedup.lost_s)) {
        const PopFactor factor = limiting_factor(base, point);
        if (!speedup_is_lost_outside(point) && !is_lost_in_steps(point))
            inquiry->blamed = rule_of(inquiry, factor);
        state_loss(&by_clock, base, factor);
        return VERDICT_CHECKED;
    }
    if (point->speedup.is_per_step)
        advise_on_steps(inquiry, base);
    else if (!point->series->is_kind_open && rule_is_worthwhile(&by_clock, 2 * point->speedup.lost_s))
        advise_on_small_loss(inquiry);
    if (speedup_dip(point))
        advise_on_dip(inquiry, speedup_dip(point));
    scaling_note_workload(inquiry->build->analysis, point->series);
    inquiry->lack = "--scaling weak or strong, since every rank may repeat a fixed problem";
    return point->series->is_kind_open ? VERDICT_LACKS_DATA : VERDICT_CHECKED;
}

const Rule scaling_rule = {"scaling", "scaling", "two scales, as from `perfkin sweep`", check};
