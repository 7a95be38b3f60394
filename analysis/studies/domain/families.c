#include "analysis/studies/domain/families.h"

#include <math.h>

#include "base/text.h"

enum { LETTERS = 26 };

NumberText families_group_label(size_t group) {
    NumberText label = {{0}};
    size_t length = 0;
    for (size_t rest = group + 1; rest; rest = (rest - 1) / LETTERS)
        length++;
    for (size_t rest = group + 1; rest; rest = (rest - 1) / LETTERS)
        label.text[--length] = (char)('A' + (rest - 1) % LETTERS);
    return label;
}

double families_group_seconds(const CommunicatorGroup *group) {
    double seconds = 0;
    for (size_t i = 0; i < group->operations.count; i++)
        seconds += group->operations.items[i].time_s;
    return seconds;
}

const char *families_words(const Families *families, const CommFamily *family, Arena *arena) {
    size_t namesakes = 0;
    for (size_t i = 0; i < families->all.count; i++)
        namesakes += text_equal(families->all.items[i].name, family->name);
    return (family->has_shape || family->number == 0) && namesakes == 1
               ? arena_format(arena, "the %s", family->name)
               : arena_format(arena, "family %zu", family->number);
}

static void add_group(Families *families, const CommunicatorGroup *group, Arena *arena) {
    if (group->family == families->all.count)
        ARENA_PUSH(arena, &families->all,
                   (CommFamily){group->family, .groups = group, .smallest = SIZE_MAX, .made = NAN});
    CommFamily *family = &families->all.items[group->family];
    family->count++;
    family->smallest = MIN_OF(family->smallest, group->members.count);
    family->largest = MAX_OF(family->largest, group->members.count);
    family->made = fmax(family->made, group->made);
    for (size_t i = 0; i < group->operations.count; i++) {
        communicators_add_operation(&family->operations, &group->operations.items[i], arena);
        family->calls += group->operations.items[i].calls;
        family->time_s += group->operations.items[i].time_s;
    }
}

static int compare_operations(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const CommunicatorOperation *)right)->time_s, ((const CommunicatorOperation *)left)->time_s);
}

// Whether its groups are the rows, or the columns, of all ranks written in rows of `width`.
static bool is_lines(const CommFamily *family, size_t rank_count, size_t width, bool are_rows) {
    const size_t size = are_rows ? width : rank_count / width;
    if (family->smallest != size || family->largest != size || family->count * size != rank_count)
        return false;
    for (const CommunicatorGroup *group = family->groups; group < family->groups + family->count; group++) {
        for (size_t i = 1; i < size; i++) {
            const size_t first = (size_t)group->members.items[0].rank, rank = (size_t)group->members.items[i].rank;
            if (are_rows ? rank / width != first / width : rank % width != first % width)
                return false;
        }
    }
    return true;
}

// The width of the grid whose rows and columns are two of the families; 0 if there is none.
static size_t implied_width(const Families *families) {
    const size_t rank_count = families->layout.rank_count;
    for (size_t i = 0; i < families->all.count; i++) {
        const size_t width = families->all.items[i].largest;
        if (width < 2 || width == rank_count || !is_lines(&families->all.items[i], rank_count, width, true))
            continue;
        for (size_t j = 0; j < families->all.count; j++)
            if (is_lines(&families->all.items[j], rank_count, width, false))
                return width;
    }
    return 0;
}

// Programs that split by hand seldom declare their grid.
static void imply_layout(Families *families, Arena *arena) {
    const size_t width = implied_width(families), rows = width ? families->layout.rank_count / width : 0;
    if (width)
        families->layout = layout_of_matrix(
            rows, width, arena_format(arena, "a %zux%zu grid from the families themselves", rows, width), arena);
}

// A bit for each axis along which the group is a whole line or plane of the grid; 0 for any other shape.
static unsigned spanned_axes(const RankLayout *layout, const CommunicatorGroup *group) {
    const LayoutTile *first = group->members.count ? layout_tile(layout, (size_t)group->members.items[0].rank) : NULL;
    unsigned axes = 0;
    for (size_t i = 0; i < group->members.count; i++) {
        const LayoutTile *tile = layout_tile(layout, (size_t)group->members.items[i].rank);
        if (!tile || !first)
            return 0;
        for (int axis = 0; axis < LAYOUT_AXES; axis++)
            axes |= (unsigned)(tile->first[axis] != first->first[axis]) << axis;
    }
    size_t size = 1;
    for (int axis = 0; axis < LAYOUT_AXES; axis++)
        size *= axes >> axis & 1 ? (size_t)layout->sizes[axis] : 1;
    return size == group->members.count ? axes : 0;
}

static const char *shape_name(const RankLayout *layout, const CommFamily *family) {
    static const char *const solid_names[] = {
        NULL, "lines along x", "lines along y", "x-y planes", "lines along z", "x-z planes", "y-z planes", NULL};
    const unsigned axes = spanned_axes(layout, &family->groups[0]);
    if (!layout->is_known || !axes || !family->divides || family->count < 2)
        return NULL;
    for (size_t i = 1; i < family->count; i++)
        if (spanned_axes(layout, &family->groups[i]) != axes)
            return NULL;
    if (layout->sizes[layout->order[2]] > 1)
        return solid_names[axes];
    return axes == 1u << layout->order[0] ? "rows" : "columns";
}

static void name_family(const RankLayout *layout, CommFamily *family) {
    const char *maker = family->groups[0].maker;
    const char *given = text_equal(maker, COMMUNICATORS_WORLD)   ? "world"
                        : text_equal(maker, COMMUNICATORS_SELF)  ? "self"
                        : text_equal(maker, COMMUNICATORS_OTHER) ? COMMUNICATORS_OTHER
                                                                 : NULL;
    family->divides = !given && family->largest < layout->rank_count;
    const char *shape = shape_name(layout, family);
    family->has_shape = shape != NULL;
    family->name = given                                             ? given
                   : shape                                           ? shape
                   : text_equal(family->groups[0].topology, "inter") ? "two sides"
                   : !family->divides                                ? "all ranks"
                   : family->largest == 1                            ? "single ranks"
                   : family->count == 1                              ? "subset"
                                                                     : "parts";
}

bool families_read(const Analysis *analysis, const Run *run, const char *grid, Families *families) {
    const CommunicatorGroups groups = communicators_read(analysis->store, analysis->arena, run);
    if (!layout_read(analysis, run, grid, 0, &families->layout))
        return false;
    if (!groups.count)
        return error_set(analysis->error, "this run's communicators cannot be read; record it again");
    for (size_t i = 0; i < groups.count; i++)
        add_group(families, &groups.items[i], analysis->arena);
    if (!families->layout.is_known)
        imply_layout(families, analysis->arena);
    for (CommFamily *family = families->all.items; family < families->all.items + families->all.count; family++) {
        memory_sort(family->operations.items, family->operations.count, sizeof(CommunicatorOperation),
                    compare_operations, NULL);
        name_family(&families->layout, family);
        families->time_s += family->time_s;
        if (family->time_s > families->all.items[families->longest].time_s)
            families->longest = family->number;
    }
    return true;
}
