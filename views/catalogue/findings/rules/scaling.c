// Which factor limits scaling, and in which region.
#include <math.h>

#include "base/text.h"
#include "views/catalogue/findings/rule.h"
#include "views/efficiency/wording.h"

// What a time of the baseline would become if scaling were perfect.
static double ideal_scale(const ScalePoint *base, const ScalePoint *point) {
    return point->series->is_weak ? 1 : base->workers / point->workers;
}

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
    double lost_s;
    bool is_marked; // it has efficiencies of its own
} ScalingCulprit;

// Of the regions with POP times. One that is nearly the whole run says nothing.
static ScalingCulprit worst_marked(const Inquiry *inquiry, const ScalePoint *base) {
    const char *name = pop_times_figure_name(POP_RUNTIME);
    const FigureList before = base->repeats[base->repeat_count - 1].figures,
                     now = read_figures(inquiry->aside->store, inquiry->aside->arena, inquiry->run->id);
    ScalingCulprit worst = {0};
    for (size_t i = 0; i < now.count; i++) {
        const Figure *figure = &now.items[i];
        if (!text_equal(figure->name, name) || text_equal(figure->region, REGION_ALL))
            continue;
        const Figure *then = read_find_figure(&before, figure->region, name);
        const double lost_s = then ? figure->value - then->value * ideal_scale(base, inquiry->point) : 0;
        if (lost_s > worst.lost_s && figure->value < 0.95 * inquiry->own_runtime)
            worst = (ScalingCulprit){figure->region, lost_s, true};
    }
    return worst;
}

static ScalingCulprit worst_function(Inquiry *inquiry, const ScalePoint *base) {
    const PathTimes *now = inquiry->paths, *then = now ? path_times_read(inquiry->aside, &base->run) : NULL;
    if (!then)
        return (ScalingCulprit){0};
    Arena *arena = inquiry->aside->arena;
    Names names = {0};
    double *before = ARENA_NEW(arena, double, then->profile->entries.count);
    for (size_t i = 0; i < then->profile->entries.count; i++)
        before[names_add(&names, arena, then->profile->entries.items[i].region->name)] +=
            fmax(then->time.by_entry[i], 0);
    ScalingCulprit worst = {0};
    for (size_t i = 0; i < now->profile->entries.count; i++) {
        const ProfileEntry *entry = &now->profile->entries.items[i];
        const size_t match = names_find(&names, entry->region->name);
        const double mean_before = match == NO_INDEX ? 0 : before[match] / base->workers;
        const double lost_s =
            now->time.by_entry[i] / inquiry->point->workers - mean_before * ideal_scale(base, inquiry->point);
        if (lost_s > worst.lost_s && entry->class.use != USE_OUTSIDE)
            worst = (ScalingCulprit){rule_region_name(inquiry, i), lost_s, false};
    }
    return worst;
}

static const char *evidence_of(const Inquiry *inquiry, const ScalePoint *base, PopFactor factor) {
    const ScalePoint *point = inquiry->point;
    Buffer text = {0};
    buffer_format(&text, "From %s to %s the runtime goes from %s to %s, where %s would be ideal.", base->title,
                  point->title, number_seconds(base->speedup.runtime.median).text,
                  number_seconds(point->speedup.runtime.median).text,
                  number_seconds(point->speedup.ideal_runtime).text);
    if (factor != POP_FACTOR_COUNT)
        buffer_format(&text, " %s falls from %s to %s: %s.", pop_definition(factor)->title,
                      number_percent(factor_before(base, factor)).text, number_percent(point->factors.of[factor]).text,
                      wording_loss(point, factor));
    if (point->series->looks_weak)
        buffer_add(&text, " A worker's work hardly shrinks: if the problem grew, give --scaling weak.");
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

static RuleVerdict check(Inquiry *inquiry) {
    const ScalePoint *point = inquiry->point, *base = point->speedup.baseline;
    if (!base || base->workers >= point->workers)
        return VERDICT_LACKS_DATA;
    const double gain_s = inquiry->runtime * (1 - point->speedup.efficiency);
    if (!rule_is_worthwhile(inquiry, gain_s))
        return VERDICT_CHECKED;
    const PopFactor factor = limiting_factor(base, point);
    const double notable_s = rule_threshold(inquiry, "region") * gain_s;
    inquiry->blamed = rule_of(inquiry, factor);
    ScalingCulprit culprit = worst_marked(inquiry, base);
    if (culprit.lost_s < notable_s)
        culprit = worst_function(inquiry, base);
    const bool is_named = culprit.name && culprit.lost_s >= notable_s;
    const char *limit =
        factor == POP_FACTOR_COUNT ? "" : rule_text(inquiry, ", limited by %s", pop_definition(factor)->words);
    const char *place = is_named ? rule_text(inquiry, "; %s of the loss shows in %s",
                                             number_percent(fmin(culprit.lost_s / gain_s, 1)).text, culprit.name)
                                 : "";
    Finding *finding = rule_state(inquiry, FINDING_LOSS, "%s scaling is %s efficient at %s%s%s.",
                                  point->series->is_weak      ? "Weak"
                                  : point->series->looks_weak ? "If the problem is fixed,"
                                                              : "Strong",
                                  number_percent(point->speedup.efficiency).text, point->title, limit, place);
    finding->evidence = evidence_of(inquiry, base, factor);
    rule_bound(inquiry, finding, gain_s, POOL_ALL,
               "T - T0%s\n  T0 = %s: the runtime at %s\n  N0 = %g, N = %g: the workers",
               point->series->is_weak ? "" : " x N0 / N", number_seconds(base->speedup.runtime.median).text,
               base->title, base->workers, point->workers);
    rule_show_series(inquiry, finding, run_has(inquiry->run, POP_KINDS) ? "pop" : "scaling");
    if (is_named && culprit.is_marked)
        rule_show_option(inquiry, finding, "region", culprit.name);
    return VERDICT_CHECKED;
}

const Rule scaling_rule = {"scaling", "scaling", "two scales, as from `perfkin sweep`", check};
