// The families of communicators: where each lies on the application's grid, and the time of each operation in it.
#include <math.h>

#include "base/hash.h"
#include "base/text.h"
#include "views/domain/communicators_map.h"
#include "views/widgets/table.h"

enum { MAP_LIMIT = 4, NAMED_LIMIT = 3, LISTED_RANKS = 6 };

typedef struct {
    Families families;
    const Family *chosen;        // by --family, or NULL
    LIST(const Family *) owners; // by row of the operations
} Showing;

static bool is_shown(const Showing *showing, const Family *family) {
    return !showing->chosen || showing->chosen == family;
}

static void open_family(const Showing *showing, const Family *family, Link *link) {
    if (families_link(&showing->families, family->count == 1 ? family->groups : NULL, link) ||
        link->key != LINK_ENTER || showing->chosen)
        return;
    link_open_here(link);
    link_set(link, "family", number_exact((double)family->number).text);
}

static void link_family(const void *context, Spot spot, Link *link) {
    const Showing *showing = context;
    open_family(showing, &showing->families.all.items[spot.row], link);
}

static void link_operation(const void *context, Spot spot, Link *link) {
    const Showing *showing = context;
    open_family(showing, showing->owners.items[spot.row], link);
}

static void link_group(const void *context, Spot spot, Link *link) {
    const Showing *showing = context;
    families_link(&showing->families, &showing->chosen->groups[spot.row], link);
}

static void describe_family(const void *context, Spot spot, Buffer *out) {
    const Families *families = &((const Showing *)context)->families;
    const Family *family = &families->all.items[spot.row];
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
                  number_seconds(((const Showing *)context)->families.time_s).text);
}

static Table *add_table(Build *build, const Showing *showing, const char *title, const Column *columns,
                        BlockLink *link) {
    Table *table = table_new(build->page, columns);
    table->block->title = title;
    table->block->context = showing;
    table->block->link = link;
    table->block->explain = explain_time;
    return table;
}

static double share_of(double part, double whole) {
    return whole > 0 ? part / whole : (double)NAN;
}

static const char *sizes_of(const Family *family, Arena *arena) {
    return family->smallest == family->largest ? arena_format(arena, "%zu", family->largest)
                                               : arena_format(arena, "%zu-%zu", family->smallest, family->largest);
}

static size_t groups_with_selection(const Families *families, const Family *family) {
    size_t count = 0;
    for (size_t i = 0; i < family->count; i++)
        count += families_selected_in(families, &family->groups[i]) > 0;
    return count;
}

static void add_families(Build *build, const Showing *showing) {
    static const Column columns[] = {
        {"family", "", FORMAT_INTEGER, COLUMN_ASCENDING},
        {"name", "family", FORMAT_TEXT, COLUMN_LABEL},
        {"made_by", "made by", FORMAT_TEXT},
        {"groups", NULL, FORMAT_INTEGER},
        {"size", NULL, FORMAT_INTEGER},
        {"made", NULL, FORMAT_COUNT, COLUMN_OPTIONAL},
        {"time_s", "time s", FORMAT_SECONDS},
        {"share", "%", FORMAT_PERCENT},
        {"selected", SELECTION_MARK_TEXT "groups", FORMAT_INTEGER, COLUMN_OPTIONAL},
        {"calls", NULL, FORMAT_COUNT, COLUMN_SPARE},
        {"bar", "", FORMAT_METER, COLUMN_SPARE},
        {0},
    };
    const Families *families = &showing->families;
    Table *table = add_table(build, showing, NULL, columns, link_family);
    table->block->detail = describe_family;
    for (const Family *family = families->all.items; family < families->all.items + families->all.count; family++) {
        table_row(table, family->number);
        table_number(table, (double)family->number);
        table_text(table, family->name);
        table_text(table, family->groups->maker);
        table_number(table, (double)family->count);
        table_number(table, (double)family->largest)->text = sizes_of(family, build->arena);
        table_number(table, family->made);
        table_number(table, family->time_s);
        table_number(table, share_of(family->time_s, families->time_s));
        table_number(table, families->selection.count ? (double)groups_with_selection(families, family) : (double)NAN);
        table_number(table, family->calls);
        table_number(table, share_of(family->time_s, families->time_s));
    }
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

static void add_groups(Build *build, const Showing *showing) {
    static const Column columns[] = {
        {"group", NULL, FORMAT_TEXT, COLUMN_LABEL},
        {"ranks", NULL, FORMAT_TEXT},
        {"size", NULL, FORMAT_INTEGER},
        {"made", NULL, FORMAT_COUNT, COLUMN_OPTIONAL},
        {"time_s", "time s", FORMAT_SECONDS},
        {"share", "% of family", FORMAT_PERCENT},
        {"bar", "", FORMAT_METER, COLUMN_SPARE},
        {0},
    };
    const Family *family = showing->chosen;
    Table *table = add_table(build, showing, "Groups", columns, link_group);
    for (size_t i = 0; i < family->count; i++) {
        const CommunicatorGroup *group = &family->groups[i];
        const bool is_selected = families_selected_in(&showing->families, group) > 0;
        const double seconds = families_group_seconds(group);
        table_row(table, i);
        table_text(table, arena_format(build->arena, "%s%s", families_group_label(i).text,
                                       is_selected ? SELECTION_MARK_TEXT : ""))
            ->style = is_selected ? SELECTION_STYLE : (Style)ROLE_PLAIN;
        table_text(table, listed_ranks(group, build->arena));
        table_number(table, (double)group->members.count);
        table_number(table, group->made);
        table_number(table, seconds);
        table_number(table, share_of(seconds, family->time_s));
        table_number(table, share_of(seconds, family->time_s));
    }
}

static void add_operations(Build *build, Showing *showing) {
    static const Column columns[] = {
        {"name", "family", FORMAT_TEXT},         {"operation", NULL, FORMAT_TEXT, COLUMN_LABEL},
        {"calls", NULL, FORMAT_COUNT},           {"bytes_sent", "sent", FORMAT_BYTES, COLUMN_OPTIONAL},
        {"time_s", "time s", FORMAT_SECONDS},    {"share", "%", FORMAT_PERCENT},
        {"bar", "", FORMAT_METER, COLUMN_SPARE}, {0},
    };
    const Families *families = &showing->families;
    Table *table = add_table(build, showing, "Time in each operation", columns, link_operation);
    for (const Family *family = families->all.items; family < families->all.items + families->all.count; family++) {
        const char *name = arena_format(build->arena, "%zu %s", family->number, family->name);
        for (size_t i = 0; is_shown(showing, family) && i < family->operations.count; i++) {
            const CommunicatorOperation *operation = &family->operations.items[i];
            const double share = share_of(operation->time_s, families->time_s);
            ARENA_PUSH(build->arena, &showing->owners, family);
            table_row(table, hash_of_text(operation->name) + family->number);
            table_text(table, name);
            table_text(table, operation->name);
            table_number(table, operation->calls);
            table_number(table, operation->bytes_sent);
            table_number(table, operation->time_s);
            table_number(table, share);
            table_number(table, share);
        }
    }
}

static void start_data_row(Table *table, const Family *family, size_t group) {
    table_row(table, table->rows.count);
    table_number(table, (double)family->number);
    table_text(table, family->name);
    table_text(table, family->groups[group].maker);
    table_text(table, arena_text(table->arena, families_group_label(group).text));
    table_number(table, (double)family->groups[group].members.count);
    table_number(table, family->groups[group].made);
}

static void add_member_rows(Table *table, const Family *family, size_t group) {
    for (size_t i = 0; i < family->groups[group].members.count; i++) {
        start_data_row(table, family, group);
        table_number(table, family->groups[group].members.items[i].rank);
        table_number(table, family->groups[group].members.items[i].time_s);
    }
}

static void add_operation_rows(Table *table, const Family *family, size_t group) {
    if (!family->groups[group].operations.count)
        start_data_row(table, family, group);
    for (size_t i = 0; i < family->groups[group].operations.count; i++) {
        const CommunicatorOperation *operation = &family->groups[group].operations.items[i];
        start_data_row(table, family, group);
        table_text(table, operation->name);
        table_number(table, operation->calls);
        table_number(table, operation->time_s);
        table_number(table, operation->bytes_sent);
    }
}

static void add_data(Build *build, const Showing *showing) {
    static const Column shared[] = {
        {"family", NULL, FORMAT_INTEGER}, {"name"}, {"made_by"}, {"group"}, {"size", NULL, FORMAT_INTEGER},
        {"made", NULL, FORMAT_INTEGER},   {0}};
    static const Column of_members[] = {{"rank", NULL, FORMAT_INTEGER}, {"time_s", NULL, FORMAT_SECONDS}, {0}};
    static const Column of_operations[] = {{"operation"},
                                           {"calls", NULL, FORMAT_INTEGER},
                                           {"time_s", NULL, FORMAT_SECONDS},
                                           {"bytes_sent", NULL, FORMAT_INTEGER},
                                           {0}};
    const Families *families = &showing->families;
    const bool lists_members = options_given(build->options, "members");
    Table *table = table_new_data(build->page, shared);
    for (const Column *column = lists_members ? of_members : of_operations; column->name; column++)
        table_add_column(table, column);
    for (const Family *family = families->all.items; family < families->all.items + families->all.count; family++)
        for (size_t group = 0; is_shown(showing, family) && group < family->count; group++)
            (lists_members ? add_member_rows : add_operation_rows)(table, family, group);
}

static int compare_times(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE((*(const Family *const *)right)->time_s, (*(const Family *const *)left)->time_s);
}

static int compare_numbers(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE((*(const Family *const *)left)->number, (*(const Family *const *)right)->number);
}

static void add_shape(const Family *family, Buffer *out, Arena *arena) {
    buffer_format(out, "%zu group%s of %s", family->count, text_plural(family->count), sizes_of(family, arena));
}

static void add_cost(const Families *families, const Family *family, Buffer *out, Arena *arena) {
    const char *words = families_words(families, family, arena);
    if (family->time_s > 0)
        buffer_format(out, "; %s of the time on communicators is in %s, led by %s",
                      number_percent(family->time_s / families->time_s).text, words, family->operations.items[0].name);
    else
        buffer_format(out, "; no time was spent in %s", words);
}

// The maps are those of the dividing families that took longest.
static void show_all(Build *build, Showing *showing) {
    const Families *families = &showing->families;
    LIST(const Family *) dividing = {0};
    for (size_t i = 0; i < families->all.count; i++)
        if (families->all.items[i].divides)
            ARENA_PUSH(build->arena, &dividing, &families->all.items[i]);
    Buffer finding = {0};
    if (dividing.count)
        buffer_format(&finding, "%zu famil%s the ranks", dividing.count,
                      dividing.count == 1 ? "y divides" : "ies divide");
    else
        buffer_add(&finding, "No communicator divides the ranks");
    for (size_t i = 0; dividing.count <= NAMED_LIMIT && i < dividing.count; i++) {
        buffer_format(&finding, "%s%s (",
                      !i                       ? ": "
                      : i + 1 < dividing.count ? ", "
                                               : " and ",
                      families_words(families, dividing.items[i], build->arena));
        add_shape(dividing.items[i], &finding, build->arena);
        buffer_add(&finding, ")");
    }
    memory_sort((void *)dividing.items, dividing.count, sizeof *dividing.items, compare_times, NULL);
    const Family *longest = dividing.count ? dividing.items[0] : &families->all.items[0];
    for (size_t i = 0; !dividing.count && i < families->all.count; i++)
        longest = families->all.items[i].time_s > longest->time_s ? &families->all.items[i] : longest;
    add_cost(families, longest, &finding, build->arena);
    page_finding(build->page, "%s.", buffer_into_arena(&finding, build->arena));
    add_families(build, showing);
    const size_t map_count = MIN_OF(dividing.count, MAP_LIMIT);
    memory_sort((void *)dividing.items, map_count, sizeof *dividing.items, compare_numbers, NULL);
    for (size_t i = 0; i < map_count; i++)
        communicators_map_add(build, families, dividing.items[i]);
    if (map_count < dividing.count)
        page_note(build->page, "The maps are of the %d families that took longest; Enter or --family shows any other.",
                  MAP_LIMIT);
    if (map_count && !families->layout.is_known)
        page_note(build->page, "The application's grid is not known, so the ranks stand in their order; give --grid.");
    add_operations(build, showing);
}

static void show_one(Build *build, Showing *showing) {
    const Family *family = showing->chosen;
    Buffer finding = {0};
    buffer_format(&finding, "Family %zu has ", family->number);
    add_shape(family, &finding, build->arena);
    if (family->groups->parent_family != NO_INDEX || family->divides)
        buffer_format(&finding, ", made by %s %s", family->groups->maker,
                      family->made > 1 ? arena_format(build->arena, "%s times", number_count(family->made).text)
                                       : "once");
    add_cost(&showing->families, family, &finding, build->arena);
    page_finding(build->page, "%s.", buffer_into_arena(&finding, build->arena));
    communicators_map_add(build, &showing->families, family);
    add_operations(build, showing);
    add_groups(build, showing);
}

static bool choose(Build *build, Showing *showing) {
    const Families *families = &showing->families;
    const char *wanted = options_text(build->options, "family");
    for (const Family *family = families->all.items; family < families->all.items + families->all.count; family++) {
        const char *number = arena_format(build->arena, "%zu", family->number);
        page_add_step(build->page, "family", number);
        if (wanted && !showing->chosen && (text_equal(wanted, number) || text_equal_nocase(wanted, family->name)))
            showing->chosen = family;
    }
    return !wanted || showing->chosen ||
           error_set(build->error,
                     "this run has no family '%.200s'; give a number from 0 to %zu, or a name that `perfkin "
                     "communicators` lists",
                     wanted, families->all.count - 1);
}

static bool build_communicators(Build *build) {
    Showing *showing = ARENA_NEW(build->arena, Showing, 1);
    const Families *families = &showing->families;
    if (!families_read(build, &showing->families))
        return false;
    if (!families->all.count)
        return error_set(build->error, "this run's communicators cannot be read; record it again");
    if (!choose(build, showing))
        return false;
    if (families->layout.is_known)
        page_context(build->page, "%s; %s", build->page->context, families->layout.source);
    if (families->selection.count)
        page_note(build->page, SELECTION_MARK_TEXT " is the selection: %s.",
                  selection_words(&families->selection, build->arena));
    analysis_note_runs(build->analysis, build->runs.items, 1, COMMUNICATORS_DATASET);
    (showing->chosen ? show_one : show_all)(build, showing);
    add_data(build, showing);
    return true;
}

const View communicators_view = {
    .name = "communicators",
    .summary = "show the families of communicators on the grid, with the time in each operation",
    .manual =
        "Communicators that were made alike and have the same members count as one group, however often they were "
        "freed and made again. A family is the disjoint groups of one split or the like, such as the rows of a grid. "
        "Each family that divides the ranks is drawn on the application's grid, with a letter for each group. Where no "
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
