// What OpenMP runtimes and the CUDA driver look for in a tool's library. The probe itself must not export these
// names, since the program would find them there.
#include <stddef.h>
#include <unistd.h>

#include "collectors/spool/tool.h"

typedef void *Entry(void);

static void *call_probe(int name) {
    Entry *entry = NULL;
    return confstr(name, (char *)&entry, sizeof entry) == sizeof entry ? entry() : NULL;
}

void *ompt_start_tool(unsigned version, const char *runtime);
int InitializeInjection(void);

void *ompt_start_tool(unsigned version, const char *runtime) {
    (void)version, (void)runtime;
    return call_probe(TOOL_OMPT);
}

// Always reports success, so that CUDA starts whatever became of the measurement.
int InitializeInjection(void) {
    call_probe(TOOL_CUDA);
    return 1;
}
