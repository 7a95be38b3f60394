// The only code that is linked with PAPI. Each thread that calls PAPI is registered first. A set of the processor's is
// inherited or attached, never the caller's own, and so any thread may read or stop it.
#include "collectors/probe/counters/backend.h"

#include <dirent.h>
#include <fcntl.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct CounterSet {
    int handle;
    size_t count;
};

static int component = -1; // the processor's
static unsigned long first_thread;
static char text[512];

static const char *explain(const char *step, int code) {
    const char *message = PAPI_strerror(code);
    snprintf(text, sizeof text, "PAPI cannot %s: %s", step, message ? message : "unknown error");
    return text;
}

// The kernel's number, so that PAPI_attach finds a thread that has registered.
static unsigned long thread_id(void) {
    return (unsigned long)syscall(SYS_gettid);
}

static const char *register_thread(void) {
    const int result = PAPI_register_thread();
    return result == PAPI_OK ? NULL : explain("register a thread", result);
}

// PAPI frees a thread's sets with it, and the first thread has those that are read at the exit.
static void unregister_thread(void) {
    if (thread_id() != first_thread)
        PAPI_unregister_thread();
}

static const char *open_papi(void) {
    const int version = PAPI_library_init(PAPI_VER_CURRENT);
    if (version != PAPI_VER_CURRENT)
        return version > 0 || version == PAPI_EINVAL ? "the PAPI that was loaded is not the one perfkin was built with"
                                                     : explain("start", version);
    first_thread = thread_id();
    const int result = PAPI_thread_init(thread_id);
    if (result != PAPI_OK)
        return explain("support threads", result);
    component = PAPI_get_component_index("perf_event");
    const PAPI_component_info_t *info = component >= 0 ? PAPI_get_component_info(component) : NULL;
    if (!info)
        return "this PAPI has no perf_event component";
    // PAPI 7.0 would read an attached set with rdpmc, which gives the counters of the reader's core. Later releases
    // never do, and there is no option for it.
    ((PAPI_component_info_t *)info)->fast_counter_read = 0;
    if (!info->disabled)
        return NULL;
    snprintf(text, sizeof text, "PAPI's perf_event component is disabled: %.400s", info->disabled_reason);
    return text;
}

static const char *papi_version(void) {
    snprintf(text, sizeof text, "%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION), PAPI_VERSION_MINOR(PAPI_VERSION));
    return text;
}

static int component_number(const char *event) {
    int code = 0;
    const int number = PAPI_event_name_to_code(event, &code) == PAPI_OK ? PAPI_get_event_component(code) : -1;
    return number < 0 ? component : number;
}

// PAPI does not say whom a component counts for. All but a few read a device, or the kernel's totals.
static CounterComponent find_component(const char *event) {
    static const char *const of_process[] = {"sde", "appio", "io", "cuda", "rocm", "rocp_sdk", "intel_gpu"};
    const int number = PAPI_is_initialized() ? component_number(event) : component;
    const PAPI_component_info_t *info = number == component ? NULL : PAPI_get_component_info(number);
    if (!info)
        return (CounterComponent){0};
    CounterComponent found = {number + 1, true};
    for (size_t i = 0; i < sizeof of_process / sizeof *of_process; i++)
        found.is_node_wide &= strcmp(info->name, of_process[i]) != 0;
    return found;
}

static void stop_counting(CounterSet *set) {
    long long counts[BACKEND_EVENT_LIMIT];
    if (!register_thread()) {
        PAPI_stop(set->handle, counts);
        PAPI_cleanup_eventset(set->handle);
        PAPI_destroy_eventset(&set->handle);
    }
    free(set);
}

static const char *add_event(int handle, const char *name) {
    int code = 0;
    if (PAPI_event_name_to_code(name, &code) != PAPI_OK)
        return "PAPI knows no such event; papi_avail and papi_native_avail list the names";
    const int result = PAPI_add_event(handle, code);
    return result == PAPI_OK ? NULL : explain("add it", result);
}

// Were a failure here ignored, the set would silently count one thread only. PAPI opens a hardware event to check.
static const char *aim_set(int handle, const CounterRequest *request) {
    int result = request->thread ? PAPI_attach(handle, (unsigned long)request->thread)
                                 : PAPI_set_opt(PAPI_INHERIT, &(PAPI_option_t){.inherit = {handle, PAPI_INHERIT_ALL}});
    if (result != PAPI_OK)
        return explain("open a hardware counter", result);
    // The kernel multiplexes. PAPI_multiplex_init is for PAPI's own way: it stops ITIMER_PROF and blocks SIGPROF.
    if (request->is_multiplexed)
        result = PAPI_set_multiplex(handle);
    return result == PAPI_OK ? NULL : explain("multiplex", result);
}

static const char *build_set(CounterSet *set, const CounterRequest *request) {
    const int number = component_number(request->events[0]);
    int result = PAPI_create_eventset(&set->handle);
    if (result == PAPI_OK)
        result = PAPI_assign_eventset_component(set->handle, number);
    if (result != PAPI_OK)
        return explain("make an event set", result);
    const char *reason = number == component ? aim_set(set->handle, request) : NULL;
    for (size_t i = 0; i < request->count && !reason; i++)
        reason = add_event(set->handle, request->events[i]);
    return reason;
}

// PAPI's descriptors would outlive an exec, and keep their counters from the new program.
static void close_counters_on_exec(void) {
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        return;
    for (const struct dirent *entry = NULL; (entry = readdir(directory));) {
        char target[32] = "";
        if (readlinkat(dirfd(directory), entry->d_name, target, sizeof target - 1) > 0 &&
            strstr(target, ":[perf_event]"))
            fcntl((int)strtol(entry->d_name, NULL, 10), F_SETFD, FD_CLOEXEC);
    }
    closedir(directory);
}

static const char *start_counting(const CounterRequest *request, CounterSet **started) {
    const char *reason = register_thread();
    if (reason)
        return reason;
    CounterSet *set = malloc(sizeof *set);
    if (!set)
        return explain("make an event set", PAPI_ENOMEM);
    *set = (CounterSet){PAPI_NULL, request->count};
    reason = build_set(set, request);
    close_counters_on_exec();
    const int result = reason ? PAPI_OK : PAPI_start(set->handle);
    if (result != PAPI_OK)
        reason = explain("start it", result);
    if (reason)
        stop_counting(set);
    else
        *started = set;
    return reason;
}

static const char *read_counts(CounterSet *set, CounterReading *readings) {
    long long counts[BACKEND_EVENT_LIMIT];
    const char *reason = register_thread(); // any thread can call exit
    if (reason)
        return reason;
    const int result = PAPI_read(set->handle, counts);
    if (result != PAPI_OK)
        return explain("read it", result);
    for (size_t i = 0; i < set->count; i++)
        readings[i] = (CounterReading){.count = counts[i]};
    return NULL;
}

static void list_event(int code, FILE *out) {
    char name[PAPI_HUGE_STR_LEN];
    if (PAPI_event_code_to_name(code, name) == PAPI_OK)
        fprintf(out, "%s\n", name);
}

// PAPI lists a native event's modifiers, such as :c=0, among its unit masks.
static void list_native(int event, FILE *out) {
    size_t mask_count = 0;
    for (int code = event; PAPI_enum_cmp_event(&code, PAPI_NTV_ENUM_UMASKS, component) == PAPI_OK;) {
        char name[PAPI_HUGE_STR_LEN];
        if (PAPI_event_code_to_name(code, name) == PAPI_OK && !strchr(name, '=')) {
            fprintf(out, "%s\n", name);
            mask_count++;
        }
    }
    if (!mask_count)
        list_event(event, out);
}

static void list_events(FILE *out) {
    int code = PAPI_PRESET_MASK;
    for (int result = PAPI_enum_event(&code, PAPI_ENUM_FIRST); result == PAPI_OK;
         result = PAPI_enum_event(&code, PAPI_PRESET_ENUM_AVAIL)) {
        PAPI_event_info_t info;
        if (PAPI_get_event_info(code, &info) == PAPI_OK && info.count)
            list_event(code, out);
    }
    code = PAPI_NATIVE_MASK;
    for (int result = PAPI_enum_cmp_event(&code, PAPI_ENUM_FIRST, component); result == PAPI_OK;
         result = PAPI_enum_cmp_event(&code, PAPI_ENUM_EVENTS, component))
        list_native(code, out);
}

__attribute__((visibility("default"))) const CounterBackend perfkin_counter_backend = {
    .open = open_papi,
    .version = papi_version,
    .list = list_events,
    .component = find_component,
    .start = start_counting,
    .read = read_counts,
    .stop = stop_counting,
    .thread_start = register_thread,
    .thread_end = unregister_thread,
};
