// The families of communicators: where each lies on the application's grid, and the time of each operation in it.
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/phrase.h"
#include "base/text.h"
#include "views/domain/communicators.h"
#include "views/widgets/table.h"

enum { MAP_LIMIT = 4, NAMED_LIMIT = 3, LISTED_RANKS = 6 };

static bool is_shown(const FamiliesPage *shown, const CommFamily *family) {
    return !shown->chosen || shown->chosen == family;
}

void communicators_link(const FamiliesPage *shown, const CommFamily *family, const CommunicatorGroup *group,
                        Link *link) {
    LIST(size_t) ranks = {0};
    for (size_t i = 0; group && i < group->members.count; i++)
        LIST_PUSH(&ranks, (size_t)group->members.items[i].rank);
    if (!selection_link(&shown->selection, link, ranks.items, ranks.count) && link->key == LINK_ENTER &&
        !shown->chosen) {
        link_open_here(link);
        link_set(link, "family", number_exact((double)family->number).text);
    }
    free(ranks.items);
}

static void link_family(const void *context, Spot spot, Link *link) {
    const CommFamily *family = &((const FamiliesPage *)context)->families.all.items[spot.row];
    communicators_link(context, family, family->count == 1 ? family->groups : NULL, link);
}

static void link_operation(const void *context, Spot spot, Link *link) {
    link_family(context, (Spot){((const FamiliesPage *)context)->owners.items[spot.row]->number}, link);
}

static void link_group(const void *context, Spot spot, Link *link) {
    const CommFamily *family = ((const FamiliesPage *)context)->chosen;
    communicators_link(context, family, &family->groups[spot.row], link);
}

static void describe_family(const void *context, Spot spot, Buffer *out) {
    const Families *families = &((const FamiliesPage *)context)->families;
    const CommFamily *family = &families->all.items[spot.row];
    const CommunicatorGroup *group = family->groups;
    buffer_format(out, "family %zu is from %s", family->number, group->maker);
    if (group->parent_family != NO_INDEX)
        buffer_format(out, " on family %zu (%s)", group->parent_family, families->all.items[group->parent_family].name);
    if (*group->topology && !text_equal(group->topology, "inter"))
        buffer_format(out, "; Cartesian, %s", group->topology);
}

static void explain_time(const void *context, Spot spot, Buffer *out) {
    (void)spot;
    buffer_format(out,
                  "Times and calls are summed over the ranks. A share is of the %s in all calls on communicators.\n"
                  "A call that makes a communicator counts for the parent. A wait or test counts for the last receive "
                  "or collective that it completes, or else for the thread's latest request.",
                  number_seconds(((const FamiliesPage *)context)->families.time_s).text);
}

static Table *add_table(Build *build, const FamiliesPage *shown, const char *title, const Column *columns,
                        BlockLink *link) {
    Table *table = table_new(build->page, columns);
    table->block->title = title;
    table->block->context = shown;
    table->block->link = link;
    table->block->explain = explain_time;
    return table;
}

static const char *sizes_of(const CommFamily *family, Arena *arena) {
    return family->smallest == family->largest ? arena_format(arena, "%zu", family->largest)
                                               : arena_format(arena, "%zu-%zu", family->smallest, family->largest);
}

static bool holds_selection(const Selection *selection, const CommunicatorGroup *group) {
    for (size_t i = 0; i < group->members.count; i++)
        if (selection_has(selection, (size_t)group->members.items[i].rank))
            return true;
    return false;
}

static Cell selected_groups(const void *item, const Column *column, Arena *arena) {
    (void)arena;
    const Selection *selection = column->context;
    const CommFamily *family = item;
    double count = selection->count ? 0 : (double)NAN;
    for (size_t i = 0; selection->count && i < family->count; i++)
        count += holds_selection(selection, &family->groups[i]);
    return cell_number(count);
}

// The seconds at the column's offset, over those that its context points to.
GETTER(share, char, cell_number(column_double(item, column, arena).number / *(const double *)column->context))
GETTER(family_maker, CommFamily, cell_text(item->groups->maker))
GETTER(family_size, CommFamily, (Cell){(double)item->largest, sizes_of(item, arena)})

static void add_families(Build *build, const FamiliesPage *shown) {
    const Families *families = &shown->families;
    const Column columns[] = {
        {"family", "", FORMAT_INTEGER, COLUMN_ASCENDING, MEMBER(CommFamily, number)},
        {"name", "family", FORMAT_TEXT, COLUMN_LABEL, MEMBER(CommFamily, name)},
        {"made_by", "made by", .get = family_maker},
        {"groups", NULL, FORMAT_INTEGER, MEMBER(CommFamily, count)},
        {"size", NULL, FORMAT_INTEGER, .get = family_size},
        {"made", NULL, FORMAT_COUNT, COLUMN_OPTIONAL, MEMBER(CommFamily, made)},
        {"time_s", "time s", FORMAT_SECONDS, MEMBER(CommFamily, time_s)},
        {"share", "%", FORMAT_PERCENT, 0, share, offsetof(CommFamily, time_s), &families->time_s},
        {"selected", SELECTION_MARK_TEXT "groups", FORMAT_INTEGER, COLUMN_OPTIONAL, selected_groups,
         .context = &shown->selection},
        {"calls", NULL, FORMAT_COUNT, COLUMN_SPARE, MEMBER(CommFamily, calls)},
        {"bar", "", FORMAT_METER, COLUMN_SPARE, share, offsetof(CommFamily, time_s), &families->time_s},
        {0},
    };
    Table *table = add_table(build, shown, NULL, columns, link_family);
    table->block->detail = describe_family;
    for (size_t i = 0; i < families->all.count; i++)
        table_add(table, i, &families->all.items[i]);
}

static const char *listed_ranks(const CommunicatorGroup *group, Arena *arena) {
    Buffer list = {0};
    for (size_t i = 0; i < MIN_OF(group->members.count, LISTED_RANKS); i++) {
        const bool skips = i == LISTED_RANKS - 1 && group->members.count > LISTED_RANKS;
        buffer_separate(&list, skips ? " ... " : ",");
        buffer_format(&list, "%d", group->members.items[skips ? group->members.count - 1 : i].rank);
    }
    return buffer_into_arena(&list, arena);
}

// A group, one of its operations, or one of its members.
typedef struct {
    CommFamily family;
    CommunicatorGroup group;
    Cell label;
    CommunicatorOperation operation;
    CommunicatorMember member;
} CommunicatorRow;

GETTER(group_ranks, CommunicatorRow, cell_text(listed_ranks(&item->group, arena)))

static void add_groups(Build *build, const FamiliesPage *shown) {
    const CommFamily *family = shown->chosen;
    const Column columns[] = {
        {"group", NULL, FORMAT_TEXT, COLUMN_LABEL, MEMBER(CommunicatorRow, label)},
        {"ranks", .get = group_ranks},
        {"size", NULL, FORMAT_INTEGER, MEMBER(CommunicatorRow, group.members.count)},
        {"made", NULL, FORMAT_COUNT, COLUMN_OPTIONAL, MEMBER(CommunicatorRow, group.made)},
        {"time_s", "time s", FORMAT_SECONDS, MEMBER(CommunicatorRow, operation.time_s)},
        {"share", "% of family", FORMAT_PERCENT, 0, share, offsetof(CommunicatorRow, operation.time_s),
         &family->time_s},
        {"bar", "", FORMAT_METER, COLUMN_SPARE, share, offsetof(CommunicatorRow, operation.time_s), &family->time_s},
        {0},
    };
    Table *table = add_table(build, shown, "Groups", columns, link_group);
    for (size_t i = 0; i < family->count; i++) {
        const CommunicatorGroup *group = &family->groups[i];
        const bool is_selected = holds_selection(&shown->selection, group);
        const Cell label = {
            NAN,
            arena_format(build->arena, "%s%s", families_group_label(i).text, is_selected ? SELECTION_MARK_TEXT : ""),
            is_selected ? SELECTION_STYLE : (Style)ROLE_PLAIN};
        table_add(table, i, &(CommunicatorRow){*family, *group, label, {.time_s = families_group_seconds(group)}});
    }
}

static int compare_operations(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const CommunicatorRow *)right)->operation.time_s,
                   ((const CommunicatorRow *)left)->operation.time_s);
}

static void add_operations(Build *build, FamiliesPage *shown) {
    const Families *families = &shown->families;
    const Column columns[] = {
        {"name", "family", MEMBER(CommunicatorRow, label)},
        {"operation", NULL, FORMAT_TEXT, COLUMN_LABEL, MEMBER(CommunicatorRow, operation.name)},
        {"calls", NULL, FORMAT_COUNT, MEMBER(CommunicatorRow, operation.calls)},
        {"bytes_sent", "sent", FORMAT_BYTES, COLUMN_OPTIONAL, MEMBER(CommunicatorRow, operation.bytes_sent)},
        {"time_s", "time s", FORMAT_SECONDS, MEMBER(CommunicatorRow, operation.time_s)},
        {"share", "%", FORMAT_PERCENT, 0, share, offsetof(CommunicatorRow, operation.time_s), &families->time_s},
        {"bar", "", FORMAT_METER, COLUMN_SPARE, share, offsetof(CommunicatorRow, operation.time_s), &families->time_s},
        {0},
    };
    Table *table = add_table(build, shown, "Time in each operation", columns, link_operation);
    LIST(CommunicatorRow) rows = {0};
    for (const CommFamily *family = families->all.items; family < families->all.items + families->all.count; family++) {
        const Cell label = cell_text(arena_format(build->arena, "%zu %s", family->number, family->name));
        for (size_t i = 0; is_shown(shown, family) && i < family->operations.count; i++)
            ARENA_PUSH(build->arena, &rows,
                       (CommunicatorRow){*family, .label = label, .operation = family->operations.items[i]});
    }
    memory_sort(rows.items, rows.count, sizeof *rows.items, compare_operations, NULL);
    for (const CommunicatorRow *row = rows.items; row < rows.items + rows.count; row++) {
        ARENA_PUSH(build->arena, &shown->owners, &families->all.items[row->family.number]);
        table_add(table, hash_of_text(row->operation.name) + row->family.number, row);
    }
}

// A group without operations has a row too.
static void add_data_rows(Table *table, const CommFamily *family, size_t index, bool lists_members) {
    const CommunicatorGroup *group = &family->groups[index];
    CommunicatorRow row = {
        *family, *group, cell_text(arena_text(table->arena, families_group_label(index).text)), {NULL, NAN, NAN, NAN}};
    for (size_t i = 0; i < (lists_members ? group->members.count : MAX_OF(group->operations.count, 1U)); i++) {
        if (lists_members)
            row.member = group->members.items[i];
        else if (group->operations.count)
            row.operation = group->operations.items[i];
        table_add(table, table->rows.count, &row);
    }
}

static void add_data(Build *build, const FamiliesPage *shown) {
    static const Column shared[] = {{"family", NULL, FORMAT_INTEGER, MEMBER(CommunicatorRow, family.number)},
                                    {"name", MEMBER(CommunicatorRow, family.name)},
                                    {"made_by", MEMBER(CommunicatorRow, group.maker)},
                                    {"group", MEMBER(CommunicatorRow, label)},
                                    {"size", NULL, FORMAT_INTEGER, MEMBER(CommunicatorRow, group.members.count)},
                                    {"made", NULL, FORMAT_INTEGER, MEMBER(CommunicatorRow, group.made)},
                                    {0}};
    static const Column of_members[] = {{"rank", NULL, FORMAT_INTEGER, MEMBER(CommunicatorRow, member.rank)},
                                        {"time_s", NULL, FORMAT_SECONDS, MEMBER(CommunicatorRow, member.time_s)},
                                        {0}};
    static const Column of_operations[] = {
        {"operation", MEMBER(CommunicatorRow, operation.name)},
        {"calls", NULL, FORMAT_INTEGER, MEMBER(CommunicatorRow, operation.calls)},
        {"time_s", NULL, FORMAT_SECONDS, MEMBER(CommunicatorRow, operation.time_s)},
        {"bytes_sent", NULL, FORMAT_INTEGER, MEMBER(CommunicatorRow, operation.bytes_sent)},
        {0}};
    const Families *families = &shown->families;
    const bool lists_members = options_given(build->options, "members");
    Table *table = table_new_data(build->page, shared);
    for (const Column *column = lists_members ? of_members : of_operations; column->name; column++)
        table_add_column(table, column);
    for (const CommFamily *family = families->all.items; family < families->all.items + families->all.count; family++)
        for (size_t group = 0; is_shown(shown, family) && group < family->count; group++)
            add_data_rows(table, family, group, lists_members);
}

static int compare_times(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE((*(const CommFamily *const *)right)->time_s, (*(const CommFamily *const *)left)->time_s);
}

static int compare_numbers(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE((*(const CommFamily *const *)left)->number, (*(const CommFamily *const *)right)->number);
}

static const char *shape_of(const CommFamily *family, Arena *arena) {
    return arena_format(arena, "%zu group%s of %s", family->count, text_plural(family->count), sizes_of(family, arena));
}

static void add_cost(const Families *families, const CommFamily *family, const char *words, Buffer *out) {
    buffer_format(out, "%s of the time on communicators is in %s, led by %s",
                  number_percent(family->time_s / families->time_s).text, words, family->operations.items[0].name);
}

static void add_longest(const Families *families, Buffer *out, Arena *arena) {
    const CommFamily *family = &families->all.items[families->longest];
    const char *words = families_words(families, family, arena);
    if (family->time_s <= 0)
        buffer_add(out, "No time was spent on communicators");
    else if (text_starts(words, "family "))
        add_cost(families, family, arena_format(arena, "%s (%s)", words, family->name), out);
    else
        add_cost(families, family, words, out);
}

// The maps are those of the dividing families that took longest. One of single ranks would show nothing.
static void show_all(Build *build, FamiliesPage *shown) {
    const Families *families = &shown->families;
    LIST(const CommFamily *) dividing = {0};
    for (size_t i = 0; i < families->all.count; i++)
        if (families->all.items[i].divides)
            ARENA_PUSH(build->arena, &dividing, &families->all.items[i]);
    Buffer finding = {0};
    add_longest(families, &finding, build->arena);
    if (dividing.count)
        buffer_format(&finding, ". %zu famil%s the ranks", dividing.count,
                      dividing.count == 1 ? "y divides" : "ies divide");
    else
        buffer_add(&finding, ". No communicator divides the ranks");
    Phrase named = {NAMED_LIMIT};
    for (size_t i = 0; dividing.count <= NAMED_LIMIT && i < dividing.count; i++)
        phrase_add(&named, "%s (%s)", families_words(families, dividing.items[i], build->arena),
                   shape_of(dividing.items[i], build->arena));
    if (named.count)
        buffer_format(&finding, ": %s", phrase_end(&named, build->arena));
    memory_sort((void *)dividing.items, dividing.count, sizeof *dividing.items, compare_times, NULL);
    size_t drawn = 0;
    for (size_t i = 0; i < dividing.count; i++)
        if (dividing.items[i]->largest > 1)
            dividing.items[drawn++] = dividing.items[i];
    dividing.count = drawn;
    page_finding(build->page, "%s.", buffer_into_arena(&finding, build->arena));
    add_families(build, shown);
    const size_t map_count = MIN_OF(dividing.count, MAP_LIMIT);
    memory_sort((void *)dividing.items, map_count, sizeof *dividing.items, compare_numbers, NULL);
    for (size_t i = 0; i < map_count; i++)
        communicators_add_map(build, shown, dividing.items[i]);
    if (map_count < dividing.count)
        page_note(build->page,
                  "The maps are of the %d dividing families that took longest; Enter or --family shows any other.",
                  MAP_LIMIT);
    if (map_count && !families->layout.is_known)
        page_note(build->page, "The application's grid is not known, so the ranks stand in their order; give --grid.");
    add_operations(build, shown);
}

static void show_one(Build *build, FamiliesPage *shown) {
    const CommFamily *family = shown->chosen;
    Buffer finding = {0};
    buffer_format(&finding, "Family %zu has %s", family->number, shape_of(family, build->arena));
    if (family->groups->parent_family != NO_INDEX || family->divides)
        buffer_format(&finding, ", made by %s %s", family->groups->maker,
                      family->made > 1 ? arena_format(build->arena, "%s times", number_count(family->made).text)
                                       : "once");
    buffer_add(&finding, family->time_s > 0 ? "; " : "; no time was spent in it");
    if (family->time_s > 0)
        add_cost(&shown->families, family, "it", &finding);
    page_finding(build->page, "%s.", buffer_into_arena(&finding, build->arena));
    communicators_add_map(build, shown, family);
    add_operations(build, shown);
    add_groups(build, shown);
}

static bool choose(Build *build, FamiliesPage *shown) {
    const Families *families = &shown->families;
    const char *wanted = options_text(build->options, "family");
    for (const CommFamily *family = families->all.items; family < families->all.items + families->all.count; family++) {
        const char *number = arena_format(build->arena, "%zu", family->number);
        page_add_step(build->page, "family", number);
        if (wanted && !shown->chosen && (text_equal(wanted, number) || text_equal_nocase(wanted, family->name)))
            shown->chosen = family;
    }
    return !wanted || shown->chosen ||
           error_set(build->error,
                     "this run has no family '%.200s'; give a number from 0 to %zu, or a name that `perfkin "
                     "communicators` lists",
                     wanted, families->all.count - 1);
}

static bool build_communicators(Build *build) {
    FamiliesPage *shown = ARENA_NEW(build->arena, FamiliesPage, 1);
    const Families *families = &shown->families;
    if (!families_read(build->analysis, build->runs.items, options_text(build->options, "grid"), &shown->families) ||
        !selection_read(build, families->layout.rank_count, &shown->selection) || !choose(build, shown))
        return false;
    if (families->layout.is_known)
        page_context(build->page, "%s; %s", build->page->context, families->layout.source);
    if (shown->selection.count)
        page_note(build->page, SELECTION_MARK_TEXT " is the selection: %s.",
                  selection_words(&shown->selection, build->arena));
    analysis_note_runs(build->analysis, build->runs.items, 1, COMMUNICATORS_DATASET);
    (shown->chosen ? show_one : show_all)(build, shown);
    add_data(build, shown);
    return true;
}

const View communicators_view = {
    .name = "communicators",
    .summary = "show the families of communicators on the grid, with the time in each operation",
    .manual =
        "Communicators that were made alike and have the same members count as one group, however often they were "
        "freed and made again. A family is the disjoint groups of one split or the like, such as the rows of a grid. "
        "Each family that divides the ranks into larger groups than single ranks is drawn on the application's grid, "
        "with a letter for each group. Where no "
        "grid is known, two families that are the rows and the columns of one give it. Space selects a whole group.\n\n"
        "Times and calls are summed over the ranks. A call that makes a communicator counts for the parent, and a call "
        "on a window, or a collective one on a file, for the communicator that opened it. A wait or test counts for "
        "the last receive or collective that it completes, or else for the thread's latest request.\n\n"
        "CSV has a row for each group and operation, with the columns family, name, made_by, group, size, made, "
        "operation, calls, time_s and bytes_sent. With --members it has a row for each member, in the group's own "
        "order, and ends with rank and time_s.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = COMMUNICATORS_DATASET,
    .lack = "communicators; record an MPI program",
    .options =
        (const Option[]){
            {"family", OPTION_TEXT, "NAME", .help = "show one family and its groups, by number or name, such as rows"},
            {"members", OPTION_FLAG, .help = "make the CSV a list of each group's ranks"},
            {0},
        },
    .shared_options = selection_options,
    .keys = (const ViewKey[]){{LINK_ENTER, "family", "show this family and its groups"}, SELECTION_KEYS, {0}},
    .steps = "family",
    .build = build_communicators,
};
