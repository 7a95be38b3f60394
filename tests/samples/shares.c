// shares CASE SECONDS [FILE...]: spends 70% of that CPU time in `seventy` and 30% in `thirty`, in awkward ways.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/samples/shares.h"

#ifdef REBUILT
WORKS(never_called)
#endif
WORKS(seventy)
WORKS(thirty)

static const double BURST_S = 0.003;

static void both(double seconds) {
    seventy(0.7 * seconds);
    thirty(0.3 * seconds);
}

static void *burst(void *unused) {
    both(BURST_S);
    return unused;
}

static void in_bursts(const char *how, double seconds) {
    for (int i = 0; i < seconds / BURST_S; i++) {
        pthread_t thread;
        if (!strcmp(how, "threads") && pthread_create(&thread, NULL, burst, NULL) == 0) {
            pthread_join(thread, NULL);
        } else if (!strcmp(how, "sleeps")) {
            burst(NULL);
        } else if (fork() == 0) {
            burst(NULL);
            _exit(0);
        } else {
            wait(NULL);
        }
        usleep((unsigned)(i * 397 % 1000)); // so that no phase keeps step with the tick
    }
}

// The C library keeps its own signals from being blocked, but the kernel does not.
static void blocked(double seconds, int is_raw) {
    sigset_t all, before;
    memset(&all, 0xff, sizeof all);
    for (int i = 0; i < 4; i++) {
        is_raw ? syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, 8) : sigprocmask(SIG_BLOCK, &all, &before);
        seventy(0.7 * seconds / 4);
        sigprocmask(SIG_SETMASK, &before, NULL);
        thirty(0.3 * seconds / 4);
    }
}

static void plug(const char *how, const char *path, double seconds) {
    if (!strcmp(how, "reload") && link(path, "same.so") == 0)
        path = "./same.so";
    void *library = !strcmp(how, "dlmopen") ? dlmopen(LM_ID_NEWLM, path, RTLD_NOW) : dlopen(path, RTLD_NOW);
    if (!library)
        exit(8);
    if (!strcmp(how, "reload") || !strcmp(how, "deleted"))
        unlink(path);
    ((void (*)(double))dlsym(library, "enter"))(seconds);
    dlclose(library);
}

int main(int count, char **words) {
    const char *how = words[1];
    const double seconds = atof(words[2]);
    const int turns = !strcmp(how, "alternate") ? 10 : 1;
    for (int i = 0; count > 4 && i < 2 * turns; i++)
        plug(how, words[3 + i % 2], (i % 2 ? 0.7 : 0.3) * seconds / turns);
    if (count > 4)
        return 0;
    if (!strcmp(how, "replaced") && rename(words[3], words[0]) != 0)
        return 7;
    if (!strcmp(how, "no_files") && setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, 8}) == 0)
        while (open("/dev/null", O_RDONLY) >= 0)
            continue;
    if (!strcmp(how, "threads") || !strcmp(how, "sleeps") || !strcmp(how, "forks"))
        in_bursts(how, seconds);
    else if (strstr(how, "blocked"))
        blocked(seconds, !strcmp(how, "raw_blocked"));
    else
        both(seconds);
    return write(STDOUT_FILENO, "done\n", 5) != 5;
}
