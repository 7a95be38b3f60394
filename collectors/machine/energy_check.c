#include "collectors/machine/energy_check.h"

#include "base/text.h"
#include "collectors/record/node/powercap.h"

#define OTHERWISE "`perfkin set RUN energy_j=JOULES` types it in, and tdp_w=WATTS gives an estimate"

enum { WAIT_STEP_US = 5000, WAIT_STEPS = 20 };

// A virtual machine may show counters that stand still.
static bool advances(Meter *meter) {
    for (int i = 0; i < WAIT_STEPS; i++) {
        usleep(WAIT_STEP_US);
        if (meter_advance(meter) && meter_latest(meter).microjoules[METER_PACKAGE])
            return true;
    }
    return false;
}

Diagnosis energy_check(const Host *host) {
    Meter meter;
    Error error = {0};
    const PowercapState state = powercap_start(&meter, &error);
    const char *cause = arena_text(host->arena, error.message);
    if (state == POWERCAP_DENIED)
        return (Diagnosis){VERDICT_NO, cause,
                           "ask an administrator to let your group read " POWERCAP_DIRECTORY
                           "/intel-rapl:*/energy_uj; until then " OTHERWISE};
    if (state == POWERCAP_ABSENT)
        return (Diagnosis){VERDICT_NO, arena_format(host->arena, "%s, as in most virtual machines", cause),
                           "an x86 node needs the module intel_rapl_msr; elsewhere " OTHERWISE};
    if (state == POWERCAP_FAULTY || !advances(&meter))
        return (Diagnosis){VERDICT_NO, *cause ? cause : "the energy counters in " POWERCAP_DIRECTORY " stand still",
                           OTHERWISE};
    size_t counts[METER_PART_COUNT] = {0};
    for (uint32_t i = 0; i < meter.zone_count; i++)
        counts[meter.zones[i].part]++;
    return (Diagnosis){counts[METER_DRAM] ? VERDICT_OK : VERDICT_LIMITED,
                       arena_format(host->arena, "powercap gives the node-wide energy of %zu package%s%s",
                                    counts[METER_PACKAGE], text_plural(counts[METER_PACKAGE]),
                                    counts[METER_DRAM] ? " and of DRAM" : ", but not of DRAM")};
}
