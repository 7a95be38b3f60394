// The sampler's signal is one that glibc keeps for cancelling threads. The program can neither catch, block nor wait
// for it: sigfillset leaves it out, and sigaction and sigprocmask refuse it. glibc sends it only with tgkill, and a
// timer's is told from that by its code. The kernel drops a timer's pending signal at exec.
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/probe/core.h"

enum { RESTORER_FLAG = 0x04000000 };

// The kernel's own, on the 64-bit processors that perfkin builds for.
typedef struct {
    void (*handler)(int, siginfo_t *, void *);
    unsigned long flags;
#ifndef __riscv
    void (*restorer)(void);
#endif
    uint64_t mask;
} KernelAction;

static PROBE_NEAR KernelAction other; // glibc's, once it has one
static ProbeWork *take_sample;

#ifdef __x86_64__
// Unwinders know a signal's frame by these very bytes, where the byte before them has no unwind entry.
__asm__(
    ".pushsection .text\nnop\n.hidden return_from_signal\nreturn_from_signal:\nmovq $15, %rax\nsyscall\n.popsection");
__attribute__((visibility("hidden"))) void return_from_signal(void);
#endif

static void set_action(const KernelAction *action, KernelAction *old) {
    syscall(SYS_rt_sigaction, SAMPLE_SIGNAL, action, old, sizeof action->mask);
}

static void pass_on(int number, siginfo_t *info, ucontext_t *context) {
    if ((uintptr_t)other.handler == (uintptr_t)SIG_IGN)
        return;
    if (!other.handler) {
        set_action(&other, NULL);
        syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), number);
        return;
    }
    // A cancelled thread never returns here, and runs its cleanup with the mask that it is left with.
    const uint64_t mask = context->uc_sigmask.__val[0] | SAMPLE_SIGNAL_BIT;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    other.handler(number, info, context);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    if (info->si_code == SI_TIMER)
        stacks_switch(take_sample, context);
    else
        pass_on(number, info, context);
}

void sample_signal_take(ProbeWork *sample) {
    KernelAction action;
    take_sample = sample;
    set_action(NULL, &action);
    if (action.handler == on_signal)
        return;
    other = action;
    action = (KernelAction){on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK, .mask = UINT64_MAX};
#ifdef __x86_64__
    action.flags |= RESTORER_FLAG;
    action.restorer = return_from_signal;
#endif
    set_action(&action, NULL);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
// Since 2.34 glibc sets its handler at the first cancellation.
PROBE_EXPORT int pthread_cancel(pthread_t thread) {
    const int result = PROBE_NEXT(pthread_cancel)(thread);
    if (take_sample)
        sample_signal_take(take_sample);
    return result;
}

// The program's signal stack may have room for one frame only, so no sample interrupts a handler that runs there.
PROBE_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    struct sigaction masked;
    if (action && action->sa_flags & SA_ONSTACK) {
        masked = *action;
        masked.sa_mask.__val[0] |= SAMPLE_SIGNAL_BIT;
        action = &masked;
    }
    const int result = PROBE_NEXT(sigaction)(number, action, old);
    if (result == 0 && old && old->sa_flags & SA_ONSTACK)
        old->sa_mask.__val[0] &= ~SAMPLE_SIGNAL_BIT;
    return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
