// flags WAY [counted]. The main thread works for 150 ms and sets a flag. A second thread works for 30 ms, and then
// gives up its core in that way until the flag is set: a load balance of 60%. If `counted`, it instead does so a fixed
// number of times, which stands for work.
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

int main(int argc, char **argv) {
    pthread_t thread;
    chosen = argc > 1 ? sleep_named(argv[1]) : NULL;
    if (!chosen || pthread_create(&thread, NULL, argc > 2 ? count : wait_for_flag, NULL) != 0)
        return 2;
    spin(0.15);
    is_set = true;
    return pthread_join(thread, NULL);
}
