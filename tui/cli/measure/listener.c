#include "tui/cli/measure/listener.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/jobs/launch.h"
#include "collectors/jobs/scheduler.h"
#include "store/read.h"

static void say_progress(void *invocation, const char *text) {
    job_report_progress("%s", text);
    command_say(invocation, "%s", text);
}

void listener_say_run(Invocation *invocation, Store *store, const Run *run) {
    Arena *arena = &invocation->arena;
    const char *scale = run_scale(run, arena);
    command_say(invocation, "recorded run %" PRId64 ", %s%s%s: %s, %s; see `perfkin findings %" PRId64 "`", run->id,
                run->app, scale[0] ? " " : "", scale, number_seconds(run->wall_s).text, run_status_name(run->status),
                run->id);
    const NoteList notes = read_notes(store, arena, run->id);
    for (size_t i = 0; i < notes.count; i++)
        if (!notes.items[i].topic[0] || text_equal(notes.items[i].topic, "counters"))
            command_say(invocation, "note: %s", notes.items[i].text);
}

static bool is_in_job(void) {
    return job_directory() || scheduler_is_in_allocation();
}

// A job never opens the store, so it cannot say the notes from there.
static void say_warning(void *invocation, const char *text) {
    if (is_in_job())
        command_say(invocation, "note: %s", text);
}

static void show_line(void *context, const char *line) {
    const Invocation *invocation = context;
    Buffer text = {0};
    text_add_printable(&text, line);
    fprintf(invocation->out, "%s\n", buffer_text(&text));
    buffer_free(&text);
}

// The wall time of the latest complete run of the command.
static double recall_seconds(void *context, const char *command) {
    Invocation *invocation = context;
    Arena *arena = &invocation->arena;
    if (is_in_job() || !files_exists(arena_format(arena, "%s/store.db", invocation->store_directory)))
        return NAN;
    Store *store = command_open_store(invocation, &(Error){0});
    const RunList runs = store ? read_runs(store, arena) : (RunList){0};
    double seconds = NAN;
    for (size_t i = runs.count; i-- > 0 && isnan(seconds);) {
        const Run *run = &runs.items[i];
        const char *earlier = run->status == RUN_COMPLETE ? read_attribute(store, arena, run->id, "command") : NULL;
        if (earlier && text_equal(earlier, command))
            seconds = run->wall_s;
    }
    store_close(store);
    return seconds;
}

// A run that is published is safe: if the store is busy now, the next command adopts it.
static void say_published(void *context, const Run *run) {
    Invocation *invocation = context;
    job_report_run(run->uuid);
    if (is_in_job()) {
        command_say(invocation, "recorded a %s run: %s", run_status_name(run->status),
                    number_seconds(run->wall_s).text);
        return;
    }
    Error trouble = {0};
    Store *store = command_open_store(invocation, &trouble);
    Run adopted = run_blank();
    if (!store)
        command_say(invocation, "the run waits in the store's inbox: %s", trouble.message);
    else if (read_run(store, &invocation->arena, read_run_id(store, run->uuid), &adopted))
        listener_say_run(invocation, store, &adopted);
    store_close(store);
}

RecordListener listener_for(Invocation *invocation) {
    return (RecordListener){invocation, say_progress, say_published, say_warning, recall_seconds, show_line};
}
