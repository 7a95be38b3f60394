#include "collectors/jobs/demo.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "base/task.h"
#include "base/text.h"
#include "collectors/counters/survey.h"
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
} DemoStep;

typedef struct {
    Demo *demo;
    Arena arena;
    const char *examples, *launcher;
    LIST(DemoStep) steps;
} DemoPlan;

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

static const char *path_of(DemoPlan *plan, const Example *example) {
    return arena_format(&plan->arena, "%s/%s", plan->examples, example->name);
}

static bool is_built(DemoPlan *plan, const Example *example, const char *need) {
    if (files_exists(path_of(plan, example)))
        return true;
    words_format(&plan->demo->omissions, "skipped %s: it was not built; `make examples` needs %s for it", example->name,
                 need);
    return false;
}

static bool succeeds(DemoPlan *plan, char *const *words, char **printed) {
    Buffer output = {0};
    Error error = {0};
    const int status = spawn_run(words, &(Spawn){0}, &output, &error);
    buffer_add(&output, error.message);
    *printed = text_trim(buffer_into_arena(&output, &plan->arena));
    return status == 0;
}

static bool is_local(DemoPlan *plan, const char *launcher) {
    const LauncherKinds kinds = launcher_rules_kinds(launcher_rules(), launcher, &plan->arena);
    return kinds.count && kinds.items[0]->traits & LAUNCHER_LOCAL;
}

// The launcher of another MPI starts two worlds of one rank and reports success.
static bool starts_two_ranks(DemoPlan *plan, const char *name) {
    const char *launcher = spawn_find(name, &plan->arena);
    char *printed = NULL;
    return launcher && succeeds(plan, SPAWN_WORDS(launcher, "-n", "2", path_of(plan, &stencil), "8", "1"), &printed) &&
           strstr(printed, "on 2 ranks");
}

static const char *find_launcher(DemoPlan *plan) {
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
static bool has_hardware_counters(DemoPlan *plan) {
    Answer answer;
    if (!survey_default_events(&plan->arena, &answer) || answer.items[COUNTING_CYCLES_LINE].state == COUNTING_FAILED)
        return false;
    size_t working = 0;
    for (size_t i = COUNTING_FIRST_EVENT_LINE; i < answer.count; i++)
        working += answer.items[i].state == COUNTING_HARDWARE || answer.items[i].state == COUNTING_DEFERRED;
    return working >= FEWEST_EVENTS;
}

static const char *choose_counters(DemoPlan *plan) {
    if (has_hardware_counters(plan))
        return "default";
    const bool can_simulate = spawn_exists("valgrind");
    if (!can_simulate)
        words_add(&plan->demo->omissions, "skipped the fingerprints: this host has neither hardware counters "
                                          "(`perfkin doctor` says why) nor valgrind to simulate them");
    return can_simulate ? "sim" : NULL;
}

// Open MPI's ranks give way when they outnumber the cores. MPICH's spin, so that each collective takes a time slice.
static bool gives_way(DemoPlan *plan) {
    const LauncherKind *kind = launcher_identify(plan->launcher, &plan->arena);
    return kind && kind->traits & LAUNCHER_YIELDS;
}

static void plan_domains(DemoPlan *plan, int cores) {
    if (is_built(plan, &flame, "an mpicc"))
        ARENA_PUSH(&plan->arena, &plan->steps, (DemoStep){&flame, NULL, FLAME_RANKS, 1});
    if (!is_built(plan, &splits, "an mpicc"))
        return;
    const bool is_slow = cores < SPLITS_RANKS && !gives_way(plan);
    if (is_slow)
        words_add(&plan->demo->omissions,
                  "splits runs only 20 times, since this MPI is slow with more ranks than cores");
    ARENA_PUSH(&plan->arena, &plan->steps, (DemoStep){is_slow ? &few_splits : &splits, NULL, SPLITS_RANKS, 1});
}

static void plan_steps(DemoPlan *plan) {
    const int cores = usable_cores();
    const char *counters = choose_counters(plan);
    for (const Example *example = fingerprinted; example < fingerprinted + COUNT_OF(fingerprinted); example++) {
        if (!is_built(plan, example, "a C compiler"))
            continue;
        // One thread, since a runtime's waiting would be counted too.
        if (counters)
            ARENA_PUSH(&plan->arena, &plan->steps, (DemoStep){example, counters, 0, 1});
        ARENA_PUSH(&plan->arena, &plan->steps, (DemoStep){example, NULL, 0, MIN_OF(cores, 2)});
    }
    if (!is_built(plan, &stencil, "an mpicc") || !(plan->launcher = find_launcher(plan)))
        return;
    if (is_built(plan, &primes, "an mpicc with OpenMP"))
        ARENA_PUSH(&plan->arena, &plan->steps, (DemoStep){&primes, NULL, 2, cores >= 4 ? 2 : 1});
    if (is_built(plan, &faults, "an mpicc"))
        ARENA_PUSH(&plan->arena, &plan->steps, (DemoStep){&faults, NULL, 2, 1});
    if (cores < SHORTEST_SERIES_RANKS)
        words_format(&plan->demo->omissions,
                     "the series has up to %d ranks on %d core%s, so much of its waiting is for a core",
                     SHORTEST_SERIES_RANKS, cores, text_plural((size_t)cores));
    for (int ranks = 1; ranks <= CLAMP(cores, SHORTEST_SERIES_RANKS, LONGEST_SERIES_RANKS); ranks *= 2)
        ARENA_PUSH(&plan->arena, &plan->steps, (DemoStep){&stencil, NULL, ranks, 1});
    plan_domains(plan, cores);
}

static Words command_of(DemoPlan *plan, const DemoStep *step, bool is_simulated) {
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
    if (step->ranks)
        SPAWN_ADD(&command, plan->launcher, "-n", arena_format(&plan->arena, "%d", step->ranks));
    words_add(&command, path_of(plan, example));
    Error ignored;
    words_split(&command, arguments, &ignored);
    return command;
}

static const char *last_line_of(const char *text) {
    const char *end = strrchr(text, '\n');
    return end ? end + 1 : text;
}

static void take_step(DemoPlan *plan, size_t index) {
    const DemoStep *step = &plan->steps.items[index];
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
    const bool ok = succeeds(plan, command.items, &printed);
    if (!ok)
        words_format(&demo->omissions, "failed to measure %s %s: %s", step->example->name, how, last_line_of(printed));
    demo->recorded += ok;
    demo->failed += !ok;
    words_free(&command);
}

// The examples' runs find these ceilings by the host's name.
static void measure_machine(DemoPlan *plan) {
    Demo *demo = plan->demo;
    demo->announce(demo->context, "measuring this machine's ceilings, roughly");
    Words command = {0};
    spawn_add_perfkin(&command, demo->store_directory);
    SPAWN_ADD(&command, "machine", "--measure", "--quick");
    char *printed = NULL;
    if (!succeeds(plan, command.items, &printed)) {
        words_format(&demo->omissions, "failed to measure the machine's ceilings: %s", last_line_of(printed));
        demo->failed++;
    }
    words_free(&command);
}

bool demo_measure(Demo *demo, Error *error) {
    char *examples = files_installed("examples");
    if (!examples)
        return error_set(error, "the example programs were not built; run `make examples` in perfkin's sources");
    DemoPlan plan = {.demo = demo, .examples = examples};
    prepare_environment();
    plan_steps(&plan);
    measure_machine(&plan);
    for (size_t i = 0; i < plan.steps.count && !task_cancelled(); i++)
        take_step(&plan, i);
    arena_free(&plan.arena);
    free(examples);
    return task_check(error);
}
