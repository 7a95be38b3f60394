#include "views/widgets/table.h"
#include "base/hash.h"
#include "base/task.h"
#include "views/hardware/roofline/roofline.h"

GETTER(get_giga, Kernel, cell_number(column_double(item, column, arena).number / 1e9))
GETTER(get_run, Kernel, cell_text(item->run->label))
GETTER(get_machine, Kernel, cell_text(item->roofs->machine))
GETTER(get_roofs, Kernel, cell_text(item->own_roofs->label))
GETTER(get_bound, Kernel, cell_text(kernels_bound_name(item->bound)))
GETTER(get_efficiency, Kernel,
       cell_styled(cell_number(item->efficiency), item->efficiency > 1 ? ROLE_WARNING : ROLE_PLAIN))
GETTER(get_flag, Kernel, cell_styled(cell_text(item->efficiency > 1 ? column->context : ""), ROLE_WARNING))
GETTER(get_relative, Kernel, (Cell){item->relative, arena_text(arena, number_fixed(item->relative, 2).text)})
GETTER(get_level, Kernel, cell_text(work_level_name(item->level)))
GETTER(get_level_title, Kernel, cell_text(kernels_level_title(item->level)))
GETTER(get_source, Kernel, cell_text(item->work.source ? item->work.source : ""))
GETTER(get_mark, RooflinePoint,
       cell_styled(cell_text(arena_slice(arena, &item->mark, 1)), item->style | STYLE_LINE | STYLE_BOLD))

static const Column data_columns[] = {
    {"run", .flags = COLUMN_LABEL, .get = get_run},
    {"kernel", NULL, FORMAT_NAME, MEMBER(Kernel, name)},
    {"machine", .get = get_machine},
    {"intensity", NULL, FORMAT_REAL, MEMBER(Kernel, intensity)},
    {"gflops", NULL, FORMAT_REAL, .get = get_giga, offsetof(Kernel, rate)},
    {"bound", .get = get_bound},
    {"attainable_gflops", NULL, FORMAT_REAL, .get = get_giga, offsetof(Kernel, attainable)},
    {"efficiency", NULL, FORMAT_PERCENT, .get = get_efficiency},
    {"relative", NULL, FORMAT_REAL, MEMBER(Kernel, relative)},
    {"flag", .get = get_flag, .context = "above"},
    {"level", .get = get_level},
    {"peak_gflops", NULL, FORMAT_REAL, .get = get_giga, offsetof(Kernel, peak)},
    {"bandwidth_gbs", NULL, FORMAT_REAL, .get = get_giga, offsetof(Kernel, bandwidth)},
    {"flops", NULL, FORMAT_COUNT, MEMBER(Kernel, flops)},
    {"bytes", NULL, FORMAT_COUNT, MEMBER(Kernel, bytes)},
    {"time_s", NULL, FORMAT_SECONDS, MEMBER(Kernel, work.seconds)},
    {"source", .get = get_source},
    {"roofs", .get = get_roofs},
    {"least_efficiency", NULL, FORMAT_PERCENT, MEMBER(Kernel, least_efficiency)},
    {"most_efficiency", NULL, FORMAT_PERCENT, MEMBER(Kernel, most_efficiency)},
    {0},
};

static void add_row(Table *table, const Kernel *kernel) {
    table_add(table, hash_of_text(kernel->name) + (uint64_t)kernel->run->id, kernel)->run = kernel->run->id;
}

void roofline_add_table(Build *build, const Roofline *roofline) {
    const Column columns[] = {
        {"mark", "", .get = get_mark},
        {"kernel", NULL, FORMAT_NAME, COLUMN_LABEL, MEMBER(RooflinePoint, label)},
        {"roofs", .flags = roofline->roofs.count > 1 ? 0 : COLUMN_EXPORT_ONLY, get_roofs},
        {"intensity", "FLOP/B", FORMAT_REAL, MEMBER(Kernel, intensity)},
        {"gflops", "GFLOP/s", FORMAT_REAL, .get = get_giga, offsetof(Kernel, rate)},
        {"bound", .get = get_bound},
        {"attainable_gflops", "attainable", FORMAT_REAL, COLUMN_OPTIONAL, get_giga, offsetof(Kernel, attainable)},
        {"efficiency", "eff. %", FORMAT_PERCENT, .get = get_efficiency},
        {"flag", "", .get = get_flag, .context = "!"},
        {"relative", NULL, FORMAT_REAL, roofline->baseline ? 0 : COLUMN_EXPORT_ONLY, get_relative},
        {"time_s", "time", FORMAT_TIME, COLUMN_SPARE, MEMBER(Kernel, work.seconds)},
        {"level", .flags = COLUMN_SPARE, get_level_title},
        {"source", "counts from", FORMAT_TEXT, COLUMN_SPARE, get_source},
        {0},
    };
    Table *table = table_new(build->page, columns);
    roofline_serve_cursor(build->page, table->block, &roofline->shown, false);
    for (size_t i = 0; i < roofline->shown.count && !task_cancelled(); i++)
        add_row(table, &roofline->shown.items[i]->kernel);
    if (build->is_for_screen)
        return;
    const bool has_all = !options_given(build->options, "roofs");
    table = table_new_data(build->page, data_columns);
    for (size_t i = 0; i < (has_all ? roofline->all.count : roofline->shown.count); i++)
        add_row(table, has_all ? roofline->all.items[i] : &roofline->shown.items[i]->kernel);
}
