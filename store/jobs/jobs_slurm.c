#include "store/jobs/jobs_slurm.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"
#include "store/jobs/slurm_client.h"

// The pause between questions is a quarter of the time for which the answer has stayed the same.
enum { SHORTEST_PAUSE_S = 2, LONGEST_PAUSE_S = 60, BACK_OFF = 4, SUBMIT_LIMIT_S = 300 };

// States of our own, beside Slurm's: it no longer lists the task; it could not be asked.
#define GONE "GONE"
#define UNREACHED "UNREACHED"

typedef struct {
    const char *word;
    JobState state;
    const char *reason; // NULL for Slurm's own
} Meaning;

// Every word of job_state_string in Slurm's source, up to 26.05.
static const Meaning meanings[] = {
    {"", JOB_QUEUED},
    {"PENDING", JOB_QUEUED},
    {"CONFIGURING", JOB_QUEUED, "its nodes are being prepared"},
    {"REQUEUED", JOB_QUEUED, "requeued"},
    {"REQUEUE_FED", JOB_QUEUED, "requeued"},
    {"EXPEDITING", JOB_QUEUED, "requeued"},
    {"REQUEUE_HOLD", JOB_QUEUED, "requeued, and held until `scontrol release`"},
    {"SPECIAL_EXIT", JOB_QUEUED, "held after a special exit, until `scontrol release`"},
    {"RESV_DEL_HOLD", JOB_QUEUED, "held, since its reservation was deleted"},
    {"RUNNING", JOB_RUNNING, ""},
    {"RESIZING", JOB_RUNNING, ""},
    {"SIGNALING", JOB_RUNNING, ""},
    {"COMPLETING", JOB_RUNNING, "ending"},
    {"STAGE_OUT", JOB_RUNNING, "staging out its files"},
    {"SUSPENDED", JOB_SUSPENDED, "Slurm has taken back its CPUs for now"},
    {"STOPPED", JOB_SUSPENDED, "stopped by SIGSTOP"},
    {"REVOKED", JOB_UNKNOWN, "another cluster of the federation took it"},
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
    {UNREACHED, JOB_UNKNOWN},
};

typedef struct {
    const char *index;
    const char *word, *why; // squeue's state and reason; "" before the first answer
    bool has_started;
    Job status;
} SlurmTask;

typedef struct {
    Job *job;
    LIST(SlurmTask) parts;
    int64_t asked, changed; // when squeue was last run, and last said something new
    bool is_cancelled;
} Watch;

// Cuts the next field off `*rest`; "" past the last.
static const char *cut(char **rest, const char *separator) {
    const char *field = strsep(rest, separator);
    return field ? field : "";
}

// NULL for a word of a later Slurm.
static const Meaning *find_meaning(const char *word) {
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (text_equal(meanings[i].word, word))
            return &meanings[i];
    return NULL;
}

static bool is_ending(const char *word) {
    const Meaning *meaning = find_meaning(word);
    return meaning && !jobs_may_be_active(&(Job){.state = meaning->state});
}

// A task cannot tell why Slurm sent it SIGTERM: unless the user asked through perfkin, that is for squeue to say.
static bool has_own_end(const Watch *watch, const SlurmTask *part) {
    return part->has_started && part->status.state != JOB_RUNNING &&
           (part->status.state != JOB_CANCELLED || watch->is_cancelled);
}

// A site can have Slurm requeue a task that fails, so a failure is final only once squeue has had its say.
static bool is_open(const Watch *watch) {
    for (size_t i = 0; i < watch->parts.count; i++) {
        const SlurmTask *part = &watch->parts.items[i];
        const bool may_return = part->status.state == JOB_FAILED && !text_equal(part->word, UNREACHED);
        if (!is_ending(part->word) && (!has_own_end(watch, part) || may_return))
            return true;
    }
    return false;
}

static void read_parts(Watch *watch, Arena *arena) {
    for (size_t i = 0; i < watch->parts.count; i++) {
        SlurmTask *part = &watch->parts.items[i];
        if (!has_own_end(watch, part))
            part->has_started = jobs_read_part(watch->job, part->index, arena, &part->status);
    }
}

// `scontrol requeue` starts a task again even after its end.
static void forget_earlier_ends(Watch *watch) {
    for (size_t i = 0; watch->asked && i < watch->parts.count; i++) {
        SlurmTask *part = &watch->parts.items[i];
        if (is_ending(part->word) && part->has_started && part->status.started > watch->asked)
            part->word = part->why = "";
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
        SlurmTask part = {cut(&indices, ",")};
        part.word = cut(&lines, "|");
        part.why = cut(&lines, "\n");
        ARENA_PUSH(arena, &watch.parts, part);
    }
    read_parts(&watch, arena);
    forget_earlier_ends(&watch);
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

static bool has_id(const Job *job, const char *id, size_t length) {
    for (const char *at = job->slurm_id; *at; at += strcspn(at, ","), at += *at == ',')
        if (strcspn(at, ",") == length && strncmp(at, id, length) == 0)
            return true;
    return false;
}

bool jobs_slurm_has_id(const Job *job, const char *id) {
    return has_id(job, id, strlen(id));
}

// The index of the job's task to which one of squeue's numbers belongs, or NULL. They are "12", "12_3" for a task of an
// array, and "12+1" for a component of a heterogeneous job.
static const char *find_index(const Job *job, const char *id) {
    const size_t length = strcspn(id, "_+");
    if (jobs_slurm_has_id(job, id))
        return "0";
    if (!has_id(job, id, length))
        return NULL;
    return id[length] == '_' ? id + length + 1 : "0";
}

// A task may have several lines: one for each component, of which the first runs the script but any can hold it up,
// and one for each cluster of a federation, of which all but one give it up.
static void take_line(SlurmTask *said, const char *id, const char *word, const char *why) {
    const bool has_script = !strchr(id, '+') || text_ends(id, "+0");
    if (has_script && (!said->word || text_equal(said->word, "REVOKED")))
        said->word = word;
    if (!said->why && !text_equal(why, "None") && !text_equal(word, "REVOKED"))
        said->why = why;
}

// `answer` has lines such as "12|PENDING|Priority".
static void take_answer(Watch *watch, const char *answer, const char *trouble, int64_t now, Arena *arena) {
    SlurmTask *said = ARENA_NEW(arena, SlurmTask, watch->parts.count);
    for (char *lines = arena_text(arena, answer); lines;) {
        char *line = strsep(&lines, "\n");
        const char *id = cut(&line, "|"), *word = cut(&line, "|");
        const char *index = line ? find_index(watch->job, id) : NULL;
        for (size_t i = 0; index && i < watch->parts.count; i++)
            if (text_equal(watch->parts.items[i].index, index))
                take_line(&said[i], id, word, line);
    }
    for (size_t i = 0; i < watch->parts.count; i++) {
        SlurmTask *part = &watch->parts.items[i];
        const char *word = said[i].word ? said[i].word : trouble ? UNREACHED : GONE;
        if (!said[i].word && is_ending(part->word))
            continue;
        if (!text_equal(word, part->word))
            watch->changed = now;
        part->word = word;
        part->why = said[i].why ? said[i].why : trouble ? trouble : "";
    }
    watch->asked = now;
}

typedef struct {
    const char *question, *lines, *trouble;
} QueueAnswer;

// Where `queue` cannot be written, as in another user's store, this keeps the questions apart.
static _Thread_local struct {
    Arena arena;
    LIST(QueueAnswer) answers;
    int64_t until;
} kept;

static const QueueAnswer *find_kept(const char *question) {
    if (time(NULL) >= kept.until) {
        arena_free(&kept.arena);
        memset(&kept, 0, sizeof kept);
    }
    for (size_t i = 0; i < kept.answers.count; i++)
        if (text_equal(kept.answers.items[i].question, question))
            return &kept.answers.items[i];
    return NULL;
}

static void keep(const QueueAnswer *answer) {
    Arena *arena = &kept.arena;
    if (kept.answers.count == 0)
        kept.until = time(NULL) + LONGEST_PAUSE_S / 2;
    const QueueAnswer copy = {arena_text(arena, answer->question), arena_text(arena, answer->lines),
                              answer->trouble ? arena_text(arena, answer->trouble) : NULL};
    ARENA_PUSH(arena, &kept.answers, copy);
}

// The jobs are of one cluster.
static void ask(Watch *const *watches, size_t count, Arena *arena) {
    const char *cluster = watches[0]->job->cluster;
    Buffer text = {0};
    for (size_t i = 0; i < count; i++)
        buffer_format(&text, "%s%s", i ? "," : "", watches[i]->job->slurm_id);
    const char *ids = buffer_into_arena(&text, arena);
    QueueAnswer fresh = {arena_format(arena, "%s;%s", ids, cluster)};
    const QueueAnswer *answer = find_kept(fresh.question);
    if (!answer) {
        Error error = {0};
        if (!slurm_client_list(cluster, ids, &text, arena, &error)) {
            fresh.trouble = arena_text(arena, error.message);
            buffer_free(&text);
        }
        fresh.lines = buffer_into_arena(&text, arena);
        answer = &fresh;
    }
    if (answer->trouble && task_cancelled()) // which says nothing of Slurm, and must not be kept
        return;
    bool is_saved = true;
    for (size_t i = 0; i < count; i++) {
        take_answer(watches[i], answer->lines, answer->trouble ? arena_text(arena, answer->trouble) : NULL, time(NULL),
                    arena);
        read_parts(watches[i], arena); // a task may have ended meanwhile
        is_saved &= save_watch(watches[i], arena);
    }
    if (!is_saved && answer == &fresh)
        keep(answer);
}

// One question serves all of a cluster's jobs, as soon as one of them is due. This reorders `watches`.
static void ask_clusters(Watch **watches, size_t count, Arena *arena) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool is_time = false;
        for (size_t i = first; i < count; i++) {
            Watch *watch = watches[i];
            if (text_equal(watch->job->cluster, watches[first]->job->cluster)) {
                is_time |= is_due(watch, time(NULL));
                watches[i] = watches[end];
                watches[end++] = watch;
            }
        }
        if (is_time)
            ask(watches + first, end - first, arena);
    }
}

// Whether a task has started since squeue said that it waits. Otherwise its status is left from before a requeue.
static bool has_overtaken(const Watch *watch, const SlurmTask *part) {
    const int64_t delay = part->status.state == JOB_RUNNING ? SLURM_CLIENT_LIMIT_S : 0; // of the answer
    return part->has_started && (!*part->word || part->status.started > watch->asked - delay);
}

static JobState judge_part(const Watch *watch, const SlurmTask *part, const char **reason, Arena *arena) {
    const Meaning *meaning = find_meaning(part->word);
    const bool has_stopped = part->has_started && part->status.state != JOB_RUNNING;
    const bool is_gone = text_equal(part->word, GONE);
    const bool is_waiting = meaning && meaning->state == JOB_QUEUED && !has_overtaken(watch, part);
    *reason = part->has_started ? part->status.reason : "";
    if ((has_own_end(watch, part) && !(is_waiting && part->status.state == JOB_FAILED)) || (has_stopped && is_gone))
        return part->status.state;
    if (is_gone && watch->is_cancelled)
        return JOB_CANCELLED;
    if (!meaning) {
        *reason = arena_format(arena, "Slurm calls it %s", part->word);
        return JOB_UNKNOWN;
    }
    if (meaning->state == JOB_QUEUED && !is_waiting)
        return JOB_RUNNING;
    const bool was_killed = part->has_started && text_equal(part->word, "FAILED");
    *reason = was_killed ? "killed before it could write its end" : meaning->reason ? meaning->reason : part->why;
    return meaning->state;
}

static void conclude(const Watch *watch, Arena *arena) {
    // The state of the whole is that of the task which ranks highest here.
    static const int ranks[] = {[JOB_DONE] = 1,    [JOB_CANCELLED] = 2, [JOB_LOST] = 3,      [JOB_FAILED] = 4,
                                [JOB_UNKNOWN] = 5, [JOB_QUEUED] = 6,    [JOB_SUSPENDED] = 7, [JOB_RUNNING] = 8};
    Job *job = watch->job;
    size_t done = 0;
    int64_t started = 0, ended = 0;
    for (size_t i = 0; i < watch->parts.count; i++) {
        const SlurmTask *part = &watch->parts.items[i];
        const char *reason = "";
        const JobState state = judge_part(watch, part, &reason, arena);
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
        if (!is_ending(watch->parts.items[i].word)) {
            watch->parts.items[i].word = word;
            watch->parts.items[i].why = why;
        }
    }
}

void jobs_slurm_judge(Job *jobs, size_t count, Arena *arena) {
    Watch *watches = ARENA_NEW(arena, Watch, count);
    LIST(Watch *) open = {0};
    for (size_t i = 0; i < count; i++) {
        if (!jobs_is_slurm(&jobs[i]))
            continue;
        watches[i] = read_watch(&jobs[i], arena);
        if (!is_open(&watches[i]))
            continue;
        if (*jobs[i].slurm_id)
            ARENA_PUSH(arena, &open, &watches[i]);
        else
            assume(&watches[i], time(NULL) - jobs[i].started < SUBMIT_LIMIT_S ? "PENDING" : GONE, "being submitted");
    }
    ask_clusters(open.items, open.count, arena);
    for (size_t i = 0; i < count; i++)
        if (watches[i].job)
            conclude(&watches[i], arena);
}

bool jobs_slurm_cancel(const Job *job, Arena *arena, Error *error) {
    if (!*job->slurm_id)
        return error_set(error, "it is still being submitted; try again");
    const bool ok = slurm_client_cancel(job->cluster, job->slurm_id, arena, error);
    // The next reader asks at once.
    Job copy = *job;
    Watch watch = read_watch(&copy, arena);
    watch.asked = watch.changed = 0;
    save_watch(&watch, arena);
    return ok;
}
