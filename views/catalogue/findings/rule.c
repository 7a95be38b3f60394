#include "views/catalogue/findings/rule.h"

#include <assert.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/studies/profile/time_account.h"
#include "base/number.h"
#include "base/text.h"
#include "views/profile_display.h"

Finding *rule_state(Inquiry *inquiry, FindingKind kind, const char *format, ...) {
    Arena *arena = inquiry->build->arena;
    va_list arguments;
    va_start(arguments, format);
    const Finding finding = {.rule = inquiry->rule->name,
                             .kind = kind,
                             .run = arena_copy(arena, inquiry->run, 1, sizeof(Run)),
                             .sentence = arena_vformat(arena, format, arguments),
                             .evidence = "",
                             .gain_s = NAN,
                             .gain_share = NAN,
                             .gain = "",
                             .formula = ""};
    va_end(arguments);
    Findings *findings = inquiry->findings;
    ARENA_PUSH(arena, &findings->found, finding);
    return &findings->found.items[findings->found.count - 1];
}

MedianRange rule_runtimes(const Inquiry *inquiry, const ScalePoint *point) {
    if (!isnan(point->speedup.runtime.median) || !isnan(point->runtime.median))
        return isnan(point->speedup.runtime.median) ? point->runtime : point->speedup.runtime;
    double *runtimes = ARENA_NEW(inquiry->build->arena, double, point->repeat_count);
    for (size_t i = 0; i < point->repeat_count; i++)
        runtimes[i] = point->runs[i].wall_s > 0 ? point->runs[i].wall_s : point->repeats[i].times.of[POP_GPU_WINDOW];
    return statistics_range(runtimes, point->repeat_count);
}

static bool names_threshold(const char *pattern) {
    const Dictionary *built_in = dictionary_built_in("findings");
    const DictionaryRule *known = NULL;
    for (size_t i = 0; (known = dictionary_rule(built_in, i)); i++)
        if (fnmatch(pattern, known->pattern, FNM_CASEFOLD) == 0)
            break;
    return known != NULL;
}

const Dictionary *rule_load_thresholds(Arena *arena, Error *error) {
    const Dictionary *thresholds = dictionary_load("findings", arena, error);
    const DictionaryRule *own = NULL;
    for (size_t i = 0; thresholds && (own = dictionary_rule(thresholds, i)) && !own->is_built_in; i++) {
        double value = NAN;
        if (number_parse(own->value, &value) && value >= 0 && names_threshold(own->pattern))
            continue;
        error_raise(error, ERROR_FAILED,
                    "%s, line %zu: '%s %s' is not a number and a threshold, such as 0.05 locks.gain; "
                    "perfkin-metrics(7) lists them",
                    own->file, own->line, own->value, own->pattern);
        return NULL;
    }
    return thresholds;
}

double rule_threshold(const Inquiry *inquiry, const char *name) {
    const char *text =
        dictionary_lookup(inquiry->thresholds, arena_format(inquiry->aside->arena, "%s.%s", inquiry->rule->name, name));
    double value = NAN;
    assert(text);
    return number_parse(text, &value) ? value : (double)NAN;
}

bool rule_is_worthwhile(const Inquiry *inquiry, double gain_s) {
    return inquiry->runtime > 0 && gain_s >= rule_threshold(inquiry, "gain") * inquiry->runtime;
}

bool rule_is_notable(const Inquiry *inquiry, double gain_s) {
    return inquiry->window > 0 && gain_s >= rule_threshold(inquiry, "gain") * inquiry->window;
}

bool rule_is_within(const Inquiry *inquiry, double loss_s, PopFactor whole) {
    const double most_s = isnan(loss_s) ? inquiry->window * (1 - inquiry->factors->of[whole]) : loss_s;
    return !isnan(most_s) && !rule_is_notable(inquiry, most_s);
}

double rule_rest_of(const Inquiry *inquiry, double loss_s, double named_s) {
    return named_s >= rule_threshold(inquiry, "explained") * loss_s ? 0 : loss_s - named_s;
}

void rule_bound(Inquiry *inquiry, Finding *finding, double gain_s, unsigned pools, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *formula = arena_vformat(inquiry->build->arena, format, arguments);
    va_end(arguments);
    finding->gain_s = fmin(gain_s, inquiry->runtime);
    finding->gain_share = finding->gain_s / inquiry->runtime;
    finding->pools = pools;
    finding->lead = inquiry->rule->cause ? inquiry->rule->cause : rule_text(inquiry, "poor %s", inquiry->rule->topic);
    finding->lead_share = finding->gain_share;
    const char *window = strstr(formula, "Tw") ? rule_text(inquiry, "\n  Tw = %s: the measured window",
                                                           number_seconds(inquiry->window).text)
                                               : "";
    finding->formula = rule_text(inquiry, "gain <= %s%s\n  T = %s: the runtime", formula, window,
                                 number_seconds(inquiry->runtime).text);
}

double rule_gain_of(const Inquiry *inquiry, const char *rule) {
    double gain_s = 0;
    for (size_t i = 0; i < inquiry->findings->found.count; i++) {
        const Finding *finding = &inquiry->findings->found.items[i];
        if (finding->run->id == inquiry->run->id && text_equal(finding->rule, rule))
            gain_s = fmax(gain_s, finding->gain_s);
    }
    return gain_s;
}

const char *rule_text(const Inquiry *inquiry, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(inquiry->build->arena, format, arguments);
    va_end(arguments);
    return text;
}

static void add_run(Arena *arena, Finding *finding, const Run *run) {
    ARENA_PUSH(arena, &finding->route, arena_format(arena, "%" PRId64, run->id));
}

void rule_show_runs(Inquiry *inquiry, Finding *finding, const char *view, const Run *runs, size_t count) {
    Arena *arena = inquiry->build->arena;
    ARENA_PUSH(arena, &finding->route, arena_text(arena, view));
    for (size_t i = 0; i < count; i++)
        add_run(arena, finding, &runs[i]);
}

void rule_show_run(Inquiry *inquiry, Finding *finding, const char *view) {
    rule_show_runs(inquiry, finding, view, finding->run, 1);
}

void rule_show_series(Inquiry *inquiry, Finding *finding, const char *view) {
    static const char *const kept[] = {"scaling", "baseline"};
    const ScalingSeries *series = inquiry->series;
    const Options *options = inquiry->build->options;
    rule_show_runs(inquiry, finding, view, NULL, 0);
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++)
        for (size_t i = 0; i < point->repeat_count; i++)
            add_run(inquiry->build->arena, finding, &point->runs[i]);
    Route target;
    route_init(&target, view_named(view));
    for (size_t i = 0; i < COUNT_OF(kept) - !series->chosen; i++)
        if (options_find(&target.options, kept[i]) && options_find(options, kept[i]) && options_given(options, kept[i]))
            rule_show_option(inquiry, finding, kept[i], options_text(options, kept[i]));
    route_free(&target);
}

void rule_show_option(Inquiry *inquiry, Finding *finding, const char *option, const char *value) {
    Arena *arena = inquiry->build->arena;
    ARENA_PUSH(arena, &finding->route, arena_format(arena, "--%s%s%s", option, value ? "=" : "", value ? value : ""));
}

const char *rule_region_name(const Inquiry *inquiry, size_t entry) {
    enum { WIDEST_NAME = 50 };
    Buffer name = {0};
    text_add_folded_name(&name, inquiry->paths->profile->entries.items[entry].region->name, WIDEST_NAME);
    return buffer_into_arena(&name, inquiry->build->arena);
}

void rule_show_region(Inquiry *inquiry, Finding *finding, size_t entry) {
    rule_show_run(inquiry, finding, "regions");
    if (entry == NO_INDEX || !run_has(inquiry->run, "spread"))
        return;
    Link link = {0};
    link_open(&link, "regions");
    profile_link_entry(inquiry->paths->profile, entry, &link);
    for (size_t i = 0; i < link.route.options.values.count; i++)
        rule_show_option(inquiry, finding, link.route.options.values.items[i].option->name,
                         link.route.options.values.items[i].text);
    link_free(&link);
}

Solo rule_find_solo(const Inquiry *inquiry, bool is_by_thread) {
    static const double LEAST_PATH = 0.005; // of the window: shorter call paths are not read
    if (!inquiry->paths || !run_has(inquiry->run, "spread") || rule_lacks_samples(inquiry))
        return (Solo){.top = NO_INDEX};
    return solo_find(
        inquiry->aside, inquiry->paths,
        (SoloChoice){is_by_thread, rule_is_code, rule_threshold(inquiry, "alone"), LEAST_PATH * inquiry->own_window});
}

static bool is_unsampled(const ProfileEntry *entry) {
    return text_equal(entry->region->name, "(not sampled)");
}

bool rule_is_code(const ProfileEntry *entry) {
    return entry->class.use == USE_USEFUL && !text_equal(entry->class.group, "idle") &&
           !text_equal(entry->class.group, "measurement") && !text_equal(entry->region->role, CLASSIFY_ROLE_UNLISTED) &&
           !is_unsampled(entry);
}

bool rule_lacks_samples(const Inquiry *inquiry) {
    static const double LEAST_S = 0.2, MOST_LOST = 0.25;
    const double code_s = path_times_in(inquiry->paths, rule_is_code).total;
    return text_equal(inquiry->run->source, "record") &&
           (code_s < LEAST_S || path_times_in(inquiry->paths, is_unsampled).total > MOST_LOST * code_s);
}

static bool is_unnamed(const ProfileEntry *entry) {
    return text_starts(entry->region->name, RULE_UNNAMED);
}

RuleVerdict rule_without_solo(Inquiry *inquiry) {
    const bool is_stripped =
        path_times_in(inquiry->paths, is_unnamed).total > path_times_in(inquiry->paths, rule_is_code).total / 2;
    inquiry->lack = is_stripped ? "a program that is not stripped of its symbols" : RULE_MORE_SAMPLES;
    return is_stripped || rule_lacks_samples(inquiry) ? VERDICT_LACKS_DATA : VERDICT_CHECKED;
}

static bool seems_useful(const ProfileEntry *entry) {
    return rule_is_code(entry) || is_unsampled(entry) || time_account_is_off_cpu(entry);
}

// What was found to be spinning is missing from the useful time. What may be is the unseen waiting that was no sleep.
double rule_spinning(const Inquiry *inquiry) {
    const ScalePoint *point = inquiry->point;
    if (!inquiry->paths || !text_equal(inquiry->run->source, "record") || !(point->workers > 1))
        return 0;
    const double *phases = point->phases.seconds;
    const double around_s = fmax(phases[PHASE_BEFORE], 0) + fmax(phases[PHASE_AFTER], 0);
    const double useful_s = point->repeats[point->typical - point->runs].times.of[POP_USEFUL_AVG] * point->workers;
    const double off_s = path_times_in(inquiry->paths, time_account_is_off_cpu).total;
    const double seeming_s = path_times_in(inquiry->paths, seems_useful).total - around_s * inquiry->run->ranks;
    return fmax(seeming_s - useful_s, 0) + fmax(point->unseen_wait_s * point->workers - off_s, 0);
}

bool rule_has_ranks(const Inquiry *inquiry) {
    const Run *run = inquiry->run;
    return run->ranks > 1 || (!run->ranks && run->threads <= 1 && !isnan(inquiry->factors->of[POP_LOAD_BALANCE]));
}

double rule_share_of_runtime(const Inquiry *inquiry, double total_s) {
    return inquiry->runtime > 0 ? fmin(total_s / fmax(inquiry->point->workers, 1) / inquiry->runtime, 1) : 0;
}

double rule_threads(const Inquiry *inquiry) {
    return fmax(inquiry->point->workers / MAX_OF(inquiry->run->ranks, 1), 1);
}

double rule_factor(const Inquiry *inquiry, PopFactor whole, PopFactor parallel) {
    const double part = inquiry->factors->of[pop_part(whole, parallel)];
    const bool is_alone = parallel == POP_MPI_PARALLEL ? rule_threads(inquiry) == 1 : inquiry->run->ranks == 1;
    return isnan(part) && is_alone ? inquiry->factors->of[whole] : part;
}
