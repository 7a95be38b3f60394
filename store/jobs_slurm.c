#include "store/jobs_slurm.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/spawn.h"
#include "base/text.h"

// The pause between questions is a quarter of the time for which the answer has stayed the same.
enum { SHORTEST_PAUSE_S = 2, LONGEST_PAUSE_S = 60, BACK_OFF = 4, ASK_LIMIT_S = 10, SUBMIT_LIMIT_S = 300 };
enum { NAME_BYTES = 256 };

// States of our own, beside Slurm's: it no longer lists the task; it could not be asked.
#define GONE "GONE"
#define UNREACHED "UNREACHED"

static const struct {
    const char *name;
    JobState state;
    const char *reason;
} endings[] = {
    {"COMPLETED", JOB_DONE, ""},
    {"CANCELLED", JOB_CANCELLED, ""},
    {"TIMEOUT", JOB_FAILED, JOBS_TIMED_OUT},
    {"FAILED", JOB_FAILED, "its script failed; see the log"},
    {"OUT_OF_MEMORY", JOB_FAILED, "out of memory"},
    {"NODE_FAIL", JOB_FAILED, "a node failed"},
    {"BOOT_FAIL", JOB_FAILED, "a node failed to boot"},
    {"PREEMPTED", JOB_FAILED, "preempted"},
    {"DEADLINE", JOB_FAILED, "missed its deadline"},
    {GONE, JOB_LOST, "Slurm no longer lists it"},
};

typedef struct {
    const char *index;
    const char *word, *why; // squeue's state and reason; "" before the first answer
    bool has_started;
    Job status;
} Part;

typedef struct {
    Job *job;
    LIST(Part) parts;
    int64_t asked, changed; // when squeue was last run, and last said something new
    bool is_cancelled;
} Watch;

// Cuts the next field off `*rest`; "" past the last.
static const char *cut(char **rest, const char *separator) {
    const char *field = strsep(rest, separator);
    return field ? field : "";
}

static size_t find_ending(const char *word) {
    size_t i = 0;
    while (i < COUNT_OF(endings) && !text_equal(endings[i].name, word))
        i++;
    return i;
}

// A task cannot tell why Slurm sent it SIGTERM: unless the user asked through perfkin, that is for squeue to say.
static bool has_own_end(const Watch *watch, const Part *part) {
    return part->has_started && part->status.state != JOB_RUNNING &&
           (part->status.state != JOB_CANCELLED || watch->is_cancelled);
}

static bool is_open(const Watch *watch) {
    for (size_t i = 0; i < watch->parts.count; i++)
        if (!has_own_end(watch, &watch->parts.items[i]) && find_ending(watch->parts.items[i].word) == COUNT_OF(endings))
            return true;
    return false;
}

static void read_parts(Watch *watch, Arena *arena) {
    for (size_t i = 0; i < watch->parts.count; i++) {
        Part *part = &watch->parts.items[i];
        if (!has_own_end(watch, part))
            part->has_started = jobs_read_part(watch->job, part->index, arena, &part->status);
    }
}

// Never negative, so that no difference of two overflows.
static int64_t read_moment(const char *text) {
    const int64_t seconds = strtoll(text, NULL, 10);
    return MAX_OF(seconds, 0);
}

// The file `queue` is "ASKED CHANGED", then a line STATE|REASON for each part.
static Watch read_watch(Job *job, Arena *arena) {
    Watch watch = {job, .is_cancelled = files_exists(jobs_file(job, "cancel", arena))};
    char *lines = jobs_read_text(job, "queue", arena), *indices = arena_text(arena, job->parts);
    watch.asked = read_moment(cut(&lines, " "));
    watch.changed = read_moment(cut(&lines, "\n"));
    while (indices) {
        Part part = {cut(&indices, ",")};
        part.word = cut(&lines, "|");
        part.why = cut(&lines, "\n");
        ARENA_PUSH(arena, &watch.parts, part);
    }
    read_parts(&watch, arena);
    return watch;
}

static bool save_watch(const Watch *watch, Arena *arena) {
    Buffer text = {0};
    buffer_format(&text, "%" PRId64 " %" PRId64 "\n", watch->asked, watch->changed);
    for (size_t i = 0; i < watch->parts.count; i++)
        buffer_format(&text, "%s|%s\n", watch->parts.items[i].word, watch->parts.items[i].why);
    const bool ok = files_replace(jobs_file(watch->job, "queue", arena), text.bytes, text.length, &(Error){0});
    buffer_free(&text);
    return ok;
}

static bool is_due(const Watch *watch, int64_t now) {
    const int64_t pause = MIN_OF(MAX_OF((watch->asked - watch->changed) / BACK_OFF, SHORTEST_PAUSE_S), LONGEST_PAUSE_S);
    return llabs(now - watch->asked) >= pause; // another host's clock may be ahead
}

const char *jobs_slurm_cluster(Arena *arena) {
    static _Thread_local char name[NAME_BYTES];
    static _Thread_local time_t asked;
    if (!*name && time(NULL) - asked > LONGEST_PAUSE_S) {
        asked = time(NULL);
        Buffer output = {0};
        const Words command = {(char *[]){"scontrol", "show", "config", NULL}, 3};
        const char *line = spawn_ask(&command, ASK_LIMIT_S, &output, &(Error){0})
                               ? strstr(buffer_text(&output), "\nClusterName")
                               : NULL;
        if (!line || sscanf(line, " ClusterName = %255s", name) != 1)
            *name = '\0';
        buffer_free(&output);
    }
    return arena_text(arena, name);
}

// Clusters that share a file system share a store, and the same number means another job on each.
static bool is_reachable(const Job *job, Arena *arena) {
    const char *here = *job->cluster ? jobs_slurm_cluster(arena) : "";
    return !*here || text_equal(job->cluster, here);
}

static bool has_id(const Job *job, const char *id, size_t length) {
    for (const char *at = job->slurm_id; *at; at += strcspn(at, ","), at += *at == ',')
        if (strcspn(at, ",") == length && strncmp(at, id, length) == 0)
            return true;
    return false;
}

bool jobs_slurm_has_id(const Job *job, const char *id) {
    return has_id(job, id, strlen(id));
}

// `answer` has lines such as "12|PENDING|Priority" and, for a task of an array, "12_3|RUNNING|None".
static void take_answer(Watch *watch, const char *answer, const char *trouble, int64_t now, Arena *arena) {
    Part *said = ARENA_NEW(arena, Part, watch->parts.count);
    for (char *lines = arena_text(arena, answer); lines;) {
        char *line = strsep(&lines, "\n");
        const char *id = cut(&line, "|"), *task = strchr(id, '_');
        const char *index = jobs_slurm_has_id(watch->job, id)                     ? "0"
                            : task && has_id(watch->job, id, (size_t)(task - id)) ? task + 1
                                                                                  : NULL;
        for (size_t i = 0; index && line && i < watch->parts.count; i++) {
            if (text_equal(watch->parts.items[i].index, index)) {
                said[i].word = cut(&line, "|");
                said[i].why = cut(&line, "\n");
            }
        }
    }
    for (size_t i = 0; i < watch->parts.count; i++) {
        Part *part = &watch->parts.items[i];
        const char *word = said[i].word ? said[i].word : trouble ? UNREACHED : GONE;
        if (!said[i].word && find_ending(part->word) < COUNT_OF(endings))
            continue;
        if (!text_equal(word, part->word))
            watch->changed = now;
        part->word = word;
        part->why = said[i].word ? said[i].why : trouble ? trouble : "";
    }
    watch->asked = now;
}

static void ask(Watch *const *watches, size_t count, Arena *arena) {
    // Where `queue` cannot be written, as in another user's store, this keeps the questions apart.
    static _Thread_local struct {
        Buffer ids, answer;
        Error error;
        int64_t until;
    } last;
    const int64_t now = time(NULL);
    Buffer ids = {0};
    for (size_t i = 0; i < count; i++)
        buffer_format(&ids, "%s%s", i ? "," : "--jobs=", watches[i]->job->slurm_id);
    const bool is_fresh = now >= last.until || !text_equal(buffer_text(&ids), buffer_text(&last.ids));
    buffer_free(&last.ids);
    last.ids = ids;
    if (is_fresh) {
        buffer_free(&last.answer);
        last.error = (Error){0};
        last.until = 0;
        // The variables that it unsets would hide jobs, which would then seem lost.
        Words command = {0};
        words_split(&command,
                    "env -u SQUEUE_ACCOUNT -u SQUEUE_PARTITION -u SQUEUE_USERS -u SQUEUE_NAMES -u SQUEUE_QOS "
                    "squeue --noheader --all --array --states=all --format=%i|%T|%r",
                    &last.error);
        words_add(&command, buffer_text(&ids));
        char *program = files_find_program("squeue");
        if (!program)
            error_raise(&last.error, ERROR_FAILED, "squeue is not on PATH");
        else if (!spawn_ask(&command, ASK_LIMIT_S, &last.answer, &last.error) &&
                 strstr(last.error.message, "Invalid job id"))
            last.error = (Error){0};
        else if (last.error.kind)
            error_raise(&last.error, ERROR_FAILED, "Slurm does not answer");
        free(program);
        words_free(&command);
    }
    const char *trouble = last.error.kind ? arena_text(arena, last.error.message) : NULL;
    for (size_t i = 0; i < count; i++) {
        take_answer(watches[i], trouble ? "" : buffer_text(&last.answer), trouble, time(NULL), arena);
        read_parts(watches[i], arena); // a task may have ended meanwhile
        if (!save_watch(watches[i], arena) && is_fresh)
            last.until = time(NULL) + LONGEST_PAUSE_S / 2;
    }
    if (!last.until) {
        buffer_free(&last.ids);
        buffer_free(&last.answer);
    }
}

static JobState judge_part(const Watch *watch, const Part *part, const char **reason) {
    const size_t ending = find_ending(part->word);
    const bool has_stopped = part->has_started && part->status.state != JOB_RUNNING;
    const bool is_gone = text_equal(part->word, GONE);
    *reason = part->has_started ? part->status.reason : "";
    if (has_own_end(watch, part) || (has_stopped && is_gone))
        return part->status.state;
    if (is_gone && watch->is_cancelled)
        return JOB_CANCELLED;
    if (ending < COUNT_OF(endings)) {
        const bool was_killed = part->has_started && text_equal(part->word, "FAILED");
        *reason = was_killed ? "killed before it could write its end" : endings[ending].reason;
        return endings[ending].state;
    }
    if (text_equal(part->word, UNREACHED)) {
        *reason = part->why;
        return JOB_UNKNOWN;
    }
    const bool is_waiting = !*part->word || text_equal(part->word, "PENDING") || text_starts(part->word, "REQUEUE");
    // A task that started after the answer was given has overtaken it.
    if (!is_waiting || (part->has_started && (!has_stopped || part->status.started >= watch->asked)))
        return JOB_RUNNING;
    *reason = text_equal(part->why, "None") ? "" : part->why;
    return JOB_QUEUED;
}

static void conclude(const Watch *watch, Arena *arena) {
    // The state of the whole is that of the task which ranks highest here.
    static const int ranks[] = {[JOB_DONE] = 1,    [JOB_CANCELLED] = 2, [JOB_LOST] = 3,      [JOB_FAILED] = 4,
                                [JOB_UNKNOWN] = 5, [JOB_QUEUED] = 6,    [JOB_SUSPENDED] = 7, [JOB_RUNNING] = 8};
    Job *job = watch->job;
    size_t done = 0;
    int64_t started = 0, ended = 0;
    for (size_t i = 0; i < watch->parts.count; i++) {
        const Part *part = &watch->parts.items[i];
        const char *reason = "";
        const JobState state = judge_part(watch, part, &reason);
        done += state == JOB_DONE;
        if (i == 0 || ranks[state] > ranks[job->state]) {
            job->state = state;
            job->reason = reason;
            job->exit_status = part->has_started ? part->status.exit_status : -1;
            job->signal = part->has_started ? part->status.signal : 0;
            job->host = part->has_started ? part->status.host : job->host;
        }
        if (part->has_started) {
            started = started ? MIN_OF(started, part->status.started) : part->status.started;
            ended = MAX_OF(ended, part->status.ended);
        }
    }
    job->started = started ? started : job->started;
    job->ended = jobs_may_be_active(job) ? 0 : ended;
    if (watch->parts.count > 1 && job->state != JOB_DONE)
        job->progress = arena_format(arena, "%zu of %zu tasks done", done, watch->parts.count);
}

// Says of the tasks that have not ended what no answer of squeue can.
static void assume(Watch *watch, const char *word, const char *why) {
    for (size_t i = 0; i < watch->parts.count; i++) {
        if (find_ending(watch->parts.items[i].word) == COUNT_OF(endings)) {
            watch->parts.items[i].word = word;
            watch->parts.items[i].why = why;
        }
    }
}

void jobs_slurm_judge(Job *jobs, size_t count, Arena *arena) {
    Watch *watches = ARENA_NEW(arena, Watch, count);
    LIST(Watch *) open = {0};
    const int64_t now = time(NULL);
    bool is_time = false;
    for (size_t i = 0; i < count; i++) {
        if (!jobs_is_slurm(&jobs[i]))
            continue;
        watches[i] = read_watch(&jobs[i], arena);
        if (!is_open(&watches[i]))
            continue;
        if (!*jobs[i].slurm_id) {
            assume(&watches[i], now - jobs[i].started < SUBMIT_LIMIT_S ? "PENDING" : GONE, "being submitted");
        } else if (is_due(&watches[i], now) && !is_reachable(&jobs[i], arena)) {
            assume(&watches[i], UNREACHED, arena_format(arena, "on the cluster %s", jobs[i].cluster));
        } else if (is_due(&watches[i], now) || (is_time && is_reachable(&jobs[i], arena))) {
            is_time = true;
            ARENA_PUSH(arena, &open, &watches[i]);
        }
    }
    if (is_time)
        ask(open.items, open.count, arena);
    for (size_t i = 0; i < count; i++)
        if (watches[i].job)
            conclude(&watches[i], arena);
}

bool jobs_slurm_cancel(const Job *job, Arena *arena, Error *error) {
    if (!*job->slurm_id)
        return error_set(error, "it is still being submitted; try again");
    if (!is_reachable(job, arena))
        return error_set(error, "it is on the cluster %s; cancel it there", job->cluster);
    Words command = {0};
    words_add(&command, "scancel");
    for (char *ids = arena_text(arena, job->slurm_id); ids;)
        words_add(&command, cut(&ids, ","));
    Buffer output = {0};
    const bool ok = spawn_ask(&command, ASK_LIMIT_S, &output, error);
    // The next reader asks at once.
    Job copy = *job;
    Watch watch = read_watch(&copy, arena);
    watch.asked = watch.changed = 0;
    save_watch(&watch, arena);
    buffer_free(&output);
    words_free(&command);
    return ok;
}
