#include "tests/unit/support.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "store/jobs/jobs_log.h"
#include "views/view.h"

static Job running_job(Scratch *scratch) {
    Job job = {.state = JOB_RUNNING, .command = "record -- app", .directory = "/", .started = 1, .exit_status = -1};
    assert_true(jobs_create(store_directory(scratch->store), &scratch->arena, &job, &scratch->error));
    jobs_claim(&job, &scratch->arena);
    assert_true(jobs_write_status(&job, &scratch->error));
    return job;
}

static JobState state_seen(Scratch *scratch, Job job) {
    assert_true(jobs_write_status(&job, &scratch->error));
    assert_true(
        jobs_read(store_directory(scratch->store), files_base_name(job.path), &scratch->arena, &job, &scratch->error));
    assert_int_equal(jobs_count_active(store_directory(scratch->store)), job.state == JOB_RUNNING);
    return job.state;
}

static void only_the_very_same_process_counts_as_running(void **state) {
    Scratch *scratch = *state;
    const Job job = running_job(scratch);
    Job reused = job, rebooted = job, elsewhere = job, contained = job, scheduled = job;
    reused.pid_start--;
    rebooted.boot = "earlier";
    elsewhere.host = "another";
    contained.pid_space = "pid:[1]";
    scheduled.backend = "future";
    assert_int_equal(state_seen(scratch, job), JOB_RUNNING);
    assert_int_equal(state_seen(scratch, elsewhere), JOB_UNKNOWN);
    assert_int_equal(state_seen(scratch, contained), JOB_UNKNOWN);
    assert_int_equal(state_seen(scratch, scheduled), JOB_UNKNOWN);
    elsewhere.state = JOB_DONE;
    assert_int_equal(state_seen(scratch, elsewhere), JOB_DONE);
    assert_int_equal(state_seen(scratch, reused), JOB_LOST);
    assert_int_equal(state_seen(scratch, rebooted), JOB_LOST);
}

static void polling_sees_jobs_end_and_start(void **state) {
    Scratch *scratch = *state;
    const char *directory = store_directory(scratch->store);
    assert_int_equal(jobs_count_active(directory), 0);
    Job first = running_job(scratch);
    running_job(scratch);
    // An old directory is one whose listing is remembered.
    assert_int_equal(utime(arena_format(&scratch->arena, "%s/jobs", directory), &(struct utimbuf){1, 1}), 0);
    assert_int_equal(jobs_count_active(directory), 2);
    first.state = JOB_DONE;
    assert_true(jobs_write_status(&first, &scratch->error));
    assert_int_equal(jobs_count_active(directory), 1);
    assert_int_equal(jobs_count_active(directory), 1);
    assert_int_equal(running_job(scratch).id, 3);
    assert_int_equal(jobs_count_active(directory), 2);
}

static void a_log_reads_as_a_terminal_would_show_it(void **state) {
    Scratch *scratch = *state;
    static const char bytes[] = "\033[1;31mred\033[0m\r\n10%\r20%\r\033[Kdone\n\033]0;title\aa\033]8;;x\033\\b\033(Bc\n"
                                "a\tb\0\n\n\033]unended\nlast\033[";
    static const char *const lines[] = {"red", "done", "abc", "a       b", "", "", "last"};
    JobLog log = {0};
    jobs_log_add_lines(&log, bytes, sizeof bytes - 1, &scratch->arena);
    assert_int_equal(log.lines.count, COUNT_OF(lines));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_string_equal(log.lines.items[i], lines[i]);
}

static void random_logs_keep_their_lines_and_lose_their_controls(void **state) {
    Scratch *scratch = *state;
    static const char alphabet[] = "\033\033[]P\\;1m\r\n\t\a a\177\377";
    uint64_t seed = 7;
    for (int round = 0; round < 2000; round++) {
        const size_t length = 1 + random_below(&seed, 40);
        char *bytes = memory_alloc(length, 1);
        size_t lines = 0;
        for (size_t i = 0; i < length; i++) {
            bytes[i] = alphabet[random_below(&seed, sizeof alphabet)];
            lines += bytes[i] == '\n' || i + 1 == length;
        }
        JobLog log = {0};
        jobs_log_add_lines(&log, bytes, length, &scratch->arena);
        assert_int_equal(log.lines.count, lines);
        for (size_t i = 0; i < lines; i++)
            assert_null(strpbrk(log.lines.items[i], "\033\r\n\t\a\177"));
        free(bytes);
    }
}

static void a_program_inherits_no_signals_or_descriptors(void **state) {
    Scratch *scratch = *state;
    sigset_t blocked, before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    signal(SIGINT, SIG_IGN);
    assert_int_equal(dup2(STDERR_FILENO, 77), 77);
    static const struct {
        const char *line;
        int signal;
    } cases[] = {{"/bin/sh -c 'kill -TERM $$'", SIGTERM},
                 {"/bin/sh -c 'kill -INT $$'", SIGINT},
                 {"/bin/sh -c 'test -e /proc/$$/fd/77 || kill -USR1 $$'", SIGUSR1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Words command = {0};
        Buffer output = {0};
        assert_true(words_split(&command, cases[i].line, &scratch->error));
        const int status = spawn_run(command.items, &(Spawn){.is_detached = true}, &output, &scratch->error);
        assert_int_equal(WTERMSIG(status), cases[i].signal);
        assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
        words_free(&command);
        buffer_free(&output);
    }
    close(77);
    signal(SIGINT, SIG_DFL);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

// What the key does on the first row of the list.
static void assert_leads_to(Scratch *scratch, int key, bool is_live, const char *expected) {
    Route route;
    route_init(&route, view_named("jobs"));
    Page *page = view_build(scratch->store, &route, &scratch->error);
    assert_non_null(page);
    assert_int_equal(page->is_live, is_live);
    Link link = {.key = key, .from = &route};
    page->blocks.items[0]->link(page->blocks.items[0]->context, (Spot){0}, &link);
    Buffer text = {0};
    if (link.kind == LINK_OPEN)
        route_add_command(&text, &link.route);
    words_join(&text, &link.command);
    buffer_format(&text, "|%s", buffer_text(&link.message));
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
    link_free(&link);
    page_free(page);
    route_free(&route);
}

static void keys_lead_to_the_log_the_run_and_the_question(void **state) {
    Scratch *scratch = *state;
    Job job = running_job(scratch);
    assert_leads_to(scratch, LINK_ENTER, true, "perfkin jobs 1|");
    assert_leads_to(scratch, 'D', true, "cancel 1|Cancel job 1?");
    sink_begin_run(scratch->sink, "test")->app = "app";
    sink_end_run(scratch->sink);
    Run run;
    assert_true(read_run(scratch->store, &scratch->arena, scratch_adopt(scratch).items[0].id, &run));
    assert_true(files_replace(jobs_file(&job, "runs", &scratch->arena), run.uuid, strlen(run.uuid), &scratch->error));
    job.state = JOB_DONE;
    assert_true(jobs_write_status(&job, &scratch->error));
    assert_leads_to(scratch, LINK_ENTER, false, "perfkin findings 1|");
    assert_leads_to(scratch, 'L', false, "perfkin jobs 1|");
    assert_leads_to(scratch, 'D', false, "|Job 1 is not running.");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(only_the_very_same_process_counts_as_running),
        scratch_test(polling_sees_jobs_end_and_start),
        scratch_test(a_log_reads_as_a_terminal_would_show_it),
        scratch_test(random_logs_keep_their_lines_and_lose_their_controls),
        scratch_test(a_program_inherits_no_signals_or_descriptors),
        scratch_test(keys_lead_to_the_log_the_run_and_the_question),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
