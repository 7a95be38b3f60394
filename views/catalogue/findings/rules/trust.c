// Reasons not to trust a measurement. Most of these rules look at every scale of a series.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "views/catalogue/findings/rule.h"

static const ScalePoint *end_of(const ScalingSeries *series) {
    return series->points + series->count;
}

// " at 8x2" in a series of several scales.
static const char *where(const Inquiry *inquiry, const ScalePoint *point) {
    return inquiry->series->count > 1 ? rule_text(inquiry, " at %s", point->title) : "";
}

// NULL if the run has no such note among those of no topic, which are its warnings.
static const char *find_warning(const Inquiry *inquiry, const Run *run, bool (*is_wanted)(const char *)) {
    const Build *build = inquiry->build;
    const NoteList notes = run_has(run, "notes") ? read_notes(build->store, build->arena, run->id) : (NoteList){0};
    for (size_t i = 0; i < notes.count; i++)
        if (!*notes.items[i].topic && is_wanted(notes.items[i].text))
            return notes.items[i].text;
    return NULL;
}

static bool tells_outcome(const char *note) {
    return text_starts(note, "Partial: ") || text_starts(note, "The command failed");
}

static bool tells_of_sharing(const char *note) {
    return strstr(note, " share cores: ") != NULL;
}

static bool tells_of_trouble(const char *note) {
    return !tells_outcome(note) && !tells_of_sharing(note);
}

static RuleVerdict check_unfinished(Inquiry *inquiry) {
    const ScalePoint *last = NULL;
    size_t count = 0, all = 0;
    for (const ScalePoint *point = inquiry->series->points; point < end_of(inquiry->series); point++) {
        all += point->repeat_count;
        count += point->run.status == RUN_COMPLETE ? 0 : point->repeat_count;
        last = point->run.status == RUN_COMPLETE ? last : point;
    }
    if (!last)
        return VERDICT_CHECKED;
    const char *reason = find_warning(inquiry, &last->run, tells_outcome);
    Finding *finding =
        count == all ? rule_state(inquiry, FINDING_DOUBT, "%s, so its numbers may cover only a part of the work.",
                                  last->run.status == RUN_FAILED ? "The program failed" : "The run is partial")
                     : rule_state(inquiry, FINDING_DOUBT, "%zu of the %zu runs did not complete, and %s left out.",
                                  count, all, count == 1 ? "is" : "are");
    finding->evidence = reason ? rule_text(inquiry, "Run %" PRId64 ": %s", last->run.id, reason)
                               : rule_text(inquiry, "Run %" PRId64 " has the status %s.", last->run.id,
                                           run_status_name(last->run.status));
    finding->formula = "It is stated for any run whose status is not complete.";
    rule_show_runs(inquiry, finding, "summary", &last->run, 1);
    return VERDICT_CHECKED;
}

static RuleVerdict check_shared_cores(Inquiry *inquiry) {
    for (const ScalePoint *point = inquiry->series->points; point < end_of(inquiry->series); point++) {
        const char *note = find_warning(inquiry, &point->run, tells_of_sharing);
        if (!note)
            continue;
        Finding *finding =
            rule_state(inquiry, FINDING_DOUBT,
                       "Cores were shared%s, so the waiting and the losses may be the machine's, not the program's.",
                       where(inquiry, point));
        finding->evidence = note;
        finding->formula = "It is stated where more ranks or busy threads were confined to some CPUs than those are.";
        rule_show_runs(inquiry, finding, "summary", &point->run, 1);
        return VERDICT_CHECKED;
    }
    return text_equal(inquiry->run->source, "record") ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
}

static bool is_off_cpu(const ProfileEntry *entry) {
    return text_equal(entry->region->name, "(off CPU)");
}

static bool is_own_time(const ProfileEntry *entry) {
    return is_off_cpu(entry) || text_equal(entry->class.group, "user");
}

// A rank of one thread spins while it waits in MPI, so all the window that its CPU time leaves was lost too.
static double rank_off_cpu(const Inquiry *inquiry) {
    const FigureList figures = read_figures(inquiry->build->store, inquiry->build->arena, inquiry->run->id);
    const Figure *active = read_find_figure(&figures, REGION_ALL, "activity.active_threads");
    if (!active || inquiry->run->ranks < 2 || rule_threads(inquiry) > 1)
        return 0;
    return inquiry->own_runtime - active->value * inquiry->run->wall_s / inquiry->run->ranks;
}

// Marked regions hold their own time off the CPU, which is then what the samples leave of the program's time.
static RuleVerdict check_off_cpu(Inquiry *inquiry) {
    const PathTimes *paths = inquiry->paths;
    if (!paths || !text_equal(inquiry->run->source, "record") ||
        !(inquiry->own_runtime >= rule_threshold(inquiry, "seconds")) ||
        find_warning(inquiry, inquiry->run, tells_of_sharing))
        return VERDICT_BESIDE_THE_POINT;
    const ProfileValues sampled =
        profile_values(paths->profile, inquiry->aside->store, "sampled_time", inquiry->aside->arena);
    const TimeSpent off = path_times_in(paths, is_off_cpu);
    const double unsampled_s = sampled.index == NO_INDEX ? 0 : path_times_in(paths, is_own_time).total - sampled.total;
    const double own_s = fmax(off.total, unsampled_s) / fmax(inquiry->point->workers, 1);
    const double mean_s = fmin(fmax(own_s, rank_off_cpu(inquiry)), inquiry->own_runtime);
    if (mean_s < rule_threshold(inquiry, "share") * inquiry->own_runtime)
        return VERDICT_CHECKED;
    Finding *finding =
        rule_state(inquiry, FINDING_DOUBT, "Threads were off the CPU for %s of the run%s, which inflates its times.",
                   number_percent(mean_s / inquiry->own_runtime).text, where(inquiry, inquiry->point));
    finding->evidence = rule_text(inquiry,
                                  "That is %s a thread. Either other jobs had the cores, or "
                                  "the program slept or waited for files.",
                                  number_seconds(mean_s).text);
    finding->formula = rule_text(inquiry, "It is stated where the mean time off the CPU / the runtime is at least %g.",
                                 rule_threshold(inquiry, "share"));
    rule_show_run(inquiry, finding, "summary");
    return VERDICT_CHECKED;
}

static RuleVerdict check_warning(Inquiry *inquiry) {
    for (const ScalePoint *point = inquiry->series->points; point < end_of(inquiry->series); point++) {
        const char *note = find_warning(inquiry, &point->run, tells_of_trouble);
        if (note && !text_equal(point->run.source, "record")) {
            analysis_note_runs(inquiry->build->analysis, &point->run, 1, "");
        } else if (note) {
            Finding *finding =
                rule_state(inquiry, FINDING_DOUBT, "The recording%s gave a warning.", where(inquiry, point));
            finding->evidence = note;
            finding->formula = "It is stated for a warning of `perfkin record` that no other rule covers.";
            rule_show_runs(inquiry, finding, "summary", &point->run, 1);
            break;
        }
    }
    return VERDICT_CHECKED;
}

static RuleVerdict check_too_short(Inquiry *inquiry) {
    if (!(inquiry->runtime > 0))
        return VERDICT_LACKS_DATA;
    if (inquiry->runtime >= rule_threshold(inquiry, "seconds") || inquiry->run->status != RUN_COMPLETE)
        return VERDICT_CHECKED;
    Finding *finding = rule_state(inquiry, FINDING_DOUBT, "The run%s is too short to judge; give it more work.",
                                  where(inquiry, inquiry->point));
    finding->evidence = rule_text(inquiry, "It took %s, in which start-up and a single interruption weigh heavily.",
                                  number_seconds(inquiry->runtime).text);
    finding->formula = rule_text(inquiry, "It is stated for a runtime below %g s.", rule_threshold(inquiry, "seconds"));
    rule_show_run(inquiry, finding, "summary");
    return VERDICT_CHECKED;
}

static RuleVerdict check_noisy_repeats(Inquiry *inquiry) {
    const ScalePoint *worst = NULL;
    double widest = -1;
    for (const ScalePoint *point = inquiry->series->points; point < end_of(inquiry->series); point++) {
        const MedianRange spread = rule_runtimes(inquiry, point);
        const double range = (spread.high - spread.low) / spread.median;
        if (point->repeat_count > 1 && point->run.status == RUN_COMPLETE && range > widest) {
            worst = point;
            widest = range;
        }
    }
    if (!worst || widest <= rule_threshold(inquiry, "range"))
        return worst ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
    const MedianRange spread = rule_runtimes(inquiry, worst);
    Finding *finding =
        rule_state(inquiry, FINDING_DOUBT, "The repeats%s differ by %s, so a smaller gain or loss may be noise.",
                   where(inquiry, worst), number_percent(widest).text);
    finding->evidence =
        rule_text(inquiry, "%zu repeats took from %s to %s. Did they all have the same input?", worst->repeat_count,
                  number_seconds(spread.low).text, number_seconds(spread.high).text);
    finding->formula = rule_text(inquiry, "It is stated where (longest - shortest) / median runtime is above %g.",
                                 rule_threshold(inquiry, "range"));
    rule_show_runs(inquiry, finding, "runs", worst->runs, worst->repeat_count);
    return VERDICT_CHECKED;
}

static RuleVerdict check_cut_log(Inquiry *inquiry) {
    const ScalePoint *worst = NULL;
    for (const ScalePoint *point = inquiry->series->points; point < end_of(inquiry->series); point++)
        if (point->logged_share > 0 && point->workers > 1 && (!worst || point->logged_share < worst->logged_share))
            worst = point;
    if (!worst || worst->logged_share >= rule_threshold(inquiry, "share"))
        return worst ? VERDICT_CHECKED : VERDICT_BESIDE_THE_POINT;
    Finding *finding =
        rule_state(inquiry, FINDING_DOUBT,
                   "The event log covers only %s of the run%s, so who waited for whom is known only for that part.",
                   number_percent(worst->logged_share).text, where(inquiry, worst));
    finding->evidence =
        "The totals are exact. Record a shorter run or, unless a warning names another cause, raise --log-budget.";
    finding->formula = rule_text(inquiry, "It is stated where the figure " POP_LOGGED_SHARE_FIGURE " is below %g.",
                                 rule_threshold(inquiry, "share"));
    rule_show_runs(inquiry, finding, "pop", worst->runs, worst->repeat_count);
    return VERDICT_CHECKED;
}

const Rule unfinished_rule = {"unfinished", "completion", .check = check_unfinished};
const Rule shared_cores_rule = {"shared_cores", "use of cores", "a run of `perfkin record`", check_shared_cores};
const Rule off_cpu_rule = {"off_cpu", "time on the CPU", .check = check_off_cpu};
const Rule warning_rule = {"warning", .check = check_warning};
const Rule too_short_rule = {"too_short", "length of the run", "a runtime", check_too_short};
const Rule noisy_repeats_rule = {"noisy_repeats", "noise", "repeats, as from --repeat 3", check_noisy_repeats};
const Rule cut_log_rule = {"cut_log", "event log", .check = check_cut_log};
