#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/parse/date.h"
#include "base/text.h"
#include "store/jobs/jobs.h"
#include "store/jobs/jobs_log.h"
#include "store/scope.h"
#include "views/view.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

enum { LOG_BYTES = 128 << 10, TAIL_BYTES = 2048, TAIL_LINES = 5, ENDED_TAIL_LIMIT = 30 };
enum { KEY_LOG = 'L', KEY_CANCEL = 'D', KEY_RERUN = 'R', KEY_EDIT = 'm', KEY_RESUME = 'c' };

typedef struct {
    Job job;
    LIST(int64_t) runs; // those of its runs that are in the store
    bool is_series;     // a sweep whose runs have a POP table
    JobLog log;
} JobEntry;

static const Style state_styles[] = {
    [JOB_RUNNING] = ROLE_ACCENT, [JOB_DONE] = ROLE_GOOD,         [JOB_FAILED] = ROLE_BAD,
    [JOB_CANCELLED] = ROLE_DIM,  [JOB_LOST] = ROLE_BAD,          [JOB_UNKNOWN] = ROLE_WARNING,
    [JOB_QUEUED] = ROLE_WARNING, [JOB_SUSPENDED] = ROLE_WARNING,
};

// In seconds; NaN if it has not started, or its end is unknown.
static double describe_elapsed(const Job *job) {
    const int64_t end = job->state == JOB_RUNNING ? time(NULL) : job->ended;
    return job->started && end && job->state != JOB_QUEUED ? fmax((double)end - (double)job->started, 0) : NAN;
}

// "1:02:03"
static const char *describe_clock(double seconds, Arena *arena) {
    if (isnan(seconds))
        return "n/a";
    const double minutes = floor(seconds / 60);
    return minutes < 60
               ? arena_format(arena, "%.0f:%02.0f", minutes, fmod(seconds, 60))
               : arena_format(arena, "%.0f:%02.0f:%02.0f", floor(minutes / 60), fmod(minutes, 60), fmod(seconds, 60));
}

// Completes "Job 3 ...".
static const char *describe_outcome(const Job *job, Arena *arena) {
    const double seconds = describe_elapsed(job);
    const char *elapsed = isnan(seconds) ? "an unknown time"
                          : seconds < 1  ? "under a second"
                          : seconds < 60 ? arena_format(arena, "%.0f s", seconds)
                                         : describe_clock(seconds, arena);
    switch (job->state) {
    case JOB_QUEUED:
        if (job->is_stopping)
            return "is being taken out of the queue";
        return *job->reason ? arena_format(arena, "waits in Slurm's queue: %s", job->reason) : "waits in Slurm's queue";
    case JOB_RUNNING:
        if (job->is_stopping)
            return "is stopping";
        return arena_format(arena, "has been running for %s%s%s", elapsed, *job->progress ? ": " : "", job->progress);
    case JOB_SUSPENDED:
        return arena_format(arena, "is suspended: %s", job->reason);
    case JOB_DONE:
        return arena_format(arena, "finished in %s", elapsed);
    case JOB_FAILED:
        if (text_equal(job->reason, JOBS_TIMED_OUT))
            return arena_format(arena, "timed out after %s", elapsed);
        if (*job->reason)
            return arena_format(arena, "failed: %s", job->reason);
        if (job->signal)
            return arena_format(arena, "was ended by signal %" PRId64 " after %s", job->signal, elapsed);
        if (job->exit_status < 0)
            return "could not start";
        return arena_format(arena, "failed with exit status %" PRId64 " after %s", job->exit_status, elapsed);
    case JOB_CANCELLED:
        return isnan(seconds) ? "was cancelled" : arena_format(arena, "was cancelled after %s", elapsed);
    case JOB_LOST:
        return arena_format(arena, "is lost: %s",
                            *job->reason ? job->reason : "its supervisor was killed, or the host restarted");
    default:
        if (*job->reason)
            return arena_format(arena, "cannot be checked from here: %s", job->reason);
        return arena_format(arena, "was started on %s, and cannot be checked from here", job->host);
    }
}

// As a scope: "3..5 9".
static const char *runs_text(const JobEntry *entry, Arena *arena) {
    Words scope = {0};
    Buffer text = {0};
    scope_add_ids(&scope, entry->runs.items, entry->runs.count);
    words_join(&text, &scope);
    words_free(&scope);
    return buffer_into_arena(&text, arena);
}

static void ask_to_cancel(const Job *job, Link *link) {
    if (!jobs_may_be_active(job)) {
        buffer_format(&link->message, "Job %" PRId64 " is not running.", job->id);
        return;
    }
    link->kind = LINK_COMMAND;
    words_add(&link->command, "cancel");
    words_format(&link->command, "%" PRId64, job->id);
    buffer_format(&link->message, "Cancel job %" PRId64 "?", job->id);
}

static bool is_slurm(const Job *job) {
    return text_equal(job->backend, "slurm");
}

static bool can_resume(const Job *job) {
    return job->state == JOB_CANCELLED || job->state == JOB_LOST || job->state == JOB_FAILED;
}

static void run_again(const Job *job, Link *link) {
    const bool resumes = link->key == KEY_RESUME;
    if (resumes && !can_resume(job)) {
        buffer_format(&link->message, "Job %" PRId64 " %s; R runs it again.", job->id,
                      job->state == JOB_DONE ? "lacks nothing" : "has not ended");
        return;
    }
    link->kind = link->key == KEY_EDIT ? LINK_FORM : LINK_COMMAND;
    words_add(&link->command, "rerun");
    words_format(&link->command, "%" PRId64, job->id);
    if (resumes)
        words_add(&link->command, "--resume");
    buffer_format(&link->message, "Run %s %" PRId64 " %s, %s, in %s?", resumes ? "what job" : "job", job->id,
                  resumes ? "lacks" : "again", is_slurm(job) ? "through Slurm" : "on this host", job->directory);
}

// False if the key is not one of those that act on a job.
static bool act_on(const Job *job, Link *link) {
    if (link->key == KEY_CANCEL)
        ask_to_cancel(job, link);
    else if (link->key == KEY_RERUN || link->key == KEY_EDIT || link->key == KEY_RESUME)
        run_again(job, link);
    else
        return false;
    return true;
}

static void open_runs(const JobEntry *entry, Link *link) {
    if (entry->runs.count == 0) {
        buffer_format(&link->message, "Job %" PRId64 " has no run in the store.", entry->job.id);
        return;
    }
    link_open(link, entry->is_series ? "pop" : entry->runs.count == 1 ? "findings" : "runs");
    for (size_t i = 0; i < entry->runs.count; i++)
        link_add_run(link, entry->runs.items[i]);
}

static void link_from_list(const void *context, Spot spot, Link *link) {
    const JobEntry *entry = &((const JobEntry *)context)[spot.row];
    if (act_on(&entry->job, link))
        return;
    if (link->key == LINK_ENTER && entry->job.state == JOB_DONE && entry->runs.count) {
        open_runs(entry, link);
    } else {
        link_open(link, "jobs");
        words_format(&link->route.options.operands, "%" PRId64, entry->job.id);
    }
}

static void link_from_tail(const void *context, Spot spot, Link *link) {
    (void)spot;
    link_from_list(context, (Spot){0}, link);
}

static void link_from_log(const void *context, Spot spot, Link *link) {
    (void)spot;
    if (!act_on(&((const JobEntry *)context)->job, link) && link->key == LINK_ENTER)
        open_runs(context, link);
}

static void describe_entry(const void *context, Spot spot, Buffer *out) {
    const JobEntry *entry = &((const JobEntry *)context)[spot.row];
    size_t count = entry->log.lines.count;
    while (count && !*entry->log.lines.items[count - 1])
        count--;
    if (count)
        buffer_format(out, "log: %s", entry->log.lines.items[count - 1]);
    else
        buffer_format(out, "perfkin %s", entry->job.command);
}

static void explain_entry(const void *context, Spot spot, Buffer *out) {
    const Job *job = &((const JobEntry *)context)[spot.row].job;
    Arena arena = {0};
    buffer_format(out, "Job %" PRId64 " %s.\n\nCommand: perfkin %s\nDirectory: %s\nStarted: %s on %s\nFiles: %s",
                  job->id, describe_outcome(job, &arena), job->command, job->directory,
                  date_text(job->started, DATE_LOCAL).text, job->host, job->path);
    if (*job->slurm_id)
        buffer_format(out, "\nSlurm job: %s", job->slurm_id);
    arena_free(&arena);
}

static void explain_log(const void *context, Spot spot, Buffer *out) {
    (void)spot;
    explain_entry(context, (Spot){0}, out);
}

static void find_runs(Build *build, JobEntry *entry) {
    for (size_t i = 0; i < entry->job.runs.count; i++) {
        const int64_t id = read_run_id(build->store, entry->job.runs.items[i]);
        if (id)
            ARENA_PUSH(build->arena, &entry->runs, id);
    }
    Run run;
    for (size_t i = 0; i < entry->runs.count && !entry->is_series && text_starts(entry->job.command, "sweep "); i++)
        entry->is_series =
            read_run(build->store, build->arena, entry->runs.items[i], &run) && run_has(&run, view_named("pop")->needs);
    build->page->is_live |= jobs_may_be_active(&entry->job);
}

static const char *progress_of(const Job *job) {
    return job->is_stopping ? "stopping" : jobs_may_be_active(job) ? job->progress : "";
}

static const char *doing_of(const Job *job) {
    return *job->reason && !job->is_stopping && job->state != JOB_RUNNING ? job->reason : progress_of(job);
}

static const char *program_of(const Job *job) {
    const char *dashes = strstr(job->command, " -- ");
    return dashes ? dashes + strlen(" -- ") : job->command;
}

GETTER(get_id, JobEntry, cell_styled(cell_number((double)item->job.id), ROLE_DIM))
GETTER(get_state, JobEntry, cell_styled(cell_text(jobs_state_name(item->job.state)), state_styles[item->job.state]))
GETTER(get_elapsed, JobEntry, (Cell){describe_elapsed(&item->job), describe_clock(describe_elapsed(&item->job), arena)})
GETTER(get_progress, JobEntry, cell_text(progress_of(&item->job)))
GETTER(get_doing, JobEntry, cell_text(doing_of(&item->job)))
GETTER(get_runs, JobEntry, cell_text(runs_text(item, arena)))
GETTER(get_program, JobEntry, cell_text(program_of(&item->job)))
GETTER(get_exit, JobEntry, item->job.exit_status < 0 ? cell_text("") : cell_number((double)item->job.exit_status))
GETTER(get_when, JobEntry, (Cell){NAN, arena_text(arena, date_text(item->job.started, DATE_LOCAL).text), ROLE_DIM})
GETTER(get_started, JobEntry, cell_text(arena_text(arena, date_text(item->job.started, DATE_ISO).text)))
GETTER(get_host, JobEntry, cell_styled(cell_text(item->job.host), ROLE_DIM))
GETTER(get_slurm_id, JobEntry, cell_styled(cell_text(item->job.slurm_id), ROLE_DIM))

static const Column columns[] = {
    {"id", NULL, FORMAT_INTEGER, 0, get_id},
    {"state", .flags = COLUMN_LABEL, get_state},
    {"elapsed_s", "elapsed", FORMAT_REAL, 0, get_elapsed},
    {"progress", .flags = COLUMN_EXPORT_ONLY, get_progress},
    {"doing", "progress", .flags = COLUMN_OPTIONAL | COLUMN_SCREEN_ONLY, get_doing},
    {"runs", .flags = COLUMN_OPTIONAL, get_runs},
    {"program", .flags = COLUMN_SCREEN_ONLY, get_program},
    {"command", .flags = COLUMN_EXPORT_ONLY, MEMBER(JobEntry, job.command)},
    {"exit_status", "exit", FORMAT_INTEGER, COLUMN_SPARE, get_exit},
    {"when", "started", .flags = COLUMN_SPARE | COLUMN_SCREEN_ONLY, get_when},
    {"started", .flags = COLUMN_EXPORT_ONLY, get_started},
    {"host", .flags = COLUMN_SPARE, get_host},
    {"directory", .flags = COLUMN_EXPORT_ONLY, MEMBER(JobEntry, job.directory)},
    {"reason", .flags = COLUMN_EXPORT_ONLY, MEMBER(JobEntry, job.reason)},
    {"slurm_id", "Slurm", .flags = COLUMN_SPARE, get_slurm_id},
    {0},
};

static void add_tail(Build *build, const JobEntry *entry) {
    const size_t count = entry->log.lines.count;
    if (count == 0)
        return;
    Prose *prose = prose_new(build->page);
    prose->block->title = arena_format(build->arena, "End of the log of job %" PRId64, entry->job.id);
    prose->block->context = entry;
    prose->block->link = link_from_tail;
    for (size_t i = count - MIN_OF(count, (size_t)TAIL_LINES); i < count; i++)
        prose_add(prose, "", "%s", entry->log.lines.items[i])->style = ROLE_DIM;
}

// `entries` are newest first.
static void state_finding(Build *build, const JobEntry *entries, size_t count) {
    size_t running = 0, queued = 0;
    const JobEntry *shown = entries;
    for (const JobEntry *entry = entries; entry < entries + count; entry++) {
        if (entry->job.state == JOB_RUNNING && running++ == 0)
            shown = entry;
        if (entry->job.state == JOB_QUEUED && queued++ == 0 && running == 0)
            shown = entry;
        if (entry->job.state == JOB_UNKNOWN && !is_slurm(&entry->job))
            page_note(build->page, "A job of another host is unknown here until it ends.");
        if (entry->job.state == JOB_LOST && !is_slurm(&entry->job))
            page_note(build->page, "A job is lost when its supervisor was killed or its host restarted.");
    }
    if (count == 0) {
        page_finding(build->page, "There are no jobs yet. Start one with `perfkin record --background -- COMMAND` "
                                  "(r in the TUI).");
        return;
    }
    const char *outcome = describe_outcome(&shown->job, build->arena);
    if (text_equal(shown->job.reason, JOBS_TIMED_OUT))
        page_note(build->page, "`perfkin rerun %" PRId64 " --resume` (c in the TUI) runs only what is missing.",
                  shown->job.id);
    if (queued && running + queued > 1)
        page_finding(build->page, "%zu jobs are active, %zu of them queued; job %" PRId64 " %s.", running + queued,
                     queued, shown->job.id, outcome);
    else if (running > 1)
        page_finding(build->page, "%zu jobs are running; job %" PRId64 " %s.", running, shown->job.id, outcome);
    else
        page_finding(build->page, "%s %" PRId64 " %s.",
                     running || queued || count == 1 ? "Job" : "Nothing is running here; job", shown->job.id, outcome);
    add_tail(build, shown);
}

// A job that has just ended may have published its run since the inbox was last emptied.
static void adopt_runs(Build *build) {
    Error trouble = {0};
    if (!store_adopt_inbox(build->store, &trouble))
        page_note(build->page, "%s", trouble.message);
}

static bool build_list(Build *build) {
    JobList jobs = jobs_read_all(store_directory(build->store), build->arena);
    size_t kept = 0;
    for (size_t i = 0; i < jobs.count; i++)
        if (!jobs.items[i].is_foreground || !jobs.items[i].ended)
            jobs.items[kept++] = jobs.items[i];
    jobs.count = kept;
    adopt_runs(build);
    JobEntry *entries = ARENA_NEW(build->arena, JobEntry, jobs.count);
    Table *table = table_new(build->page, columns);
    table->block->context = entries;
    table->block->link = link_from_list;
    table->block->detail = describe_entry;
    table->block->explain = explain_entry;
    for (size_t i = 0; i < jobs.count; i++) {
        JobEntry *entry = &entries[i];
        entry->job = jobs.items[jobs.count - 1 - i];
        find_runs(build, entry);
        Error ignored; // the job's own page says why its log cannot be read
        if (i < ENDED_TAIL_LIMIT || jobs_may_be_active(&entry->job))
            jobs_log_read(&entry->job, TAIL_BYTES, build->arena, &entry->log, &ignored);
        table_add(table, (uint64_t)entry->job.id, entry);
    }
    state_finding(build, entries, jobs.count);
    return true;
}

static bool build_log(Build *build, const char *id) {
    Arena *arena = build->arena;
    JobEntry *entry = ARENA_NEW(arena, JobEntry, 1);
    const Job *job = &entry->job;
    if (!jobs_read(store_directory(build->store), id, arena, &entry->job, build->error) ||
        !jobs_log_read(job, LOG_BYTES, arena, &entry->log, build->error))
        return false;
    adopt_runs(build);
    find_runs(build, entry);
    build->page->title = arena_format(arena, "job %" PRId64, job->id);
    page_context(build->page, "started %s on %s", date_text(job->started, DATE_LOCAL).text, job->host);
    const size_t runs = entry->runs.count;
    page_finding(build->page, "Job %" PRId64 " %s%s.", job->id, describe_outcome(job, arena),
                 runs ? arena_format(arena, "; it gave run%s %s", text_plural(runs), runs_text(entry, arena)) : "");
    if (entry->log.is_cut)
        page_note(build->page, "This is the last %s of %s.", number_bytes(LOG_BYTES).text,
                  jobs_file(job, "log", arena));
    Prose *prose = prose_new(build->page);
    prose->follows_end = true;
    prose->block->context = entry;
    prose->block->link = link_from_log;
    prose->block->explain = explain_log;
    prose_add(prose, "", "$ perfkin %s", job->command)->style = ROLE_DIM;
    Table *data = table_new_data(build->page, (const Column[]){{"line", .get = column_text}, {0}});
    for (size_t i = 0; i < entry->log.lines.count; i++) {
        prose_add(prose, "", "%s", entry->log.lines.items[i]);
        table_add(data, i, &entry->log.lines.items[i]);
    }
    for (size_t i = 0; i < runs; i++)
        ARENA_PUSH(arena, &build->page->runs, entry->runs.items[i]);
    return true;
}

static bool build_jobs(Build *build) {
    const Words *operands = &build->options->operands;
    if (operands->count > 1)
        return error_usage(build->error, "jobs takes the number of one job, or nothing to list them all");
    return operands->count ? build_log(build, operands->items[0]) : build_list(build);
}

const View jobs_view = {
    .name = "jobs",
    .summary = "list the jobs, or show the log of one",
    .manual =
        "One row for each job, newest first. A job is queued, with Slurm's reason; running, with its point and pass; "
        "suspended; done; failed, which includes timed out; or cancelled. It is lost if Slurm has forgotten it, its "
        "supervisor "
        "was killed or its host restarted; and unknown while it has not ended and belongs to another host.\n\n"
        "With a job's number, shows the last 128 KiB of its output and errors, without escape sequences. The "
        "TUI follows the log as it grows. The whole log, and a script with the exact command, are in jobs/JOB/ "
        "in the store. That directory also holds a run until it is stored; perfkin doctor says what may be "
        "reclaimed.\n\n"
        "A recording in the foreground is a job too, and is listed while it runs.",
    .operands = "[JOB]",
    .subject = VIEW_OF_OPERANDS,
    .tab = '7',
    .offers_launch = true,
    .reads_jobs = true,
    .keys = (const ViewKey[]){{LINK_ENTER, "open",
                               "open the job's log, or the run of one that is done, or a finished sweep's POP table"},
                              {KEY_LOG, "log", "open the job's log"},
                              {KEY_CANCEL, "cancel", "cancel the job, after a question"},
                              {KEY_RERUN, "rerun", "run the job again in its own directory, after a question"},
                              {KEY_EDIT, "edit", "open the launch form, filled in from the job"},
                              {KEY_RESUME, "resume", "run only what a timed-out, cancelled, failed or lost job lacks"},
                              {0}},
    .build = build_jobs,
};
