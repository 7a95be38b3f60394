#include "analysis/studies/hardware/machines.h"

#include <fnmatch.h>
#include <math.h>

#include "base/text.h"
#include "store/scope.h"

static void add_run(MachineList *machines, const Run *run, Arena *arena) {
    size_t at = 0;
    while (at < machines->count && !text_equal_nocase(machines->items[at].name, ceilings_machine_name(run)))
        at++;
    if (at == machines->count)
        ARENA_PUSH(arena, machines, (Machine){ceilings_machine_name(run)});
    RunList *runs = &machines->items[at].runs;
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i].id == run->id)
            return;
    ARENA_PUSH(arena, runs, *run);
    runs->items[runs->count - 1].label = machines->items[at].name;
}

static bool add_named(MachineList *machines, const RunList *known, const char *pattern, Arena *arena) {
    bool found = false;
    for (size_t i = 0; i < known->count; i++) {
        const char *name = ceilings_machine_name(&known->items[i]);
        if (text_equal_nocase(pattern, name) || fnmatch(pattern, name, FNM_CASEFOLD) == 0) {
            add_run(machines, &known->items[i], arena);
            found = true;
        }
    }
    return found;
}

static bool choose_machines(const Analysis *analysis, const Words *operands, MachineList *machines) {
    const RunList known = ceilings_runs(analysis->store, analysis->arena, NULL);
    if (operands->count == 0)
        add_named(machines, &known, "*", analysis->arena);
    Words scope = {0};
    for (size_t i = 0; i < operands->count; i++)
        if (!add_named(machines, &known, operands->items[i], analysis->arena))
            words_add(&scope, operands->items[i]);
    RunList runs = {0};
    bool found = scope.count == 0;
    if (scope.count && !scope_select(analysis->store, &scope, analysis->arena, &runs, &(Error){0}))
        runs.count = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const bool is_machine = ceilings_is_machine(&runs.items[i]);
        if (is_machine)
            add_run(machines, &runs.items[i], analysis->arena);
        found |= is_machine || add_named(machines, &known, runs.items[i].machine, analysis->arena);
    }
    if (!found)
        error_raise(analysis->error, ERROR_FAILED,
                    "'%s' is no known machine, nor a run on one; `perfkin machine` lists them, and --measure adds one",
                    scope.items[0]);
    words_free(&scope);
    return found;
}

static int compare_ages(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const Run *)left)->id, ((const Run *)right)->id);
}

// A run whose ceilings have all been replaced has nothing to warn of.
static bool is_in_force(const Machine *machine, const Run *run) {
    for (size_t i = 0; i < machine->all.count; i++)
        if (machine->all.items[i].run == run->id)
            return true;
    return false;
}

bool machines_read(const Analysis *analysis, const Words *words, MachineList *machines) {
    if (!choose_machines(analysis, words, machines))
        return false;
    for (size_t i = 0; i < machines->count; i++) {
        Machine *machine = &machines->items[i];
        memory_sort(machine->runs.items, machine->runs.count, sizeof(Run), compare_ages, NULL);
        machine->all = ceilings_read(analysis->store, analysis->arena, &machine->runs);
    }
    return true;
}

void machines_note_runs(const Analysis *analysis, const MachineList *machines) {
    RunList in_force = {0};
    for (size_t i = 0; i < machines->count; i++)
        for (size_t j = 0; j < machines->items[i].runs.count; j++)
            if (is_in_force(&machines->items[i], &machines->items[i].runs.items[j]))
                ARENA_PUSH(analysis->arena, &in_force, machines->items[i].runs.items[j]);
    analysis_note_runs(analysis, in_force.items, in_force.count, ceilings_dataset.name);
}

double machines_ridge(const Machine *machine, const Ceiling *ceiling) {
    for (size_t i = 0; i < machine->all.count && !ceiling->is_compute; i++)
        if (text_equal(machine->all.items[i].name, "fp64") && machine->all.items[i].threads == ceiling->threads)
            return machine->all.items[i].value / ceiling->value;
    return NAN;
}
