// flags WAY [counted|turns]. The main thread works for 150 ms and sets a flag. A second thread works for 30 ms, and
// then gives up its core in that way until the flag is set: a load balance of 60%. If `counted`, it instead does so a
// fixed number of times, which stands for work. With `turns`, the two work in turn: a serialisation of 50%.
#include <pthread.h>

#include "tests/programs/sleeps.h"

static Sleep *chosen;
static volatile bool is_set;

static void *wait_for_flag(void *unused) {
    spin(0.03);
    while (!is_set)
        chosen();
    return unused;
}

static void *count(void *unused) {
    for (int i = 0; i < 100; i++)
        chosen();
    return unused;
}

static void *take_turns(void *is_second) {
    for (int round = 0; round < 2; round++) {
        while (is_set != (is_second != NULL))
            chosen();
        spin(0.05);
        is_set = !is_second;
    }
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    chosen = argc > 1 ? sleep_named(argv[1]) : NULL;
    void *(*routine)(void *) = argc < 3 ? wait_for_flag : strcmp(argv[2], "turns") == 0 ? take_turns : count;
    if (!chosen || pthread_create(&thread, NULL, routine, &thread) != 0)
        return 2;
    if (routine == take_turns) {
        take_turns(NULL);
    } else {
        spin(0.15);
        is_set = true;
    }
    return pthread_join(thread, NULL);
}
