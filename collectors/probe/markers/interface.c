// Hands the markers' functions to perfkin.h, which asks for each through confstr.
#include <string.h>

#include "collectors/probe/gpu/injection.h"
#include "collectors/probe/include/perfkin.h"
#include "collectors/probe/markers/markers.h"
#include "collectors/probe/openmp/gomp.h"
#include "collectors/probe/series/series.h"
#include "collectors/spool/tool.h"

typedef void (*Entry)(void);

static void pause_window(void) {
    const ProbeThread *thread = markers_thread();
    if (!thread || probe_is_paused)
        return;
    log_timed(thread, LOG_PAUSE, probe_ticks());
    probe_pause();
}

static void resume_window(void) {
    const ProbeThread *thread = markers_thread();
    if (!thread || !probe_is_paused)
        return;
    probe_resume();
    log_timed(thread, LOG_RESUME, probe_ticks());
}

static Entry entry_of(int name) {
    switch (name) {
    case PERFKIN_BEGIN_:
        return (Entry)regions_begin;
    case PERFKIN_END_:
        return (Entry)regions_end;
    case PERFKIN_STEP_BEGIN_:
        return steps_begin;
    case PERFKIN_STEP_END_:
        return steps_end;
    case PERFKIN_PAUSE_:
        return pause_window;
    case PERFKIN_RESUME_:
        return resume_window;
    case PERFKIN_WORK_:
        return (Entry)regions_add_work;
    case PERFKIN_BOX_:
        return (Entry)domain_box;
    case PERFKIN_FIELD_:
        return (Entry)domain_field;
    case TOOL_OMPT:
        return (Entry)ompt_offer_tool;
    case TOOL_CUDA:
        return (Entry)injection_start;
    default:
        return NULL;
    }
}

// Not from unistd.h, where fortification defines it too.
PROBE_EXPORT size_t confstr(int name, char *answer, size_t size);

size_t confstr(int name, char *answer, size_t size) {
    const Entry entry = entry_of(name);
    if (entry && answer && size == sizeof entry) {
        memcpy(answer, (const void *)&entry, size);
        return size;
    }
    return PROBE_NEXT(confstr)(name, answer, size);
}
