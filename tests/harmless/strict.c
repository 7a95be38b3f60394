// In a strict ISO mode `signal` is another function of the C library's, with the old semantics.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void give_up(int number) {
    _Exit(number);
}

int main(void) {
    for (int number = 1; number <= 64; number++)
        signal(number, give_up);
    while (clock() < CLOCKS_PER_SEC / 10)
        continue;
    puts("no signal came");
    return 0;
}
