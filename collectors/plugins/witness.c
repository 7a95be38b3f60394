// Stands beside a recorded command, and tells `record` whether a signal came here too; see collectors/record/child.c.
// It starts with all signals blocked. A question is a signal's number as one byte; the answer is that number, or 0.
#include <signal.h>
#include <unistd.h>

enum { PATIENCE_NS = 50 * 1000 * 1000 }; // for a sender that signals one process after another

int main(void) {
    for (unsigned char number; read(STDIN_FILENO, &number, 1) == 1;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        if (sigtimedwait(&wanted, NULL, &(struct timespec){.tv_nsec = PATIENCE_NS}) != number)
            number = 0;
        if (write(STDIN_FILENO, &number, 1) != 1)
            return 1;
    }
    return 0;
}
