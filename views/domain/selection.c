#include "views/domain/selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { LONGEST_NAMED_LIST = 24, SHORTEST_STRIDED_RUN = 4 };

const Option selection_options[] = {
    {"select", OPTION_TEXT, "RANKS", .help = "mark these ranks, such as 0-3,8; 0-56:8 is every eighth", .key = 's'},
    {"metric", OPTION_TEXT, "NAME", .help = "the metric that domain and hardware show", .key = 'm'},
    {"step", OPTION_TEXT, "N", .help = "the step that domain, hardware and io show, or all", .key = 't'},
    {"grid", OPTION_TEXT, "AxB[xC]", .help = "lay the ranks out on this grid, the last axis running fastest"},
    {0},
};

static const struct {
    int key;
    const char *view;
} hops[] = {{'A', "domain"}, {'C', "comm"}, {'M', "hardware"}, {'F', "communicators"}, {'T', "links"}, {'O', "io"}};

static bool take_number(const char **text, size_t *number) {
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    *number = strtoul(*text, &end, 10);
    *text = end + strspn(end, " ");
    return true;
}

static bool take_char(const char **text, char wanted) {
    const bool is_there = **text == wanted;
    *text += is_there;
    return is_there;
}

bool selection_read(Build *build, size_t rank_count, Selection *selection) {
    bool *is_selected = ARENA_NEW(build->arena, bool, rank_count);
    *selection = (Selection){&build->runs.items[0], is_selected, rank_count};
    const char *list = options_text(build->options, "select");
    for (const char *text = list ? list : ""; *text; take_char(&text, ',')) {
        size_t first = 0, stride = 1;
        bool is_sound = take_number(&text, &first);
        size_t last = first;
        if (is_sound && take_char(&text, '-'))
            is_sound = take_number(&text, &last) && (!take_char(&text, ':') || take_number(&text, &stride));
        if (!is_sound || last < first || stride == 0)
            return error_usage(build->error, "--select takes ranks and rising ranges, such as 0-3,8, not '%.200s'",
                               list);
        if (last >= rank_count)
            return error_set(build->error, "--select names rank %zu, but run %" PRId64 " has %zu rank%s, from 0", last,
                             selection->run->id, rank_count, text_plural(rank_count));
        for (size_t rank = first; rank <= last; rank += MIN_OF(stride, rank_count))
            is_selected[rank] = true;
    }
    selection->count = selection_count_in(selection, 0, rank_count);
    return true;
}

bool selection_has(const Selection *selection, size_t rank) {
    return rank < selection->rank_count && selection->is_selected[rank];
}

size_t selection_count_in(const Selection *selection, size_t first, size_t end) {
    size_t count = 0;
    for (size_t rank = first; rank < MIN_OF(end, selection->rank_count); rank++)
        count += selection->is_selected[rank];
    return count;
}

static size_t next_selected(const bool *is_selected, size_t rank_count, size_t from) {
    while (from < rank_count && !is_selected[from])
        from++;
    return from;
}

void selection_add_list(Buffer *out, const bool *is_selected, size_t rank_count) {
    const char *separator = "";
    for (size_t first = next_selected(is_selected, rank_count, 0); first < rank_count; separator = ",") {
        const size_t stride = next_selected(is_selected, rank_count, first + 1) - first;
        size_t last = first;
        while (last + stride < rank_count && next_selected(is_selected, rank_count, last + 1) == last + stride)
            last += stride;
        if (stride > 1 && (last - first) / stride + 1 < SHORTEST_STRIDED_RUN)
            last = first;
        buffer_format(out, "%s%zu", separator, first);
        if (last > first)
            buffer_format(out, "-%zu", last);
        if (last > first && stride > 1)
            buffer_format(out, ":%zu", stride);
        first = next_selected(is_selected, rank_count, last + 1);
    }
}

const char *selection_words(const Selection *selection, Arena *arena) {
    if (selection->count == 0)
        return "";
    Buffer list = {0};
    selection_add_list(&list, selection->is_selected, selection->rank_count);
    const char *words = list.length > LONGEST_NAMED_LIST
                            ? arena_format(arena, "%zu ranks", selection->count)
                            : arena_format(arena, "rank%s %s", text_plural(selection->count), buffer_text(&list));
    buffer_free(&list);
    return words;
}

static void toggle(const Selection *selection, Link *link, const size_t *ranks, size_t count) {
    if (count == 0) {
        buffer_add(&link->message, "There is no rank under the cursor.");
        return;
    }
    bool are_all_selected = true;
    for (size_t i = 0; i < count; i++)
        are_all_selected &= selection_has(selection, ranks[i]) || ranks[i] >= selection->rank_count;
    Arena scratch = {0};
    bool *is_selected = arena_copy(&scratch, selection->is_selected, selection->rank_count, sizeof(bool));
    for (size_t i = 0; i < count; i++)
        if (ranks[i] < selection->rank_count)
            is_selected[ranks[i]] = !are_all_selected;
    Buffer list = {0};
    selection_add_list(&list, is_selected, selection->rank_count);
    link_change(link);
    link_set(link, "select", list.length ? buffer_text(&list) : NULL);
    buffer_free(&list);
    arena_free(&scratch);
}

static bool shows_metrics(const View *view) {
    return text_equal(view->name, "domain") || text_equal(view->name, "hardware");
}

static void pass_on(Link *link, const char *option) {
    Error refusal; // the other view may lack the option
    if (options_find(&link->from->options, option) && options_given(&link->from->options, option) &&
        options_find(&link->route.options, option))
        options_set(&link->route.options, option, options_text(&link->from->options, option), &refusal);
}

bool selection_hop(const Selection *selection, Link *link, const char *view) {
    const View *target = view_named(view);
    if (!target || (target->needs && !run_has(selection->run, target->needs))) {
        buffer_format(&link->message, "For %s, this run needs %s.", view, target ? target->lack : "a newer perfkin");
        return false;
    }
    link_open(link, view);
    link_add_run(link, selection->run->id);
    for (const Option *option = selection_options; option->name; option++)
        pass_on(link, option->name);
    if (shows_metrics(target) && shows_metrics(link->from->view)) {
        pass_on(link, "region");
        pass_on(link, "paradigm");
    }
    return true;
}

bool selection_link(const Selection *selection, Link *link, const size_t *ranks, size_t count) {
    if (link->key == SELECTION_TOGGLE) {
        toggle(selection, link, ranks, count);
        return true;
    }
    if (link->key == SELECTION_CLEAR) {
        link_change(link);
        link_set(link, "select", NULL);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(hops); i++) {
        if (hops[i].key != link->key)
            continue;
        if (text_equal(hops[i].view, link->from->view->name))
            buffer_format(&link->message, "This is %s.", hops[i].view);
        else
            selection_hop(selection, link, hops[i].view);
        return true;
    }
    return false;
}

bool selection_link_range(const Selection *selection, Link *link, size_t first, size_t end) {
    const size_t count = link->key == SELECTION_TOGGLE && end > first ? end - first : 0;
    size_t *ranks = memory_alloc(count, sizeof *ranks);
    for (size_t i = 0; i < count; i++)
        ranks[i] = first + i;
    const bool is_answered = selection_link(selection, link, ranks, count);
    free(ranks);
    return is_answered;
}

bool selection_link_owned(const Selection *selection, Link *link, const size_t *owner_of, size_t count, size_t owner) {
    LIST(size_t) ranks = {0};
    for (size_t rank = 0; rank < count; rank++)
        if (owner_of[rank] == owner)
            LIST_PUSH(&ranks, rank);
    const bool is_answered = selection_link(selection, link, ranks.items, ranks.count);
    free(ranks.items);
    return is_answered;
}

void selection_follow(const void *context, Spot spot, Link *link) {
    (void)spot;
    selection_link(context, link, NULL, 0);
}
