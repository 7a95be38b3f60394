#include <math.h>

#include "analysis/maths/statistics.h"
#include "base/text.h"
#include "views/domain/domain.h"
#include "views/widgets/prose.h"

static const double strong_correlation = 0.7, weak_correlation = 0.3;

void domain_add_rank(const Domain *domain, size_t rank, Buffer *out) {
    const LayoutTile *tile = layout_tile(&domain->layout, rank);
    buffer_format(out, "rank %zu", rank);
    if (!tile || !domain->layout.is_known)
        return;
    buffer_add(out, " (");
    layout_add_place(&domain->layout, tile, out);
    buffer_add(out, ")");
}

static const char *rank_words(const Domain *domain, size_t rank, Arena *arena) {
    Buffer text = {0};
    domain_add_rank(domain, rank, &text);
    return buffer_into_arena(&text, arena);
}

static bool are_both_stepped(const Domain *domain) {
    return domain->values.series && domain->versus.series && domain->source.steps.row_count > 1;
}

static double correlation_of(const Domain *domain, bool is_over_steps, size_t *pairs) {
    const size_t ranks = domain->source.rank_count;
    return is_over_steps ? statistics_correlation(domain->values.series, domain->versus.series,
                                                  ranks * domain->source.steps.row_count, pairs)
                         : statistics_correlation(domain->values.values, domain->versus.values, ranks, pairs);
}

static const char *subject_of(const Domain *domain, Arena *arena) {
    const RankValues *values = &domain->values;
    return arena_format(arena, "%s%s%s", values->words, *values->when ? " at " : "", values->when);
}

static const char *correlation_sentence(const Domain *domain, Arena *arena) {
    const bool is_over_steps = are_both_stepped(domain) && domain->values.row == NO_INDEX;
    const char *subject = subject_of(domain, arena), *other = domain->versus.words;
    size_t pairs = 0;
    const double r = correlation_of(domain, is_over_steps, &pairs);
    if (isnan(r))
        return arena_format(arena, "The correlation of %s with %s is undefined: %s.", subject, other,
                            pairs < STATISTICS_LEAST_PAIRS ? "fewer than three ranks have both"
                                                           : "one of them is constant");
    const char *verb = fabs(r) < weak_correlation      ? "does not follow"
                       : fabs(r) >= strong_correlation ? (r > 0 ? "follows" : "runs against")
                       : r > 0                         ? "partly follows"
                                                       : "partly runs against";
    return arena_format(arena, "Across the domain, %s %s %s: r = %.2f over %s %s.", subject, verb, other, r,
                        number_count((double)pairs).text, is_over_steps ? "values by rank and step" : "ranks");
}

static const char *journey_words(const Domain *domain, Arena *arena) {
    const HotPath *path = &domain->path;
    const Steps *steps = &domain->source.steps;
    return arena_format(arena, "moves from %s at %s to %s at %s",
                        rank_words(domain, path->spots[path->from].peak, arena), steps_label(steps, path->from, arena),
                        rank_words(domain, path->spots[path->to].peak, arena), steps_label(steps, path->to, arena));
}

static const char *spot_sentence(const Domain *domain, Arena *arena) {
    static const char *const motions[] = {[HOT_MOTION_UNKNOWN] = "",
                                          [HOT_MOTION_STAYS] = "; the steps' hot spot stays in place",
                                          [HOT_MOTION_MOVES] = "; the steps' hot spot moves",
                                          [HOT_MOTION_JUMPS] = "; the steps' hot spot jumps about, as noise would"};
    const HotSpot *spot = &domain->spot;
    const RankValues *values = &domain->values;
    const char *subject = subject_of(domain, arena), *motion = motions[domain->path.motion];
    if (domain->path.motion == HOT_MOTION_MOVES && values->row == NO_INDEX)
        return arena_format(arena, "The hot spot in %s %s.", subject, journey_words(domain, arena));
    if (spot->peak == NO_INDEX)
        return arena_format(arena, "No rank in the domain has a value of %s.", subject);
    const NumberText peak = profile_text(&values->metric, spot->height);
    const NumberText median = profile_text(&values->metric, spot->median);
    if (spot->count == 0)
        return arena_format(arena, "There is no hot spot in %s: the peak is %s, and the median %s%s.", subject,
                            peak.text, median.text, motion);
    const char *height = arena_format(arena, "%s, with %s against a median of %s%s",
                                      rank_words(domain, spot->peak, arena), peak.text, median.text, motion);
    const HotShape shape =
        domain->layout.is_known ? hot_spot_shape(&domain->layout, values->values, spot) : HOT_SHAPE_COMPACT;
    if (shape == HOT_SHAPE_BOUNDARY)
        return arena_format(arena, "In %s, %zu ranks along the domain's boundary are hot, led by %s.", subject,
                            spot->count, height);
    if (shape == HOT_SHAPE_SCATTERED)
        return arena_format(arena, "In %s, %zu scattered ranks are hot, which may follow the hardware; the peak is %s.",
                            subject, spot->count, height);
    if (spot->count > 1)
        return arena_format(arena, "The hot spot in %s covers %zu ranks and peaks at %s.", subject, spot->count,
                            height);
    return arena_format(arena, "The hot spot in %s is %s.", subject, height);
}

void domain_state_finding(Build *build, const Domain *domain) {
    page_finding(build->page, "%s",
                 domain->versus.values ? correlation_sentence(domain, build->arena)
                                       : spot_sentence(domain, build->arena));
}

static void add_selection(Prose *prose, const Domain *domain) {
    NumberText means[2];
    for (int side = 0; side < 2; side++)
        means[side] = profile_text(&domain->values.metric, rank_values_mean(&domain->values, domain->source.rank_count,
                                                                            domain->selection.is_selected, side));
    prose_add(prose, "selected", "%s: mean %s, against %s elsewhere%s",
              selection_words(&domain->selection, prose->arena), means[1].text, means[0].text,
              domain->is_strip ? ", over the whole run" : "");
}

static void link_from_facts(const void *context, Spot spot, Link *link) {
    (void)spot;
    const Domain *domain = context;
    if (!values_link(&domain->source, link))
        selection_link(&domain->selection, link, NULL, 0);
}

int domain_add_facts(Build *build, const Domain *domain) {
    Prose *prose = prose_new(build->page);
    prose->block->context = domain;
    prose->block->link = link_from_facts;
    prose_add(prose, "layout", "%s", domain->layout.source);
    if (domain->versus.values && are_both_stepped(domain)) {
        const bool is_over_steps = domain->values.row != NO_INDEX;
        size_t pairs = 0;
        prose_add(prose, "r", "%s over %s", number_fixed(correlation_of(domain, is_over_steps, &pairs), 2).text,
                  is_over_steps ? "all ranks and steps" : "the ranks' values for the whole run, which the maps show");
    }
    if (domain->selection.count)
        add_selection(prose, domain);
    return (int)prose->entries.count;
}
