// The machine code is the GNU assembler's, with a blank between instructions.
#include <stdlib.h>

#include "collectors/probe/threading/spin_loop.h"
#include "tests/unit/support.h"

enum { RETURN = 0xc3 };

// Whichever instruction of the loop a sample finds.
static void expect(const char *loop, bool is_spin) {
    uint8_t code[2 * SPIN_LOOP_REACH];
    size_t starts[SPIN_LOOP_STEPS] = {0}, count = 1, size = 0;
    for (const char *digit = loop; *digit; digit += *digit == ' ' ? 1 : 2) {
        if (*digit == ' ')
            starts[count++] = size;
        else
            code[size++] = (uint8_t)strtol((char[]){digit[0], digit[1], 0}, NULL, 16);
    }
    code[size++] = RETURN;
    for (size_t i = 0; i < count; i++)
        if (spin_loop_at(code, size, starts[i]) != is_spin)
            fail_msg("%s, at byte %zu", loop, starts[i]);
}

static void loops_that_only_watch_are_spins(void **state) {
    (void)state;
    expect("8b0500010000 39d8 7cf6", true);           // while (generation < wanted)
    expect("4883c201 418b442408 85c0 74f3", true);    // while (!gate->is_open) turns++
    expect("488b45f8 0fb600 83f001 84c0 75f2", true); // while (!*flag), not optimised
    expect("48833cf700 7504 f390 ebf5", true);        // while (!flags[i]) pause
    expect("f60701 74fb", true);                      // while (!(*bits & 1))
}

static void loops_that_get_on_are_work(void **state) {
    (void)state;
    expect("488b00 4885c0 75f8", false);                       // to the end of a list
    expect("4883c001 803c0700 75f6", false);                   // to the end of a text
    expect("8b0487 39f0 75f9", false);                         // through a permutation
    expect("8b44240c 83c001 8944240c 3dcf070000 7eee", false); // a counter in memory
    expect("83e801 75fb", false);                              // a counter in a register
    expect("4883c001 483b07 72f7", false);                     // a counter up to a limit in memory
    expect("4883c001 4801c2 833f00 74f4", false);              // a sum until told to stop
    expect("f20f58c1 833f00 74f7", false);                     // likewise, in floating point
    expect("4889f3 90 83e801 75fb", false);                    // a move and a nop, whose bytes end like a pause
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(loops_that_only_watch_are_spins),
                                       cmocka_unit_test(loops_that_get_on_are_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
