// Kernels far below their roof.
#include <math.h>

#include "analysis/studies/hardware/kernels.h"
#include "base/text.h"
#include "views/catalogue/findings/rule.h"
#include "views/profile_display.h"

enum { STATED_LIMIT = 3 };

static double gain_of(const Kernel *kernel, double threshold) {
    return kernel->most_efficiency < threshold ? fmax(kernel->work.seconds * (1 - kernel->most_efficiency), 0) : -1;
}

static int compare_gains(const void *left, const void *right, const void *context) {
    const double threshold = *(const double *)context;
    return COMPARE(gain_of(*(Kernel *const *)right, threshold), gain_of(*(Kernel *const *)left, threshold));
}

// Without a runtime there is no share to rank it by, so it is advice.
static void state(Inquiry *inquiry, const Kernel *kernel, double gain_s) {
    const bool is_timed = inquiry->runtime > 0, is_whole = text_equal(kernel->name, REGION_ALL);
    const char *roof = kernel->bound == BOUND_MEMORY
                           ? rule_text(inquiry, "%s bandwidth", kernels_level_title(kernel->level))
                       : kernel->bound == BOUND_COMPUTE ? "the compute peak"
                                                        : "bandwidth or the compute peak";
    Finding *finding = rule_state(
        inquiry, is_timed ? FINDING_LOSS : FINDING_ADVICE, "%s%s reaches only %s of its roof, which is set by %s.",
        is_whole ? "The run" : "The kernel ", is_whole ? "" : profile_short_name(kernel->name, inquiry->build->arena),
        kernels_efficiency_words(kernel, inquiry->build->arena), roof);
    finding->evidence = rule_text(
        inquiry, "It does %s GFLOP/s at %s FLOP/byte, where %s allows %s.%s", number_real(kernel->rate / 1e9).text,
        number_real(kernel->intensity).text, kernel->own_roofs->label, number_real(kernel->attainable / 1e9).text,
        kernel->work.origin == ORIGIN_TYPED ? " The counts are as the program declared them." : "");
    finding->formula =
        rule_text(inquiry, "It is stated for a roofline efficiency below %g.", rule_threshold(inquiry, "efficiency"));
    if (is_timed)
        rule_bound(
            inquiry, finding, gain_s, is_whole ? POOL_ALL : POOL_COMPUTATION,
            "K x (1 - E)\n  K = %s: the kernel's elapsed time\n  E = %s: its rate / the attainable rate, at most",
            number_seconds(kernel->work.seconds).text, number_percent(kernel->most_efficiency).text);
    rule_show_run(inquiry, finding, "roofline");
}

static RuleVerdict check(Inquiry *inquiry) {
    KernelList kernels;
    if (!run_has(inquiry->run, WORK_ANY_KIND) ||
        !kernels_read(inquiry->aside, inquiry->run, 1, &(KernelChoice){0}, &kernels))
        return VERDICT_LACKS_DATA;
    const double threshold = rule_threshold(inquiry, "efficiency");
    memory_sort((void *)kernels.items, kernels.count, sizeof(Kernel *), compare_gains, &threshold);
    bool is_placed = false;
    for (size_t i = 0; i < kernels.count; i++) {
        const Kernel *kernel = kernels.items[i];
        is_placed |= !isnan(kernel->efficiency);
        const double gain_s = gain_of(kernel, threshold);
        if (i < STATED_LIMIT && gain_s >= 0 && (!(inquiry->runtime > 0) || rule_is_notable(inquiry, gain_s)))
            state(inquiry, kernel, gain_s);
    }
    return is_placed ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
}

const Rule below_roof_rule = {"below_roof", "kernels' rates", "FLOP counts and the machine's ceilings", check,
                              "a kernel below its roof"};
