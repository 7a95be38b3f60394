#include "views/similarity/fingerprint.h"

#include <fnmatch.h>
#include <math.h>

#include "base/phrase.h"
#include "base/task.h"
#include "base/text.h"
#include "views/similarity/repeats.h"

enum { CELL_LIMIT = 250 * 1000 * 1000, LISTED_LIMIT = 4 };

// A 64-bit counter that went backwards reads as at least this much.
static const double wrapped_count = 0x1p63;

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
} Tally;

typedef struct {
    size_t tally;
    const char *pmu;
} Spelling;

typedef struct {
    const char *typed, *pattern;
    bool is_used;
} Exclusion;

// What a note lists: the first few, and how many there are.
typedef struct {
    const char *first[LISTED_LIMIT];
    size_t count;
} Listing;

typedef struct {
    Build *build;
    FingerprintSet *set;
    Arena scratch;
    Concepts concepts;
    Names keys, names;
    LIST(Tally) tallies;      // by key
    LIST(Spelling) spellings; // by name
    LIST(double *) rows;      // by fingerprint, each as long as the events known when it was made
    LIST(size_t) row_lengths;
    LIST(Exclusion) exclusions;
    // Those of the last pass. Runs that counted the same events share the pointer, and need no second look-up.
    const char *const *last_events;
    Spelling *last_spellings;
    Listing simulated, as_given, per_run, per_common, undivided, unused_simulation, without;
} Loader;

// One pass with its divisor found.
typedef struct {
    const CounterPass *pass;
    Spelling *spellings;
    const char *per;
    double divisor;
    size_t common; // the tally that stands in for missing cycles, or NO_INDEX
    bool is_simulated, has_rates, is_dead;
} Pass;

static void list(Listing *listing, const char *item) {
    if (listing->count < LISTED_LIMIT)
        listing->first[listing->count] = item;
    listing->count++;
}

static bool is_excluded(const Loader *loader, const char *key) {
    bool matches = false;
    for (size_t i = 0; i < loader->exclusions.count; i++) {
        Exclusion *exclusion = &loader->exclusions.items[i];
        if (text_equal(exclusion->pattern, key) || fnmatch(exclusion->pattern, key, 0) == 0)
            matches = exclusion->is_used = true;
    }
    return matches;
}

static Spelling spelling_of(Loader *loader, const char *name) {
    Arena *scratch = &loader->scratch;
    const size_t index = names_add(&loader->names, scratch, name);
    if (index == loader->spellings.count) {
        const EventName event = concept_normalise(name, scratch);
        const size_t tally = names_add(&loader->keys, scratch, event.key);
        if (tally == loader->tallies.count)
            ARENA_PUSH(scratch, &loader->tallies,
                       (Tally){loader->names.items[index], concept_role(&loader->concepts, event.key),
                               is_excluded(loader, event.key), NO_INDEX});
        ARENA_PUSH(scratch, &loader->spellings, (Spelling){tally, event.pmu});
    }
    return loader->spellings.items[index];
}

static Spelling *spellings_of(Loader *loader, const CounterPass *counted) {
    if (!loader->last_spellings || counted->events != loader->last_events) {
        loader->last_events = counted->events;
        loader->last_spellings = ARENA_NEW(&loader->scratch, Spelling, counted->event_count);
        for (size_t i = 0; i < counted->event_count; i++)
            loader->last_spellings[i] = spelling_of(loader, counted->events[i]);
    }
    return loader->last_spellings;
}

static Tally *tally_at(const Loader *loader, const Pass *pass, size_t index) {
    return &loader->tallies.items[pass->spellings[index].tally];
}

static bool is_sound(double count) {
    return count >= 0 && count < wrapped_count;
}

static bool is_divisor(const Pass *pass, const Tally *tally) {
    return tally->role == (pass->is_simulated ? EVENT_INSTRUCTIONS : EVENT_CYCLES);
}

static bool is_component(const Pass *pass, const Tally *tally) {
    return tally->role != EVENT_SOFTWARE && !tally->is_excluded && !is_divisor(pass, tally);
}

// Leaves each event's count in pass_sum / pass_terms. The PMUs of a hybrid processor, or the channels of a memory
// controller, each count a part, which add up; two spellings on one PMU count the same, and are averaged.
static void total_pass(const Loader *loader, const Pass *pass) {
    const CounterPass *counted = pass->pass;
    for (size_t i = 0; i < counted->event_count; i++)
        tally_at(loader, pass, i)->pass_terms = 0;
    for (size_t i = 0; i < counted->event_count; i++) {
        Tally *tally = tally_at(loader, pass, i);
        const char *pmu = pass->spellings[i].pmu;
        if (!is_sound(counted->counts[i]))
            continue;
        if (tally->pass_terms == 0) {
            tally->pass_sum = 0;
            tally->pmu = pmu;
        }
        tally->pass_terms += !tally->pass_terms || !*pmu || !*tally->pmu || text_equal(pmu, tally->pmu);
        tally->pass_sum += counted->counts[i];
    }
}

static double pass_count(const Tally *tally) {
    return tally->pass_sum / (double)tally->pass_terms;
}

// Zero is a count like any other, except where it is impossible: in a pass that counted no cycle or no instruction.
static bool is_dead_pass(const Loader *loader, const Pass *pass) {
    bool has_stopped_clock = false;
    for (size_t i = 0; i < pass->pass->event_count; i++) {
        const Tally *tally = tally_at(loader, pass, i);
        if (tally->role == EVENT_SOFTWARE || !tally->pass_terms)
            continue;
        if (tally->pass_sum > 0)
            return false;
        has_stopped_clock |= tally->role == EVENT_CYCLES || tally->role == EVENT_INSTRUCTIONS;
    }
    return has_stopped_clock;
}

static void list_omission(const Loader *loader, const Run *run, const Pass *pass, size_t index) {
    const Tally *tally = tally_at(loader, pass, index);
    const double count = pass->pass->counts[index];
    const OmissionReason reason = tally->role == EVENT_SOFTWARE                    ? OMITTED_SOFTWARE
                                  : tally->is_excluded && !is_divisor(pass, tally) ? OMITTED_EXCLUDED
                                  : count < 0                                      ? OMITTED_NEGATIVE
                                  : count >= wrapped_count                         ? OMITTED_WRAPPED
                                  : pass->is_dead || !tally->pass_terms            ? OMITTED_DEAD
                                                                                   : OMITTED_REASON_COUNT;
    if (reason == OMITTED_REASON_COUNT || (reason == OMITTED_DEAD && isnan(count) && tally->pass_terms))
        return;
    Arena *arena = loader->build->arena;
    Omission *omission = omissions_add(&loader->set->omissions, arena, tally->name, reason, run);
    if (omission->evidence || reason == OMITTED_SOFTWARE || reason == OMITTED_EXCLUDED)
        return;
    omission->evidence = reason != OMITTED_DEAD ? arena_text(arena, number_real(count).text)
                         : isnan(count)         ? "no count"
                                                : "the whole pass is zero";
}

static Pass examine_pass(Loader *loader, const Run *run, const CounterPass *counted) {
    Pass pass = {counted,  spellings_of(loader, counted),      counted->per, 1,
                 NO_INDEX, counted->origin == ORIGIN_SIMULATED};
    total_pass(loader, &pass);
    pass.is_dead = is_dead_pass(loader, &pass);
    for (size_t i = 0; i < counted->event_count; i++) {
        const Tally *tally = tally_at(loader, &pass, i);
        const double count = counted->counts[i];
        const bool is_usable = is_sound(count) && !pass.is_dead;
        if (!is_usable || !is_component(&pass, tally))
            list_omission(loader, run, &pass, i);
        if (!is_usable)
            continue;
        pass.has_rates |= is_component(&pass, tally);
        if (is_divisor(&pass, tally) && !*pass.per && count > 0) {
            pass.per = pass.is_simulated ? "instruction" : "cycle";
            pass.divisor = pass_count(tally);
        }
    }
    return pass;
}

static void add_event(const Loader *loader, size_t index) {
    Arena *arena = loader->build->arena;
    Tally *tally = &loader->tallies.items[index];
    const char *key = loader->keys.items[index];
    FingerprintGroups paths = {0};
    for (const char *path = concept_of(&loader->concepts, key); path;
         path = concept_match(&loader->concepts, key, paths.count).path)
        ARENA_PUSH(arena, &paths, arena_text(arena, path));
    tally->column = loader->set->events.count;
    ARENA_PUSH(arena, &loader->set->events,
               (FingerprintEvent){arena_text(arena, tally->name), paths.count ? paths.items[0] : CONCEPT_OTHER,
                                  paths.items, paths.count});
}

static void add_rates(const Loader *loader, const Pass *pass) {
    total_pass(loader, pass);
    for (size_t i = 0; i < pass->pass->event_count; i++) {
        Tally *tally = tally_at(loader, pass, i);
        if (!tally->pass_terms || !is_component(pass, tally) || pass->spellings[i].tally == pass->common)
            continue;
        tally->run_sum += pass_count(tally) / pass->divisor;
        tally->run_terms++;
        tally->pass_terms = 0;
        if (tally->column == NO_INDEX)
            add_event(loader, pass->spellings[i].tally);
    }
}

// An event that several passes counted gets the mean of its rates.
static void add_row(Loader *loader) {
    const size_t length = loader->set->events.count;
    double *row = ARENA_NEW(loader->build->arena, double, length);
    for (size_t i = 0; i < loader->tallies.count; i++) {
        Tally *tally = &loader->tallies.items[i];
        if (tally->column != NO_INDEX)
            row[tally->column] = tally->run_terms ? tally->run_sum / (double)tally->run_terms : (double)NAN;
        tally->run_sum = 0;
        tally->run_terms = 0;
    }
    ARENA_PUSH(&loader->scratch, &loader->rows, row);
    ARENA_PUSH(&loader->scratch, &loader->row_lengths, length);
}

// A run's passes can be joined only if they are on one footing. The best is measured, and has a divisor.
static int footing(const Pass *pass) {
    return !pass->has_rates ? 0 : 1 + (*pass->per != '\0') + 2 * !pass->is_simulated;
}

// An event that each of these passes counted above zero: the instructions if they are one, else the most frequent.
static size_t find_common_event(const Loader *loader, Pass *const *passes, size_t count) {
    size_t common = NO_INDEX;
    double best = 0;
    for (size_t i = 0; i < loader->tallies.count; i++)
        loader->tallies.items[i].passes = 0;
    for (size_t place = 0; place < count; place++) {
        const Pass *pass = passes[place];
        total_pass(loader, pass);
        for (size_t i = 0; i < pass->pass->event_count; i++) {
            Tally *tally = tally_at(loader, pass, i);
            if (tally->passes != place || !tally->pass_terms || tally->pass_sum <= 0 || tally->role == EVENT_SOFTWARE)
                continue;
            const double weight = tally->role == EVENT_INSTRUCTIONS ? (double)INFINITY : pass_count(tally);
            if (++tally->passes == count && weight > best) {
                best = weight;
                common = pass->spellings[i].tally;
            }
        }
    }
    return common;
}

// Several passes without cycles, as profiles that were joined have: each is divided by what all of them counted.
static void divide_without_cycles(Loader *loader, const Run *run, Pass *passes, size_t count, const Pass *best,
                                  Arena *arena) {
    LIST(Pass *) joined = {0};
    for (Pass *pass = passes; pass < passes + count; pass++)
        if (footing(pass) == footing(best))
            ARENA_PUSH(arena, &joined, pass);
    if (joined.count < 2)
        return;
    const size_t common = find_common_event(loader, joined.items, joined.count);
    const Tally *tally = common == NO_INDEX ? NULL : &loader->tallies.items[common];
    const char *per = !tally ? "run" : tally->role == EVENT_INSTRUCTIONS ? "instruction" : tally->name;
    for (size_t i = 0; i < joined.count; i++) {
        total_pass(loader, joined.items[i]);
        joined.items[i]->per = per;
        joined.items[i]->common = common;
        joined.items[i]->divisor = tally ? pass_count(tally) : 1;
    }
    if (tally)
        list(&loader->per_common, arena_format(&loader->scratch, "%s by %s", run->label, tally->name));
    else
        list(&loader->per_run, run->label);
}

static void join_passes(Loader *loader, const Run *run, const Pass *passes, size_t count, const Pass *best) {
    bool has_simulation = false, has_undivided = false;
    for (const Pass *pass = passes; pass < passes + count; pass++) {
        if (!pass->has_rates)
            continue;
        if (pass->is_simulated != best->is_simulated)
            has_simulation = true;
        else if (!text_equal(pass->per, best->per))
            has_undivided = true;
        else
            add_rates(loader, pass);
    }
    add_row(loader);
    Arena *arena = loader->build->arena;
    ARENA_PUSH(arena, &loader->set->prints, (Fingerprint){run, NULL, arena_text(arena, best->per), best->is_simulated});
    if (has_simulation)
        list(&loader->unused_simulation, run->label);
    if (has_undivided)
        list(&loader->undivided, run->label);
    if (best->is_simulated)
        list(&loader->simulated, run->label);
    if (!*best->per)
        list(&loader->as_given, run->label);
}

static void add_run(Loader *loader, const Run *run) {
    Arena arena = {0};
    const CounterPassList counted = read_counter_passes(loader->build->store, &arena, run->id);
    Pass *passes = ARENA_NEW(&arena, Pass, counted.count);
    const Pass *best = NULL;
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
        list(&loader->without, run->label);
    arena_free(&arena);
}

// Earlier rows lack the events that later runs brought.
static void widen_rows(const Loader *loader) {
    const size_t width = loader->set->events.count;
    for (size_t i = 0; i < loader->rows.count; i++) {
        const size_t length = loader->row_lengths.items[i];
        double *row = length == width ? loader->rows.items[i] : ARENA_NEW(loader->build->arena, double, width);
        for (size_t column = 0; column < width && length < width; column++)
            row[column] = column < length ? loader->rows.items[i][column] : (double)NAN;
        Fingerprint *print = &loader->set->prints.items[i];
        const FingerprintRepeat itself = {print->run, row};
        print->rates = row;
        print->repeats.items = arena_copy(loader->build->arena, &itself, 1, sizeof itself);
        print->repeats.count = print->repeats.capacity = 1;
    }
}

static void note(const Loader *loader, const char *text, const Listing *listing) {
    if (listing->count)
        page_note(loader->build->page, "%s: %s.", text,
                  phrase_of_names(listing->first, listing->count, LISTED_LIMIT, loader->build->arena));
}

static void add_notes(const Loader *loader) {
    Page *page = loader->build->page;
    const size_t count = loader->rows.count;
    if (loader->simulated.count == count)
        page_note(page, "The counts are simulated, not measured on hardware.");
    else
        note(loader, "Simulated, and never compared with measured runs", &loader->simulated);
    note(loader, "No fingerprint, having no hardware event besides the divisor", &loader->without);
    omissions_add_notes(&loader->set->omissions, page);
    for (size_t i = 0; i < loader->exclusions.count; i++)
        if (!loader->exclusions.items[i].is_used)
            page_note(page, "These runs have no event '%s' to leave out.", loader->exclusions.items[i].typed);
    note(loader, "Without cycles, each pass is divided by an event that all counted", &loader->per_common);
    note(loader, "Counts are per run, undivided, since the passes have neither cycles nor an event in common",
         &loader->per_run);
    note(loader, "Passes that lack the divisor of the others are left out", &loader->undivided);
    note(loader, "Simulated passes are left out beside measured ones", &loader->unused_simulation);
    if (loader->as_given.count == count)
        page_note(page, "Values are taken as given: no cycle count came with them.");
    else
        note(loader, "Taken as given, since no cycle count came with them", &loader->as_given);
}

static bool apply_options(Loader *loader) {
    Build *build = loader->build;
    const char *typed = NULL;
    for (size_t i = 0; (typed = options_item(build->options, "exclude", i)); i++)
        ARENA_PUSH(&loader->scratch, &loader->exclusions,
                   (Exclusion){typed, concept_normalise(typed, &loader->scratch).key});
    loader->set->bands = settings_bands(build);
    return loader->set->bands && concept_load_table(&loader->concepts, options_text(build->options, "groups"),
                                                    &loader->scratch, build->error);
}

static bool refuse_empty(const Loader *loader) {
    for (size_t i = 0; i < loader->exclusions.count; i++)
        if (loader->exclusions.items[i].is_used)
            return error_set(loader->build->error, "--exclude leaves no event to compare; leave out fewer");
    return error_set(loader->build->error, "no run in scope has a fingerprint, since cycles or software events alone "
                                           "are none; record hardware events, or use --counters sim");
}

bool fingerprint_load(Build *build, const Run *runs, size_t count, bool adds_notes, FingerprintSet *set) {
    *set = (FingerprintSet){0};
    Loader loader = {.build = build, .set = set};
    bool ok = apply_options(&loader);
    for (size_t i = 0; ok && i < count; i++) {
        add_run(&loader, &runs[i]);
        ok = task_progress("reading counters", (double)i / (double)count) || task_check(build->error);
        if (ok && set->events.count * count > CELL_LIMIT)
            ok = error_set(build->error, "%zu runs by %zu events exceed the limit of %d values; narrow the scope",
                           count, set->events.count, CELL_LIMIT);
    }
    if (ok && set->prints.count == 0)
        ok = refuse_empty(&loader);
    if (ok)
        widen_rows(&loader);
    if (ok && options_is(build->options, "repeats", "mean"))
        repeats_collapse(set, build->arena);
    if (ok && options_is(build->options, "scale", "max"))
        repeats_scale(set);
    if (ok && adds_notes) {
        add_notes(&loader);
        analysis_note_runs(build->analysis, runs, count, "counters");
    }
    arena_free(&loader.scratch);
    return ok;
}
