// The ceilings of one machine, or of several side by side.
#include <inttypes.h>
#include <math.h>

#include "analysis/studies/hardware/machines.h"
#include "base/hash.h"
#include "base/text.h"
#include "views/view.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

enum { KEY_MEASURE = 'M' };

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

// For all its threads.
static double value_of(const Machine *machine, const char *name) {
    const Ceiling *ceiling = ceilings_choose(&machine->all, name, 0);
    return ceiling ? ceiling->value : (double)NAN;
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
    const double ridge = machines_ridge(machine, ceiling);
    if (!isnan(ridge))
        buffer_format(out,
                      "\n\nridge = FP64 peak / bandwidth = %s / %s = %s FLOP/byte. Below that intensity, this "
                      "bandwidth is the limit.",
                      number_real(ridge * ceiling->value).text, number_real(ceiling->value).text,
                      number_real(ridge).text);
}

static double number_of(const Build *build, const Machine *machine, const char *key) {
    return ceilings_attribute(build->store, build->arena, &machine->runs, key);
}

static void add_topology(Build *build, const Machine *machine) {
    static const char *const counts[][2] = {
        {"sockets", "socket"}, {"numa_nodes", "NUMA node"}, {"cores", "core"}, {"cpus", "CPU"}};
    Buffer line = {0};
    const char *processor = NULL;
    for (size_t i = machine->runs.count; !processor && i-- > 0;)
        processor = read_attribute(build->store, build->arena, machine->runs.items[i].id, "processor");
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
    const Ceiling *peak = ceilings_choose(&machine->all, "fp64", 0), *dram = ceilings_choose(&machine->all, "dram", 0);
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

static Cell threads_cell(int threads) {
    return threads ? cell_number(threads) : cell_text("all");
}

static Cell get_relative(const void *item, const Column *column, Arena *arena) {
    (void)arena;
    const Ceiling *ceiling = item;
    const double *highest = column->context;
    return (Cell){ceiling->value / highest[ceiling->is_compute], NULL, ceiling->is_compute ? ROLE_ORANGE : ROLE_BLUE};
}

GETTER(get_threads, Ceiling, threads_cell(item->threads))
GETTER(get_unit, Ceiling, cell_styled(cell_text(ceilings_unit(item)), ROLE_DIM))
GETTER(get_ridge, Ceiling, (Cell){machines_ridge(column->context, item), item->is_compute ? "" : NULL})
GETTER(get_how, Ceiling, cell_styled(cell_text(*item->how ? item->how : run_origin_name(item->origin)), ROLE_DIM))

static void add_ceilings(Build *build, const Machine *machine) {
    double *highest = ARENA_NEW(build->arena, double, 2); // bandwidth and peak
    const Ceiling *const first = machine->all.items, *const end = first + machine->all.count;
    for (const Ceiling *ceiling = first; ceiling < end; ceiling++)
        highest[ceiling->is_compute] = fmax(highest[ceiling->is_compute], ceiling->value);
    const Column columns[] = {
        {"ceiling", .flags = COLUMN_LABEL, MEMBER(Ceiling, name)},
        {"threads", NULL, FORMAT_INTEGER, .get = get_threads},
        {"value", NULL, FORMAT_DECIMAL, MEMBER(Ceiling, value)},
        {"unit", .get = get_unit},
        {"ridge", "ridge\nFLOP/B", FORMAT_REAL, COLUMN_OPTIONAL, get_ridge, .context = machine},
        {"how", .flags = COLUMN_OPTIONAL, get_how},
        {"share", "relative", FORMAT_METER, COLUMN_SPARE, get_relative, .context = highest},
        {0},
    };
    Table *table = table_new(build->page, columns);
    table->block->context = machine;
    table->block->link = link_from_ceiling;
    table->block->detail = describe_ceiling;
    table->block->explain = explain_ceiling;
    for (const Ceiling *ceiling = first; ceiling < end; ceiling++)
        table_add(table, hash_of_text(ceiling->name) + (uint64_t)ceiling->threads, ceiling);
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
            const double value = value_of(&machines->items[i], kinds[kind][0]);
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

// Those of its first ceiling.
static int all_threads(const Machine *machine) {
    return machine->all.count ? ceilings_choose(&machine->all, machine->all.items->name, 0)->threads : 0;
}

static Cell get_ceiling(const void *item, const Column *column, Arena *arena) {
    const Ceiling *ceiling = ceilings_choose(&((const Machine *)item)->all, column->name, 0);
    if (!ceiling || ceiling->threads == all_threads(item))
        return cell_number(value_of(item, column->name));
    page_note(((const Build *)column->context)->page,
              "A ceiling with * is for another number of threads; the machine's own page says which.");
    return (Cell){ceiling->value, arena_format(arena, "*%.1f", ceiling->value)};
}

GETTER(get_all_threads, Machine, threads_cell(all_threads(item)))
GETTER(get_dram_ridge, Machine, cell_number(value_of(item, "fp64") / value_of(item, "dram")))
GETTER(get_tdp, Machine, cell_number(number_of(column->context, item, CEILINGS_TDP)))

static void show_several(Build *build, const MachineList *machines) {
    const Column columns[] = {
        {"machine", .flags = COLUMN_LABEL, MEMBER(Machine, name)},
        {"threads", NULL, FORMAT_INTEGER, .get = get_all_threads},
        {"fp64", "fp64\nGFLOP/s", FORMAT_DECIMAL, 0, get_ceiling, .context = build},
        {"fp32", "fp32\nGFLOP/s", FORMAT_DECIMAL, COLUMN_OPTIONAL, get_ceiling, .context = build},
        {"l1", "l1\nGB/s", FORMAT_DECIMAL, COLUMN_OPTIONAL, get_ceiling, .context = build},
        {"l2", "l2\nGB/s", FORMAT_DECIMAL, COLUMN_OPTIONAL, get_ceiling, .context = build},
        {"l3", "l3\nGB/s", FORMAT_DECIMAL, COLUMN_OPTIONAL, get_ceiling, .context = build},
        {"dram", "dram\nGB/s", FORMAT_DECIMAL, 0, get_ceiling, .context = build},
        {"ridge", "ridge\nFLOP/B", FORMAT_REAL, COLUMN_SPARE, get_dram_ridge},
        {"tdp_w", "TDP\nW", FORMAT_INTEGER, COLUMN_SPARE, get_tdp, .context = build},
        {0},
    };
    Table *table = table_new(build->page, columns);
    table->block->context = machines->items;
    table->block->link = link_from_machine;
    for (size_t i = 0; i < machines->count; i++)
        table_add(table, hash_of_text(machines->items[i].name), &machines->items[i]);
    name_leaders(build, machines);
}

typedef struct {
    Ceiling ceiling; // first, for the getters
    const char *machine;
} MachineCeiling;

GETTER(get_thread_count, Ceiling, cell_count(item->threads))
GETTER(get_origin, Ceiling, cell_text(run_origin_name(item->origin)))

static void add_data(Build *build, const MachineList *machines) {
    static const Column columns[] = {{"ceiling", MEMBER(Ceiling, name)},
                                     {"threads", NULL, FORMAT_INTEGER, .get = get_thread_count},
                                     {"value", NULL, FORMAT_REAL, MEMBER(Ceiling, value)},
                                     {"unit", .get = get_unit},
                                     {"machine", MEMBER(MachineCeiling, machine)},
                                     {"origin", .get = get_origin},
                                     {"how", MEMBER(Ceiling, how)},
                                     {"run", NULL, FORMAT_INTEGER, MEMBER(Ceiling, run)},
                                     {0}};
    Table *table = table_new_data(build->page, columns);
    for (const Machine *machine = machines->items; machine && machine < machines->items + machines->count; machine++)
        for (size_t i = 0; i < machine->all.count; i++)
            table_add(table, table->rows.count, &(MachineCeiling){machine->all.items[i], machine->name});
}

static bool build_machine(Build *build) {
    MachineList machines = {0};
    if (!machines_read(build->analysis, &build->options->operands, &machines))
        return false;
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
    machines_note_runs(build->analysis, &machines);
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
