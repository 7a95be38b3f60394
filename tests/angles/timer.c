// usage: timer ROWS COLUMNS KERNEL INPUT [OUTPUT]
// Times all pairs of rows in a file of doubles. KERNEL counts from 0, the fastest. Prints its name and wall and CPU
// seconds, or nothing if this CPU has no such kernel.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "analysis/maths/all_pairs/all_pairs_kernel.h"
#include "base/arena.h"
#include "base/task.h"

static void transfer(const char *path, double *values, size_t count, bool writes) {
    FILE *file = fopen(path, writes ? "wb" : "rb");
    if (!file ||
        (writes ? fwrite(values, sizeof *values, count, file) : fread(values, sizeof *values, count, file)) != count ||
        fclose(file) != 0) {
        perror(path);
        exit(1);
    }
}

int main(int argc, char **argv) {
    if (argc < 5)
        return 2;
    const size_t count = strtoul(argv[1], NULL, 10), width = strtoul(argv[2], NULL, 10);
    const size_t kernel = strtoul(argv[3], NULL, 10);
    if (!all_pairs_kernel_at(kernel))
        return 0;
    Arena arena = {0};
    double *values = ARENA_NEW(&arena, double, (count * width));
    const double **rows = ARENA_NEW(&arena, const double *, count);
    size_t *columns = ARENA_NEW(&arena, size_t, width);
    transfer(argv[4], values, count * width, false);
    for (size_t i = 0; i < count; i++)
        rows[i] = values + i * width;
    for (size_t i = 0; i < width; i++)
        columns[i] = i;
    const double start = task_clock();
    const clock_t cpu_start = clock();
    double *degrees = all_pairs_angles(&(AllPairs){rows, count, {columns, width}, .kernel = kernel});
    printf("%s %.6f %.6f\n", all_pairs_kernel_at(kernel)->name, task_clock() - start,
           (double)(clock() - cpu_start) / CLOCKS_PER_SEC);
    if (argc > 5)
        transfer(argv[5], degrees, count * (count - 1) / 2, true);
    free(degrees);
    arena_free(&arena);
    return 0;
}
