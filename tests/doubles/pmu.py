"""The environment of the pretended PMU in pmu.c."""
import ctypes
import functools
import mmap
import platform
import struct

from harness import BUILD, ENVIRONMENT, is_built_with

LIBEXEC = BUILD / "lib" / "perfkin"
HAS_PAPI = is_built_with("papi")

# From perf_event_open(2). An event is its type and config.
PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241, "riscv64": 241, "ppc64le": 319}
INSTRUCTIONS, TASK_CLOCK, PAGE_FAULTS = (0, 1), (1, 1), (1, 2)
USER_ONLY = 1 << 5 | 1 << 6  # exclude_kernel and exclude_hv


def double(mode="", counters=8, pmu="skx", conflicts="", **settings):
    """That PMU's event names, whatever this processor is. The counts are the kernel's software events."""
    return {"LD_PRELOAD": str(BUILD / "tests" / "doubles" / "pmu.so"), "LIBPFM_FORCE_PMU": pmu,
            "DOUBLE_PMU_CONFLICTS": conflicts, **{f"DOUBLE_PMU_{name.upper()}": str(value) for name, value in settings.items()},
            "DOUBLE_PMU_MODE": mode, "DOUBLE_PMU_COUNTERS": str(counters),
            "ASAN_OPTIONS": ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}


@functools.lru_cache(maxsize=None)
def counts_here(event):
    """Whether the kernel counts the event on this host. It is asked directly, so that no fault of perfkin's is a skip."""
    attributes = ctypes.create_string_buffer(struct.pack("IIQQQQQ", event[0], 64, event[1], 0, 0, 0, USER_ONLY), 64)
    arguments = map(ctypes.c_long, (0, -1, -1, 0))  # this thread, on any CPU
    descriptor = ctypes.CDLL(None).syscall(ctypes.c_long(PERF_EVENT_OPEN[platform.machine()]), attributes, *arguments)
    if descriptor < 0:
        return False
    with open(descriptor, "rb", buffering=0) as counter, mmap.mmap(-1, mmap.PAGESIZE) as page:
        page[0] = 1
        return any(counter.read(8))


def need_double(case):
    with open("/proc/sys/kernel/perf_event_paranoid") as file:
        is_forbidden = int(file.read()) > 2
    case.need_built_with("papi")
    if platform.machine() != "x86_64":
        case.skipTest("this is no x86 host")
    if is_forbidden or not counts_here(TASK_CLOCK):
        case.skipTest("the kernel lets nothing be counted")
