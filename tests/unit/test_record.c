#include "tests/unit/support.h"

#include "collectors/record/symbols/demangle.h"

static void names_lose_their_decoration(void **state) {
    (void)state;
    Arena arena = {0};
    const char *symbols[][2] = {
        {"f", "f"},
        {"solve.constprop.0.isra.0", "solve"},
        {"main._omp_fn.0", "main._omp_fn.0"},
        {"__grid_MOD_relax", "grid::relax"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
    };
    const char *names[][2] = {
        {"A::f(int, void (*)(int)) const", "A::f"},
        {"unsigned int g<std::pair<int, int> >(int)", "g<std::pair<int, int> >"},
        {"(anonymous namespace)::h()", "(anonymous namespace)::h"},
        {"A::operator()(int)", "A::operator()"},
        {"operator new(unsigned long)", "operator new"},
        {"A::operator>(A)", "A::operator>"},
        {"f(int) [clone ._omp_fn.1]", "f._omp_fn.1"},
        {"plain", "plain"},
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        assert_string_equal(demangle_symbol(symbols[i][0], &arena), symbols[i][1]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(demangle_shorten(names[i][0], &arena), names[i][1]);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_their_decoration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
