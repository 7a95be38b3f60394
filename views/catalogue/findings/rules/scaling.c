// Which factor limits scaling, and in which region.
#include <math.h>

#include "base/text.h"
#include "views/catalogue/findings/spending.h"
#include "views/efficiency/wording.h"

// Twice that of other losses, since it is the sum of them all.
static const double LEAST_SHARE = 2 * RULE_LEAST_SHARE;
// A region is named if it holds this share of the loss.
static const double NOTABLE_SHARE = 0.25;
// Useful time per worker that falls less than this looks like a problem that grew.
static const double CONSTANT_WORK = 0.7;

static bool is_timed(const Point *point) {
    return point->run.status == RUN_COMPLETE && rule_runtime(point, 0) > 0 && series_workers(point) > 0;
}

// What a time of the baseline would become if scaling were perfect.
static double ideal_scale(const Point *base, const Point *point) {
    return point->series->is_weak ? 1 : series_workers(base) / series_workers(point);
}

static bool looks_weak(const Point *base, const Point *point) {
    return !point->series->is_weak && series_workers(point) >= 2 * series_workers(base) &&
           point->times.of[POP_USEFUL_AVG] > CONSTANT_WORK * base->times.of[POP_USEFUL_AVG];
}

// One worker has no losses, even where a tool leaves them unknown.
static double factor_before(const Point *base, PopFactor factor) {
    return series_workers(base) == 1 && isnan(base->factors.of[factor]) ? 1 : base->factors.of[factor];
}

// The finest factor that has fallen furthest; POP_FACTOR_COUNT if none is known to fall.
static PopFactor limiting_factor(const Point *base, const Point *point) {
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
} Culprit;

// Of the regions with POP times. One that is nearly the whole run says nothing.
static Culprit worst_marked(const Inquiry *inquiry, const Point *base) {
    const Build *build = inquiry->build;
    const char *name = pop_times_figure_name(POP_RUNTIME);
    const FigureList before = read_figures(build->store, build->arena, base->run.id),
                     now = read_figures(build->store, build->arena, inquiry->run->id);
    Culprit worst = {0};
    for (size_t i = 0; i < now.count; i++) {
        const Figure *figure = &now.items[i];
        if (!text_equal(figure->name, name) || text_equal(figure->region, REGION_ALL))
            continue;
        const Figure *then = read_find_figure(&before, figure->region, name);
        const double lost_s = then ? figure->value - then->value * ideal_scale(base, inquiry->point) : 0;
        if (lost_s > worst.lost_s && figure->value < 0.95 * inquiry->runtime)
            worst = (Culprit){figure->region, lost_s, true};
    }
    return worst;
}

static Culprit worst_function(Inquiry *inquiry, const Point *base) {
    const Spending *now = inquiry->spending, *then = now ? spending_read(inquiry, &base->run) : NULL;
    if (!then)
        return (Culprit){0};
    Arena *arena = then->build->arena;
    Names names = {0};
    double *before = ARENA_NEW(arena, double, then->profile->entries.count);
    for (size_t i = 0; i < then->profile->entries.count; i++)
        before[names_add(&names, arena, then->profile->entries.items[i].region->name)] +=
            fmax(then->time.by_entry[i], 0);
    Culprit worst = {0};
    for (size_t i = 0; i < now->profile->entries.count; i++) {
        const ProfileEntry *entry = &now->profile->entries.items[i];
        const size_t match = names_find(&names, entry->region->name);
        const double mean_before = match == NO_INDEX ? 0 : before[match] / series_workers(base);
        const double lost_s =
            now->time.by_entry[i] / series_workers(inquiry->point) - mean_before * ideal_scale(base, inquiry->point);
        if (lost_s > worst.lost_s && entry->class.use != USE_OUTSIDE)
            worst = (Culprit){spending_name(now, i), lost_s, false};
    }
    return worst;
}

static const char *evidence_of(const Inquiry *inquiry, const Point *base, PopFactor factor, double ideal_s) {
    const Point *point = inquiry->point;
    Buffer text = {0};
    buffer_format(&text, "From %s to %s the runtime goes from %s to %s, where %s would be ideal.", base->title,
                  point->title, number_seconds(rule_runtimes(inquiry, base).median).text,
                  number_seconds(inquiry->runtime).text, number_seconds(ideal_s).text);
    if (factor != POP_FACTOR_COUNT)
        buffer_format(&text, " %s falls from %s to %s: %s.", wording_title(factor),
                      number_percent(factor_before(base, factor)).text, number_percent(point->factors.of[factor]).text,
                      wording_loss(point, factor));
    if (looks_weak(base, point))
        buffer_add(&text, " A worker's work hardly shrinks: if the problem grew, give --scaling weak.");
    return buffer_into_arena(&text, inquiry->build->arena);
}

static Verdict check(Inquiry *inquiry) {
    const Point *point = inquiry->point, *base = series_baseline(inquiry->series, inquiry->series->chosen, is_timed);
    if (!base || !is_timed(point) || series_workers(base) >= series_workers(point))
        return VERDICT_LACKS_DATA;
    const double ideal_s = rule_runtimes(inquiry, base).median * ideal_scale(base, point),
                 gain_s = inquiry->runtime - ideal_s;
    if (gain_s < LEAST_SHARE * inquiry->runtime)
        return VERDICT_CHECKED;
    const PopFactor factor = limiting_factor(base, point);
    Culprit culprit = worst_marked(inquiry, base);
    if (culprit.lost_s < NOTABLE_SHARE * gain_s)
        culprit = worst_function(inquiry, base);
    const bool is_named = culprit.lost_s >= NOTABLE_SHARE * gain_s;
    const char *limit =
        factor == POP_FACTOR_COUNT ? "" : rule_text(inquiry, ", limited by %s", pop_definition(factor)->words);
    const char *place = is_named ? rule_text(inquiry, "; %s of the loss shows in %s",
                                             number_percent(fmin(culprit.lost_s / gain_s, 1)).text, culprit.name)
                                 : "";
    Finding *finding = rule_state(inquiry, FINDING_LOSS, "%s scaling is %s efficient at %s%s%s.",
                                  point->series->is_weak    ? "Weak"
                                  : looks_weak(base, point) ? "If the problem is fixed,"
                                                            : "Strong",
                                  number_percent(ideal_s / inquiry->runtime).text, point->title, limit, place);
    finding->evidence = evidence_of(inquiry, base, factor, ideal_s);
    rule_bound(inquiry, finding, gain_s, POOL_ALL,
               "T - T0%s\n  T0 = %s: the runtime at %s\n  N0 = %g, N = %g: the workers",
               point->series->is_weak ? "" : " x N0 / N", number_seconds(rule_runtimes(inquiry, base).median).text,
               base->title, series_workers(base), series_workers(point));
    rule_show_series(inquiry, finding, run_has(inquiry->run, SERIES_NEEDS) ? "pop" : "scaling");
    if (is_named && culprit.is_marked)
        rule_show_option(inquiry, finding, "region", culprit.name);
    return VERDICT_CHECKED;
}

const Rule scaling_rule = {"scaling", "scaling", "two scales, as from `perfkin sweep`", check};
