#include "collectors/machine/checks.h"

#include <dlfcn.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/names.h"
#include "base/number.h"
#include "base/process/spawn.h"
#include "base/text.h"
#include "collectors/machine/counter_checks.h"
#include "collectors/machine/energy_check.h"
#include "collectors/machine/store_checks.h"
#include "collectors/record/launchers/launcher_installed.h"
#include "collectors/spool/gpu.h"

static Diagnosis check_probe(const Host *host) {
    static const char reinstall[] = "run `make` or `make install`, and keep bin/ and lib/perfkin/ side by side";
    char *found = files_installed("libperfkin-probe.so");
    if (!found)
        return (Diagnosis){VERDICT_BROKEN, "libperfkin-probe.so is not beside the program", reinstall};
    const char *path = arena_text(host->arena, found);
    free(found);
    // The loader only warns about a library that it cannot preload, so look for it in the process.
    // A path with a blank goes in two parts, as in `perfkin exec`.
    const char *name = files_base_name(path);
    const char *preload = arena_format(host->arena, "LD_PRELOAD=%s", strchr(path, ' ') ? name : path);
    const char *search = arena_format(host->arena, "LD_LIBRARY_PATH=%.*s", (int)(name - path), path);
    const char *maps =
        spawn_output(SPAWN_WORDS("/usr/bin/env", preload, search, "/bin/cat", "/proc/self/maps"), host->arena);
    if (maps && strstr(maps, arena_format(host->arena, " %s\n", path)))
        return (Diagnosis){VERDICT_OK, arena_format(host->arena, "%s loads", path)};
    return (Diagnosis){VERDICT_BROKEN, arena_format(host->arena, "%s cannot be preloaded", path),
                       strpbrk(path, ":;") ? "move perfkin to a path without colons or semicolons" : reinstall};
}

static Diagnosis check_mpi(const Host *host) {
    Error error = {0};
    const LauncherRules *rules = launcher_rules_load(&error);
    if (!rules)
        return (Diagnosis){VERDICT_BROKEN, arena_text(host->arena, error.message), "correct or remove that line"};
    Words launchers = {0};
    launcher_rules_names(rules, &launchers);
    Buffer list = {0};
    Names kinds = {0};
    for (size_t i = 0; i < launchers.count; i++) {
        const char *path = spawn_find(launchers.items[i], host->arena);
        if (!path)
            continue;
        const LauncherKind *kind = launcher_identify(path, host->arena);
        const size_t known = kinds.count;
        if (names_add(&kinds, host->arena, kind ? kind->title : "unknown kind") < known)
            continue;
        buffer_separate(&list, ", ");
        buffer_format(&list, "%s (%s)", launchers.items[i], kinds.items[known]);
    }
    words_free(&launchers);
    if (!kinds.count)
        return (Diagnosis){VERDICT_NO, "no launcher, such as mpirun or srun, is on PATH",
                           "load an MPI module; after another launcher, write `perfkin exec` before the program"};
    return (Diagnosis){VERDICT_OK, buffer_into_arena(&list, host->arena)};
}

static Diagnosis check_sampling(const Host *host) {
    timer_t timer;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer) != 0)
        return (Diagnosis){VERDICT_NO, arena_format(host->arena, "no CPU-time timer: %s", strerror(errno)),
                           "raise the limit on pending signals, `ulimit -i`"};
    timer_delete(timer);
    return (Diagnosis){VERDICT_OK, "each thread can have a CPU-time timer"};
}

static Diagnosis check_symbols(const Host *host) {
    (void)host;
#ifdef HAVE_LIBDW
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return (Diagnosis){VERDICT_LIMITED, "without libstdc++.so.6, C++ names stay mangled",
                           "install libstdc++, or load a compiler's module"};
    dlclose(library);
    return (Diagnosis){VERDICT_OK, "libdw names functions, and libstdc++ demangles them"};
#else
    return (Diagnosis){VERDICT_NO, "perfkin was built without libdw, so profiles show addresses",
                       "install libdw's development files (libdw-dev, elfutils-devel) and build perfkin again"};
#endif
}

// The caveat of a file system, or NULL. The numbers are statfs's f_type.
static const char *file_system(const struct statfs *system, const char **caveat) {
    static const char memory[] = "it is lost at a restart; set PERFKIN_STORE to a place on a disk";
    static const struct {
        uint32_t type;
        const char *name, *caveat;
    } systems[] = {
        {0x6969, "NFS"},
        {0x47504653, "GPFS"},
        {0x00C36400, "Ceph"},
        {0x19830326, "BeeGFS"},
        {0x65735546, "FUSE", "its locks may be local; if other hosts use the store, run `perfkin store --locks link`"},
        {0x01021994, "tmpfs", memory},
        {0x0BD00BD0, "Lustre"},
        {0xEF53, "ext4"},
        {0x58465342, "XFS"},
        {0x9123683E, "Btrfs"},
        {0x2FC12FC1, "ZFS"},
        {0x794C7630, "overlayfs"},
    };
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        if (systems[i].type == (uint32_t)system->f_type) {
            *caveat = systems[i].caveat;
            return systems[i].name;
        }
    }
    return "another file system";
}

static Diagnosis check_store(const Host *host) {
    static const char elsewhere[] = "choose another place with --store or PERFKIN_STORE";
    enum { LITTLE_ROOM = 16 * 1024 * 1024 };
    const char *directory = host->store_directory, *caveat = NULL;
    char *existing = arena_text(host->arena, directory);
    for (char *slash = NULL; !files_exists(existing) && (slash = strrchr(existing, '/')) && existing[1];)
        slash[slash == existing] = '\0';
    struct statfs system;
    if (!files_is_directory(existing) || statfs(existing, &system) != 0)
        return (Diagnosis){VERDICT_BROKEN, arena_format(host->arena, "%s is not a directory", existing), elsewhere};
    if (access(existing, W_OK | X_OK) != 0)
        return (Diagnosis){VERDICT_BROKEN,
                           arena_format(host->arena, "cannot write in %s: %s", existing, strerror(errno)), elsewhere};
    const double room = (double)system.f_bavail * (double)system.f_bsize;
    const char *name = file_system(&system, &caveat);
    const char *found =
        arena_format(host->arena, "%s%s, on %s with %s free", directory,
                     text_equal(existing, directory) ? "" : " (not yet created)", name, number_bytes(room).text);
    if (room < LITTLE_ROOM)
        return (Diagnosis){VERDICT_LIMITED, found, elsewhere};
    return (Diagnosis){caveat ? VERDICT_LIMITED : VERDICT_OK, found, caveat};
}

static Diagnosis check_terminal(const Host *host) {
    static const char set_term[] = "export TERM=xterm-256color; without a terminal every view is a subcommand";
    const char *name = getenv("TERM");
    if (!name || !*name || text_equal(name, "dumb"))
        return (Diagnosis){VERDICT_LIMITED, name && *name ? "TERM is dumb" : "TERM is not set", set_term};
    if (!spawn_exists("tput"))
        return (Diagnosis){VERDICT_OK,
                           arena_format(host->arena, "TERM is %s; without tput its colours are unknown", name)};
    char *answer = spawn_output(SPAWN_WORDS("tput", "colors"), host->arena);
    int64_t colours = 0;
    if (!answer || !number_parse_integer(text_trim(answer), &colours))
        return (Diagnosis){VERDICT_LIMITED, arena_format(host->arena, "this host has no terminfo entry for %s", name),
                           set_term};
    const char *found = arena_format(host->arena, "%s, with %d colours", name, (int)CLAMP(colours, 0, INT32_MAX));
    if (colours < 256)
        return (Diagnosis){VERDICT_LIMITED, found, "heatmaps are finer with TERM=xterm-256color or tmux-256color"};
    return (Diagnosis){VERDICT_OK, found};
}

static Diagnosis check_locale(const Host *host) {
    const char *name = setlocale(LC_CTYPE, NULL);
    if (text_equal(nl_langinfo(CODESET), "UTF-8"))
        return (Diagnosis){VERDICT_OK, arena_format(host->arena, "%s, so charts use block characters", name)};
    return (Diagnosis){VERDICT_LIMITED, "the locale is not UTF-8, or is not installed, so charts use ASCII",
                       "export LC_ALL=C.UTF-8, or another of `locale -a`"};
}

static Diagnosis check_gpu(const Host *host) {
    (void)host;
    char *plugin = files_installed(GPU_PLUGIN_FILE);
    const bool is_built = plugin != NULL;
    free(plugin);
    if (!is_built)
        return (Diagnosis){VERDICT_NO, "perfkin was built without CUPTI", "build it with CUDA_HOME set to the toolkit"};
    if (!files_exists("/dev/nvidiactl"))
        return (Diagnosis){VERDICT_NO, "the GPU probe is built, but this host has no NVIDIA driver", "try a GPU node"};
    if (getenv(GPU_INJECTION_VARIABLE) || getenv(GPU_OFF_VARIABLE))
        return (Diagnosis){VERDICT_NO, "the environment turns the GPU probe off",
                           "unset " GPU_INJECTION_VARIABLE " and " GPU_OFF_VARIABLE};
    return (Diagnosis){VERDICT_OK, "the GPU probe is built, and this host has an NVIDIA driver"};
}

const Check checks[] = {
    {"probe", "the probe", check_probe},
    {"mpi", "an MPI launcher", check_mpi},
    {"sampling", "function profiles", check_sampling},
    {"symbols", "function names", check_symbols},
    {"perf_event", NULL, counter_checks_permission},
    {"pmu", NULL, counter_checks_pmu},
    {"papi", NULL, counter_checks_papi},
    {"counters", "hardware counters", counter_checks_events},
    {"valgrind", "simulated counters", counter_checks_valgrind},
    {"energy", "energy counters", energy_check},
    {"ncu", NULL, counter_checks_ncu},
    {"gpu", NULL, check_gpu},
    {"store", "a usable store", check_store},
    {"format", NULL, store_checks_format, true},
    {"integrity", NULL, store_checks_integrity, true},
    {"arrays", NULL, store_checks_arrays, true},
    {"inbox", NULL, store_checks_inbox},
    {"waiting", NULL, store_checks_waiting},
    {"reclaim", NULL, store_checks_reclaim},
    {"access", NULL, store_checks_access},
    {"locks", "locks for the store", store_checks_locks},
    {"terminal", NULL, check_terminal},
    {"locale", NULL, check_locale},
    {0},
};

const char *checks_verdict_name(Verdict verdict) {
    static const char *const names[] = {"ok", "limited", "no", "broken"};
    return names[verdict];
}
