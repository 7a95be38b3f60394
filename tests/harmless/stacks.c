// Programs with little stack to spare, or with a signal stack of their own.
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/harmless/cases.h"

enum { PAGE = 4096, PAINT = 0x5a };

// With a page below it that may not be touched.
static char *guarded(size_t size) {
    char *memory = mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory, PAGE, PROT_NONE);
    return memset(memory + PAGE, PAINT, size);
}

static void spin(void) {
    for (volatile long i = 0; i < 60000000; i++)
        continue;
}

static void coroutine(void) {
    static ucontext_t outer, inner;
    char *stack = guarded(PAGE);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = PAGE};
    inner.uc_link = &outer;
    makecontext(&inner, spin, 0);
    swapcontext(&outer, &inner);
    printf("untouched: %zu\n", strspn(stack, (char[]){PAINT, 0}));
}

static void *fill_stack(void *unused) {
    volatile char most[PTHREAD_STACK_MIN > 16384 ? 1 : 9000];
    most[0] = 1;
    spin();
    return most[0] ? unused : NULL;
}

static void smallest_thread(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    printf("created: %d\n", pthread_create(&thread, &attributes, fill_stack, NULL));
    pthread_join(thread, NULL);
}

static stack_t own;

static void print_stack(const char *when) {
    stack_t now;
    sigaltstack(NULL, &now);
    printf("%s: flags %d, size %zu, own %d\n", when, now.ss_flags, now.ss_size, now.ss_sp && now.ss_sp == own.ss_sp);
}

static volatile int is_on_own;

static void note_place(int number) {
    is_on_own = (size_t)((char *)&number - (char *)own.ss_sp) < own.ss_size;
    spin();
}

static void own_signal_stack(void) {
    print_stack("at first");
    own = (stack_t){.ss_sp = guarded(4 * PAGE), .ss_size = 4 * PAGE};
    sigaltstack(&own, NULL);
    struct sigaction action = {.sa_handler = note_place, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR1, NULL, &action);
    spin();
    raise(SIGUSR1);
    printf("the handler ran on it: %d; its mask is %lx\n", is_on_own, action.sa_mask.__val[0]);
    print_stack("set");
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    print_stack("disabled");
    coroutine();
}

// The kernel takes it, though no frame fits.
static void tiny_signal_stack(void) {
    own = (stack_t){.ss_sp = guarded(PAGE), .ss_size = 2048};
    printf("set: %d\n", sigaltstack(&own, NULL));
    spin();
    print_stack("set");
}

static void leave(int number) {
    (void)number;
    (void)!write(STDOUT_FILENO, "overflow\n", 9);
    _exit(0);
}

static int descend(int depth) { // NOLINT(misc-no-recursion)
    volatile char frame[256] = {1};
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void catches_overflow(void) {
    own = (stack_t){.ss_sp = guarded(16 * PAGE), .ss_size = 16 * PAGE};
    sigaltstack(&own, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    descend(0);
}

CASES(CASE(coroutine), CASE(smallest_thread), CASE(own_signal_stack), CASE(tiny_signal_stack), CASE(catches_overflow))
