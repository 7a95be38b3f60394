#include "views/catalogue/findings/findings.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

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
static const double TRIFLE = 0.01; // of the runtime
// A run has hung if a call that never returned took this share of its window.
static const double HUNG_SHARE = 0.1;
// The last sign of life of a killed process may be a tenth of a second old, which in a shorter window looks like a
// loss.
static const double LEAST_CUT_WINDOW_S = 2;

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

// An older perfkin kept no open calls, but the log of such a run ends where they began.
static bool is_distorted(const Inquiry *inquiry) {
    if (inquiry->run->status == RUN_COMPLETE)
        return false;
    if (inquiry->endings.is_cut_off && inquiry->own_window < LEAST_CUT_WINDOW_S)
        return true;
    return inquiry->endings.groups.count ? inquiry->endings.open_s >= HUNG_SHARE * inquiry->own_window
                                         : inquiry->point->logged_share < 1 - HUNG_SHARE;
}

static void turn_to(Inquiry *inquiry, const ScalingSeries *series) {
    const ScalePoint *point = subject_of(series);
    Run *run = arena_copy(inquiry->build->arena, point->typical, 1, sizeof *run);
    run->label = point->run.label;
    inquiry->series = series;
    inquiry->point = point;
    inquiry->run = run;
    inquiry->factors = &point->factors;
    inquiry->runtime = fmax(rule_runtimes(inquiry, point).median, point->runtime.median);
    inquiry->window = isnan(point->runtime.median) ? inquiry->runtime : point->runtime.median;
    const double own_window = point->repeats[point->typical - point->runs].times.of[POP_RUNTIME];
    inquiry->own_window = isnan(own_window) ? inquiry->window : own_window;
    inquiry->endings = endings_read(inquiry->aside, run);
    inquiry->is_distorted = is_distorted(inquiry);
    inquiry->blamed = NULL;
    inquiry->taken_s = 0;
}

typedef struct {
    bool is_checked, has_found;
    const char *lack; // in some series
} Coverage;

// Much of a tiny window is not fine, but nothing to win either.
static bool drop_trifles(Findings *findings, size_t first) {
    const size_t count = findings->found.count;
    findings->found.count = first;
    for (size_t i = first; i < count; i++)
        if (!(findings->found.items[i].gain_share < TRIFLE))
            findings->found.items[findings->found.count++] = findings->found.items[i];
    return findings->found.count < count;
}

static RuleVerdict apply(Inquiry *inquiry) {
    const Rule *rule = inquiry->rule;
    const size_t before = inquiry->findings->found.count;
    inquiry->lack = rule->lack;
    const RuleVerdict verdict = rule->check(inquiry);
    if (drop_trifles(inquiry->findings, before) && !inquiry->is_distorted)
        return VERDICT_BESIDE_THE_POINT;
    if (!rule->rests_on_waits || verdict == VERDICT_BESIDE_THE_POINT)
        return verdict;
    if (inquiry->is_distorted) {
        inquiry->findings->found.count = before;
        inquiry->lack = "a run that does not break off so soon, or in a long wait";
        return VERDICT_LACKS_DATA;
    }
    if (verdict == VERDICT_LACKS_DATA || inquiry->findings->found.count > before ||
        !run_efficiency_misses_waiting(inquiry->point->unseen_wait_s, inquiry->window))
        return verdict;
    inquiry->lack = "sight of all waiting; see the notes";
    return VERDICT_LACKS_DATA;
}

static const Rule *rule_named(const char *name) {
    size_t i = 0;
    while (!text_equal(rules[i]->name, name))
        i++;
    return rules[i];
}

// A loss that lies in the factor that limits scaling, and is about as large as what scaling loses, is that same loss.
static void join_scaling(Inquiry *inquiry, size_t first) {
    Finding *found = inquiry->findings->found.items, *scaling = NULL, *cause = NULL;
    for (Finding *finding = found + first; finding < found + inquiry->findings->found.count; finding++) {
        const Rule *rule = rule_named(finding->rule);
        if (text_equal(rule->name, "scaling"))
            scaling = finding;
        else if (text_equal(rule->part_of ? rule->part_of : rule->name, inquiry->blamed) &&
                 (!cause || finding->gain_s > cause->gain_s))
            cause = finding;
    }
    inquiry->rule = rule_named("scaling");
    if (!scaling || !cause || rule_rest_of(inquiry, scaling->gain_s, cause->gain_s) > 0 ||
        rule_rest_of(inquiry, cause->gain_s, scaling->gain_s) > 0)
        return;
    scaling->sentence = rule_text(inquiry, "%s %s", scaling->sentence, cause->sentence);
    scaling->evidence = rule_text(inquiry, "%s %s", scaling->evidence, cause->evidence);
    scaling->lead = cause->lead;
    scaling->stands_for = cause->rule;
}

static void drop_repetitions(Findings *findings, size_t first) {
    Finding *found = findings->found.items;
    for (size_t i = findings->found.count; i-- > first;)
        for (size_t other = first; other < findings->found.count; other++)
            if (found[other].stands_for && text_equal(found[other].stands_for, found[i].rule)) {
                memmove(&found[i], &found[i + 1], (--findings->found.count - i) * sizeof *found);
                break;
            }
}

static void examine(Inquiry *inquiry, const ScalingSeries *series, Coverage *coverage) {
    Arena scratch = {0};
    inquiry->aside = analysis_aside(inquiry->build->store, &scratch);
    const size_t first = inquiry->findings->found.count;
    turn_to(inquiry, series);
    inquiry->paths = path_times_read(inquiry->aside, inquiry->run);
    for (size_t i = 0; i < COUNT_OF(rules) && !task_cancelled(); i++) {
        const size_t before = inquiry->findings->found.count;
        inquiry->rule = rules[i];
        Arena own = {0};
        inquiry->aside = analysis_aside(inquiry->build->store, &own);
        const RuleVerdict verdict = apply(inquiry);
        arena_free(&own);
        coverage[i].is_checked |= verdict == VERDICT_CHECKED;
        coverage[i].lack = verdict == VERDICT_LACKS_DATA ? inquiry->lack : coverage[i].lack;
        coverage[i].has_found |=
            inquiry->findings->found.count > before || (inquiry->blamed && text_equal(inquiry->blamed, rules[i]->name));
    }
    inquiry->aside = analysis_aside(inquiry->build->store, &scratch);
    if (inquiry->blamed)
        join_scaling(inquiry, first);
    drop_repetitions(inquiry->findings, first);
    arena_free(&scratch);
}

static void add_unchecked(Findings *findings, const char *topic, const char *lack, Arena *arena) {
    for (size_t i = 0; i < findings->unchecked.count; i++) {
        Unchecked *same = &findings->unchecked.items[i];
        if (text_equal(same->lack, lack)) {
            same->topic = arena_format(arena, "%s, %s", same->topic, topic);
            return;
        }
    }
    ARENA_PUSH(arena, &findings->unchecked, (Unchecked){topic, lack});
}

// A topic is in one of the two lists at most.
static void add_coverage(Findings *findings, const Coverage *coverage, Arena *arena) {
    Buffer passed = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const char *topic = rules[i]->topic;
        if (topic && coverage[i].lack) {
            add_unchecked(findings, topic,
                          coverage[i].is_checked ? "data that some of the runs lack" : coverage[i].lack, arena);
        } else if (topic && coverage[i].is_checked && !coverage[i].has_found) {
            buffer_separate(&passed, ", ");
            buffer_add(&passed, topic);
        }
    }
    findings->passed = buffer_into_arena(&passed, arena);
}

static int compare_findings(const void *left_finding, const void *right_finding, const void *context) {
    const Finding *left = left_finding, *right = right_finding;
    (void)context;
    if (left->kind != right->kind)
        return COMPARE(left->kind, right->kind);
    return left->kind == FINDING_LOSS ? COMPARE(right->gain_s, left->gain_s) : 0;
}

// What scaling loses may lie anywhere.
static bool overlap(const Finding *one, const Finding *other) {
    return one->pools && other->pools &&
           ((one->pools & other->pools) || text_equal(one->rule, "scaling") || text_equal(other->rule, "scaling"));
}

static void word_gain(const Findings *findings, Finding *finding, Arena *arena) {
    Buffer others = {0};
    for (size_t i = 0; i < findings->found.count; i++) {
        const Finding *other = &findings->found.items[i];
        if (other != finding && other->run->id == finding->run->id && overlap(other, finding)) {
            buffer_separate(&others, ", ");
            buffer_format(&others, "%zu", i + 1);
        }
    }
    finding->gain = arena_format(arena, "At most %s to win, %s of the runtime%s%s.",
                                 number_seconds(finding->gain_s).text, number_percent(finding->gain_share).text,
                                 others.length ? "; it overlaps with " : "", buffer_text(&others));
    buffer_free(&others);
}

static void add_losses(Buffer *text, const Finding *top, size_t count) {
    buffer_separate(text, "; ");
    buffer_format(text, "up to %s of the runtime is lost to %s", number_percent(top->gain_share).text, top->lead);
    if (count > 1)
        buffer_format(text, ", the largest of %zu losses", count);
}

// It leads with what takes the most time, which may be no loss.
static const char *headline_of(const Findings *findings, bool has_times, bool has_several, Arena *arena) {
    if (findings->found.count == 0)
        return has_times ? "Nothing stands out in what could be checked."
                         : "Nothing stands out, but there is little data to check.";
    size_t counts[FINDING_ADVICE + 1] = {0};
    const Finding *loss = NULL, *other = NULL;
    for (size_t i = 0; i < findings->found.count; i++) {
        const Finding *finding = &findings->found.items[i];
        counts[finding->kind]++;
        if (finding->kind == FINDING_LOSS)
            loss = loss ? loss : finding;
        else if (finding->lead && (!other || finding->lead_share > other->lead_share))
            other = finding;
    }
    // Of several series, the losses say more than one's hot spot.
    if (other && loss && (other->lead_share <= loss->lead_share || (has_several && other->lead_share <= 1)))
        other = NULL;
    Buffer text = {0};
    if (other)
        buffer_format(&text, "%s%s%s", has_several ? other->run->label : "", has_several ? ": " : "", other->lead);
    if (loss) {
        add_losses(&text, loss, counts[FINDING_LOSS]);
        if (has_several)
            buffer_format(&text, ", in %s", loss->run->label);
    } else if (!other || other->kind != FINDING_DOUBT) {
        buffer_separate(&text, "; ");
        buffer_add(&text, has_times ? "no loss of time stands out" : "there is little data to check for losses");
    }
    const size_t doubts = counts[FINDING_DOUBT] - (other && other->kind == FINDING_DOUBT);
    if (doubts)
        buffer_format(&text, "; there %s %zu %sreason%s to doubt the measurement", doubts == 1 ? "is" : "are", doubts,
                      doubts < counts[FINDING_DOUBT] ? "more " : "", text_plural(doubts));
    buffer_add(&text, ".");
    char *headline = buffer_into_arena(&text, arena);
    if (!other) // a function's name keeps its case
        headline[0] = text_upper(headline[0]);
    return headline;
}

static bool is_stated(const Inquiry *inquiry, size_t first, const char *caveat) {
    const Names *notes = &inquiry->build->page->notes;
    if (strstr(caveat, "Partial: ") || strstr(caveat, " is partial: ")) // the rule `unfinished` has said it
        return true;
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
        has_loss |= inquiry->findings->found.items[i].pools & POOL_ALL;
    if (rule_gain_of(inquiry, "scaling") > 0)
        scaling_note_speedups(aside, &part);
    const bool misses_waiting = run_efficiency_misses_waiting(inquiry->point->unseen_wait_s, inquiry->window);
    if ((has_loss || (misses_waiting && !inquiry->is_distorted)) && run_has(inquiry->run, POP_KINDS))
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
    findings->headline = headline_of(findings, has_times, study->series.count > 1, build->arena);
    return findings;
}
