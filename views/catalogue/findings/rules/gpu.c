// GPUs that run no kernel for much of the time.
#include <math.h>

#include "base/number.h"
#include "views/catalogue/findings/rule.h"

static RuleVerdict check(Inquiry *inquiry) {
    static const char *const causes[] = {"the work is uneven between the GPUs",
                                         "memory transfers are not hidden by kernels",
                                         "the host does not supply work fast enough"};
    const double *factors = inquiry->factors->of, efficiency = factors[POP_GPU_PARALLEL];
    if (isnan(efficiency))
        return VERDICT_BESIDE_THE_POINT;
    const double window_s = fmin(inquiry->point->times.of[POP_GPU_WINDOW], inquiry->runtime);
    if (efficiency >= rule_threshold(inquiry, "efficiency"))
        return VERDICT_CHECKED;
    if (!(window_s > 0))
        return VERDICT_LACKS_DATA;
    PopFactor worst = POP_GPU_ORCHESTRATION;
    for (PopFactor factor = POP_GPU_LOAD_BALANCE; factor < POP_GPU_ORCHESTRATION; factor++)
        worst = factors[factor] < factors[worst] ? factor : worst;
    Finding *finding = rule_state(inquiry, FINDING_LOSS, "A GPU runs no kernel for %s of the time%s%s.",
                                  number_percent(1 - efficiency).text, isnan(factors[worst]) ? "" : ", mostly because ",
                                  isnan(factors[worst]) ? "" : causes[worst - POP_GPU_LOAD_BALANCE]);
    finding->evidence = rule_text(inquiry, "GPU load balance is %s, communication %s and orchestration %s.",
                                  number_percent(factors[POP_GPU_LOAD_BALANCE]).text,
                                  number_percent(factors[POP_GPU_COMMUNICATION]).text,
                                  number_percent(factors[POP_GPU_ORCHESTRATION]).text);
    rule_bound(
        inquiry, finding, window_s * (1 - efficiency), POOL_ALL,
        "Tgpu x (1 - E)\n  Tgpu = %s: the time for which the GPUs were watched\n  E = %s: GPU parallel efficiency",
        number_seconds(window_s).text, number_percent(efficiency).text);
    rule_show_run(inquiry, finding, "pop");
    return VERDICT_CHECKED;
}

const Rule idle_gpu_rule = {"idle_gpu", "use of GPUs", "a runtime", check, "idle GPUs"};
