// Reasons not to trust a measurement. Most of these rules look at every scale of a series.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/studies/profile/time_account.h"
#include "analysis/studies/runtime/disturbance.h"
#include "base/number.h"
#include "base/phrase.h"
#include "base/text.h"
#include "store/datasets/log_coverage.h"
#include "views/catalogue/findings/rule.h"

enum { NAMED_MEMBERS = 4, NAMED_GROUPS = 4 };
// A shorter stay in a call cannot be told from the time since the last sign of life.
static const double BRIEF_S = 0.1;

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

static bool tells_of_trouble(const char *note) {
    return !tells_outcome(note) && !strstr(note, DISTURBANCE_SHARING);
}

// "both ranks", "rank 3" or "ranks 0, 1, 2 and 61 more".
static const char *members_of(const Inquiry *inquiry, const Endings *endings, const EndingGroup *group) {
    const char *noun = endings->is_by_thread ? "thread" : "rank";
    const size_t count = group->members.count;
    if (count == endings->member_count && (endings->is_by_thread || count == (size_t)inquiry->run->ranks))
        return count == 1   ? "it"
               : count == 2 ? rule_text(inquiry, "both %ss", noun)
                            : rule_text(inquiry, "all %zu %ss", count, noun);
    Phrase numbers = {.limit = NAMED_MEMBERS};
    for (size_t i = 0; i < count; i++)
        phrase_add(&numbers, "%d", group->members.items[i]);
    return rule_text(inquiry, "%s%s %s", noun, text_plural(count), phrase_end(&numbers, inquiry->build->arena));
}

static void add_stay(const EndingGroup *group, Buffer *out) {
    if (group->caller)
        buffer_format(out, ", called from %s", group->caller);
    if (group->longest_s < BRIEF_S)
        return;
    if (group->is_polling) {
        buffer_format(out, ", after polling in vain for up to %s", number_seconds(group->longest_s).text);
        return;
    }
    buffer_format(
        out, ", after %s",
        number_seconds(group->longest_s > 1.1 * group->shortest_s ? group->shortest_s : group->longest_s).text);
    if (group->longest_s > 1.1 * group->shortest_s)
        buffer_format(out, " to %s", number_seconds(group->longest_s).text);
    buffer_add(out, " there");
}

// "Both ranks ended inside MPI_Recv", without a full stop. NULL if there is nothing to tell.
static const char *places_of(const Inquiry *inquiry, const Endings *endings, bool has_stays) {
    if (!endings->is_cut_off)
        return NULL;
    Buffer text = {0};
    for (size_t i = 0; i < MIN_OF(endings->groups.count, (size_t)NAMED_GROUPS); i++) {
        const EndingGroup *group = &endings->groups.items[i];
        buffer_separate(&text, "; ");
        buffer_format(&text, "%s %s%s", members_of(inquiry, endings, group),
                      group->has_exited   ? "had exited"
                      : group->is_polling ? "ended in or after "
                      : *group->call      ? "ended inside "
                                          : "ended in the program's own code",
                      group->call);
        if (has_stays)
            add_stay(group, &text);
    }
    if (endings->groups.count > NAMED_GROUPS)
        buffer_format(&text, "; the rest ended in %zu other places", endings->groups.count - NAMED_GROUPS);
    char *places = buffer_into_arena(&text, inquiry->build->arena);
    places[0] = text_upper(places[0]);
    return places;
}

// "Run 3 is partial: the recording was stopped."
static const char *outcome_of(const Inquiry *inquiry, const Run *run) {
    const char *reason = find_warning(inquiry, run, tells_outcome);
    if (reason && text_starts(reason, "Partial: "))
        return rule_text(inquiry, "Run %" PRId64 " is partial%s", run->id, strchr(reason, ':'));
    return reason ? rule_text(inquiry, "Run %" PRId64 ": %s", run->id, reason)
                  : rule_text(inquiry, "Run %" PRId64 " has the status %s.", run->id, run_status_name(run->status));
}

static RuleVerdict check_unfinished(Inquiry *inquiry) {
    const ScalePoint *last = NULL;
    size_t count = 0, all = 0;
    for (const ScalePoint *point = inquiry->series->points; point < end_of(inquiry->series); point++) {
        all += point->repeat_count;
        count += point->run.status == RUN_COMPLETE ? 0 : point->repeat_count;
        last = point->run.status == RUN_COMPLETE ? last : point;
    }
    if (!last) // few files say how the program ended
        return text_equal(inquiry->run->source, "record") ? VERDICT_CHECKED : VERDICT_BESIDE_THE_POINT;
    Inquiry of_last = *inquiry;
    const Run *run = of_last.run = count == all ? inquiry->run : &last->run;
    const Endings endings = count == all ? inquiry->endings : endings_read(inquiry->aside, run);
    const char *places = places_of(&of_last, &endings, true), *outcome = outcome_of(inquiry, run);
    Finding *finding = NULL;
    if (count < all) {
        finding = rule_state(inquiry, FINDING_DOUBT, "%zu of the %zu runs did not complete, and %s left out.", count,
                             all, count == 1 ? "is" : "are");
        finding->evidence = places ? rule_text(inquiry, "%s %s.", outcome, places) : outcome;
    } else if (places) {
        finding = rule_state(inquiry, FINDING_DOUBT, "%s.", places);
        finding->evidence = rule_text(inquiry, "%s Its numbers cover only the %s until then.", outcome,
                                      number_seconds(run->wall_s).text);
        finding->lead = rule_text(inquiry, "The run broke off. %s", places_of(inquiry, &endings, false));
        finding->lead_share = INFINITY;
    } else {
        finding = rule_state(inquiry, FINDING_DOUBT, "%s.",
                             run->status == RUN_FAILED
                                 ? "The program failed, so its numbers may cover only a part of the work"
                                 : "The run is partial, so its numbers may cover only a part of the work");
        finding->evidence = outcome;
        finding->lead = run->status == RUN_FAILED ? "The program failed" : "The run is partial";
        finding->lead_share = INFINITY;
    }
    finding->formula = "It is stated for any run whose status is not complete.";
    rule_show_runs(inquiry, finding, "summary", run, 1);
    return VERDICT_CHECKED;
}

static RuleVerdict check_shared_cores(Inquiry *inquiry) {
    for (const ScalePoint *point = inquiry->series->points; point < end_of(inquiry->series); point++) {
        const char *note = disturbance_shared_cores(inquiry->aside, &point->run);
        if (!note)
            continue;
        Finding *finding =
            rule_state(inquiry, FINDING_DOUBT,
                       "Cores were shared%s, so the waiting and the losses may be the machine's, not the program's.",
                       where(inquiry, point));
        finding->evidence = rule_text(inquiry, "%s", note);
        finding->formula = "It is stated where more ranks or busy threads were confined to some CPUs than those are.";
        rule_show_runs(inquiry, finding, "summary", &point->run, 1);
        return VERDICT_CHECKED;
    }
    return text_equal(inquiry->run->source, "record") ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
}

// The shares are those of `summary`, and the first is that of the region (off CPU).
static RuleVerdict check_off_cpu(Inquiry *inquiry) {
    DisturbanceLimits limits;
    if (!inquiry->paths || !text_equal(inquiry->run->source, "record") ||
        !disturbance_limits(inquiry->aside, &limits) || !(inquiry->own_window >= limits.least_s) ||
        disturbance_shared_cores(inquiry->aside, inquiry->run))
        return VERDICT_BESIDE_THE_POINT;
    // What was measured of such a run may be a script that waits for the program, or a wait that never ended.
    if (inquiry->run->status != RUN_COMPLETE && (inquiry->is_distorted || isnan(inquiry->factors->of[POP_PARALLEL])))
        return VERDICT_BESIDE_THE_POINT;
    const double share = disturbance_off_cpu(inquiry->aside, inquiry->paths->profile, &limits);
    if (!(share >= limits.off_cpu_share))
        return isnan(share) ? VERDICT_BESIDE_THE_POINT : VERDICT_CHECKED;
    const TimeAccount account = time_account(inquiry->aside, inquiry->paths->profile);
    inquiry->taken_s = disturbance_taken(inquiry->aside, inquiry->run) * inquiry->window;
    const bool is_taken = inquiry->taken_s > 0;
    Phrase parts = {.limit = 3};
    phrase_add(&parts, "%s of the time in the program's code", number_percent(account.off_cpu).text);
    if (account.off_cpu_marked >= 0.0005)
        phrase_add(&parts, "%s inside marked regions", number_percent(account.off_cpu_marked).text);
    const bool tells_mpi = is_taken || account.off_cpu + account.off_cpu_marked < limits.off_cpu_share;
    if (tells_mpi)
        phrase_add(&parts, "%s inside MPI", number_percent(account.off_cpu_waiting).text);
    const char *when = phrase_end(&parts, inquiry->build->arena);
    Finding *finding =
        rule_state(inquiry, FINDING_DOUBT, "Threads were off the CPU%s for %s, which inflates the times.",
                   where(inquiry, inquiry->point), when);
    const double told = account.off_cpu + account.off_cpu_marked + (tells_mpi ? account.off_cpu_waiting : 0);
    finding->evidence =
        is_taken ? "Sleep and I/O in the program's code do not explain that, so other jobs may have had the cores."
                 : "Either other jobs had the cores, or the program slept or waited for files.";
    finding->lead = rule_text(inquiry, "Threads were off the CPU for %s, which casts doubt on the measurement", when);
    finding->lead_share = rule_share_of_runtime(inquiry, told * account.total_s);
    finding->formula = rule_text(inquiry, "It is stated where that share is at least %g.", limits.off_cpu_share);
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
    if (!(inquiry->window > 0))
        return VERDICT_LACKS_DATA;
    if (inquiry->run->status != RUN_COMPLETE)
        return VERDICT_BESIDE_THE_POINT;
    if (inquiry->window >= rule_threshold(inquiry, "seconds"))
        return VERDICT_CHECKED;
    Finding *finding = rule_state(inquiry, FINDING_DOUBT, "The run%s is too short to judge; give it more work.",
                                  where(inquiry, inquiry->point));
    finding->evidence = rule_text(inquiry, "%s took %s, in which start-up and a single interruption weigh heavily.",
                                  inquiry->window < 0.9 * inquiry->runtime ? "Its measured window" : "It",
                                  number_seconds(inquiry->window).text);
    finding->formula = rule_text(inquiry, "It is stated for a window below %g s.", rule_threshold(inquiry, "seconds"));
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
        if (point->logged_share > 0 && point->workers > 1 && point->run.status == RUN_COMPLETE &&
            (!worst || point->logged_share < worst->logged_share))
            worst = point;
    if (!worst || worst->logged_share >= rule_threshold(inquiry, "share"))
        return worst ? VERDICT_CHECKED : VERDICT_BESIDE_THE_POINT;
    const bool is_spread = !log_coverage_of(&worst->repeats[worst->typical - worst->runs].figures).is_only_start;
    Finding *finding =
        rule_state(inquiry, FINDING_DOUBT, "The event log covers only %s of the run%s, so who waited for whom is %s.",
                   number_percent(worst->logged_share).text, where(inquiry, worst),
                   is_spread ? "an estimate" : "known only for its start");
    finding->evidence =
        "The totals are exact. Record a shorter run or, unless a warning names another cause, raise --log-budget.";
    finding->formula = rule_text(inquiry, "It is stated where the figure " POP_LOGGED_SHARE_FIGURE " is below %g.",
                                 rule_threshold(inquiry, "share"));
    rule_show_runs(inquiry, finding, "pop", worst->runs, worst->repeat_count);
    return VERDICT_CHECKED;
}

const Rule unfinished_rule = {"unfinished", "completion", .check = check_unfinished};
const Rule shared_cores_rule = {"shared_cores", "binding to cores", "a run of `perfkin record`", check_shared_cores};
const Rule off_cpu_rule = {"off_cpu", "time on the CPU", .check = check_off_cpu};
const Rule warning_rule = {"warning", .check = check_warning};
const Rule too_short_rule = {"too_short", "length of the run", "a runtime", check_too_short};
const Rule noisy_repeats_rule = {"noisy_repeats", "noise", "repeats, as from --repeat 3", check_noisy_repeats};
const Rule cut_log_rule = {"cut_log", "event log", .check = check_cut_log};
