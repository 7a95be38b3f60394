// perfkin-survey DIRECTORY [REQUEST]: tries events as the probe would, in a process that PAPI may crash or pollute.
// Without a request it lists the events.
#include <unistd.h>

#include "collectors/probe/counters/counting.h"

int main(int count, char **words) {
    if (count != 2 && count != 3)
        return 2;
    // Whatever PAPI prints must not get into the answer.
    FILE *out = fdopen(dup(STDOUT_FILENO), "w");
    if (!out || !freopen("/dev/null", "w", stdout) || !freopen("/dev/null", "w", stderr))
        return 1;
    if (count == 2) {
        counting_list(words[1], out);
    } else {
        counting_start(words[2], words[1]);
        counting_report(out);
    }
    return fclose(out) != 0;
}
