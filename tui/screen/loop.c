#include "tui/screen/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tui/explorer/key.h"
#include "tui/explorer/screen.h"
#include "tui/screen/terminal.h"

enum { WAIT_KEYS, WAIT_SIGNALS, WAIT_TASKS, WAIT_STORE, WAIT_COUNT };

static const double settle_s = 0.1; // changes to the store come in bursts

static int signal_pipe[2];

static void on_signal(int number) {
    const int saved = errno;
    const ssize_t ignored = write(signal_pipe[1], &(unsigned char){(unsigned char)number}, 1);
    (void)ignored;
    errno = saved;
}

// Before curses starts, which otherwise installs handlers of its own.
static bool catch_signals(Error *error) {
    static const int signals[] = {SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT};
    if (pipe2(signal_pipe, O_NONBLOCK | O_CLOEXEC) != 0)
        return error_errno(error, "cannot create a pipe");
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    signal(SIGXFSZ, SIG_IGN);
    return true;
}

static void take_signals(Explorer *explorer, int *status) {
    for (unsigned char number = 0; read(signal_pipe[0], &number, 1) == 1;) {
        explorer->must_suspend |= number == SIGTSTP;
        explorer->must_redraw |= number == SIGCONT;
        if (number != SIGWINCH && number != SIGTSTP && number != SIGCONT) {
            explorer->must_quit = true;
            *status = 128 + number;
        }
    }
}

static void take_keys(Explorer *explorer, short events) {
    int waiting = 0;
    // Readable with nothing to read is the end of the terminal, even where no SIGHUP says so.
    if (events & (POLLHUP | POLLERR | POLLNVAL) || ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || waiting == 0)
        explorer->must_quit = true;
    for (int key; !explorer->must_quit && (key = terminal_key()) != PRESS_NONE;)
        explorer_key(explorer, key);
}

static void present(Explorer *explorer) {
    if (explorer->must_suspend)
        terminal_suspend();
    terminal_size(&explorer->width, &explorer->height);
    TextCursor cursor;
    Canvas canvas = screen_paint(explorer, &cursor);
    terminal_draw(&canvas, cursor.x, cursor.y, explorer->must_redraw || explorer->must_suspend);
    canvas_free(&canvas);
    if (explorer->clipboard.length)
        terminal_copy(buffer_text(&explorer->clipboard));
    buffer_free(&explorer->clipboard);
    explorer->must_suspend = explorer->must_redraw = false;
}

static void serve(Explorer *explorer, int *status) {
    struct pollfd waits[WAIT_COUNT] = {
        [WAIT_KEYS] = {STDIN_FILENO, POLLIN},
        [WAIT_SIGNALS] = {signal_pipe[0], POLLIN},
        [WAIT_TASKS] = {explorer->queue->wake, POLLIN},
        [WAIT_STORE] = {explorer->queue->store.watch, POLLIN},
    };
    while (!explorer->must_quit) {
        if (poll(waits, WAIT_COUNT, explorer_timeout(explorer)) < 0)
            continue;
        take_signals(explorer, status);
        if (waits[WAIT_KEYS].revents)
            take_keys(explorer, waits[WAIT_KEYS].revents);
        for (char events[4096]; waits[WAIT_STORE].revents && read(waits[WAIT_STORE].fd, events, sizeof events) > 0;)
            explorer_refresh_within(explorer, settle_s);
        explorer_advance(explorer);
        if (!explorer->must_quit)
            present(explorer);
    }
}

bool loop_run(const char *store_directory, const Route *route, const Options *options, int *status, Error *error) {
    Explorer explorer = {.status_style = ROLE_WARNING};
    bool ok = catch_signals(error) && terminal_open(options, &explorer.look, &explorer.status, error);
    if (ok)
        terminal_size(&explorer.width, &explorer.height);
    ok = ok && explorer_start(&explorer, store_directory, route, error);
    if (ok)
        serve(&explorer, status);
    terminal_close();
    return explorer_stop(&explorer, error) && ok;
}
