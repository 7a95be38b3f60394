// usage: fine locks|loops COUNT. Prints the seconds that OpenMP's smallest constructs take, on two threads.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOCKS_EACH = 512, ELEMENTS = 2000 };

// Not static, so that the compiler knows as little as in a real program.
double values[ELEMENTS];
int length = ELEMENTS;
long counts[2 * LOCKS_EACH];
static omp_lock_t locks[2 * LOCKS_EACH];

// No lock is wanted by both threads.
static void take_locks(long count) {
    for (int i = 0; i < 2 * LOCKS_EACH; i++)
        omp_init_lock(&locks[i]);
#pragma omp parallel for num_threads(2)
    for (long i = 0; i < count; i++) {
        const long own = (long)omp_get_thread_num() * LOCKS_EACH + i % (LOCKS_EACH / 2);
        omp_set_lock(&locks[own]);
        counts[own]++;
        omp_unset_lock(&locks[own]);
    }
}

static void run_loops(long count, int elements) {
    for (long i = 0; i < count; i++) {
#pragma omp parallel for num_threads(2)
        for (int j = 0; j < elements; j++)
            values[j] = values[j] / 2 + 1;
    }
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    const long count = atol(argv[2]);
    const double start = omp_get_wtime();
    if (strcmp(argv[1], "locks") == 0)
        take_locks(count);
    else
        run_loops(count, length);
    printf("%.6f\n", omp_get_wtime() - start);
    return 0;
}
