#include "analysis/studies/hardware/kernels.h"

#include <math.h>
#include <string.h>

#include "base/task.h"
#include "base/text.h"

typedef struct {
    const Analysis *analysis;
    const KernelChoice *choice;
    Names machines, labels;
    LIST(CeilingList) ceilings; // by machine
    LIST(const Roofs *) roofs;  // by label
} KernelReader;

static bool is_chosen(const char *choice, const char *name) {
    return choice && text_equal(choice, name);
}

static const Roofs *roofs_of(KernelReader *reader, const Run *run, double devices) {
    Arena *arena = reader->analysis->arena;
    // A GPU is a machine of its own, whichever node it is in.
    const char *gpu = devices >= 1 ? read_attribute(reader->analysis->store, arena, run->id, "gpu") : NULL;
    const char *machine = reader->choice->machine ? reader->choice->machine : gpu ? gpu : run->machine;
    const size_t index = names_add(&reader->machines, arena, machine);
    if (index == reader->ceilings.count)
        ARENA_PUSH(arena, &reader->ceilings,
                   *machine ? ceilings_of(reader->analysis->store, arena, machine) : (CeilingList){0});
    const Roofs roofs = kernels_roofs(reader->analysis, run, machine, &reader->ceilings.items[index], devices);
    const size_t known = names_add(&reader->labels, arena, roofs.label);
    if (known == reader->roofs.count)
        ARENA_PUSH(arena, &reader->roofs, arena_copy(arena, &roofs, 1, sizeof roofs));
    return reader->roofs.items[known];
}

// Each part of a mix takes its time at its own peak. A kernel without FLOPs stands under that of FP64.
static void choose_flops(Kernel *kernel, const KernelChoice *choice) {
    const KernelWork *work = &kernel->work;
    const double *peak = kernel->roofs->peak;
    WorkPrecision only = WORK_FP64, chosen = 0;
    while (chosen < WORK_PRECISION_COUNT && !is_chosen(choice->precision, work_precision_name(chosen)))
        chosen++;
    size_t parts = 0;
    double seconds = 0;
    for (WorkPrecision part = 0; part < WORK_PRECISION_COUNT; part++) {
        if (chosen < WORK_PRECISION_COUNT ? part != chosen : !(work->flops[part] > 0))
            continue;
        kernel->uses[only = part] = true;
        seconds += work->flops[part] / peak[part];
        parts++;
    }
    kernel->uses[only] = true;
    kernel->flops = chosen < WORK_PRECISION_COUNT ? work->flops[chosen] : work_flops(work);
    kernel->peak = parts > 1 ? kernel->flops / seconds : peak[only];
    kernel->rate = isnan(work_flops(work)) ? work->rate
                   : work->seconds > 0     ? kernel->flops / work->seconds
                                           : (double)NAN;
}

// Bytes of no level, or else those of all loads and stores, can stand under any roof, as in the cache-aware roofline.
static WorkLevel bytes_for(const KernelWork *work, WorkLevel level) {
    if (!isnan(work->bytes[level]))
        return level;
    return isnan(work->bytes[WORK_ANY]) && isnan(work->intensity) && !isnan(work->bytes[WORK_L1]) ? WORK_L1 : WORK_ANY;
}

static WorkLevel choose_level(const Kernel *kernel, const KernelChoice *choice) {
    const KernelWork *work = &kernel->work;
    for (WorkLevel level = 0; level < WORK_ANY; level++)
        if (is_chosen(choice->level, work_level_name(level)))
            return level;
    const bool suits_all = !isnan(work->bytes[WORK_ANY]) || !isnan(work->intensity);
    for (int needs_roof = 1; needs_roof >= 0; needs_roof--)
        for (int level = WORK_DRAM; level >= 0; level--)
            if ((suits_all || !isnan(work->bytes[level])) && (!needs_roof || !isnan(kernel->roofs->bandwidth[level])))
                return (WorkLevel)level;
    return WORK_DRAM;
}

static void place(Kernel *kernel, const KernelChoice *choice) {
    const KernelWork *work = &kernel->work;
    choose_flops(kernel, choice);
    kernel->level = choose_level(kernel, choice);
    kernel->counted_at = bytes_for(work, kernel->level);
    kernel->bytes = work->bytes[kernel->counted_at];
    kernel->bandwidth = kernel->roofs->bandwidth[kernel->level];
    const double intensity = isnan(kernel->bytes) ? work->intensity : kernel->flops / kernel->bytes;
    const double slope = kernel->bandwidth * intensity;
    kernel->intensity = isfinite(intensity) ? intensity : (double)NAN;
    kernel->attainable = kernel->efficiency = kernel->relative = NAN;
    if (isnan(slope) || isnan(kernel->peak))
        return;
    kernel->bound = slope < kernel->peak ? BOUND_MEMORY : BOUND_COMPUTE;
    kernel->attainable = fmin(slope, kernel->peak);
    // A kernel without FLOPs, such as a copy, still uses a share of the bandwidth.
    kernel->efficiency =
        slope > 0 ? kernel->rate / kernel->attainable : kernel->bytes / work->seconds / kernel->bandwidth;
}

static const char *obstacle_of(const Kernel *kernel, Arena *arena) {
    const char *machine = kernel->roofs->machine;
    if (!isnan(kernel->efficiency))
        return NULL;
    if (!*machine)
        return "the run names no machine; give it one with `perfkin set RUN machine=NAME`";
    const char *lacking = isnan(kernel->bandwidth) ? work_level_name(kernel->level) : NULL;
    for (WorkPrecision part = WORK_PRECISION_COUNT; part-- > 0;)
        lacking = kernel->uses[part] && isnan(kernel->roofs->peak[part]) ? work_precision_name(part) : lacking;
    if (lacking)
        return arena_format(arena,
                            "%s has no %s ceiling; run `perfkin machine --measure` there, or import its ceilings",
                            machine, lacking);
    return arena_format(arena, "its %s bytes are not known", work_level_name(kernel->level));
}

static void add_run(KernelReader *reader, const Run *run, const WorkList *works, KernelList *kernels) {
    Arena *arena = reader->analysis->arena;
    const size_t first = kernels->count;
    const Roofs *roofs = NULL;
    Kernel *whole = NULL;
    for (size_t i = 0; i < works->count && !task_cancelled(); i++) {
        const KernelWork *work = &works->items[i];
        if (!roofs || fmax(work->devices, 0) != fmax(work[-1].devices, 0))
            roofs = roofs_of(reader, run, work->devices);
        Kernel *kernel = arena_copy(arena, &(Kernel){run, work->region, *work, roofs}, 1, sizeof *kernel);
        place(kernel, reader->choice);
        const bool is_idle = kernel->rate == 0 && (!(kernel->bytes > 0) || work_flops(work) > 0);
        if (!isfinite(kernel->rate) || kernel->rate < 0 || is_idle)
            continue;
        kernel->obstacle = obstacle_of(kernel, arena);
        if (text_equal(work->region, REGION_ALL))
            whole = kernel;
        else
            ARENA_PUSH(arena, kernels, kernel);
    }
    if (whole && (kernels->count == first || reader->choice->has_whole_run))
        ARENA_PUSH(arena, kernels, whole);
}

bool kernels_read(const Analysis *analysis, const Run *runs, size_t count, const KernelChoice *choice,
                  KernelList *kernels) {
    KernelReader reader = {analysis, choice};
    const Dictionary *rules = work_rules_load(analysis->arena, analysis->error);
    *kernels = (KernelList){0};
    for (size_t i = 0; rules && i < count && !task_cancelled(); i++) {
        WorkList works;
        if (!work_of_run(analysis, rules, &runs[i], choice->only_counted, &works))
            return false;
        add_run(&reader, &runs[i], &works, kernels);
    }
    return rules != NULL;
}

static int compare_kernels(const void *left, const void *right, const void *context) {
    (void)context;
    const Kernel *a = *(Kernel *const *)left, *b = *(Kernel *const *)right;
    return a->roofs != b->roofs ? text_compare_natural(a->roofs->label, b->roofs->label)
                                : COMPARE(fmax(b->work.seconds, 0), fmax(a->work.seconds, 0));
}

// Repeats would lie on top of each other, so the newest with a bound, or else the newest, stands for them.
void kernels_arrange(KernelList *kernels, Arena *arena) {
    Names keys = {0};
    for (size_t i = 0; i < kernels->count; i++) {
        Kernel *kernel = kernels->items[i];
        const Run *run = kernel->run;
        const char *key = arena_format(arena, "%s\n%s\n%s\n%s\n%s\n%d\n%d\n%s", run->app, run->version, run->problem,
                                       run->config, run->machine, run->ranks, run->threads, kernel->name);
        const size_t kept = keys.count, index = names_add(&keys, arena, key);
        const Kernel *known = kernels->items[index];
        const int by_bound = COMPARE(kernel->bound != BOUND_UNKNOWN, known->bound != BOUND_UNKNOWN);
        if (index == kept || by_bound > 0 || (by_bound == 0 && run->id > known->run->id))
            kernels->items[index] = kernel;
    }
    kernels->count = keys.count;
    memory_sort((void *)kernels->items, kernels->count, sizeof(Kernel *), compare_kernels, NULL);
}

// A kernel's counterpart is that of the same app and name; at the same scale, if the baseline has that too.
const Kernel *kernels_relate(const KernelList *kernels, const char *machine, Arena *arena) {
    Names keys = {0};
    KernelList found = {0};
    for (int is_looking = 0; is_looking <= 1; is_looking++) {
        for (size_t i = 0; i < kernels->count; i++) {
            Kernel *kernel = kernels->items[i];
            const char *loose = arena_format(arena, "%s\n%s", kernel->run->app, kernel->name);
            const char *const both[] = {
                loose, arena_format(arena, "%s\n%s\n%s", loose, kernel->run->problem, run_scale(kernel->run, arena))};
            const bool is_base = !kernel->obstacle && text_equal_nocase(kernel->roofs->machine, machine);
            for (size_t k = 0; k < COUNT_OF(both); k++) {
                if (!is_looking && is_base && names_add(&keys, arena, both[k]) == found.count)
                    ARENA_PUSH(arena, &found, kernel);
                const size_t index = is_looking ? names_find(&keys, both[k]) : NO_INDEX;
                if (index < found.count)
                    kernel->baseline = is_base ? kernel : found.items[index];
            }
            if (kernel->baseline && kernel->baseline->efficiency > 0)
                kernel->relative = kernel->efficiency / kernel->baseline->efficiency;
        }
    }
    return found.count ? found.items[0] : NULL;
}

void kernels_note_source(const Analysis *analysis, const Kernel *kernel) {
    const char *source = kernel->work.source ? kernel->work.source : "";
    if (text_starts(source, WORK_DECLARED))
        analysis_caveat(analysis, "Counts from " WORK_DECLARED " are declared by the program, not measured.");
    if (text_equal(source, WORK_COUNTERS_UNTYPED))
        analysis_caveat(analysis, "The counters do not tell the precisions apart, so their FLOPs are taken for FP64.");
    if (!strstr(source, WORK_COUNTERS) || kernel->counted_at == WORK_ANY)
        return;
    analysis_caveat(analysis,
                    kernel->counted_at == WORK_L1
                        ? "L1 bytes from counters take each load and store for 8 bytes, which is too few for vectors."
                        : "Bytes from counters are lines that missed a cache, without write-backs and often without "
                          "prefetches, so the true intensity may be lower.");
}

const char *kernels_bound_name(KernelBound bound) {
    return bound == BOUND_MEMORY ? "memory" : bound == BOUND_COMPUTE ? "compute" : "";
}

const char *kernels_level_title(WorkLevel level) {
    static const char *const titles[WORK_LEVEL_COUNT] = {"L1", "L2", "L3", "DRAM", "memory"};
    return titles[level];
}
