#include "analysis/studies/similarity/platforms.h"

#include <math.h>

#include "analysis/maths/statistics.h"
#include "base/task.h"
#include "base/text.h"

typedef struct {
    Names apps, machines;
    LIST(const Fingerprint *) prints; // those that may be joined
} PlatformRuns;

static const char *machine_of(const Fingerprint *print) {
    return *print->run->machine ? print->run->machine : "unnamed";
}

static PlatformRuns find_runs(const Analysis *analysis, const FingerprintSet *set) {
    PlatformRuns runs = {0};
    LabelList simulated = {0};
    bool has_measured = false;
    for (size_t i = 0; i < set->prints.count; i++)
        has_measured |= !set->prints.items[i].is_simulated;
    for (const Fingerprint *print = set->prints.items; print < set->prints.items + set->prints.count; print++) {
        if (has_measured && print->is_simulated) {
            ARENA_PUSH(analysis->arena, &simulated, print->run->label);
            continue;
        }
        names_add(&runs.apps, analysis->arena, print->run->app);
        names_add(&runs.machines, analysis->arena, machine_of(print));
        ARENA_PUSH(analysis->arena, &runs.prints, print);
    }
    labels_note(analysis, "Left out as simulated", &simulated);
    return runs;
}

// A row of machines for each application.
static PlatformMean *fill_grid(const Analysis *analysis, const PlatformRuns *runs) {
    const size_t width = runs->machines.count;
    PlatformMean *grid = ARENA_NEW(analysis->arena, PlatformMean, (runs->apps.count * width));
    LabelList older = {0};
    for (size_t i = 0; i < runs->prints.count; i++) {
        const Fingerprint *print = runs->prints.items[i];
        const size_t place =
            names_find(&runs->apps, print->run->app) * width + names_find(&runs->machines, machine_of(print));
        const Fingerprint *rival = grid[place].print;
        if (!rival || fingerprint_newest_id(print) > fingerprint_newest_id(rival))
            grid[place] = (PlatformMean){print->run->app, machine_of(print), print};
        if (rival)
            ARENA_PUSH(analysis->arena, &older, (grid[place].print == print ? rival : print)->run->label);
    }
    labels_note(analysis, "Left out for a newer run of the application on that machine", &older);
    return grid;
}

static bool keep_complete_apps(const Analysis *analysis, const PlatformRuns *runs, PlatformStudy *study) {
    PlatformMean *grid = fill_grid(analysis, runs);
    const size_t width = runs->machines.count;
    LabelList incomplete = {0};
    for (size_t i = 0; i < runs->apps.count; i++) {
        LabelList missing = {0};
        for (size_t j = 0; j < width; j++)
            if (!grid[i * width + j].print)
                ARENA_PUSH(analysis->arena, &missing, runs->machines.items[j]);
        if (missing.count == 0) {
            ARENA_PUSH(analysis->arena, &study->apps, (JoinedApp){runs->apps.items[i], grid + i * width});
            continue;
        }
        ARENA_PUSH(analysis->arena, &incomplete,
                   arena_format(analysis->arena, "%s (not on %s)", runs->apps.items[i],
                                labels_phrase(&missing, 2, analysis->arena)));
    }
    labels_note(analysis, "Left out, being missing on a machine", &incomplete);
    if (study->apps.count >= 2)
        return true;
    return error_set(analysis->error, "fewer than two applications have a fingerprint on every machine in scope; %s%s",
                     incomplete.count ? "narrow it with machine=NAME, or add " : "record or import more",
                     labels_phrase(&incomplete, 3, analysis->arena));
}

static bool is_counted(const PlatformStudy *study, size_t machine, size_t event) {
    for (size_t i = 0; i < study->apps.count; i++)
        if (!isnan(study->apps.items[i].on[machine].print->rates[event]))
            return true;
    return false;
}

static void concatenate(PlatformStudy *study, AngleColumns group, Arena *arena) {
    const size_t most = study->machines.count * group.count;
    size_t *events = ARENA_NEW(arena, size_t, most), *places = ARENA_NEW(arena, size_t, most), length = 0;
    for (size_t machine = 0; machine < study->machines.count; machine++) {
        const size_t start = length;
        for (size_t i = 0; i < group.count; i++) {
            if (!is_counted(study, machine, group.items[i]))
                continue;
            events[length] = group.items[i];
            places[length] = length;
            length++;
        }
        study->machines.items[machine].columns = (AngleColumns){places + start, length - start};
    }
    study->columns = (AngleColumns){places, length};
    for (JoinedApp *app = study->apps.items; app < study->apps.items + study->apps.count; app++) {
        app->rates = ARENA_NEW(arena, double, length);
        for (size_t machine = 0, place = 0; machine < study->machines.count; machine++)
            for (size_t i = 0; i < study->machines.items[machine].columns.count; i++, place++)
                app->rates[place] = app->on[machine].print->rates[events[place]];
    }
}

// Scaling a whole vector changes no angle, but scaling one machine's part does.
static void note_divisors(const Analysis *analysis, const PlatformStudy *study) {
    const char *first = study->apps.items[0].on[0].print->per;
    for (size_t i = 0; study->machines.count > 1 && i < study->apps.count; i++)
        for (size_t j = 0; j < study->machines.count; j++)
            if (!text_equal(study->apps.items[i].on[j].print->per, first))
                analysis_caveat(analysis, "The runs have different divisors, so the machines' weights are arbitrary.");
}

Angle platforms_angle(const PlatformStudy *study, size_t left, size_t right, size_t machine) {
    return angle_between(study->apps.items[left].rates, study->apps.items[right].rates,
                         machine == NO_INDEX ? study->columns : study->machines.items[machine].columns);
}

// Each application's mean angle to all others.
static double *mean_angles(const Analysis *analysis, const PlatformStudy *study, size_t machine) {
    const size_t count = study->apps.count;
    double *means = ARENA_NEW(analysis->arena, double, count);
    size_t *terms = ARENA_NEW(analysis->arena, size_t, count), unknown = 0;
    ThinCount thin = {0};
    for (size_t i = 0; i < count && task_progress("comparing runs", (double)i / (double)count); i++) {
        for (size_t j = i + 1; j < count; j++) {
            const Angle angle = platforms_angle(study, i, j, machine);
            const double degrees = angle.degrees;
            comparison_count_thin(&thin, &angle);
            unknown += isnan(degrees) ? 1 : 0;
            if (isnan(degrees))
                continue;
            means[i] += degrees;
            means[j] += degrees;
            terms[i]++;
            terms[j]++;
        }
        means[i] = terms[i] ? means[i] / (double)terms[i] : (double)NAN;
    }
    if (machine == NO_INDEX)
        comparison_note_thin(analysis, thin);
    else if (unknown)
        analysis_caveat(analysis, "On %s, the means leave out %zu pair%s without an angle.",
                        study->machines.items[machine].name, unknown, text_plural(unknown));
    return means;
}

static double weight_of(const PlatformStudy *study, size_t machine) {
    const AngleColumns part = study->machines.items[machine].columns;
    double sum = 0;
    size_t terms = 0;
    for (size_t i = 0; i < study->apps.count; i++) {
        const double *rates = study->apps.items[i].rates, norm = platforms_angle(study, i, i, NO_INDEX).left_norm;
        terms += norm > 0;
        for (size_t j = 0; norm > 0 && j < part.count; j++)
            sum += isnan(rates[part.items[j]]) ? 0 : pow(rates[part.items[j]] / norm, 2);
    }
    return terms ? sum / (double)terms : (double)NAN;
}

static void compare_machine(const Analysis *analysis, const PlatformStudy *study, size_t index, const double *joined) {
    const double *means = mean_angles(analysis, study, index);
    double total = 0, sizes = 0, terms = 0;
    for (size_t i = 0; i < study->apps.count; i++) {
        PlatformMean *on = &study->apps.items[i].on[index];
        on->mean = means[i];
        on->joined_mean = joined[i];
        on->difference = means[i] > 0 ? (joined[i] - means[i]) / means[i] : (double)NAN;
        if (isnan(on->difference))
            continue;
        total += on->difference;
        sizes += fabs(on->difference);
        terms++;
    }
    JoinedMachine *machine = &study->machines.items[index];
    machine->weight = weight_of(study, index);
    machine->total = terms > 0 ? total : (double)NAN;
    machine->mean_size = terms > 0 ? sizes / terms : (double)NAN;
}

bool platforms_study(const Analysis *analysis, const FingerprintSet *set, PlatformStudy *study) {
    const PlatformRuns runs = find_runs(analysis, set);
    *study = (PlatformStudy){set, .leader = NO_INDEX};
    for (size_t i = 0; i < runs.machines.count; i++)
        ARENA_PUSH(analysis->arena, &study->machines, (JoinedMachine){runs.machines.items[i]});
    if (!fingerprint_check_count(analysis, runs.prints.count) || !keep_complete_apps(analysis, &runs, study))
        return false;
    concatenate(study, set->group.columns, analysis->arena);
    note_divisors(analysis, study);
    const double *joined = mean_angles(analysis, study, NO_INDEX);
    const Statistics spread = statistics_moments(joined, study->apps.count);
    study->outlier = spread.known ? spread.highest : NO_INDEX;
    double least = INFINITY;
    for (size_t i = 0; i < study->machines.count; i++) {
        compare_machine(analysis, study, i, joined);
        study->leader = study->machines.items[i].mean_size < least ? i : study->leader;
        least = fmin(least, study->machines.items[i].mean_size);
    }
    return true;
}
