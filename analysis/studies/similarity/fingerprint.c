#include "analysis/studies/similarity/fingerprint.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "analysis/studies/similarity/event_groups.h"
#include "analysis/studies/similarity/magnitude.h"
#include "analysis/studies/similarity/repeats.h"
#include "base/number.h"
#include "base/parse/doubts.h"
#include "base/phrase.h"
#include "base/task.h"
#include "base/text.h"

enum { CELL_LIMIT = 250 * 1000 * 1000, LISTED_LIMIT = 4 };

// All spellings of one event.
typedef struct {
    const char *name;
    EventRole role;
    bool is_excluded;
    size_t column; // NO_INDEX until some run has a rate for it
    // The sum and the number of its values, in the pass and in the run at hand.
    double pass_sum, run_sum;
    size_t pass_terms, run_terms;
    const char *pmu; // of its first value in the pass
    size_t passes;   // while a common divisor is sought: how many passes in a row have counted it
} EventSums;

typedef struct {
    size_t total;
    const char *pmu;
} EventSpelling;

typedef struct {
    const char *typed, *pattern;
    bool is_used;
} Exclusion;

typedef struct {
    const Analysis *analysis;
    FingerprintSet *set;
    Arena scratch;
    Concepts concepts;
    Names keys, names;
    LIST(EventSums) totals;        // by key
    LIST(EventSpelling) spellings; // by name
    LIST(size_t) row_lengths;      // by fingerprint: the events known when it was made
    LIST(Exclusion) exclusions;
    // Those of the last pass. Runs that counted the same events share the pointer, and need no second look-up.
    const char *const *last_events;
    EventSpelling *last_spellings;
    LabelList simulated, as_given, per_run, per_common, undivided, unused_simulation, without;
} FingerprintLoader;

// One pass with its divisor found.
typedef struct {
    const CounterPass *pass;
    EventSpelling *spellings;
    const char *per;
    double divisor;
    size_t common; // the total that stands in for missing cycles, or NO_INDEX
    bool is_simulated, has_rates, is_dead;
} DividedPass;

static bool is_excluded(const FingerprintLoader *loader, const char *key) {
    bool matches = false;
    for (size_t i = 0; i < loader->exclusions.count; i++) {
        Exclusion *exclusion = &loader->exclusions.items[i];
        if (text_equal(exclusion->pattern, key) || fnmatch(exclusion->pattern, key, 0) == 0)
            matches = exclusion->is_used = true;
    }
    return matches;
}

static EventSpelling spelling_of(FingerprintLoader *loader, const char *name) {
    Arena *scratch = &loader->scratch;
    const size_t index = names_add(&loader->names, scratch, name);
    if (index == loader->spellings.count) {
        const EventName event = concept_normalise(name, scratch);
        const size_t total = names_add(&loader->keys, scratch, event.key);
        if (total == loader->totals.count)
            ARENA_PUSH(scratch, &loader->totals,
                       (EventSums){loader->names.items[index], concept_role(&loader->concepts, event.key),
                                   is_excluded(loader, event.key), NO_INDEX});
        ARENA_PUSH(scratch, &loader->spellings, (EventSpelling){total, event.pmu});
    }
    return loader->spellings.items[index];
}

static EventSpelling *spellings_of(FingerprintLoader *loader, const CounterPass *counted) {
    if (!loader->last_spellings || counted->events != loader->last_events) {
        loader->last_events = counted->events;
        loader->last_spellings = ARENA_NEW(&loader->scratch, EventSpelling, counted->event_count);
        for (size_t i = 0; i < counted->event_count; i++)
            loader->last_spellings[i] = spelling_of(loader, counted->events[i]);
    }
    return loader->last_spellings;
}

static EventSums *total_at(const FingerprintLoader *loader, const DividedPass *pass, size_t index) {
    return &loader->totals.items[pass->spellings[index].total];
}

static bool is_sound(double count) {
    return !isnan(count) && doubts_of(count) == DOUBT_NONE;
}

static bool is_divisor(const DividedPass *pass, const EventSums *total) {
    return total->role == (pass->is_simulated ? EVENT_INSTRUCTIONS : EVENT_CYCLES);
}

static bool is_component(const DividedPass *pass, const EventSums *total) {
    return total->role != EVENT_SOFTWARE && !total->is_excluded && !is_divisor(pass, total);
}

// Leaves each event's count in pass_sum / pass_terms. The PMUs of a hybrid processor, or the channels of a memory
// controller, each count a part, which add up; two spellings on one PMU count the same, and are averaged.
static void sum_pass(const FingerprintLoader *loader, const DividedPass *pass) {
    const CounterPass *counted = pass->pass;
    for (size_t i = 0; i < counted->event_count; i++)
        total_at(loader, pass, i)->pass_terms = 0;
    for (size_t i = 0; i < counted->event_count; i++) {
        EventSums *total = total_at(loader, pass, i);
        const char *pmu = pass->spellings[i].pmu;
        if (!is_sound(counted->counts[i]))
            continue;
        if (total->pass_terms == 0) {
            total->pass_sum = 0;
            total->pmu = pmu;
        }
        total->pass_terms += !total->pass_terms || !*pmu || !*total->pmu || text_equal(pmu, total->pmu);
        total->pass_sum += counted->counts[i];
    }
}

static double pass_count(const EventSums *total) {
    return total->pass_sum / (double)total->pass_terms;
}

// Zero is a count like any other, except where it is impossible: in a pass that counted no cycle or no instruction.
static bool is_dead_pass(const FingerprintLoader *loader, const DividedPass *pass) {
    bool has_stopped_clock = false;
    for (size_t i = 0; i < pass->pass->event_count; i++) {
        const EventSums *total = total_at(loader, pass, i);
        if (total->role == EVENT_SOFTWARE || !total->pass_terms)
            continue;
        if (total->pass_sum > 0)
            return false;
        has_stopped_clock |= total->role == EVENT_CYCLES || total->role == EVENT_INSTRUCTIONS;
    }
    return has_stopped_clock;
}

static void list_omission(const FingerprintLoader *loader, const Run *run, const DividedPass *pass, size_t index) {
    const EventSums *total = total_at(loader, pass, index);
    const double count = pass->pass->counts[index];
    const OmissionReason reason = total->role == EVENT_SOFTWARE                    ? OMITTED_SOFTWARE
                                  : total->is_excluded && !is_divisor(pass, total) ? OMITTED_EXCLUDED
                                  : doubts_of(count) == DOUBT_NEGATIVE             ? OMITTED_NEGATIVE
                                  : doubts_of(count) == DOUBT_WRAPPED              ? OMITTED_WRAPPED
                                  : pass->is_dead || !total->pass_terms            ? OMITTED_DEAD
                                                                                   : OMITTED_REASON_COUNT;
    if (reason == OMITTED_REASON_COUNT || (reason == OMITTED_DEAD && isnan(count) && total->pass_terms))
        return;
    Arena *arena = loader->analysis->arena;
    Omission *omission = omissions_add(&loader->set->omissions, arena, total->name, reason, run);
    if (omission->evidence || reason == OMITTED_SOFTWARE || reason == OMITTED_EXCLUDED)
        return;
    omission->evidence = reason != OMITTED_DEAD ? arena_text(arena, number_real(count).text)
                         : isnan(count)         ? "no count"
                                                : "the whole pass is zero";
}

static DividedPass examine_pass(FingerprintLoader *loader, const Run *run, const CounterPass *counted) {
    DividedPass pass = {counted,  spellings_of(loader, counted),      counted->per, 1,
                        NO_INDEX, counted->origin == ORIGIN_SIMULATED};
    sum_pass(loader, &pass);
    pass.is_dead = is_dead_pass(loader, &pass);
    for (size_t i = 0; i < counted->event_count; i++) {
        const EventSums *total = total_at(loader, &pass, i);
        const double count = counted->counts[i];
        const bool is_usable = is_sound(count) && !pass.is_dead;
        if (!is_usable || !is_component(&pass, total))
            list_omission(loader, run, &pass, i);
        if (!is_usable)
            continue;
        pass.has_rates |= is_component(&pass, total);
        if (is_divisor(&pass, total) && !*pass.per && count > 0) {
            pass.per = pass.is_simulated ? "instruction" : "cycle";
            pass.divisor = pass_count(total);
        }
    }
    return pass;
}

static void add_event(const FingerprintLoader *loader, size_t index) {
    Arena *arena = loader->analysis->arena;
    EventSums *total = &loader->totals.items[index];
    const char *key = loader->keys.items[index];
    LabelList paths = {0};
    for (const char *path = concept_of(&loader->concepts, key); path;
         path = concept_match(&loader->concepts, key, paths.count).path)
        ARENA_PUSH(arena, &paths, arena_text(arena, path));
    total->column = loader->set->events.count;
    ARENA_PUSH(arena, &loader->set->events,
               (FingerprintEvent){arena_text(arena, total->name), paths, concept_is_miss(&loader->concepts, key),
                                  total->role == EVENT_INSTRUCTIONS});
}

static void add_rates(const FingerprintLoader *loader, const DividedPass *pass, bool is_summed) {
    if (!is_summed)
        sum_pass(loader, pass);
    for (size_t i = 0; i < pass->pass->event_count; i++) {
        EventSums *total = total_at(loader, pass, i);
        if (!total->pass_terms || !is_component(pass, total) || pass->spellings[i].total == pass->common)
            continue;
        total->run_sum += pass_count(total) / pass->divisor;
        total->run_terms++;
        total->pass_terms = 0;
        if (total->column == NO_INDEX)
            add_event(loader, pass->spellings[i].total);
    }
}

// An event that several passes counted gets the mean of its rates.
static double *take_row(FingerprintLoader *loader) {
    const size_t length = loader->set->events.count;
    double *row = ARENA_NEW(loader->analysis->arena, double, length);
    for (size_t i = 0; i < loader->totals.count; i++) {
        EventSums *total = &loader->totals.items[i];
        if (total->column != NO_INDEX)
            row[total->column] = total->run_terms ? total->run_sum / (double)total->run_terms : (double)NAN;
        total->run_sum = 0;
        total->run_terms = 0;
    }
    ARENA_PUSH(&loader->scratch, &loader->row_lengths, length);
    return row;
}

// A run's passes can be joined only if they are on one footing. The best is measured, and has a divisor.
static int footing(const DividedPass *pass) {
    return !pass->has_rates ? 0 : 1 + (*pass->per != '\0') + 2 * !pass->is_simulated;
}

// An event that each of these passes counted above zero: the instructions if they are one, else the most frequent.
static size_t find_common_event(const FingerprintLoader *loader, DividedPass *const *passes, size_t count) {
    size_t common = NO_INDEX;
    double best = 0;
    for (size_t i = 0; i < loader->totals.count; i++)
        loader->totals.items[i].passes = 0;
    for (size_t place = 0; place < count; place++) {
        const DividedPass *pass = passes[place];
        sum_pass(loader, pass);
        for (size_t i = 0; i < pass->pass->event_count; i++) {
            EventSums *total = total_at(loader, pass, i);
            if (total->passes != place || !total->pass_terms || total->pass_sum <= 0 || total->role == EVENT_SOFTWARE)
                continue;
            const double weight = total->role == EVENT_INSTRUCTIONS ? (double)INFINITY : pass_count(total);
            if (++total->passes == count && weight > best) {
                best = weight;
                common = pass->spellings[i].total;
            }
        }
    }
    return common;
}

// Several passes without cycles, as profiles that were joined have: each is divided by what all of them counted.
static void divide_without_cycles(FingerprintLoader *loader, const Run *run, DividedPass *passes, size_t count,
                                  const DividedPass *best, Arena *arena) {
    LIST(DividedPass *) joined = {0};
    for (DividedPass *pass = passes; pass < passes + count; pass++)
        if (footing(pass) == footing(best))
            ARENA_PUSH(arena, &joined, pass);
    if (joined.count < 2)
        return;
    const size_t common = find_common_event(loader, joined.items, joined.count);
    const EventSums *total = common == NO_INDEX ? NULL : &loader->totals.items[common];
    const char *per = !total ? "run" : total->role == EVENT_INSTRUCTIONS ? "instruction" : total->name;
    for (size_t i = 0; i < joined.count; i++) {
        sum_pass(loader, joined.items[i]);
        joined.items[i]->per = per;
        joined.items[i]->common = common;
        joined.items[i]->divisor = total ? pass_count(total) : 1;
    }
    if (total)
        ARENA_PUSH(&loader->scratch, &loader->per_common,
                   arena_format(&loader->scratch, "%s by %s", run->label, total->name));
    else
        ARENA_PUSH(&loader->scratch, &loader->per_run, run->label);
}

static void join_passes(FingerprintLoader *loader, const Run *run, const DividedPass *passes, size_t count,
                        const DividedPass *best) {
    bool has_simulation = false, has_undivided = false;
    for (const DividedPass *pass = passes; pass < passes + count; pass++) {
        if (!pass->has_rates)
            continue;
        if (pass->is_simulated != best->is_simulated)
            has_simulation = true;
        else if (!text_equal(pass->per, best->per))
            has_undivided = true;
        else
            add_rates(loader, pass, count == 1); // a lone pass is still summed from examine_pass
    }
    Arena *arena = loader->analysis->arena;
    ARENA_PUSH(
        arena, &loader->set->prints,
        (Fingerprint){run, take_row(loader), arena_text(arena, best->per), best->is_simulated, .parent = NO_INDEX});
    if (has_simulation)
        ARENA_PUSH(&loader->scratch, &loader->unused_simulation, run->label);
    if (has_undivided)
        ARENA_PUSH(&loader->scratch, &loader->undivided, run->label);
    if (best->is_simulated)
        ARENA_PUSH(&loader->scratch, &loader->simulated, run->label);
    if (!*best->per)
        ARENA_PUSH(&loader->scratch, &loader->as_given, run->label);
}

static void add_run(FingerprintLoader *loader, const Run *run) {
    Arena arena = {0};
    const CounterPassList counted = read_counter_passes(loader->analysis->store, &arena, run->id);
    DividedPass *passes = ARENA_NEW(&arena, DividedPass, counted.count);
    const DividedPass *best = NULL;
    for (size_t i = 0; i < counted.count; i++) {
        passes[i] = examine_pass(loader, run, &counted.items[i]);
        if (footing(&passes[i]) > (best ? footing(best) : 0))
            best = &passes[i];
    }
    if (best && !*best->per)
        divide_without_cycles(loader, run, passes, counted.count, best, &arena);
    if (best)
        join_passes(loader, run, passes, counted.count, best);
    else
        ARENA_PUSH(&loader->scratch, &loader->without, run->label);
    arena_free(&arena);
}

// Earlier rows lack the events that later runs brought.
static void widen_rows(const FingerprintLoader *loader) {
    const size_t width = loader->set->events.count;
    for (size_t i = 0; i < loader->set->prints.count; i++) {
        Fingerprint *print = &loader->set->prints.items[i];
        const size_t length = loader->row_lengths.items[i];
        double *row = length == width ? print->rates : ARENA_NEW(loader->analysis->arena, double, width);
        for (size_t column = 0; column < width && length < width; column++)
            row[column] = column < length ? print->rates[column] : (double)NAN;
        const FingerprintRepeat itself = {print->run, row};
        print->rates = row;
        print->repeats.items = arena_copy(loader->analysis->arena, &itself, 1, sizeof itself);
        print->repeats.count = print->repeats.capacity = 1;
    }
}

static void note(const FingerprintLoader *loader, const char *text, const LabelList *labels) {
    if (labels->count)
        analysis_caveat(loader->analysis, "%s: %s.", text,
                        phrase_of_names(labels->items, labels->count, LISTED_LIMIT, loader->analysis->arena));
}

static void add_notes(const FingerprintLoader *loader) {
    const Analysis *analysis = loader->analysis;
    const size_t count = loader->row_lengths.count; // before repeats became one
    if (loader->simulated.count == count)
        analysis_caveat(analysis, "The counts are simulated, not measured on hardware.");
    else
        note(loader, "Simulated, and never compared with measured runs", &loader->simulated);
    note(loader, "No fingerprint, having no hardware event besides the divisor", &loader->without);
    omissions_add_notes(analysis, &loader->set->omissions);
    for (size_t i = 0; i < loader->exclusions.count; i++)
        if (!loader->exclusions.items[i].is_used)
            analysis_caveat(analysis, "These runs have no event '%s' to leave out.", loader->exclusions.items[i].typed);
    note(loader, "Without cycles, each pass is divided by an event that all counted", &loader->per_common);
    note(loader, "Counts are per run, undivided, since the passes have neither cycles nor an event in common",
         &loader->per_run);
    note(loader, "Passes that lack the divisor of the others are left out", &loader->undivided);
    note(loader, "Simulated passes are left out beside measured ones", &loader->unused_simulation);
    if (loader->as_given.count == count)
        analysis_caveat(analysis, "Values are taken as given: no cycle count came with them.");
    else
        note(loader, "Taken as given, since no cycle count came with them", &loader->as_given);
}

static bool parse_thresholds(const char *typed, double *limits, Arena *arena, Error *error) {
    char *rest = NULL, *word = strtok_r(arena_text(arena, typed), ", ", &rest);
    size_t count = 0;
    for (; word && count + 1 < ANGLE_BANDS; word = strtok_r(NULL, ", ", &rest), count++)
        if (!number_parse(word, &limits[count]) || limits[count] <= (count ? limits[count - 1] : 0) ||
            limits[count] > 90)
            break;
    limits[count] = INFINITY;
    return (!word && count + 1 == ANGLE_BANDS) ||
           error_usage(error, "--thresholds takes six rising angles above 0 and up to 90, such as %s, not '%s'",
                       FINGERPRINT_THRESHOLDS, typed);
}

static bool apply_request(FingerprintLoader *loader, const FingerprintRequest *request) {
    Arena *scratch = &loader->scratch;
    Error *error = loader->analysis->error;
    for (size_t i = 0; i < request->exclude.count; i++)
        ARENA_PUSH(scratch, &loader->exclusions,
                   (Exclusion){request->exclude.items[i], concept_normalise(request->exclude.items[i], scratch).key});
    const char *ratio = request->max_ratio ? request->max_ratio : FINGERPRINT_MAX_RATIO;
    if (!number_parse(ratio, &loader->set->max_ratio) || !(loader->set->max_ratio >= 1))
        return error_usage(error, "--max-ratio takes a factor of 1 or more, such as 2, not '%.200s'", ratio);
    return parse_thresholds(request->thresholds ? request->thresholds : FINGERPRINT_THRESHOLDS, loader->set->limits,
                            scratch, error) &&
           concept_load_table(&loader->concepts, request->groups_path, scratch, error);
}

static bool refuse_empty(const FingerprintLoader *loader) {
    for (size_t i = 0; i < loader->exclusions.count; i++)
        if (loader->exclusions.items[i].is_used)
            return error_set(loader->analysis->error, "--exclude leaves no event to compare; leave out fewer");
    return error_set(loader->analysis->error,
                     "no run in scope has a fingerprint, since cycles or software events alone "
                     "are none; record hardware events, or use --counters sim");
}

FingerprintSet *fingerprint_load(const Analysis *analysis, const Run *runs, size_t count, FingerprintRequest request) {
    FingerprintSet *set = ARENA_NEW(analysis->arena, FingerprintSet, 1);
    set->request = request;
    FingerprintLoader loader = {.analysis = analysis, .set = set};
    bool ok = apply_request(&loader, &request);
    for (size_t i = 0; ok && i < count; i++) {
        add_run(&loader, &runs[i]);
        ok = store_next_run(analysis->store, "reading counters", i + 1, count) || task_check(analysis->error);
        if (ok && set->events.count * count > CELL_LIMIT)
            ok = error_set(analysis->error, "%zu runs by %zu events exceed the limit of %d values; narrow the scope",
                           count, set->events.count, CELL_LIMIT);
    }
    if (ok && set->prints.count == 0)
        ok = refuse_empty(&loader);
    if (ok)
        widen_rows(&loader);
    if (ok && !request.has_repeats_apart)
        repeats_collapse(set, analysis->arena);
    if (ok)
        magnitude_prepare(set, analysis->arena);
    if (ok && request.is_scaled)
        repeats_scale(set, analysis->arena);
    if (ok && !request.is_quiet) {
        add_notes(&loader);
        analysis_note_runs(analysis, runs, count, "counters");
    }
    arena_free(&loader.scratch);
    return ok && event_groups_choose(analysis, set) ? set : NULL;
}
