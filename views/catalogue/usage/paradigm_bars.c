#include "views/catalogue/usage/paradigms.h"

#include <string.h>

#include "base/text.h"

enum { FIRST_SEGMENT = 2 }; // after the run and its bar

typedef struct {
    const char *name, *title;
    char mark;
    Style style;
} ParadigmSegment;

static const ParadigmSegment known[] = {
    {"user", NULL, '#', ROLE_BLUE},
    {"mpi", NULL, 'M', ROLE_ORANGE},
    {"mpi/point-to-point", "mpi\np2p", 'P', ROLE_ORANGE},
    {"mpi/collective", "mpi\ncoll", 'C', ROLE_DARK_ORANGE},
    {"mpi/one-sided", "mpi\nrma", 'R', ROLE_PINK},
    {"mpi/other", "mpi\nother", 'm', ROLE_DARK_PURPLE},
    {"shmem", NULL, 'E', ROLE_DARK_ORANGE},
    {"openmp", NULL, 'O', ROLE_GREEN},
    {"openmp/work-sharing", "openmp\nwork", 'W', ROLE_GREEN},
    {"openmp/synchronisation", "openmp\nsync", 'S', ROLE_DARK_GREEN},
    {"openmp/tasking", "openmp\ntask", 'T', ROLE_TEAL},
    {"openmp/other", "openmp\nother", 'o', ROLE_GREY},
    {"pthreads", NULL, 'p', ROLE_DARK_GREEN},
    {"cuda", NULL, 'U', ROLE_PURPLE},
    {"hip", NULL, 'H', ROLE_PINK},
    {"opencl", NULL, 'L', ROLE_DARK_PURPLE},
    {"openacc", NULL, 'A', ROLE_TEAL},
    {"kokkos", NULL, 'K', ROLE_PURPLE},
    {"io", NULL, 'I', ROLE_PINK},
    {"idle", NULL, '.', ROLE_GREY},
    {"measurement", NULL, '~', ROLE_GREY},
};

typedef struct {
    ParadigmTimesList stacks;
    LIST(ParadigmSegment) segments;
    bool has_subgroups, is_absolute;
} ParadigmBars;

static double time_of(const ParadigmBars *chart, const ParadigmTimes *stack, const char *name) {
    return paradigm_times_part(stack, name, chart->has_subgroups);
}

static void choose_segments(ParadigmBars *chart, Arena *arena) {
    static const char spare_marks[] = "123456789abcdefghijklnqrstuvwxyz";
    Names names = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        names_add(&names, arena, known[i].name);
    for (const ParadigmTimes *stack = chart->stacks.items; stack < chart->stacks.items + chart->stacks.count; stack++)
        for (size_t i = 0; i < stack->groups.count; i++)
            names_add(&names, arena, stack->groups.items[i].name);
    for (size_t i = 0, spare = 0; i < names.count; i++) {
        bool has_time = false;
        for (size_t j = 0; j < chart->stacks.count && !has_time; j++)
            has_time = time_of(chart, &chart->stacks.items[j], names.items[i]) > 0;
        if (!has_time)
            continue;
        const char mark = spare_marks[spare % strlen(spare_marks)];
        ARENA_PUSH(arena, &chart->segments,
                   i < COUNT_OF(known) ? known[i]
                                       : (ParadigmSegment){names.items[i], NULL, mark, look_series(spare++)});
    }
}

static const char *segment_at(const ParadigmBars *chart, Spot spot) {
    const bool is_segment = spot.column >= FIRST_SEGMENT && spot.column < FIRST_SEGMENT + chart->segments.count;
    return is_segment ? chart->segments.items[spot.column - FIRST_SEGMENT].name : NULL;
}

bool paradigms_link_hiding(Link *link, const char *group) {
    if (link->key == 'x' && !group) {
        buffer_add(&link->message, "Move the cursor to a group's column first.");
    } else if (link->key == 'x' || link->key == 'X') {
        link_change(link);
        link_set(link, "hide", link->key == 'x' ? group : NULL);
        if (link->key == 'x' && options_is(&link->from->options, "sort", group))
            link_set(link, "sort", NULL);
    }
    return link->key == 'x' || link->key == 'X';
}

static void follow(const void *context, Spot spot, Link *link) {
    const ParadigmBars *chart = context;
    if (paradigms_link_hiding(link, segment_at(chart, spot)))
        return;
    link_open(link, "paradigms");
    link_add_run(link, chart->stacks.items[spot.row].run->id);
    link_keep(link, "hide");
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const ParadigmBars *chart = context;
    const ParadigmTimes *stack = &chart->stacks.items[spot.row];
    const char *name = segment_at(chart, spot);
    const double time = name ? time_of(chart, stack, name) : stack->total;
    if (isnan(time))
        buffer_format(out, "%s has no %s regions: it used none, or they were not measured", stack->run->label, name);
    else
        buffer_format(out, "%s: %s in %s, summed over ranks and threads", stack->run->label, number_seconds(time).text,
                      name ? name : "all groups shown");
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const ParadigmBars *chart = context;
    const ParadigmTimes *stack = &chart->stacks.items[spot.row];
    const char *name = segment_at(chart, spot);
    paradigms_explain_share(out, name ? name : stack->run->label, name ? time_of(chart, stack, name) : stack->total,
                            stack->total);
}

// Of the segment other than user code with the largest share anywhere.
static void state_finding(Build *build, const ParadigmBars *chart) {
    const ParadigmTimes *top = NULL;
    const char *name = NULL;
    double most = 0, least = INFINITY;
    const ParadigmTimes *first = chart->stacks.items, *end = first + chart->stacks.count;
    for (size_t i = 0; i < chart->segments.count; i++) {
        const char *candidate = chart->segments.items[i].name;
        for (const ParadigmTimes *stack = first; stack < end && !text_equal(candidate, "user"); stack++) {
            const double share = time_of(chart, stack, candidate) / stack->total;
            if (share > most) {
                most = share;
                top = stack;
                name = candidate;
            }
        }
    }
    if (!top) {
        page_finding(build->page, "All the time shown is in user code.");
        return;
    }
    for (const ParadigmTimes *stack = first; stack < end; stack++)
        if (stack != top)
            least = fmin(least, time_of(chart, stack, name) / stack->total);
    page_finding(build->page, "%s spends the largest share in %s, %s; %s%s.", top->run->label, name,
                 number_percent(most).text, isinf(least) ? "no other run has any" : "the least is ",
                 isinf(least) ? "" : number_percent(least).text);
}

// `at` is the segment.
static Cell get_segment(const void *item, const Column *column, Arena *arena) {
    const ParadigmBars *chart = column->context;
    const ParadigmTimes *stack = item;
    (void)arena;
    return cell_number(time_of(chart, stack, chart->segments.items[column->at].name) /
                       (chart->is_absolute ? 1 : stack->total));
}

GETTER(get_run, ParadigmTimes, cell_text(item->run->label))

static Table *new_table(Build *build, const ParadigmBars *chart) {
    const bool is_absolute = chart->is_absolute;
    double longest = 0;
    for (size_t i = 0; i < chart->stacks.count; i++)
        longest = fmax(longest, chart->stacks.items[i].total);
    const char *scale = is_absolute ? arena_format(build->arena, "0 to %s", number_seconds(longest).text) : "";
    Table *table =
        table_new(build->page, (const Column[]){{"run", .flags = COLUMN_LABEL, get_run},
                                                {"bar", scale, FORMAT_STACK, .full = is_absolute ? longest : 1},
                                                {0}});
    for (size_t i = 0; i < chart->segments.count; i++) {
        const ParadigmSegment *segment = &chart->segments.items[i];
        const char *title = arena_format(build->arena, "%s %c", segment->title ? segment->title : segment->name,
                                         is_absolute ? 's' : '%');
        table_add_column(table, &(Column){segment->name, title, is_absolute ? FORMAT_SECONDS : FORMAT_PERCENT, 0,
                                          get_segment, i, chart, .mark = segment->mark, .style = segment->style});
    }
    table_add_column(table, &(Column){"total_s", "total", FORMAT_TIME, MEMBER(ParadigmTimes, total)});
    table->has_cell_cursor = true;
    table->block->context = chart;
    table->block->link = follow;
    table->block->detail = describe;
    table->block->explain = explain;
    return table;
}

void paradigms_add_bars(Build *build, const ParadigmTimesList *stacks) {
    ParadigmBars *chart = arena_copy(build->arena, &(ParadigmBars){*stacks}, 1, sizeof *chart);
    chart->has_subgroups = options_given(build->options, "subgroups");
    chart->is_absolute = options_given(build->options, "absolute");
    choose_segments(chart, build->arena);
    Table *table = new_table(build, chart);
    for (const ParadigmTimes *stack = stacks->items; stack < stacks->items + stacks->count; stack++)
        table_add(table, (uint64_t)stack->run->id, stack)->run = stack->run->id;
    page_context(build->page, "%zu runs, %s", stacks->count, chart->is_absolute ? "absolute" : "relative");
    state_finding(build, chart);
}
