// Time outside the measured window, which no efficiency shows.
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "views/catalogue/findings/rule.h"

// Each has a threshold in seconds too, since a launcher and MPI take a few tenths of one for any program.
static const struct {
    Phase phase;
    const char *threshold, *place, *advice;
} parts[] = {
    {PHASE_OUTSIDE, "launcher", "in the launcher and scripts", "Look at what runs before and after the program."},
    {PHASE_BEFORE, "program", "before MPI_Init", "MPI cannot share out what is done there."},
    {PHASE_INIT, "mpi", "in MPI_Init", "Look at the launcher's and the network's set-up."},
    {PHASE_FINALIZE, "mpi", "in MPI_Finalize", "Look for messages or files that are still under way."},
    {PHASE_AFTER, "program", "after MPI_Finalize", "MPI cannot share out what is done there."},
    {PHASE_COUNT, "mpi", "in start-up and shut-down", "The run does not say in which."},
};

static RuleVerdict check(Inquiry *inquiry) {
    const double *phases = inquiry->point->phases.seconds;
    const bool has_phases = !isnan(phases[PHASE_WINDOW]);
    // The end of a process that was killed is not known.
    if (inquiry->run->status != RUN_COMPLETE)
        return VERDICT_BESIDE_THE_POINT;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const double seconds = parts[i].phase < PHASE_COUNT ? phases[parts[i].phase]
                               : has_phases                 ? 0
                                                            : inquiry->runtime - inquiry->window;
        if (!(seconds >= rule_threshold(inquiry, parts[i].threshold)) || !rule_is_worthwhile(inquiry, seconds))
            continue;
        if (rule_gain_of(inquiry, "scaling") > 0 && speedup_is_lost_outside(inquiry->point) &&
            inquiry->point->speedup.worst_phase == parts[i].phase)
            continue; // that finding names it
        Finding *finding = rule_state(inquiry, FINDING_LOSS, "The run spends %s of its time %s.",
                                      number_percent(seconds / inquiry->runtime).text, parts[i].place);
        finding->evidence =
            rule_text(inquiry, "That is %s of %s; the efficiencies cover only the measured window, of %s. %s",
                      number_seconds(seconds).text, number_seconds(inquiry->runtime).text,
                      number_seconds(has_phases ? phases[PHASE_WINDOW] : inquiry->window).text, parts[i].advice);
        rule_bound(inquiry, finding, seconds, POOL_OUTSIDE << i, "the time %s = %s", parts[i].place,
                   number_seconds(seconds).text);
        finding->lead = rule_text(inquiry, "time %s", parts[i].place);
        rule_show_run(inquiry, finding, "summary");
    }
    if (text_equal(inquiry->run->source, "record"))
        inquiry->lack = "runs that this version of perfkin recorded";
    if (!has_phases)
        return rule_gain_of(inquiry, "start_up") > 0 || speedup_is_lost_outside(inquiry->point)
                   ? VERDICT_BESIDE_THE_POINT
                   : VERDICT_LACKS_DATA;
    // What is usual for a launcher, but much of a short run, is neither a loss nor fine.
    return rule_is_worthwhile(inquiry, inquiry->runtime - phases[PHASE_WINDOW] - phases[PHASE_PAUSED])
               ? VERDICT_BESIDE_THE_POINT
               : VERDICT_CHECKED;
}

const Rule start_up_rule = {"start_up", "start-up and shut-down", "a run of `perfkin record`", check};
