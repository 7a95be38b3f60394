#include "store/datasets/dataset.h"
#include "tests/unit/support.h"

typedef struct {
    const char *name;
    double number;
    size_t index;
    int rank;
    bool is_set;
    double later;
} Item;
#define ITEM_FIELDS                                                                                                    \
    FIELD(Item, name), FIELD(Item, number), FIELD(Item, index), FIELD(Item, rank), FIELD_NAMED(Item, is_set, "set")
DATASET(items, Item, ITEM_FIELDS, FIELD_LATER(Item, later));
DATASET(extras, Item, FIELD(Item, rank), FIELD(Item, later));

static Item *random_items(size_t count, uint64_t *seed, Arena *arena) {
    Item *items = ARENA_NEW(arena, Item, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (Item){random_below(seed, 4) ? arena_format(arena, "name %zu", random_below(seed, 99)) : NULL,
                          random_below(seed, 4) ? (random_unit(seed) - 0.5) * 1e30 : (double)NAN,
                          random_below(seed, 4) ? random_below(seed, 1 << 30) << 20 : NO_INDEX,
                          (int)random_below(seed, 9) - 1,
                          random_below(seed, 2) > 0,
                          random_unit(seed)};
    return items;
}

static int64_t end_run(Scratch *scratch) {
    sink_end_run(scratch->sink);
    return scratch_adopt(scratch).items[0].id;
}

static void rows_read_back_as_written(void **state) {
    Scratch *scratch = *state;
    uint64_t seed = 13;
    for (size_t count = 0; count < 3000; count = 3 * count + 1) {
        const Item *written = random_items(count, &seed, &scratch->arena);
        const bool has_later = count % 2;
        sink_begin_run(scratch->sink, "test")->app = "app";
        dataset_write_first(scratch->sink, &items_dataset, 5 + (size_t)has_later, written, count);
        LIST(Item) read;
        DATASET_READ(scratch->store, &scratch->arena, end_run(scratch), &items_dataset, &read);
        assert_int_equal(read.count, count);
        for (size_t i = 0; i < count; i++) {
            const Item *item = &read.items[i];
            assert_string_equal(item->name, written[i].name ? written[i].name : "");
            assert_true(isnan(written[i].number) ? isnan(item->number) : item->number == written[i].number);
            assert_true(item->index == written[i].index && item->rank == written[i].rank);
            assert_true(item->is_set == written[i].is_set);
            assert_true(has_later ? item->later == written[i].later : isnan(item->later));
        }
    }
}

// Reads the one stored dataset as if it had been declared with these fields.
#define READ_AS(...)                                                                                                   \
    dataset_read(scratch->store, &scratch->arena, run,                                                                 \
                 &(DatasetKind){"items", sizeof(Item), (const Field[]){__VA_ARGS__, {0}}}, &count)

static void other_columns_give_no_rows_or_unknowns(void **state) {
    Scratch *scratch = *state;
    sink_begin_run(scratch->sink, "test")->app = "app";
    dataset_write(scratch->sink, &items_dataset, (const Item[]){{"a", -2}, {"b", 1e30}}, 2);
    const int64_t run = end_run(scratch);
    size_t count = 0;
    const Item *items = READ_AS(FIELD_LATER_NAMED(Item, name, "absent"), FIELD_NAMED(Item, index, "number"),
                                FIELD_NAMED(Item, rank, "number"));
    assert_int_equal(count, 2);
    for (size_t i = 0; i < count; i++)
        assert_true(!*items[i].name && items[i].index == NO_INDEX && items[i].rank == -1);
    READ_AS(FIELD(Item, name), FIELD_NAMED(Item, number, "absent"));
    assert_int_equal(count, 0);
    READ_AS(FIELD(Item, rank), FIELD_NAMED(Item, number, "name"));
    assert_int_equal(count, 0);
    READ_AS(FIELD_NAMED(Item, name, "number"));
    assert_int_equal(count, 0);
    dataset_read(scratch->store, &scratch->arena, run, &extras_dataset, &count);
    assert_int_equal(count, 0);
}

static void only_like_rows_join(void **state) {
    Scratch *scratch = *state;
    uint64_t seed = 5;
    for (int is_alike = 0; is_alike < 2; is_alike++) {
        Item *written = random_items(50, &seed, &scratch->arena);
        sink_begin_run(scratch->sink, "test")->app = "app";
        dataset_write_first(scratch->sink, &items_dataset, 5, written, 50);
        written[49].rank += !is_alike;
        dataset_write(scratch->sink, &extras_dataset, written, 50);
        const int64_t run = end_run(scratch);
        const DatasetKind base = {"items", sizeof(Item), (const Field[]){ITEM_FIELDS, {0}}};
        size_t count = 0;
        Item *items = dataset_read(scratch->store, &scratch->arena, run, &base, &count);
        assert_int_equal(dataset_join(scratch->store, &scratch->arena, run, &base, &extras_dataset, items, count),
                         is_alike);
        assert_near(items[7].later, is_alike ? written[7].later : 0, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(rows_read_back_as_written),
                                       scratch_test(other_columns_give_no_rows_or_unknowns),
                                       scratch_test(only_like_rows_join)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
