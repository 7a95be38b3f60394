// The ceilings of one machine, or of several side by side.
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>

#include "base/hash.h"
#include "base/text.h"
#include "store/datasets/ceilings.h"
#include "store/scope.h"
#include "views/view.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

enum { KEY_MEASURE = 'M' };

typedef struct {
    const char *name;
    RunList runs;
    CeilingList all, whole;
} Machine;

typedef LIST(Machine) MachineList;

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

// Words that name no machine are a scope, in which an application's run stands for the machine that it ran on.
static bool choose_machines(Build *build, MachineList *machines) {
    const Words *operands = &build->options->operands;
    const RunList known = ceilings_runs(build->store, build->arena, NULL);
    if (operands->count == 0)
        add_named(machines, &known, "*", build->arena);
    Words scope = {0};
    for (size_t i = 0; i < operands->count; i++)
        if (!add_named(machines, &known, operands->items[i], build->arena))
            words_add(&scope, operands->items[i]);
    RunList runs = {0};
    bool found = scope.count == 0;
    if (scope.count && !scope_select(build->store, &scope, build->arena, &runs, &(Error){0}))
        runs.count = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const bool is_machine = ceilings_is_machine(&runs.items[i]);
        if (is_machine)
            add_run(machines, &runs.items[i], build->arena);
        found |= is_machine || add_named(machines, &known, runs.items[i].machine, build->arena);
    }
    if (!found)
        error_raise(build->error, ERROR_FAILED,
                    "'%s' is no known machine, nor a run on one; `perfkin machine` lists them, and --measure adds one",
                    scope.items[0]);
    words_free(&scope);
    return found;
}

static void link_measure(const void *context, Spot spot, Link *link) {
    (void)context;
    (void)spot;
    if (link->key != KEY_MEASURE)
        return;
    link->kind = LINK_COMMAND;
    words_add(&link->command, "machine");
    words_add(&link->command, "--measure");
    buffer_add(&link->message, "Measure this host, with all its CPUs busy for up to 30 s?");
}

static void link_from_ceiling(const void *context, Spot spot, Link *link) {
    link_measure(context, spot, link);
    if (link->key == LINK_ENTER) {
        link_open(link, "summary");
        link_add_run(link, ((const Machine *)context)->all.items[spot.row].run);
    }
}

static void link_from_machine(const void *context, Spot spot, Link *link) {
    link_measure(context, spot, link);
    if (link->key == LINK_ENTER) {
        link_open(link, "machine");
        words_add(&link->route.options.operands, ((const Machine *)context)[spot.row].name);
    }
}

static double value_of(const CeilingList *ceilings, const char *name) {
    const Ceiling *ceiling = ceilings_named(ceilings, name);
    return ceiling ? ceiling->value : (double)NAN;
}

// The intensity at which a bandwidth meets the FP64 peak of as many threads.
static double ridge_of(const Machine *machine, const Ceiling *ceiling) {
    for (size_t i = 0; i < machine->all.count && !ceiling->is_compute; i++)
        if (text_equal(machine->all.items[i].name, "fp64") && machine->all.items[i].threads == ceiling->threads)
            return machine->all.items[i].value / ceiling->value;
    return NAN;
}

static void describe_ceiling(const void *context, Spot spot, Buffer *out) {
    const Ceiling *ceiling = &((const Machine *)context)->all.items[spot.row];
    buffer_format(out, "%s, in run %" PRId64 "%s%s", run_origin_name(ceiling->origin), ceiling->run,
                  *ceiling->how ? ": " : "", ceiling->how);
}

static void explain_ceiling(const void *context, Spot spot, Buffer *out) {
    const Machine *machine = context;
    const Ceiling *ceiling = &machine->all.items[spot.row];
    buffer_format(out, "%s is %s %s, ", ceiling->name, number_real(ceiling->value).text, ceilings_unit(ceiling));
    describe_ceiling(context, spot, out);
    if (ceiling->origin == ORIGIN_MEASURED)
        buffer_add(out, ceiling->is_compute
                            ? ".\n\nIt is the best of many trials; a multiply-add counts as two operations"
                            : ".\n\nIt is the bytes that the cores load and store, over the time, in "
                              "the best trial of the fastest of three loops");
    buffer_add(out, ".");
    const double ridge = ridge_of(machine, ceiling);
    if (!isnan(ridge))
        buffer_format(out,
                      "\n\nridge = FP64 peak / bandwidth = %s / %s = %s FLOP/byte. Below that intensity, this "
                      "bandwidth is the limit.",
                      number_real(ridge * ceiling->value).text, number_real(ceiling->value).text,
                      number_real(ridge).text);
}

// From the newest run that has it; NULL if none does.
static const char *fact_of(Build *build, const Machine *machine, const char *key) {
    const char *value = NULL;
    int64_t newest = 0;
    for (size_t i = 0; i < machine->runs.count; i++) {
        const int64_t id = machine->runs.items[i].id;
        const char *own = id > newest ? read_attribute(build->store, build->arena, id, key) : NULL;
        value = own ? own : value;
        newest = own ? id : newest;
    }
    return value;
}

static double number_of(Build *build, const Machine *machine, const char *key) {
    const char *text = fact_of(build, machine, key);
    double number = NAN;
    return text && number_parse(text, &number) ? number : (double)NAN;
}

static void add_topology(Build *build, const Machine *machine) {
    static const char *const counts[][2] = {
        {"sockets", "socket"}, {"numa_nodes", "NUMA node"}, {"cores", "core"}, {"cpus", "CPU"}};
    Buffer line = {0};
    const char *processor = fact_of(build, machine, "processor");
    buffer_add(&line, processor ? processor : "");
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const double count = number_of(build, machine, counts[i][0]);
        if (count >= 1)
            buffer_format(&line, "%s%.0f %s%s", line.length ? ", " : "", count, counts[i][1], count > 1 ? "s" : "");
    }
    for (int level = 1; level <= 3; level++) {
        const double bytes = number_of(build, machine, arena_format(build->arena, "l%d_bytes", level));
        if (bytes > 0)
            buffer_format(&line, "%sL%d %s", line.length ? ", " : "", level, number_bytes(bytes).text);
    }
    const double tdp = number_of(build, machine, CEILINGS_TDP);
    if (tdp > 0)
        buffer_format(&line, "%sTDP %g W", line.length ? ", " : "", tdp);
    if (line.length) {
        Prose *prose = prose_new(build->page);
        prose->block->link = link_measure;
        prose_add(prose, "Node", "%s", buffer_text(&line));
    }
    buffer_free(&line);
}

static void state_limits(Build *build, const Machine *machine) {
    const Ceiling *peak = ceilings_named(&machine->whole, "fp64"), *dram = ceilings_named(&machine->whole, "dram");
    if (!peak || !dram || (peak->threads != dram->threads && peak->threads && dram->threads)) {
        page_finding(build->page, "%s has no roofline yet: that needs the ceilings fp64 and dram for the same threads.",
                     machine->name);
        return;
    }
    const size_t threads = (size_t)MAX_OF(peak->threads, dram->threads);
    page_finding(
        build->page,
        "%s reaches %s GFLOP/s in FP64 and %s GB/s from DRAM%s, so code below %.3g FLOP/byte is bound by memory.",
        machine->name, number_real(peak->value).text, number_real(dram->value).text,
        threads ? arena_format(build->arena, " on %zu thread%s", threads, text_plural(threads)) : "",
        peak->value / dram->value);
}

static void add_ceilings(Build *build, const Machine *machine) {
    static const Column columns[] = {
        {"ceiling", .flags = COLUMN_LABEL},
        {"threads", .format = FORMAT_INTEGER},
        {"value", .format = FORMAT_DECIMAL},
        {"unit", .format = FORMAT_TEXT},
        {"ridge", "ridge\nFLOP/B", FORMAT_REAL, COLUMN_OPTIONAL},
        {"how", .flags = COLUMN_OPTIONAL},
        {"share", "relative", FORMAT_METER, COLUMN_SPARE},
        {0},
    };
    double highest[2] = {0};
    for (size_t i = 0; i < machine->all.count; i++)
        highest[machine->all.items[i].is_compute] =
            fmax(highest[machine->all.items[i].is_compute], machine->all.items[i].value);
    Table *table = table_new(build->page, columns);
    table->block->context = machine;
    table->block->link = link_from_ceiling;
    table->block->detail = describe_ceiling;
    table->block->explain = explain_ceiling;
    for (size_t i = 0; i < machine->all.count; i++) {
        const Ceiling *ceiling = &machine->all.items[i];
        table_row(table, hash_of_text(ceiling->name) + (uint64_t)ceiling->threads);
        table_text(table, ceiling->name);
        table_count(table, ceiling->threads)->text = ceiling->threads ? NULL : "all";
        table_number(table, ceiling->value);
        table_text(table, ceilings_unit(ceiling))->style = ROLE_DIM;
        table_number(table, ridge_of(machine, ceiling))->text = ceiling->is_compute ? "" : NULL;
        table_text(table, *ceiling->how ? ceiling->how : run_origin_name(ceiling->origin))->style = ROLE_DIM;
        table_number(table, ceiling->value / highest[ceiling->is_compute])->style =
            ceiling->is_compute ? ROLE_ORANGE : ROLE_BLUE;
    }
}

static void show_one(Build *build, const Machine *machine) {
    if (machine->all.count)
        add_ceilings(build, machine);
    page_context(build->page, "%s", machine->name);
    state_limits(build, machine);
    add_topology(build, machine);
}

static void name_leaders(Build *build, const MachineList *machines) {
    static const char *const kinds[][3] = {{"fp64", "FP64 peak", "GFLOP/s"}, {"dram", "DRAM bandwidth", "GB/s"}};
    Buffer text = {0};
    const char *previous = NULL;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        const char *leader = NULL;
        double best = 0;
        for (size_t i = 0; i < machines->count; i++) {
            const double value = value_of(&machines->items[i].whole, kinds[kind][0]);
            leader = value > best ? machines->items[i].name : leader;
            best = fmax(best, value);
        }
        if (leader)
            buffer_format(&text, "%s%s%s%s (%s %s)", previous ? " and " : "", leader == previous ? "" : leader,
                          leader == previous ? "" : " has the highest ", kinds[kind][1], number_real(best).text,
                          kinds[kind][2]);
        previous = leader;
    }
    page_finding(build->page, "Of %zu machines, %s.", machines->count,
                 text.length ? buffer_text(&text) : "none has an FP64 or DRAM ceiling");
    buffer_free(&text);
}

static void add_ceiling_cell(Build *build, Table *table, const Ceiling *ceiling, int threads) {
    Cell *cell = table_number(table, ceiling ? ceiling->value : (double)NAN);
    if (!ceiling || ceiling->threads == threads)
        return;
    cell->text = arena_format(build->arena, "*%.1f", ceiling->value);
    page_note(build->page, "A ceiling with * is for another number of threads; the machine's own page says which.");
}

static void show_several(Build *build, const MachineList *machines) {
    static const Column columns[] = {
        {"machine", .flags = COLUMN_LABEL},
        {"threads", .format = FORMAT_INTEGER},
        {"fp64", "fp64\nGFLOP/s", FORMAT_DECIMAL},
        {"fp32", "fp32\nGFLOP/s", FORMAT_DECIMAL, COLUMN_OPTIONAL},
        {"l1", "l1\nGB/s", FORMAT_DECIMAL, COLUMN_OPTIONAL},
        {"l2", "l2\nGB/s", FORMAT_DECIMAL, COLUMN_OPTIONAL},
        {"l3", "l3\nGB/s", FORMAT_DECIMAL, COLUMN_OPTIONAL},
        {"dram", "dram\nGB/s", FORMAT_DECIMAL},
        {"ridge", "ridge\nFLOP/B", FORMAT_REAL, COLUMN_SPARE},
        {"tdp_w", "TDP\nW", FORMAT_INTEGER, COLUMN_SPARE},
        {0},
    };
    Table *table = table_new(build->page, columns);
    table->block->context = machines->items;
    table->block->link = link_from_machine;
    for (size_t i = 0; i < machines->count; i++) {
        const Machine *machine = &machines->items[i];
        table_row(table, hash_of_text(machine->name));
        table_text(table, machine->name);
        const int threads = machine->whole.count ? machine->whole.items[0].threads : 0;
        table_count(table, threads)->text = threads ? NULL : "all";
        for (const Column *column = columns + 2; column->format == FORMAT_DECIMAL; column++)
            add_ceiling_cell(build, table, ceilings_named(&machine->whole, column->name), threads);
        table_number(table, value_of(&machine->whole, "fp64") / value_of(&machine->whole, "dram"));
        table_number(table, number_of(build, machine, CEILINGS_TDP));
    }
    name_leaders(build, machines);
}

static void add_data(Build *build, const MachineList *machines) {
    static const Column columns[] = {
        {"ceiling", .format = FORMAT_TEXT}, {"threads", .format = FORMAT_INTEGER}, {"value", .format = FORMAT_REAL},
        {"unit", .format = FORMAT_TEXT},    {"machine", .format = FORMAT_TEXT},    {"origin", .format = FORMAT_TEXT},
        {"how", .format = FORMAT_TEXT},     {"run", .format = FORMAT_INTEGER},     {0}};
    Table *table = table_new_data(build->page, columns);
    for (const Machine *machine = machines->items; machine && machine < machines->items + machines->count; machine++) {
        for (size_t i = 0; i < machine->all.count; i++) {
            const Ceiling *ceiling = &machine->all.items[i];
            table_row(table, table->rows.count);
            table_text(table, ceiling->name);
            table_count(table, ceiling->threads);
            table_number(table, ceiling->value);
            table_text(table, ceilings_unit(ceiling));
            table_text(table, machine->name);
            table_text(table, run_origin_name(ceiling->origin));
            table_text(table, ceiling->how);
            table_number(table, (double)ceiling->run);
        }
    }
}

// A run whose ceilings have all been replaced has nothing to warn of.
static void add_runs_in_force(const Machine *machine, RunList *runs, Arena *arena) {
    for (size_t i = 0; i < machine->runs.count; i++) {
        bool is_used = false;
        for (size_t j = 0; j < machine->all.count; j++)
            is_used |= machine->all.items[j].run == machine->runs.items[i].id;
        if (is_used)
            ARENA_PUSH(arena, runs, machine->runs.items[i]);
    }
}

static bool build_machine(Build *build) {
    MachineList machines = {0};
    if (!choose_machines(build, &machines))
        return false;
    RunList in_force = {0};
    for (size_t i = 0; i < machines.count; i++) {
        Machine *machine = &machines.items[i];
        machine->all = ceilings_read(build->store, build->arena, machine->runs.items, machine->runs.count);
        machine->whole = ceilings_choose(&machine->all, 0, build->arena);
        add_runs_in_force(machine, &in_force, build->arena);
    }
    if (machines.count == 0) {
        page_finding(build->page, "No machine is known yet.");
        Prose *prose = prose_new(build->page);
        prose->block->link = link_measure;
        prose_add(prose, "Measure", "perfkin machine --measure [--slurm], or M in the TUI");
        prose_add(prose, "Type", "perfkin machine NAME --ceiling fp64=2400 --ceiling dram=200");
        prose_add(prose, "Import", "perfkin import FILE, from ERT, CARM or rocprof");
    } else if (machines.count == 1) {
        show_one(build, machines.items);
    } else {
        show_several(build, &machines);
    }
    add_data(build, &machines);
    analysis_note_runs(build->analysis, in_force.items, in_force.count, CEILINGS_DATASET);
    return true;
}

const View machine_view = {
    .name = "machine",
    .summary = "show the peaks and bandwidths of machines",
    .manual = "For one machine, each ceiling at each thread count, with its ridge: the FP64 peak over the bandwidth, "
              "in FLOP/byte. For several, a row for each with the ceilings of all its threads. The newest value of "
              "each ceiling holds.\n\n"
              "A name may be a glob. Other words are a scope: the id of one measurement shows that alone, and an "
              "application's run shows the machine that it ran on. The command of the same name adds machines.",
    .operands = "[NAME...]",
    .subject = VIEW_OF_OPERANDS,
    .keys = (const ViewKey[]){{LINK_ENTER, "open", "open the machine, or the run that a ceiling comes from"},
                              {KEY_MEASURE, "measure", "measure this host in a job, after a question"},
                              {0}},
    .build = build_machine,
};
