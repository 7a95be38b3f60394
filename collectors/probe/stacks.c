// Each measured thread has memory of the probe's own: a signal stack, on which the kernel puts the sampler's frame, and
// a second stack for the probe's longer work. So a coroutine or a thread with little stack keeps all of it.
//
// A thread has only one signal stack. Where the program sets its own, that is in force, since its handlers may count on
// where they run; the kernel's frame then goes there, and the sampler leaves it at once.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/probe/core.h"

// From the lowest address: a guard, the second stack, the signal stack. Only pages that are touched take memory. A
// handler of the program's that asks for a signal stack, in a thread that has set none, also runs on the last.
enum { GUARD_SIZE = 64 * 1024, WORK_SIZE = 128 * 1024, SIGNAL_SIZE = 512 * 1024 };
enum { FILES_NEEDED = 2 };                                                    // at once, by any work of the probe's
enum { AUXILIARY_FRAME_SIZE = 51, FRAME_SLACK = 512, X86_FRAME_SIZE = 4096 }; // the first is AT_MINSIGSTKSZ

static char *areas[PROBE_THREAD_LIMIT]; // by thread index, for the next thread that has it
static int area_count;
static PROBE_THREAD_LOCAL char *own_area;
static PROBE_THREAD_LOCAL stack_t too_small; // the program's, if it could not hold a frame

#if defined(__x86_64__)
__asm__(".pushsection .text\n.hidden call_on_stack\n.type call_on_stack, @function\ncall_on_stack:\n.cfi_startproc\n"
        "push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\nmov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\ncall *%rsi\nleave\n.cfi_def_cfa %rsp, 8\nret\n.cfi_endproc\n.popsection");
#elif defined(__aarch64__)
__asm__(".pushsection .text\n.hidden call_on_stack\n.type call_on_stack, %function\ncall_on_stack:\n.cfi_startproc\n"
        "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\n"
        "mov x29, sp\n.cfi_def_cfa_register x29\nmov sp, x2\nblr x1\nmov sp, x29\nldp x29, x30, [sp], 16\n"
        ".cfi_def_cfa sp, 0\n.cfi_restore x29\n.cfi_restore x30\nret\n.cfi_endproc\n.popsection");
#endif
#if defined(__x86_64__) || defined(__aarch64__)
__attribute__((visibility("hidden"))) void call_on_stack(void *context, ProbeWork *work, char *top);
#else
#define call_on_stack(context, work, top) (work)(context)
#endif

static bool is_aside(void) {
    return own_area && (uintptr_t)__builtin_frame_address(0) - (uintptr_t)own_area < GUARD_SIZE + WORK_SIZE;
}

void stacks_switch(ProbeWork *work, void *context) {
    if (own_area && !is_aside())
        call_on_stack(context, work, own_area + GUARD_SIZE + WORK_SIZE);
    else
        work(context);
}

void probe_run_aside(ProbeWork *work, void *context) {
    const int saved_errno = errno;
    const uint64_t all = UINT64_MAX;
    uint64_t before;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const bool is_nested = is_aside();
    if (!is_nested)
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    stacks_switch(work, context);
    if (!is_nested)
        syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

typedef struct {
    ProbeWork *work;
    void *context;
} FileWork;

static int work_with_own_files(void *context) {
    const FileWork *job = context;
    for (int descriptor = 0; descriptor < FILES_NEEDED; descriptor++)
        syscall(SYS_close, descriptor);
    job->work(job->context);
    return 0;
}

// A thread with a copy of the table of descriptors, in which it can close some. It borrows the caller's stack and
// thread-local storage, while the caller waits for its end.
__attribute__((noinline)) static bool work_in_thread(FileWork *job) {
    _Alignas(16) char stack[WORK_SIZE / 2];
    return clone(work_with_own_files, stack + sizeof stack,
                 CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK, job) > 0;
}

static bool has_descriptors(void) {
    int files[FILES_NEEDED], count = 0;
    while (count < FILES_NEEDED && (files[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    const bool has_them = count == FILES_NEEDED || errno != EMFILE;
    while (count > 0)
        syscall(SYS_close, files[--count]);
    return has_them;
}

// Valgrind would refuse such a thread, and nothing is sampled under it.
void stacks_run_with_files(ProbeWork *work, void *context) {
    static PROBE_THREAD_LOCAL bool is_nested;
    const bool was_nested = is_nested;
    is_nested = true;
    if (was_nested || !is_aside() || !probe_process->sample_period_ns || has_descriptors() ||
        !work_in_thread(&(FileWork){work, context}))
        work(context);
    is_nested = was_nested;
}

static stack_t own_stack(void) {
    return (stack_t){.ss_sp = own_area + GUARD_SIZE + WORK_SIZE, .ss_size = SIGNAL_SIZE};
}

static int set_stack(const stack_t *stack, stack_t *old) {
    return (int)syscall(SYS_sigaltstack, stack, old);
}

static char *map_area(void) {
    char *area = mmap(NULL, GUARD_SIZE + WORK_SIZE + SIGNAL_SIZE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (area == MAP_FAILED)
        return NULL;
    mprotect(area, GUARD_SIZE, PROT_NONE);
    return area;
}

// The one thread of a forked child keeps the stacks that it had. Index 0 is never used again, so it is not listed.
bool stacks_start_thread(const ProbeThread *thread) {
    for (; thread->index == 0 && area_count > 0; area_count--)
        areas[area_count - 1] = NULL;
    if (own_area)
        return true;
    own_area = thread->index && areas[thread->index] ? areas[thread->index] : map_area();
    if (!own_area)
        return false;
    if (thread->index) {
        probe_raise_count(&area_count, thread);
        areas[thread->index] = own_area;
    }
    stack_t before;
    const stack_t own = own_stack();
    if (set_stack(&own, &before) == 0 && !(before.ss_flags & SS_DISABLE))
        sigaltstack(&before, NULL);
    return true;
}

void stacks_end_thread(void) {
    stack_t now;
    if (own_area && set_stack(NULL, &now) == 0 && now.ss_sp == own_stack().ss_sp)
        set_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    own_area = NULL;
}

// On x86-64 the kernel's figure includes AMX's state, but a thread that uses that cannot set so small a stack.
static size_t frame_size(void) {
    const size_t size = getauxval(AUXILIARY_FRAME_SIZE);
#ifdef __x86_64__
    return size && size < X86_FRAME_SIZE ? size : X86_FRAME_SIZE;
#else
    return size ? size : 2 * X86_FRAME_SIZE;
#endif
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
PROBE_EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    if (!own_area)
        return set_stack(stack, old);
    // No sample may find the thread without a stack that can hold it.
    const uint64_t sample = SAMPLE_SIGNAL_BIT;
    uint64_t before;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &sample, &before, sizeof sample);
    const stack_t own = own_stack(), hidden = too_small.ss_size ? too_small : (stack_t){.ss_flags = SS_DISABLE};
    stack_t now = {0};
    const int result = set_stack(stack, old), cause = errno;
    if (result == 0 && old && old->ss_sp == own.ss_sp)
        *old = hidden;
    if (result == 0 && stack && set_stack(NULL, &now) == 0) {
        too_small = now.ss_size < frame_size() + FRAME_SLACK ? now : (stack_t){0};
        if (too_small.ss_size || now.ss_flags & SS_DISABLE)
            set_stack(&own, NULL);
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    errno = cause;
    return result;
}
