// `solve` and three of its clones, under the names that GCC would give them.
#include "tests/samples/shares.h"

static void cold(double seconds) __asm__("solve.cold");
static void part(double seconds) __asm__("solve.part.0");
static void special(double seconds) __asm__("solve.constprop.0");
static WORKS(cold) static WORKS(part) static WORKS(special) WORKS(solve)

    int main(void) {
    cold(0.05);
    part(0.05);
    special(0.05);
    solve(0.05);
    return 0;
}
