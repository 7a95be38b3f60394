// Threads that wait: outside parallel regions, for locks, or for each other.
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "views/catalogue/findings/waiting.h"

// Fewer would be a helper thread on some ranks.
static bool is_threaded(const Inquiry *inquiry) {
    return rule_threads(inquiry) >= 1.5;
}

static double efficiency_of(const Inquiry *inquiry) {
    return rule_factor(inquiry, POP_PARALLEL, POP_OMP_PARALLEL);
}

// Without a critical path, a hybrid run has only the load balance of its threads.
static double loss_of(const Inquiry *inquiry) {
    const double efficiency = efficiency_of(inquiry);
    return inquiry->window *
           (1 - (isnan(efficiency) ? rule_factor(inquiry, POP_LOAD_BALANCE, POP_OMP_PARALLEL) : efficiency));
}

static bool is_in_team(const ProfileEntry *entry) {
    return !path_times_is_mpi(entry) && !text_equal(entry->region->role, "idle threads");
}

// The first thread is never idle, so the others' shortfall against it is the time outside parallel regions.
static double serial_seconds(const Inquiry *inquiry) {
    if (text_equal(inquiry->series->model, "TALP"))
        return inquiry->window * (1 - inquiry->factors->of[POP_OMP_SERIALISATION]) / (1 - 1 / rule_threads(inquiry));
    if (!inquiry->paths)
        return NAN;
    const double ranks = MAX_OF(inquiry->run->ranks, 1);
    const double first_s = inquiry->own_window - path_times_in(inquiry->paths, path_times_is_mpi).total / ranks;
    const double team_s = path_times_in(inquiry->paths, is_in_team).total / ranks;
    return fmin(first_s - (team_s - first_s) / (rule_threads(inquiry) - 1), first_s);
}

// The largest useful call path that has the time of no more than one thread a rank; NO_INDEX if none is notable.
static size_t serial_entry(const Inquiry *inquiry, double serial_s) {
    const PathTimes *paths = inquiry->paths;
    const double ranks = MAX_OF(inquiry->run->ranks, 1);
    double most = rule_threshold(inquiry, "region") * serial_s * ranks;
    size_t entry = NO_INDEX;
    for (size_t i = 0; paths && i < paths->profile->tree.nodes.count; i++) {
        const Summary *time = &paths->summaries[i];
        if (time->total > most && time->total <= 1.05 * ranks * time->maximum && path_times_is_code(paths, i) &&
            rule_is_code(profile_entry_at(paths->profile, i))) {
            most = time->total;
            entry = paths->profile->entry_of_node[i];
        }
    }
    return entry;
}

static RuleVerdict check_serial_thread(Inquiry *inquiry) {
    if (!is_threaded(inquiry))
        return VERDICT_BESIDE_THE_POINT;
    const double threads = rule_threads(inquiry), idle_s = serial_seconds(inquiry), loss_s = loss_of(inquiry);
    if (isnan(idle_s + loss_s))
        return VERDICT_LACKS_DATA;
    if (!rule_is_notable(inquiry, loss_s))
        return VERDICT_CHECKED;
    // Inside a parallel region, or without OpenMP, the others wait at a barrier and are never idle.
    const Solo solo = rule_find_solo(inquiry, true);
    const bool is_outside = !(solo.extra_s > 1.1 * idle_s);
    const double serial_s = is_outside ? idle_s : solo.extra_s;
    const double gain_s = fmin(serial_s * (1 - 1 / threads), loss_s);
    if (!rule_is_notable(inquiry, gain_s))
        return rule_without_solo(inquiry);
    const size_t entry = is_outside ? serial_entry(inquiry, serial_s) : solo.top;
    const Waiting waiting = waiting_behind(inquiry, false, gain_s);
    Finding *finding =
        rule_state(inquiry, FINDING_LOSS, "There is a serial section: one thread %s%s while the others %s.%s",
                   entry == NO_INDEX ? "works" : "runs ", entry == NO_INDEX ? "" : rule_region_name(inquiry, entry),
                   is_outside ? "are idle" : "wait", waiting_tell_when(inquiry, &waiting));
    finding->evidence = rule_text(
        inquiry, "%s of %s are %s, with %.3g threads%s.", number_seconds(is_outside ? idle_s : solo.seconds).text,
        number_seconds(inquiry->paths ? inquiry->own_window : inquiry->window).text,
        is_outside ? "outside both parallel regions and MPI" : "in code that no other thread runs", threads,
        inquiry->run->ranks > 1 ? " a rank" : "");
    rule_bound(inquiry, finding, gain_s, POOL_ALL,
               "min(S x (1 - 1 / n), L)\n  S = %s: the serial time\n  n = %.3g: the threads of a rank\n"
               "  L = %s: Tw x (1 - OpenMP parallel efficiency)",
               number_seconds(serial_s).text, threads, number_seconds(loss_s).text);
    if (inquiry->paths)
        rule_show_region(inquiry, finding, entry);
    else
        rule_show_run(inquiry, finding, "pop");
    return VERDICT_CHECKED;
}

// An sblock is the code inside the construct, not the wait for it.
static bool is_lock(const ProfileEntry *entry) {
    static const char *const names[] = {"!$omp critical",  "!$omp atomic",      "!$omp ordered",
                                        "omp_set_lock",    "omp_set_nest_lock", "pthread_mutex_lock",
                                        "pthread_rwlock_", "pthread_spin_lock"};
    const Region *region = entry->region;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_starts(region->name, names[i]))
            return !strstr(region->name, "sblock") && !strstr(region->role, "sblock");
    return false;
}

// Of each worker; NaN if unknown.
static double visits_of(const Inquiry *inquiry, size_t entry) {
    const ProfileValues visits =
        profile_values(inquiry->paths->profile, inquiry->aside->store, "visits", inquiry->aside->arena);
    return visits.by_entry[entry] > 0 ? visits.by_entry[entry] / inquiry->point->workers : (double)NAN;
}

// "once, at the start"; NULL if the waiting for the lock recurs. A few waits in one phase are one event.
static const char *once_of(const Inquiry *inquiry, size_t entry, const Waiting *waiting) {
    enum { FEW_VISITS = 20 };
    const WaitStretch when = waiting_when(inquiry, waiting);
    const double visits = visits_of(inquiry, entry);
    if (when.is_once)
        return when.words;
    if (when.is_confined && visits <= FEW_VISITS)
        return rule_text(inquiry, "once,%s", strchr(when.words, ' '));
    return visits <= 1 ? "once" : NULL;
}

static RuleVerdict check_locks(Inquiry *inquiry) {
    if (!is_threaded(inquiry))
        return VERDICT_BESIDE_THE_POINT;
    if (!inquiry->paths || isnan(inquiry->window))
        return VERDICT_LACKS_DATA;
    const TimeSpent locks = path_times_in(inquiry->paths, is_lock);
    const double mean_s = locks.total / inquiry->point->workers;
    const double loss_s = loss_of(inquiry) - rule_gain_of(inquiry, "serial_thread");
    // Threads that queue for a lock leave it one by one, and wait as long again at the next barrier.
    const double in_turn_s = inquiry->window * (1 - rule_factor(inquiry, POP_COMMUNICATION, POP_OMP_PARALLEL));
    const double cost_s = fmax(locks.longest, in_turn_s > 0 ? fmin(2 * mean_s, in_turn_s) : 0);
    const double gain_s = fmin(cost_s, fmax(loss_s, mean_s));
    inquiry->lack = RULE_SPINS;
    if (!rule_is_notable(inquiry, fmin(gain_s, 2 * mean_s)) || locks.top == NO_INDEX)
        return rule_is_notable(inquiry, rule_spinning(inquiry) / inquiry->point->workers) ? VERDICT_LACKS_DATA
                                                                                          : VERDICT_CHECKED;
    const char *name = rule_region_name(inquiry, locks.top);
    const Waiting all = waiting_behind(inquiry, false, mean_s);
    const Waiting there =
        waiting_narrowed(inquiry, &all, ASPECT_CALL, text_starts(name, "omp_set_") ? "omp lock" : name);
    const char *once = once_of(inquiry, locks.top, &there);
    Finding *finding =
        once ? rule_state(inquiry, FINDING_LOSS, "Threads wait for each other in %s. It happens %s.", name, once)
             : rule_state(inquiry, FINDING_LOSS, "Threads contend for a lock, at %s.%s", name,
                          waiting_tell_when(inquiry, &there));
    finding->evidence =
        rule_text(inquiry, "A thread spends %s of %s getting locks, %s of it there. %s", number_seconds(mean_s).text,
                  number_seconds(inquiry->own_window).text, number_percent(fmin(locks.top_total / locks.total, 1)).text,
                  once ? "As it does not recur, its share would shrink in a longer run."
                       : "Hold it for less time, or give each thread its own data.");
    rule_bound(inquiry, finding, gain_s, POOL_ALL,
               "min(C, L)\n  C = %s: the longest time of a thread getting locks, or twice the mean, for the barrier "
               "after them\n"
               "  L = %s: Tw x (1 - OpenMP parallel efficiency), less the gain of serial code",
               number_seconds(cost_s).text, number_seconds(loss_s).text);
    finding->lead = once ? "a wait that happens once" : finding->lead;
    rule_show_region(inquiry, finding, locks.top);
    return VERDICT_CHECKED;
}

static bool is_thread_runtime(const ProfileEntry *entry) {
    return text_equal(entry->class.group, "pthreads") ||
           (entry->class.use == USE_NOT_USEFUL && text_equal(entry->class.group, "openmp") && is_in_team(entry));
}

static const char *cause_of(const Inquiry *inquiry) {
    const double balance = rule_factor(inquiry, POP_LOAD_BALANCE, POP_OMP_PARALLEL);
    const double turns = rule_factor(inquiry, POP_SERIALISATION, POP_OMP_PARALLEL);
    const double runtime =
        fmin(rule_factor(inquiry, POP_TRANSFER, POP_OMP_PARALLEL), inquiry->factors->of[POP_OMP_SCHEDULING]);
    if (runtime < fmin(balance, turns))
        return "The threading runtime takes time; use fewer and larger parallel regions, or larger chunks";
    if (turns < balance)
        return "Threads wait for each other in turn";
    if (balance > rule_factor(inquiry, POP_COMMUNICATION, POP_OMP_PARALLEL) && isnan(turns))
        return "Even the busiest thread is held up, by other threads or by their runtime";
    return isnan(serial_seconds(inquiry)) ? "Threads have uneven work, or are idle in serial code"
                                          : "Threads have uneven work, and wait for the busiest";
}

static RuleVerdict check_uneven_threads(Inquiry *inquiry) {
    const double loss_s = loss_of(inquiry);
    if (!is_threaded(inquiry))
        return VERDICT_BESIDE_THE_POINT;
    const double named_s = rule_gain_of(inquiry, "serial_thread") + rule_gain_of(inquiry, "locks");
    const double gain_s = rule_rest_of(inquiry, loss_s, named_s);
    if (!rule_is_notable(inquiry, gain_s))
        return isnan(gain_s) ? VERDICT_LACKS_DATA : named_s > 0 ? VERDICT_BESIDE_THE_POINT : VERDICT_CHECKED;
    TimeSpent waits = path_times_in(inquiry->paths, is_thread_runtime);
    if (waits.total < gain_s * inquiry->point->workers / 10) // they wait elsewhere, as in a spin
        waits.top = NO_INDEX;
    const double efficiency = 1 - loss_s / inquiry->window;
    const Waiting waiting = waiting_behind(inquiry, false, loss_s);
    Finding *finding = rule_state(inquiry, FINDING_LOSS, "%s.%s", cause_of(inquiry),
                                  named_s > 0 ? "" : waiting_tell_when(inquiry, &waiting));
    const char *place =
        waits.top == NO_INDEX
            ? ""
            : rule_text(inquiry, " The longest wait is in %s, with %s a thread.", rule_region_name(inquiry, waits.top),
                        number_seconds(waits.top_total / inquiry->point->workers).text);
    const char *whole = isnan(efficiency_of(inquiry))
                            ? ""
                            : rule_text(inquiry, "parallel efficiency is %s and ", number_percent(efficiency).text);
    finding->evidence = rule_text(inquiry, "Between threads, %sload balance is %s.%s", whole,
                                  number_percent(rule_factor(inquiry, POP_LOAD_BALANCE, POP_OMP_PARALLEL)).text, place);
    rule_bound(inquiry, finding, gain_s, POOL_ALL,
               "Tw x (1 - E) - G\n  E = %s: OpenMP parallel efficiency, or its load balance if that is unknown\n"
               "  G = %s: the gains of serial code and locks",
               number_percent(efficiency).text, number_seconds(named_s).text);
    if (waits.top == NO_INDEX)
        rule_show_run(inquiry, finding, "pop");
    else
        rule_show_region(inquiry, finding, waits.top);
    return VERDICT_CHECKED;
}

const Rule serial_thread_rule = {
    "serial_thread", "serial code between threads", "time by region", check_serial_thread, "a serial section", true,
    "uneven_threads"};
const Rule locks_rule = {"locks", "locks", "time by region", check_locks, "a lock", true, "uneven_threads"};
const Rule uneven_threads_rule = {"uneven_threads",     "balance of threads", "each thread's useful time",
                                  check_uneven_threads, "threads that wait",  true};
