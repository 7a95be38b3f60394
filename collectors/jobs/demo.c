#include "collectors/jobs/demo.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"
#include "collectors/counters/events.h"
#include "collectors/counters/survey.h"
#include "collectors/jobs/spawn.h"
#include "collectors/record/launchers/launcher_installed.h"

enum { SHORTEST_SERIES_RANKS = 4, LONGEST_SERIES_RANKS = 8, FLAME_RANKS = 12, SPLITS_RANKS = 6, FEWEST_EVENTS = 4 };

// The arguments are for about a second natively, for a few seconds under the simulator, and for next to no time.
typedef struct {
    const char *name, *native, *simulated, *quick;
    const char *parent; // the example that it is a proxy of, if any
} Example;

static const Example fingerprinted[] = {
    {"lj", "10 200", "6 60", "5 2", "md"},    {"md", "10 150", "6 40", "5 2"},
    {"spmv", "48 200", "24 70", "8 2", "cg"}, {"cg", "48 2", "24 1", "8 1"},
    {"sort", "5000000", "500000", "2000"},    {"triad", "4000000 30", "500000 12", "2000 2"},
};
static const Example stencil = {"stencil", "2048 200", NULL, "64 10"}, primes = {"primes", "9", NULL, "6"};
// What these show does not depend on having a core for each rank.
static const Example flame = {"flame", "200 24", NULL, "2 12"}, splits = {"splits", "1000", NULL, "20 4"};
static const Example faults = {"faults", "serial-rank", NULL, "serial-rank 2"};
static const Example few_splits = {"splits", "20", NULL, "20 4"};

typedef struct {
    const Example *example;
    const char *counters; // NULL for none
    int ranks, threads;   // no ranks without MPI
} Step;

typedef struct {
    Demo *demo;
    Arena arena;
    const char *examples, *launcher;
    LIST(Step) steps;
} Plan;

static int usable_cores(void) {
    cpu_set_t set;
    // It fails only where there are more CPUs than the set can hold.
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : CPU_SETSIZE;
}

// Open MPI 4 and 5 refuse root and more ranks than cores, and would bind a rank's threads to one core.
static void prepare_environment(void) {
    static const char *const settings[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"PRTE_MCA_hwloc_default_binding_policy", "none"},
        {"MPIEXEC_TIMEOUT", "120"},
        {"OMP_WAIT_POLICY", "passive"},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        setenv(settings[i][0], settings[i][1], 0);
}

static const char *path_of(Plan *plan, const Example *example) {
    return arena_format(&plan->arena, "%s/%s", plan->examples, example->name);
}

static bool is_built(Plan *plan, const Example *example, const char *need) {
    if (files_exists(path_of(plan, example)))
        return true;
    words_format(&plan->demo->omissions, "skipped %s: it was not built; `make examples` needs %s for it", example->name,
                 need);
    return false;
}

// Runs and frees the command. Returns whether it succeeded, and what it printed.
static bool succeeds(Plan *plan, Words *command, char **printed) {
    Buffer output = {0};
    Error error = {0};
    int status = 0;
    const bool has_run = spawn_capture(command, false, &output, &status, &error);
    buffer_add(&output, error.message);
    *printed = text_trim(buffer_into_arena(&output, &plan->arena));
    words_free(command);
    return has_run && status == 0;
}

static bool is_local(Plan *plan, const char *launcher) {
    const LauncherKinds kinds = launcher_rules_kinds(launcher_rules(), launcher, &plan->arena);
    return kinds.count && kinds.items[0]->traits & LAUNCHER_LOCAL;
}

// The launcher of another MPI starts two worlds of one rank and reports success.
static bool starts_two_ranks(Plan *plan, const char *name) {
    char *launcher = files_find_program(name), *printed = NULL;
    if (!launcher)
        return false;
    const char *const words[] = {launcher, "-n", "2", path_of(plan, &stencil), "8", "1"};
    Words command = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words_add(&command, words[i]);
    free(launcher);
    return succeeds(plan, &command, &printed) && strstr(printed, "on 2 ranks");
}

static const char *find_launcher(Plan *plan) {
    Words names = {0};
    launcher_rules_names(launcher_rules(), &names);
    const char *found = NULL;
    for (size_t i = 0; i < names.count && !found && !task_cancelled(); i++)
        if (is_local(plan, names.items[i]) && starts_two_ranks(plan, names.items[i]))
            found = arena_text(&plan->arena, names.items[i]);
    words_free(&names);
    if (found)
        return found;
    words_add(&plan->demo->omissions, "skipped the scaling series and the domains: no mpirun on the PATH can start the "
                                      "MPI examples on two ranks here");
    return NULL;
}

// Some virtual machines count only cycles and instructions, which make no fingerprint.
static bool has_hardware_counters(Plan *plan) {
    Words events = {0};
    Error ignored;
    Answer answer = {0};
    const bool is_surveyed =
        events_parse("default", &events, &ignored) && survey_events(&events, &plan->arena, &answer);
    words_free(&events);
    if (!is_surveyed || answer.items[COUNTING_CYCLES_LINE].state == COUNTING_FAILED)
        return false;
    size_t working = 0;
    for (size_t i = COUNTING_FIRST_EVENT_LINE; i < answer.count; i++)
        working += answer.items[i].state == COUNTING_HARDWARE || answer.items[i].state == COUNTING_DEFERRED;
    return working >= FEWEST_EVENTS;
}

static const char *choose_counters(Plan *plan) {
    if (has_hardware_counters(plan))
        return "default";
    char *valgrind = files_find_program("valgrind");
    const bool can_simulate = valgrind != NULL;
    free(valgrind);
    if (!can_simulate)
        words_add(&plan->demo->omissions, "skipped the fingerprints: this host has neither hardware counters "
                                          "(`perfkin doctor` says why) nor valgrind to simulate them");
    return can_simulate ? "sim" : NULL;
}

// Open MPI's ranks give way when they outnumber the cores. MPICH's spin, so that each collective takes a time slice.
static bool gives_way(Plan *plan) {
    const LauncherKind *kind = launcher_identify(plan->launcher, &plan->arena);
    return kind && kind->traits & LAUNCHER_YIELDS;
}

static void plan_domains(Plan *plan, int cores) {
    if (is_built(plan, &flame, "an mpicc"))
        ARENA_PUSH(&plan->arena, &plan->steps, (Step){&flame, NULL, FLAME_RANKS, 1});
    if (!is_built(plan, &splits, "an mpicc"))
        return;
    const bool is_slow = cores < SPLITS_RANKS && !gives_way(plan);
    if (is_slow)
        words_add(&plan->demo->omissions,
                  "splits runs only 20 times, since this MPI is slow with more ranks than cores");
    ARENA_PUSH(&plan->arena, &plan->steps, (Step){is_slow ? &few_splits : &splits, NULL, SPLITS_RANKS, 1});
}

static void plan_steps(Plan *plan) {
    const int cores = usable_cores();
    const char *counters = choose_counters(plan);
    for (const Example *example = fingerprinted; example < fingerprinted + COUNT_OF(fingerprinted); example++) {
        if (!is_built(plan, example, "a C compiler"))
            continue;
        // One thread, since a runtime's waiting would be counted too.
        if (counters)
            ARENA_PUSH(&plan->arena, &plan->steps, (Step){example, counters, 0, 1});
        ARENA_PUSH(&plan->arena, &plan->steps, (Step){example, NULL, 0, MIN_OF(cores, 2)});
    }
    if (!is_built(plan, &stencil, "an mpicc") || !(plan->launcher = find_launcher(plan)))
        return;
    if (is_built(plan, &primes, "an mpicc with OpenMP"))
        ARENA_PUSH(&plan->arena, &plan->steps, (Step){&primes, NULL, 2, cores >= 4 ? 2 : 1});
    if (is_built(plan, &faults, "an mpicc"))
        ARENA_PUSH(&plan->arena, &plan->steps, (Step){&faults, NULL, 2, 1});
    if (cores < SHORTEST_SERIES_RANKS)
        words_format(&plan->demo->omissions,
                     "the series has up to %d ranks on %d core%s, so much of its waiting is for a core",
                     SHORTEST_SERIES_RANKS, cores, text_plural((size_t)cores));
    for (int ranks = 1; ranks <= CLAMP(cores, SHORTEST_SERIES_RANKS, LONGEST_SERIES_RANKS); ranks *= 2)
        ARENA_PUSH(&plan->arena, &plan->steps, (Step){&stencil, NULL, ranks, 1});
    plan_domains(plan, cores);
}

static Words command_of(Plan *plan, const Step *step, bool is_simulated) {
    const Example *example = step->example;
    const char *arguments = plan->demo->is_quick ? example->quick : is_simulated ? example->simulated : example->native;
    Words command = {0};
    spawn_add_perfkin(&command, plan->demo->store_directory);
    words_add(&command, "record");
    words_format(&command, "--app=%s", example->name);
    words_format(&command, "--set=problem=%.*s", (int)strcspn(arguments, " "), arguments);
    if (example->parent)
        words_format(&command, "--set=parent=%s", example->parent);
    if (step->counters)
        words_format(&command, "--counters=%s", step->counters);
    words_add(&command, "--");
    if (step->ranks) {
        words_add(&command, plan->launcher);
        words_add(&command, "-n");
        words_format(&command, "%d", step->ranks);
    }
    words_add(&command, path_of(plan, example));
    Error ignored;
    words_split(&command, arguments, &ignored);
    return command;
}

static const char *last_line_of(const char *text) {
    const char *end = strrchr(text, '\n');
    return end ? end + 1 : text;
}

static void take_step(Plan *plan, size_t index) {
    const Step *step = &plan->steps.items[index];
    Demo *demo = plan->demo;
    Arena *arena = &plan->arena;
    const bool is_simulated = step->counters && text_equal(step->counters, "sim");
    const char *how = step->ranks ? arena_format(arena, "on %d rank%s", step->ranks, text_plural((size_t)step->ranks))
                      : is_simulated   ? "with simulated counters"
                      : step->counters ? "with hardware counters"
                                       : "for its profile";
    demo->announce(demo->context, arena_format(arena, "[%zu/%zu] measuring %s %s", index + 1, plan->steps.count,
                                               step->example->name, how));
    setenv("OMP_NUM_THREADS", arena_format(arena, "%d", step->threads), 1);
    Words command = command_of(plan, step, is_simulated);
    char *printed = NULL;
    if (succeeds(plan, &command, &printed)) {
        demo->recorded++;
        return;
    }
    words_format(&demo->omissions, "failed to measure %s %s: %s", step->example->name, how, last_line_of(printed));
    demo->failed++;
}

// The examples' runs find these ceilings by the host's name.
static void measure_machine(Plan *plan) {
    Demo *demo = plan->demo;
    demo->announce(demo->context, "measuring this machine's ceilings, roughly");
    Words command = {0};
    spawn_add_perfkin(&command, demo->store_directory);
    words_add(&command, "machine");
    words_add(&command, "--measure");
    words_add(&command, "--quick");
    char *printed = NULL;
    if (!succeeds(plan, &command, &printed)) {
        words_format(&demo->omissions, "failed to measure the machine's ceilings: %s", last_line_of(printed));
        demo->failed++;
    }
}

bool demo_measure(Demo *demo, Error *error) {
    char *examples = files_companion("examples");
    if (!examples)
        return error_set(error, "the example programs were not built; run `make examples` in perfkin's sources");
    Plan plan = {.demo = demo, .examples = examples};
    prepare_environment();
    plan_steps(&plan);
    measure_machine(&plan);
    for (size_t i = 0; i < plan.steps.count && !task_cancelled(); i++)
        take_step(&plan, i);
    arena_free(&plan.arena);
    free(examples);
    return task_check(error);
}
