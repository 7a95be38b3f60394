// The times behind the POP efficiencies, from the useful time of each worker and the chains of a replay.
#include "collectors/record/log/read_log.h"

PopTimes read_log_totals(const LogPlace *places, size_t count, const double *length_s, const double *useful_s,
                         bool counts_absent) {
    double workers = 0, runtime = 0, sum = 0, most = 0, rank_most_sum = 0;
    for (size_t i = 0; i < count;) {
        const size_t process = places[i].process;
        double rank_workers = 0, rank_most = 0;
        for (; i < count && places[i].process == process; i++) {
            if (!places[i].is_worker || !(counts_absent || length_s[process] > 0))
                continue;
            rank_workers++;
            sum += useful_s[i];
            rank_most = MAX_OF(rank_most, useful_s[i]);
        }
        workers += rank_workers;
        rank_most_sum += rank_workers * rank_most;
        most = MAX_OF(most, rank_most);
        runtime = MAX_OF(runtime, length_s[process]);
    }
    PopTimes times = pop_times_blank();
    times.origin = ORIGIN_MEASURED;
    if (workers > 0) {
        times.of[POP_WORKERS] = workers;
        times.of[POP_RUNTIME] = MAX_OF(runtime, most);
        times.of[POP_USEFUL_MAX] = most;
        times.of[POP_RANK_MAX_AVG] = MIN_OF(rank_most_sum / workers, most);
        times.of[POP_USEFUL_AVG] = MIN_OF(sum / workers, times.of[POP_RANK_MAX_AVG]);
    }
    return times;
}

void read_log_keep_in_order(PopTimes *times) {
    for (size_t i = POP_PROCESS_PATH; i < POP_RUNTIME; i++)
        times->of[i] = CLAMP(times->of[i], times->of[i - 1], times->of[POP_RUNTIME]);
}

PopTimes read_log_times(const Replay *replay, size_t scope_index, const LogPlace *places) {
    const ReplayScope *scope = &replay->scopes[scope_index];
    PopTimes times = read_log_totals(places, replay->location_count, scope->length_s, scope->useful_s, false);
    times.of[POP_PROCESS_PATH] = scope->chains.process_path;
    times.of[POP_IDEAL] = scope->chains.ideal;
    times.of[POP_OMP_IDEAL] = scope->chains.omp_ideal;
    read_log_keep_in_order(&times);
    return times;
}
