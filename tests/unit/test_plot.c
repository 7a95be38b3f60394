#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

#include "views/widgets/plot.h"
#include "views/widgets/print/print.h"

static char *printed(Page *page, int width) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_true(print_page(page, &page->route, "text", width, &(Look){.ascii = true}, out, &(Error){0}));
    fclose(out);
    page_free(page);
    return text;
}

static long column_of(const char *text, const char *place) {
    const char *start = place;
    while (start > text && start[-1] != '\n')
        start--;
    return place - start;
}

static void a_log_axis_spaces_decades_evenly(void **state) {
    (void)state;
    Page *page = page_new(NULL);
    Plot *plot = plot_new(page);
    plot->x.is_log = plot->y.is_log = true;
    for (int i = 0; i < 3; i++)
        plot_add_point(plot, plot_add_series(plot, &(PlotSeries){.mark = "ABC"[i]}), pow(10, i), pow(100, i), NULL);
    char *text = printed(page, 61);
    const char *first = strchr(text, 'A'), *middle = strchr(text, 'B'), *last = strchr(text, 'C');
    assert_true(last < middle && middle < first);
    assert_near((double)column_of(text, middle), (double)(column_of(text, first) + column_of(text, last)) / 2, 0.5);
    assert_non_null(strstr(text, "\n10000 |"));
    assert_non_null(strstr(text, "\n    1 |A"));
    free(text);
}

static void any_numbers_at_any_width_are_drawn(void **state) {
    (void)state;
    const double values[] = {0, -1, 1, 1 + 1e-15, 1e-300, 1e290, -1e290, 3, 250, NAN, INFINITY};
    uint64_t seed = 5;
    for (int round = 0; round < 500; round++) {
        Page *page = page_new(NULL);
        Plot *plot = plot_new(page);
        plot->x.is_log = round % 2;
        plot->y.is_log = round % 3 == 0;
        plot_add_series(plot, &(PlotSeries){"series", 'o', ROLE_BLUE, true});
        for (size_t count = random_below(&seed, 5); count > 0; count--)
            plot_add_point(plot, 0, values[random_below(&seed, COUNT_OF(values))],
                           values[random_below(&seed, COUNT_OF(values))], "label");
        char *text = printed(page, 10 + (int)random_below(&seed, 200));
        assert_non_null(strstr(text, "o series"));
        assert_null(strstr(text, "nan"));
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_log_axis_spaces_decades_evenly),
                                       cmocka_unit_test(any_numbers_at_any_width_are_drawn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
