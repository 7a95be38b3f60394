#include "analysis/studies/hardware/kernels.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/pop_times.h"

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

// At worst each line that came in went back too, and each load or store was of a 64-byte vector.
static void bracket(Kernel *kernel, double slope) {
    const double more_bytes = !kernel->work.may_be_more[kernel->counted_at] ? 1 : kernel->counted_at == WORK_L1 ? 8 : 2;
    const double fp32_peak = kernel->roofs->peak[WORK_FP32];
    const double top = !kernel->work.is_untyped ? kernel->peak : isnan(fp32_peak) ? 2 * kernel->peak : fp32_peak;
    if (slope >= kernel->peak && slope / more_bytes < top)
        kernel->bound = BOUND_UNKNOWN;
    const double most =
        slope > 0 ? kernel->rate / fmin(slope / more_bytes, kernel->peak) : kernel->efficiency * more_bytes;
    kernel->least_efficiency = slope > 0 ? kernel->rate / fmin(slope, top) : kernel->efficiency;
    kernel->most_efficiency = fmax(fmin(most, 1), kernel->efficiency);
}

static void place(Kernel *kernel, const KernelChoice *choice) {
    const KernelWork *work = &kernel->work;
    choose_flops(kernel, choice);
    // Only single precision can be faster than the peak of double.
    if (work->is_untyped && kernel->rate > kernel->peak)
        kernel->peak = fmax(kernel->peak, kernel->roofs->peak[WORK_FP32]);
    kernel->level = choose_level(kernel, choice);
    kernel->counted_at = bytes_for(work, kernel->level);
    kernel->bytes = work->bytes[kernel->counted_at];
    kernel->bandwidth = kernel->roofs->bandwidth[kernel->level];
    const double intensity = isnan(kernel->bytes) ? work->intensity : kernel->flops / kernel->bytes;
    const double slope = kernel->bandwidth * intensity;
    kernel->intensity = isfinite(intensity) ? intensity : (double)NAN;
    kernel->attainable = kernel->efficiency = kernel->relative = NAN;
    kernel->least_efficiency = kernel->most_efficiency = NAN;
    if (isnan(slope) || isnan(kernel->peak))
        return;
    kernel->bound = slope < kernel->peak ? BOUND_MEMORY : BOUND_COMPUTE;
    kernel->attainable = fmin(slope, kernel->peak);
    // A kernel without FLOPs, such as a copy, still uses a share of the bandwidth.
    kernel->efficiency =
        slope > 0 ? kernel->rate / kernel->attainable : kernel->bytes / work->seconds / kernel->bandwidth;
    bracket(kernel, slope);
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

// A region can reach no more than the roofs of as many threads as were at work in it, on average, beside its busiest.
static const Roofs *own_roofs(KernelReader *reader, const Kernel *kernel, const FigureList *figures) {
    static const double most_share = 0.75, slack = 0.1;
    Run part = *kernel->run;
    PopTimes times;
    if (!figures->count || text_equal(kernel->name, REGION_ALL) || kernel->work.devices >= 1 ||
        !pop_times_read(reader->analysis->store, &part, figures, kernel->name, &times, &(Error){0}))
        return kernel->roofs;
    const double threads = ceil(times.of[POP_WORKERS] * times.of[POP_USEFUL_AVG] / times.of[POP_USEFUL_MAX] - slack);
    if (!(threads >= 1 && threads <= fmin(most_share * MAX_OF(part.ranks, 1) * MAX_OF(part.threads, 1), 1e9)))
        return kernel->roofs;
    part.ranks = (int)threads;
    part.threads = 1;
    return roofs_of(reader, &part, NAN);
}

static void add_run(KernelReader *reader, const Run *run, const WorkList *works, KernelList *kernels) {
    Arena *arena = reader->analysis->arena;
    const size_t first = kernels->count;
    const Roofs *roofs = NULL;
    Kernel *whole = NULL;
    const FigureList figures = works->count > 1 && text_equal(run->source, "record")
                                   ? read_figures(reader->analysis->store, arena, run->id)
                                   : (FigureList){0};
    for (size_t i = 0; i < works->count && !task_cancelled(); i++) {
        const KernelWork *work = &works->items[i];
        if (!roofs || fmax(work->devices, 0) != fmax(work[-1].devices, 0))
            roofs = roofs_of(reader, run, work->devices);
        Kernel *kernel = arena_copy(arena, &(Kernel){run, work->region, *work, roofs}, 1, sizeof *kernel);
        kernel->roofs = kernel->own_roofs = own_roofs(reader, kernel, &figures);
        place(kernel, reader->choice);
        kernel->roofs = roofs; // so that a run's kernels share a plot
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

// Repeats would lie on top of each other, so the newest with an efficiency, or else the newest, stands for them.
void kernels_arrange(KernelList *kernels, Arena *arena) {
    Names keys = {0};
    for (size_t i = 0; i < kernels->count; i++) {
        Kernel *kernel = kernels->items[i];
        const Run *run = kernel->run;
        const char *key = arena_format(arena, "%s\n%s\n%s\n%s\n%s\n%d\n%d\n%s", run->app, run->version, run->problem,
                                       run->config, run->machine, run->ranks, run->threads, kernel->name);
        const size_t kept = keys.count, index = names_add(&keys, arena, key);
        const Kernel *known = kernels->items[index];
        const int by_bound = COMPARE(!kernel->obstacle, !known->obstacle);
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
    if (kernel->own_roofs != kernel->roofs)
        analysis_caveat(analysis, "A kernel that only some threads ran is judged by their roofs, which are not drawn.");
    if (kernel->work.is_untyped)
        analysis_caveat(
            analysis,
            "The counters do not tell the precisions apart; the table takes FP64 unless the rate is above its peak.");
    if (!kernel->obstacle && kernel->bound == BOUND_UNKNOWN)
        analysis_caveat(analysis, "A kernel has no bound where its counts allow either.");
    if (!kernel->work.may_be_more[kernel->counted_at])
        return;
    analysis_caveat(analysis,
                    kernel->counted_at == WORK_L1
                        ? "L1 bytes from counters take each load and store for 8 bytes, which is too few for vectors."
                        : "Bytes from counters are lines that missed a cache, without write-backs and often without "
                          "prefetches, so the true intensity may be lower and the efficiency higher.");
}

const char *kernels_efficiency_words(const Kernel *kernel, Arena *arena) {
    const NumberText least = number_percent(kernel->least_efficiency), most = number_percent(kernel->most_efficiency);
    return text_equal(least.text, most.text) ? arena_text(arena, most.text)
                                             : arena_format(arena, "%s to %s", least.text, most.text);
}

const char *kernels_bound_name(KernelBound bound) {
    return bound == BOUND_MEMORY ? "memory" : bound == BOUND_COMPUTE ? "compute" : "";
}

const char *kernels_level_title(WorkLevel level) {
    static const char *const titles[WORK_LEVEL_COUNT] = {"L1", "L2", "L3", "DRAM", "memory"};
    return titles[level];
}
