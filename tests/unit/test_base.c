#include "base/parse/date.h"
#include "base/parse/units.h"
#include "base/phrase.h"
#include "tests/unit/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/order.h"
#include "base/parse/fields.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "base/words.h"

static void quoted_words_split_back_unchanged(void **state) {
    (void)state;
    static const char alphabet[] = "ab =$'\"\\\n\t\x1b`;*\xc3\xa9\xff"
                                   "07";
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        Words words = {0}, back = {0};
        for (size_t count = 1 + random_below(&seed, 4); count > 0; count--) {
            char word[8] = "";
            for (size_t i = random_below(&seed, sizeof word); i-- > 0;)
                word[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
            words_add(&words, word);
        }
        Buffer line = {0};
        words_join(&line, &words);
        assert_true(words_split(&back, buffer_text(&line), &(Error){0}));
        assert_int_equal(back.count, words.count);
        for (size_t i = 0; i < words.count; i++)
            assert_string_equal(back.items[i], words.items[i]);
        words_free(&words);
        words_free(&back);
        buffer_free(&line);
    }
}

static void exact_numbers_read_back_equal(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 5000; round++) {
        const double value = (random_unit(&seed) - 0.5) * pow(10, (double)random_below(&seed, 60) - 30);
        double back = 0;
        assert_true(number_parse(number_exact(value).text, &back) && back == value);
    }
    assert_string_equal(number_exact(0.1).text, "0.1");
}

static void numbers_read_as_people_write_them(void **state) {
    (void)state;
    assert_string_equal(number_count(-1234567).text, "-1,234,567");
    assert_string_equal(number_count(1.234e10).text, "12.3 G");
    assert_string_equal(number_seconds(0.9999).text, "1.00 s");
    assert_string_equal(number_seconds(0.00456).text, "4.56 ms");
    assert_string_equal(number_bytes(1536).text, "1.50 KiB");
    assert_string_equal(number_fixed(-0.001, 1).text, "0.0");
    assert_string_equal(number_percent(NAN).text, "n/a");
    const char *const refused[] = {"", "nan", "1e999", "0x10", "1,5", "1 ", "--1"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(number_parse(refused[i], &(double){0}));
}

static int compare_thousands(const void *left, const void *right, const void *context) {
    (void)context;
    return *(const int *)left / 1000 - *(const int *)right / 1000;
}

static void sorting_is_stable(void **state) {
    (void)state;
    uint64_t seed = 4;
    int items[777];
    for (int i = 0; i < 777; i++)
        items[i] = (int)random_below(&seed, 9) * 1000 + i;
    memory_sort(items, COUNT_OF(items), sizeof *items, compare_thousands, NULL);
    for (size_t i = 1; i < COUNT_OF(items); i++)
        assert_true(items[i - 1] < items[i]);
}

static double thousands_at(const void *items, size_t index) {
    return floor(((const int *)items)[index] / 1000.0);
}

static const char *text_at(const void *texts, size_t index) {
    return ((const char *const *)texts)[index];
}

static void orders_by_several_keys_are_stable(void **state) {
    (void)state;
    uint64_t seed = 4;
    int items[777];
    const char *names[COUNT_OF(items)];
    for (int i = 0; i < 777; i++) {
        const size_t hundreds = random_below(&seed, 3);
        items[i] = (int)random_below(&seed, 9) * 1000 + (int)hundreds * 100 + i / 8;
        names[i] = (const char *const[]){"N2", "n10", "o"}[hundreds];
    }
    size_t *order = order_new(COUNT_OF(items));
    order_by_text(order, COUNT_OF(items), text_at, names, false);
    order_by_number(order, COUNT_OF(items), thousands_at, items, false);
    int expected[COUNT_OF(items)];
    for (size_t i = 0; i < COUNT_OF(items); i++)
        expected[i] = items[order[i]];
    for (size_t i = 1; i < COUNT_OF(items); i++)
        assert_true(expected[i - 1] < expected[i] || (expected[i - 1] == expected[i] && order[i - 1] < order[i]));
    order_apply(order, COUNT_OF(items), items, sizeof *items);
    assert_memory_equal(items, expected, sizeof items);
    free(order);
}

static void templates_fold_before_the_name_does(void **state) {
    (void)state;
    const char *name = "Kokkos::Impl::For<A<int>, B>::operator()(int, double)";
    const struct {
        int width;
        const char *folded;
    } cases[] = {{60, "Kokkos::Impl::For<A<int>, B>::operator()(int, double)"},
                 {45, "Kokkos::Impl::For<A<int>, B>::operator()(..)"},
                 {40, "Kokkos::Impl::For<..>::operator()(..)"},
                 {26, "..For<..>::operator()(..)"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer out = {0};
        text_add_folded_name(&out, name, cases[i].width);
        assert_string_equal(buffer_text(&out), cases[i].folded);
        buffer_free(&out);
    }
}

static void lists_name_their_first_items(void **state) {
    (void)state;
    static const char *const expected[] = {
        "", "a", "a and b", "a, b and c", "a, b, c and 1 more", "a, b, c and 2 more"};
    Arena arena = {0};
    for (size_t count = 0; count < COUNT_OF(expected); count++) {
        Phrase phrase = {3};
        for (size_t i = 0; i < count; i++)
            phrase_add(&phrase, "%c", (char)('a' + i));
        assert_string_equal(phrase_end(&phrase, &arena), expected[count]);
    }
    arena_free(&arena);
}

static void dates_and_units_have_their_usual_forms(void **state) {
    (void)state;
    assert_string_equal(date_text(1000000000, DATE_UTC).text, "2001-09-09 01:46 UTC");
    assert_string_equal(date_text(0, DATE_LOCAL).text, "");
    assert_true(units_scale("MIB", UNIT_BYTES) == 1 << 20 && units_scale("Kbyte", UNIT_BYTES) == 1000);
    assert_true(units_per_second("usecond") == 1e6 && units_per_second("MB") == 0 &&
                units_scale("ms", UNIT_BYTES) == 0);
    assert_true(units_factor("Gbyte/second") == 1e9 && units_factor("Mhz") == 1e6 && units_factor("inst/warp") == 1);
    assert_true(units_parse("2G", UNIT_BYTES) == 0x1p31 && units_parse("2 GB", UNIT_BYTES) == 2e9);
    assert_true(units_parse("10GB/s", UNIT_BYTES_PER_SECOND) == 1e10 && units_parse("2us", UNIT_SECONDS) == 2e-6);
    assert_true(units_parse_kernel_size("3 kB") == 3072 && units_parse_kernel_size("32K") == 32768);
    static const char *const others[] = {"", ".", "max", "-1G", "1,5G", "2X", "1e3", "0x10", "2s"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_true(isnan(units_parse(others[i], UNIT_BYTES)));

    assert_true(numeral_ungrouped("1,250") == 1.25 && isnan(numeral_ungrouped("1,234,567")));
    const char *counts = "1.250;1 234,50;12,34,567";
    assert_true(numeral_take_grouped(&counts) == 1250 && *counts++ == ';');
    assert_true(numeral_take_grouped(&counts) == 1234.5 && *counts++ == ';');
    assert_true(numeral_take_grouped(&counts) == 1234567 && !*counts);
    char line[] = " a\tb c", *rest = line;
    assert_string_equal(fields_take_word(&rest), "a");
    assert_string_equal(rest, "b c");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quoted_words_split_back_unchanged),      cmocka_unit_test(exact_numbers_read_back_equal),
        cmocka_unit_test(numbers_read_as_people_write_them),      cmocka_unit_test(sorting_is_stable),
        cmocka_unit_test(templates_fold_before_the_name_does),    cmocka_unit_test(lists_name_their_first_items),
        cmocka_unit_test(dates_and_units_have_their_usual_forms), cmocka_unit_test(orders_by_several_keys_are_stable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
