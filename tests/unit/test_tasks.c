// The explorer's queue. Work is held up until it is cancelled or released, so that no test depends on a time.
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/order.h"
#include "base/task.h"
#include "tests/unit/support.h"
#include "tui/explorer/key.h"
#include "tui/explorer/screen.h"
#include "views/view.h"
#include "views/widgets/table_pane.h"

#define UNSORTED "> - oak\n      red\n    fir\n    elm\n"
#define SORTED "    elm\n    fir\n> - oak\n      red\n"

static Explorer explorer;
static Widget held_widget;
static atomic_bool must_hold, is_holding, ignores_cancelling;

static void hold(void) {
    is_holding = must_hold;
    while (must_hold && (ignores_cancelling || !task_cancelled()))
        sched_yield();
    is_holding = false;
}

static size_t *order_held(const Pane *pane, size_t *count) {
    hold();
    return table_widget.order_rows(pane, count);
}

static bool has_held(const Pane *pane, size_t row, const char *part) {
    hold();
    return table_widget.row_has(pane, row, part);
}

static void inherit_held(Pane *pane, const Pane *old) {
    hold();
    table_widget.inherit(pane, old);
}

GETTER(name_of, char, cell_text(item))

static bool build_trees(Build *build) {
    static const char *const trees[] = {"oak", "red", "fir", "elm"};
    if (options_given(build->options, "slow"))
        hold();
    Table *table = table_new(build->page, (const Column[]){{"tree", .flags = COLUMN_LABEL, .get = name_of}, {0}});
    for (size_t i = 0; i < COUNT_OF(trees); i++)
        table_add(table, i, trees[i])->depth = i == 1;
    table->block->widget = &held_widget;
    return true;
}

static const View trees_view = {
    "trees", .subject = VIEW_OF_OPERANDS, .build = build_trees,
    .options = (const Option[]){{"slow", OPTION_FLAG, .key = 's'}, {"other", OPTION_FLAG, .key = 'o'}, {0}}};

static Buffer screen(void) {
    Buffer text = {0};
    canvas_flush(screen_paint(&explorer, NULL), false, &text);
    return text;
}

static void assert_shows(const char *part, bool is_wanted) {
    Buffer text = screen();
    if ((strstr(buffer_text(&text), part) != NULL) != is_wanted)
        fail_msg("%s '%s':\n%s", is_wanted ? "no" : "unwanted", part, buffer_text(&text));
    buffer_free(&text);
}

static void type(const char *keys) {
    for (; *keys; keys++)
        explorer_key(&explorer, *keys);
}

static void play(const char *keys) {
    type(keys);
    explorer_settle(&explorer);
}

static void type_and_hold(const char *keys) {
    must_hold = true;
    for (type(keys); !is_holding; sched_yield())
        explorer_advance(&explorer);
}

static void release(void) {
    must_hold = ignores_cancelling = false;
    explorer_settle(&explorer);
}

static void poll_slowly(void *task, WatchedStore *store) {
    (void)task, (void)store;
    hold();
}

static void finish_poll(void *task, Explorer *own) {
    (void)task, (void)own;
}

static void start_poll(void) {
    must_hold = true;
    queue_submit(explorer.queue, TASK_NEW(ExplorerTask, poll_slowly, finish_poll, .is_quiet = true));
    while (!is_holding)
        sched_yield();
}

static int setup(void **state) {
    scratch_setup(state);
    Scratch *scratch = *state;
    held_widget = table_widget;
    held_widget.order_rows = order_held;
    held_widget.row_has = has_held;
    explorer = (Explorer){.width = 80, .height = 24, .look.ascii = true};
    Route route;
    route_init(&route, &trees_view);
    assert_true(explorer_start(&explorer, store_directory(scratch->store), &route, &scratch->error));
    explorer_settle(&explorer);
    assert_shows(UNSORTED, true);
    return 0;
}

static int teardown(void **state) {
    release();
    assert_true(explorer_stop(&explorer, &(Error){0}));
    return scratch_teardown(state);
}

static void keys_wait_for_a_sort_and_keep_their_order(void **state) {
    (void)state;
    type_and_hold(">/el\nj");
    assert_shows("Sorting...", true);
    assert_shows(UNSORTED, true);
    explorer.width = 60;
    assert_shows(UNSORTED, true);
    explorer.width = 80;
    release();
    assert_shows("    elm\n>   fir\n", true);
    assert_shows("...", false);
}

static void control_c_cancels_each_task_on_a_page_and_leaves_the_screen(void **state) {
    (void)state;
    // Sorting, reversing, folding, building, laying out, and searching; the keys after each are dropped.
    static const char *const scripts[] = {">G", "IG", "-G", "sG", "oG", "nG"};
    play("/r\ng");
    Buffer before = screen();
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        type_and_hold(scripts[i]);
        play("\x03");
        assert_false(explorer.must_quit);
        assert_shows("cancelled", true);
        must_hold = false;
        play("g");
        assert_shows(buffer_text(&before), true);
    }
    buffer_free(&before);
    play("I");
    assert_shows("    elm\n    fir\n> - oak\n      red\n", true);
    play("\x03");
    assert_true(explorer.must_quit);
}

static void a_page_is_kept_if_its_successor_is_cancelled_while_it_inherits(void **state) {
    (void)state;
    held_widget.order_rows = table_widget.order_rows;
    held_widget.inherit = inherit_held;
    type_and_hold("o");
    play("\x03");
    assert_shows("--other", false);
    assert_shows(UNSORTED, true);
}

static void a_sort_that_was_cancelled_is_done_again(void **state) {
    (void)state;
    type_and_hold(">");
    play("\x03");
    must_hold = false;
    play(">");
    assert_shows(SORTED, true);
}

static void the_next_letter_cancels_a_filter(void **state) {
    (void)state;
    type_and_hold("\\e");
    const ExplorerTask *older = explorer.queue->running;
    type("l");
    assert_true(older->is_cancelled);
    assert_shows("Filter: el", true);
    release();
    assert_shows(">   elm\n\n", true);
    type_and_hold("m");
    type("\x03");
    release();
    assert_shows("Filter:", false);
    assert_shows("fir", true);
}

static void a_sort_cancels_a_poll(void **state) {
    (void)state;
    held_widget.order_rows = table_widget.order_rows;
    start_poll();
    type("j");
    assert_shows(">     red", true);
    play("k>");
    assert_shows(SORTED, true);
}

static void a_refresh_that_is_cancelled_comes_again(void **state) {
    (void)state;
    play("s");
    explorer_frame(&explorer)->revision = -1;
    explorer_refresh_within(&explorer, 0);
    type_and_hold("");
    held_widget.order_rows = table_widget.order_rows;
    play(">");
    assert_shows(SORTED, true);
    assert_true(explorer.refresh_at > 0);
}

static void a_task_that_is_cancelled_behind_a_stuck_one_never_runs(void **state) {
    Scratch *scratch = *state;
    const char *path = arena_format(&scratch->arena, "%s/screen.txt", scratch->directory);
    // A command, a form, the launch form, and a save.
    const char *const scripts[] = {":set --new app=oak\n", ":set\n", "r",
                                   arena_format(&scratch->arena, "e\x15%s\n", path)};
    ignores_cancelling = true;
    start_poll();
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        type(scripts[i]);
        assert_non_null(queue_awaited(explorer.queue));
        type("\x03");
        assert_null(queue_awaited(explorer.queue));
    }
    release();
    assert_false(explorer.must_quit || explorer.is_form_shown || files_exists(path));
    assert_int_equal(read_runs(scratch->store, &scratch->arena).count, 0);
}

static void a_cancelled_save_writes_nothing(void **state) {
    Scratch *scratch = *state;
    const char *path = arena_format(&scratch->arena, "%s/page.csv", scratch->directory);
    type_and_hold(arena_format(&scratch->arena, "E\x15%s\n", path));
    play("\x03");
    assert_shows("cancelled", true);
    assert_false(files_exists(path));
}

static void a_cancelled_completion_leaves_the_word(void **state) {
    Scratch *scratch = *state;
    play(arena_format(&scratch->arena, "r%s/stor", store_directory(scratch->store)));
    play("\t\x03");
    assert_true(explorer.is_form_shown);
    assert_shows("store.db", false);
    play("\t");
    assert_shows("store.db", true);
}

static size_t asked;

static double cancel_midway(const void *context, size_t index) {
    (void)context;
    if (++asked == 1000)
        task_cancel();
    return -(double)index;
}

static const char *cancel_text_midway(const void *context, size_t index) {
    return cancel_midway(context, index) < -10 ? "late" : "early";
}

static void sorting_stops_where_it_is_cancelled_and_loses_no_index(void **state) {
    (void)state;
    enum { COUNT = 100000 };
    for (int by_text = 0; by_text <= 1; by_text++) {
        size_t *order = order_new(COUNT), sum = 0;
        asked = 0;
        if (by_text)
            order_by_text(order, COUNT, cancel_text_midway, NULL, false);
        else
            order_by_number(order, COUNT, cancel_midway, NULL, false);
        task_reset();
        for (size_t i = 0; i < COUNT; i++)
            sum += order[i];
        assert_int_equal(asked, 1000);
        assert_int_equal(sum, (size_t)COUNT * (COUNT - 1) / 2);
        free(order);
    }
}

#define explorer_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void) {
    const struct CMUnitTest tests[] = {
        explorer_test(keys_wait_for_a_sort_and_keep_their_order),
        explorer_test(control_c_cancels_each_task_on_a_page_and_leaves_the_screen),
        explorer_test(a_page_is_kept_if_its_successor_is_cancelled_while_it_inherits),
        explorer_test(a_sort_that_was_cancelled_is_done_again),
        explorer_test(the_next_letter_cancels_a_filter),
        explorer_test(a_sort_cancels_a_poll),
        explorer_test(a_refresh_that_is_cancelled_comes_again),
        explorer_test(a_task_that_is_cancelled_behind_a_stuck_one_never_runs),
        explorer_test(a_cancelled_save_writes_nothing),
        explorer_test(a_cancelled_completion_leaves_the_word),
        cmocka_unit_test(sorting_stops_where_it_is_cancelled_and_loses_no_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
