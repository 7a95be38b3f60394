#include "views/catalogue/findings/findings.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "views/catalogue/findings/rule.h"

#define RULE(name) extern const Rule name##_rule;
#include "views/catalogue/findings/rules/registry.def"
#undef RULE

#define RULE(name) &name##_rule,
static const Rule *const rules[] = {
#include "views/catalogue/findings/rules/registry.def"
};

// Rules read whole profiles and logs, so a scope of a whole store must not mean all of them.
enum { SERIES_LIMIT = 24 };

void findings_route(const Finding *finding, Route *route) {
    Error error;
    const bool is_valid = route_parse(route, &(Words){finding->route.items, finding->route.count}, &error);
    assert(is_valid);
    (void)is_valid;
}

static int compare_newest_first(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const Run *)right)->id, ((const Run *)left)->id);
}

static RunList newest_series(Build *build) {
    RunList runs = {arena_copy(build->arena, build->runs.items, build->runs.count, sizeof(Run))};
    memory_sort(runs.items, build->runs.count, sizeof(Run), compare_newest_first, NULL);
    Run firsts[SERIES_LIMIT];
    size_t first_count = 0;
    for (size_t i = 0; i < build->runs.count; i++) {
        size_t match = 0;
        while (match < first_count && !run_same_series(&firsts[match], &runs.items[i]))
            match++;
        if (match == SERIES_LIMIT)
            continue;
        if (match == first_count)
            firsts[first_count++] = runs.items[i];
        runs.items[runs.count++] = runs.items[i];
    }
    if (runs.count < build->runs.count)
        page_note(build->page, "Only the %d newest series were examined; give a scope for the other %zu runs.",
                  SERIES_LIMIT, build->runs.count - runs.count);
    return runs;
}

// A run that did not complete stands for its series only if none did.
static const ScalePoint *subject_of(const ScalingSeries *series) {
    const ScalePoint *largest = series->largest;
    for (size_t i = (size_t)(largest - series->points) + 1; i-- > 0;)
        if (series->points[i].run.status == RUN_COMPLETE)
            return &series->points[i];
    return largest;
}

static void turn_to(Inquiry *inquiry, const ScalingSeries *series) {
    const ScalePoint *point = subject_of(series);
    const double median = rule_runtimes(inquiry, point).median;
    size_t chosen = point->repeat_count - 1;
    for (size_t i = chosen; i-- > 0;) // of two in the middle, the newer
        if (isnan(rule_runtime(point, chosen))
                ? !isnan(rule_runtime(point, i))
                : fabs(rule_runtime(point, i) - median) < 0.999 * fabs(rule_runtime(point, chosen) - median))
            chosen = i;
    Run *run = arena_copy(inquiry->build->arena, &point->runs[chosen], 1, sizeof *run);
    run->label = point->run.label;
    inquiry->series = series;
    inquiry->point = point;
    inquiry->run = run;
    inquiry->factors = &point->factors;
    inquiry->runtime = median;
    inquiry->own_runtime = rule_runtime(point, chosen);
    inquiry->blamed = NULL;
}

typedef struct {
    bool is_checked, lacks_data, has_found;
} Coverage;

static void examine(Inquiry *inquiry, const ScalingSeries *series, Coverage *coverage) {
    Arena scratch = {0};
    inquiry->aside = analysis_aside(inquiry->build->store, &scratch);
    turn_to(inquiry, series);
    inquiry->paths = path_times_read(inquiry->aside, inquiry->run);
    for (size_t i = 0; i < COUNT_OF(rules) && !task_cancelled(); i++) {
        const size_t before = inquiry->findings->found.count;
        inquiry->rule = rules[i];
        Arena own = {0};
        inquiry->aside = analysis_aside(inquiry->build->store, &own);
        const RuleVerdict verdict = rules[i]->check(inquiry);
        arena_free(&own);
        coverage[i].is_checked |= verdict == VERDICT_CHECKED;
        coverage[i].lacks_data |= verdict == VERDICT_LACKS_DATA;
        coverage[i].has_found |=
            inquiry->findings->found.count > before || (inquiry->blamed && text_equal(inquiry->blamed, rules[i]->name));
    }
    arena_free(&scratch);
}

static void add_coverage(Findings *findings, const Coverage *coverage, Arena *arena) {
    Buffer passed = {0}, partly = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const char *topic = rules[i]->topic;
        if (coverage[i].is_checked && !coverage[i].has_found && topic) {
            buffer_separate(&passed, ", ");
            buffer_add(&passed, topic);
        }
        if (!coverage[i].lacks_data || !rules[i]->lack)
            continue;
        if (coverage[i].is_checked) {
            buffer_separate(&partly, ", ");
            buffer_add(&partly, topic);
        } else {
            ARENA_PUSH(arena, &findings->unchecked, (Unchecked){topic, rules[i]->lack});
        }
    }
    findings->passed = buffer_into_arena(&passed, arena);
    if (partly.length)
        ARENA_PUSH(arena, &findings->unchecked,
                   (Unchecked){buffer_into_arena(&partly, arena), "data that some of the runs lack"});
}

static int compare_findings(const void *left_finding, const void *right_finding, const void *context) {
    const Finding *left = left_finding, *right = right_finding;
    (void)context;
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    return left->kind == FINDING_LOSS ? COMPARE(right->gain_s, left->gain_s) : 0;
}

static void word_gain(const Findings *findings, Finding *finding, Arena *arena) {
    Buffer others = {0};
    for (size_t i = 0; i < findings->found.count; i++) {
        const Finding *other = &findings->found.items[i];
        if (other != finding && other->run->id == finding->run->id && (other->pools & finding->pools)) {
            buffer_separate(&others, ", ");
            buffer_format(&others, "%zu", i + 1);
        }
    }
    finding->gain = arena_format(arena, "At most %s to win, %s of the runtime%s%s.",
                                 number_seconds(finding->gain_s).text, number_percent(finding->gain_share).text,
                                 others.length ? "; it overlaps with " : "", buffer_text(&others));
    buffer_free(&others);
}

static const char *headline_of(const Findings *findings, bool has_times, Arena *arena) {
    size_t counts[FINDING_ADVICE + 1] = {0};
    for (size_t i = 0; i < findings->found.count; i++)
        counts[findings->found.items[i].kind]++;
    const size_t doubts = counts[FINDING_DOUBT], losses = counts[FINDING_LOSS];
    if (findings->found.count == 0)
        return has_times ? "Nothing stands out in what could be checked."
                         : "Nothing stands out, but there is little data to check.";
    Buffer text = {0};
    if (doubts)
        buffer_format(&text, "There %s %zu reason%s to doubt the measurement", doubts == 1 ? "is" : "are", doubts,
                      text_plural(doubts));
    if (losses) {
        const Finding *top = &findings->found.items[doubts];
        buffer_separate(&text, "; ");
        buffer_format(&text, "%zu %s out, %sworth up to %s of the runtime", losses,
                      losses == 1 ? "loss stands" : "losses stand", losses == 1 ? "" : "the largest ",
                      number_percent(top->gain_share).text);
    } else {
        buffer_add(&text, doubts ? "; no loss of time stands out" : "No loss of time stands out");
    }
    if (counts[FINDING_ADVICE])
        buffer_format(&text, "; %zu %s advice", counts[FINDING_ADVICE],
                      counts[FINDING_ADVICE] == 1 ? "finding is" : "findings are");
    buffer_add(&text, ".");
    return buffer_into_arena(&text, arena);
}

static bool is_stated(const Inquiry *inquiry, size_t first, const char *caveat) {
    const Names *notes = &inquiry->build->page->notes;
    for (size_t i = 0; i < notes->count; i++)
        if (text_ends(caveat, notes->items[i]))
            return true;
    for (size_t i = first; i < inquiry->findings->found.count; i++)
        if (*inquiry->findings->found.items[i].evidence &&
            text_ends(caveat, inquiry->findings->found.items[i].evidence))
            return true;
    return false;
}

// Where a loss of the present series, from the finding `first` on, rests on efficiencies, so do their caveats. What
// the page says already is not repeated.
static void gather_caveats(const Inquiry *inquiry, const ScalingStudy *study, size_t first, SharedCaveats *shared) {
    const Build *build = inquiry->build;
    const Analysis *aside = analysis_aside(build->store, build->arena);
    ScalingStudy part = scaling_of_series(study, inquiry->series, build->arena);
    part.series.items->looks_weak = false; // the finding says so
    bool has_loss = false;
    for (size_t i = first; i < inquiry->findings->found.count; i++)
        has_loss |= inquiry->findings->found.items[i].kind == FINDING_LOSS;
    if (rule_gain_of(inquiry, "scaling") > 0)
        scaling_note_speedups(aside, &part);
    if (has_loss && run_has(inquiry->run, POP_KINDS))
        scaling_note_factors(aside, &part);
    for (size_t i = 0; i < aside->caveats->count; i++) {
        const char *caveat = aside->caveats->items[i];
        if (is_stated(inquiry, first, caveat))
            continue;
        if (study->series.count > 1 && text_starts(caveat, inquiry->run->app)) // it names its runs itself
            page_note(build->page, "%s", caveat);
        else
            analysis_gather(shared, build->arena, inquiry->run->label, "%s", caveat);
    }
}

// For one series.
static void set_context(const Inquiry *inquiry) {
    Page *page = inquiry->build->page;
    const Run *run = inquiry->run;
    const char *scale = run_scale(run, &page->arena);
    if (inquiry->series->count > 1)
        page_context(page, "%s, at %s", page->context, inquiry->point->title);
    else
        page_context(page, "run %" PRId64 ": %s%s%s", run->id, run->app, *scale ? " on " : "", scale);
    if (inquiry->point->repeat_count > 1)
        page_note(page,
                  "Regions and waits are those of run %" PRId64 ", the nearest to the median runtime of %zu repeats.",
                  run->id, inquiry->point->repeat_count);
}

// Among several series, a sentence starts with the run that it is about.
static void name_subjects(Findings *findings, size_t first, Arena *arena) {
    for (Finding *finding = findings->found.items; first < findings->found.count; first++)
        finding[first].sentence = arena_format(arena, "%s: %s", finding[first].run->label, finding[first].sentence);
}

const Findings *findings_gather(Build *build) {
    Findings *findings = ARENA_NEW(build->arena, Findings, 1);
    Inquiry inquiry = {
        .build = build, .findings = findings, .thresholds = rule_load_thresholds(build->arena, build->error)};
    const ScalingStudy *study = inquiry.thresholds ? series_study(build, newest_series(build)) : NULL;
    if (!study)
        return NULL;
    bool has_times = false;
    SharedCaveats caveats = {0};
    Coverage coverage[COUNT_OF(rules)] = {0};
    for (size_t i = 0; i < study->series.count; i++) {
        const size_t before = findings->found.count;
        if (!task_progress("looking for findings", (double)i / (double)study->series.count))
            break;
        examine(&inquiry, &study->series.items[i], coverage);
        gather_caveats(&inquiry, study, before, &caveats);
        has_times |= !isnan(inquiry.factors->of[POP_PARALLEL]);
        if (study->series.count > 1)
            name_subjects(findings, before, build->arena);
        else
            set_context(&inquiry);
    }
    add_coverage(findings, coverage, build->arena);
    if (!task_check(build->error))
        return NULL;
    analysis_note_shared(build->analysis, &caveats, study->series.count);
    memory_sort(findings->found.items, findings->found.count, sizeof(Finding), compare_findings, NULL);
    for (size_t i = 0; i < findings->found.count; i++)
        if (findings->found.items[i].kind == FINDING_LOSS)
            word_gain(findings, &findings->found.items[i], build->arena);
    findings->headline = headline_of(findings, has_times, build->arena);
    return findings;
}
