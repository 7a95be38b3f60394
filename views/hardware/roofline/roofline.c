#include "views/hardware/roofline/roofline.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/task.h"
#include "base/text.h"

#define ALL_ROOFS "all"

enum { TOGETHER_LIMIT = 4, NOTED_ROOFS_LIMIT = 8 };

// A kernel beyond these is in the table only.
static const char marks[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

// By the kernel alone if all are of one app, else with the app; and with the run's label where that is not enough.
static void label_all(const RooflinePoints *list, Arena *arena) {
    bool has_apps = false;
    for (size_t i = 1; i < list->count; i++)
        has_apps |= !text_equal(list->items[i]->kernel.run->app, list->items[0]->kernel.run->app);
    Names keys = {0};
    size_t *key_of = ARENA_NEW(arena, size_t, list->count), *uses = ARENA_NEW(arena, size_t, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const Kernel *kernel = &list->items[i]->kernel;
        key_of[i] = names_add(&keys, arena,
                              arena_format(arena, "%s\n%s\n%s", kernel->roofs->label, kernel->run->app, kernel->name));
        uses[key_of[i]]++;
    }
    for (size_t i = 0; i < list->count; i++) {
        const Kernel *kernel = &list->items[i]->kernel;
        const bool is_ambiguous = uses[key_of[i]] > 1;
        const char *run = is_ambiguous ? kernel->run->label : kernel->run->app;
        list->items[i]->label = text_equal(kernel->name, REGION_ALL) || text_equal(kernel->name, run) ? run
                                : has_apps || is_ambiguous ? arena_format(arena, "%s (%s)", kernel->name, run)
                                                           : kernel->name;
    }
}

// A few machines go into one plot. Scales of one machine have their kernels too close for that.
static const char *offer_roofs(Build *build, const Roofline *roofline) {
    Names machines = {0}, steps = {0};
    const char *fullest = NULL;
    size_t most = 0, score = 0;
    for (size_t i = 0; i < roofline->all.count; i++) {
        const Roofs *roofs = roofline->all.items[i]->roofs;
        if (i == 0 || roofline->all.items[i - 1]->roofs != roofs) {
            names_add(&steps, build->arena, roofs->label);
            names_add(&machines, build->arena, roofs->machine);
            score = 0;
        }
        score += roofline->all.items[i]->obstacle ? 1 : roofline->all.count;
        if (score > most) {
            most = score;
            fullest = roofs->label;
        }
    }
    const size_t count = steps.count;
    if (count > 1)
        names_add(&steps, build->arena, ALL_ROOFS);
    const bool is_together = count > 1 && (roofline->baseline || (count == machines.count && count <= TOGETHER_LIMIT));
    const char *usual = is_together ? ALL_ROOFS : fullest;
    // `[` and `]` start from the option's value, so the usual one stands first.
    for (size_t i = 0, first = names_find(&steps, usual); i < steps.count; i++)
        page_add_step(build->page, "roofs", steps.items[(first + i) % steps.count]);
    return usual;
}

static bool choose_shown(Build *build, Roofline *roofline) {
    const char *usual = offer_roofs(build, roofline), *given = options_text(build->options, "roofs");
    const char *chosen = given ? given : usual;
    size_t mark_count = 0;
    for (size_t i = 0; i < roofline->all.count; i++) {
        const Kernel *kernel = roofline->all.items[i];
        if (!text_equal(chosen, ALL_ROOFS) && !text_equal_nocase(chosen, kernel->roofs->label) &&
            !(given && text_equal_nocase(given, kernel->roofs->machine)))
            continue;
        if (!roofline->roofs.count || roofline->roofs.items[roofline->roofs.count - 1] != kernel->roofs)
            ARENA_PUSH(build->arena, &roofline->roofs, kernel->roofs);
        RooflinePoint *point = arena_copy(build->arena, &(RooflinePoint){*kernel}, 1, sizeof *point);
        if (kernel->intensity > 0 && kernel->rate > 0 && marks[mark_count])
            point->mark = marks[mark_count++];
        point->style = look_series(roofline->roofs.count - 1);
        ARENA_PUSH(build->arena, &roofline->shown, point);
    }
    if (!roofline->shown.count)
        return error_set(build->error, "--roofs: no kernel in scope is under '%s'; try '%s'", chosen, usual);
    for (size_t i = 0; i < roofline->shown.count; i++) {
        RooflinePoint *point = roofline->shown.items[i];
        const bool is_alone = roofline->roofs.count == 1;
        point->style = !is_alone ? point->style : point->kernel.efficiency > 1 ? ROLE_WARNING : ROLE_STRONG;
        point->where = is_alone ? "" : arena_format(build->arena, " on %s", point->kernel.roofs->label);
    }
    return true;
}

// How much time the kernel spends beyond what its roof allows; without times, the share.
static double room_of(const Kernel *kernel) {
    return (1 - kernel->most_efficiency) * (kernel->work.seconds > 0 ? kernel->work.seconds : 1);
}

// Returns the kernel that it names.
static const RooflinePoint *state_finding(Build *build, const Roofline *roofline) {
    const RooflinePoint *subject = NULL, *furthest = NULL;
    size_t counts[BOUND_COMPUTE + 1] = {0};
    for (size_t i = 0; i < roofline->shown.count; i++) {
        const RooflinePoint *point = roofline->shown.items[i];
        counts[point->kernel.bound]++;
        if (!point->kernel.obstacle && (!subject || room_of(&point->kernel) > room_of(&subject->kernel)))
            subject = point;
        if (point->kernel.relative > 0 && point->kernel.baseline->roofs != point->kernel.roofs &&
            (!furthest || fabs(log(point->kernel.relative)) > fabs(log(furthest->kernel.relative))))
            furthest = point;
    }
    const size_t bounded = counts[BOUND_MEMORY] + counts[BOUND_COMPUTE];
    const char *efficiency = subject ? kernels_efficiency_words(&subject->kernel, build->arena) : NULL;
    if (furthest) {
        page_finding(build->page, "%s differs most: on %s it has %.2f times the efficiency that it has on %s.",
                     furthest->label, furthest->kernel.roofs->label, furthest->kernel.relative,
                     furthest->kernel.baseline->roofs->label);
    } else if (!subject) {
        const RooflinePoint *first = roofline->shown.items[0];
        page_finding(build->page, "%s reaches %s GFLOP/s, but %s.", first->label,
                     number_real(first->kernel.rate / 1e9).text, first->kernel.obstacle);
    } else if (subject->kernel.bound == BOUND_UNKNOWN) {
        page_finding(build->page, "%s%s reaches %s of its roof; the counts cannot tell what bounds it.", subject->label,
                     subject->where, efficiency);
    } else if (bounded == 1) {
        page_finding(build->page, "%s is %s bound, and reaches %s of its roof.", subject->label,
                     kernels_bound_name(subject->kernel.bound), efficiency);
    } else {
        const KernelBound usual = counts[BOUND_COMPUTE] > counts[BOUND_MEMORY] ? BOUND_COMPUTE : BOUND_MEMORY;
        page_finding(build->page, "%s%s %s %s of its roof; %zu of %zu %s %s bound.", subject->label, subject->where,
                     subject->kernel.most_efficiency < 1 ? "has most to gain, at" : "reaches", efficiency,
                     counts[usual], bounded, counts[usual] == 1 ? "is" : "are", kernels_bound_name(usual));
    }
    for (size_t i = 0; subject && i < roofline->shown.count; i++)
        if (roofline->shown.items[i]->kernel.obstacle)
            page_note(build->page, "A kernel has no efficiency where %s.", roofline->shown.items[i]->kernel.obstacle);
    return furthest ? furthest : subject ? subject : roofline->shown.items[0];
}

static void add_notes(Build *build, const Roofline *roofline) {
    Page *page = build->page;
    RunList runs = {0};
    Names seen = {0};
    for (size_t i = 0; i < roofline->shown.count; i++)
        if (roofline->shown.items[i]->kernel.efficiency > 1)
            page_note(page, "A kernel marked ! is above its roof: its data may stay in a cache.");
    for (size_t i = 0; i < MIN_OF(roofline->roofs.count, (size_t)NOTED_ROOFS_LIMIT); i++) {
        if (roofline->roofs.items[i]->how)
            page_note(page, "%s", roofline->roofs.items[i]->how);
        if (roofline->roofs.items[i]->is_typed)
            page_note(page, "Ceilings of %s were typed in, not measured by perfkin.",
                      roofline->roofs.items[i]->machine);
    }
    if (roofline->shown.count < roofline->all.count && !options_given(build->options, "roofs"))
        page_note(page, "Other machines or scales have %zu more: --roofs all, or [ and ].",
                  roofline->all.count - roofline->shown.count);
    for (size_t i = 0; i < roofline->shown.count; i++) {
        const RooflinePoint *point = roofline->shown.items[i];
        kernels_note_source(build->analysis, &point->kernel);
        if (!point->mark && !point->kernel.obstacle)
            page_note(page, "The plot holds the first %zu kernels that have both FLOPs and bytes.", strlen(marks));
        if (names_add(&seen, build->arena, point->kernel.run->uuid) == runs.count)
            ARENA_PUSH(build->arena, &runs, *point->kernel.run);
    }
    analysis_note_runs(build->analysis, runs.items, runs.count, WORK_KIND);
}

static bool build_roofline(Build *build) {
    const Options *options = build->options;
    const KernelChoice choice = {options_text(options, "precision"), options_text(options, "level"),
                                 options_text(options, "ceilings"), options_given(options, "counted"),
                                 options_given(options, "whole-run")};
    Roofline *roofline = ARENA_NEW(build->arena, Roofline, 1);
    if (!kernels_read(build->analysis, build->runs.items, build->runs.count, &choice, &roofline->all) ||
        !task_check(build->error))
        return false;
    const size_t with_repeats = roofline->all.count;
    if (!with_repeats)
        return error_set(build->error,
                         "no run in scope has %s%sFLOPs and a time; record with --counters roofline, or declare them "
                         "with perfkin_work",
                         choice.only_counted ? "counted " : "",
                         options_is(options, "precision", "all") ? ""
                                                                 : arena_format(build->arena, "%s ", choice.precision));
    kernels_arrange(&roofline->all, build->arena);
    if (roofline->all.count < with_repeats && options->operands.count)
        page_note(build->page, "Of runs that repeat each other, the newest is shown.");
    const char *baseline = options_text(options, "baseline");
    if (baseline && !(roofline->baseline = kernels_relate(&roofline->all, baseline, build->arena)))
        return error_set(build->error, "--baseline: no kernel in scope has a roofline efficiency on the machine '%s'",
                         baseline);
    if (!choose_shown(build, roofline) || !task_check(build->error))
        return false;
    label_all(&roofline->shown, build->arena);
    roofline_add_plot(build->page, roofline, state_finding(build, roofline));
    if (!task_check(build->error))
        return false;
    roofline_add_table(build, roofline);
    if (roofline->roofs.count == 1)
        page_context(build->page, "%s", roofline->roofs.items[0]->label);
    else
        page_context(build->page, "%zu sets of roofs", roofline->roofs.count);
    add_notes(build, roofline);
    return true;
}

static const Option roofline_options[] = {
    {"precision", OPTION_CHOICE, "all|fp64|fp32", "all", .key = 'p',
     .help = "the FLOPs to count; all of them go under a peak that is weighted by their mix"},
    {"level", OPTION_CHOICE, "auto|dram|l3|l2|l1", "auto", .key = 'm',
     .help = "the memory level of the sloped roof; auto is the outermost with bytes and a ceiling"},
    {"roofs", OPTION_TEXT, "NAME",
     .help = "show the kernels of one machine, of one such as 'node, 8 threads', or `all`"},
    {"baseline", OPTION_TEXT, "MACHINE", .help = "give rates and efficiencies relative to this machine's"},
    {"ceilings", OPTION_TEXT, "MACHINE", .help = "take this machine's ceilings in place of each run's own"},
    {"counted", OPTION_FLAG, .key = 'c', .help = "take FLOPs and bytes from counter events alone"},
    {"whole-run", OPTION_FLAG, .key = 'w', .help = "show each whole run beside its regions"},
    {0},
};

const View roofline_view = {
    .name = "roofline",
    .summary = "plot kernels under a machine's ceilings, with their bound and efficiency",
    .manual =
        "A log-log plot of rate over arithmetic intensity, and below it each kernel's bound, attainable rate and "
        "roofline efficiency. A kernel is a region, or a run that has none. Its FLOPs and bytes are declared with "
        "perfkin_work, counted by `record --counters roofline`, or imported. The ceilings are those of the run's "
        "machine (see `machine`), scaled to the threads and nodes that it used. A kernel above its roof is marked !, "
        "and keeps its efficiency of over 100%.\n\n"
        "Up to four machines share a plot. Otherwise it shows the machine and scale with the most kernels. Of "
        "repeats the newest is shown.\n\n"
        "CSV and JSON hold the kernels of all roofs, unless --roofs is given: run, kernel, machine, intensity "
        "(FLOP/byte), gflops, bound (memory or compute), attainable_gflops, efficiency, relative, flag (above), level, "
        "peak_gflops, bandwidth_gbs, flops, bytes, time_s, source, roofs, least_efficiency and most_efficiency. The "
        "formulas are in perfkin-metrics(7).",
    .subject = VIEW_OF_RUNS,
    .needs = WORK_ANY_KIND,
    .lack = "FLOPs; record with --counters roofline, declare them with perfkin_work, or import them",
    .tab = '8',
    .options = roofline_options,
    .keys =
        (const ViewKey[]){{LINK_ENTER, "regions", "open the regions of the kernel's run"},
                          {ROOFLINE_BASELINE_KEY, "baseline", "make the kernel's machine the baseline, or undo that"},
                          {0}},
    .steps = "roofs",
    .build = build_roofline,
};
