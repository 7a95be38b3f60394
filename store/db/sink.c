#include "store/sink.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"
#include "store/db/access.h"
#include "store/db/schema.h"
#include "store/db/sink_private.h"
#include "store/identity.h"
#include "store/jobs/owner.h"

Sink *sink_open(const char *store_directory, Error *error) {
    Sink *sink = memory_alloc(1, sizeof *sink);
    const char *inbox = arena_format(&sink->arena, "%s/inbox", store_directory);
    sink->path = owner_draft_path(inbox, &sink->arena);
    sink->published_path = arena_format(&sink->arena, "%s/%s.run", inbox, identity_new_uuid(&sink->arena));
    sink->packer = blob_packer_new();
    if (files_make_directory(inbox, &sink->sql.error))
        schema_open_draft(&sink->sql, sink->path, inbox);
    if (!sql_ok(&sink->sql))
        access_explain(store_directory, &sink->sql.error);
    if (sink_check(sink, error))
        return sink;
    sink_close(sink);
    return NULL;
}

bool sink_override(Sink *sink, const char *assignment, Error *error) {
    Attribute override;
    if (!run_parse_assignment(assignment, &override, &sink->arena, error))
        return false;
    ARENA_PUSH(&sink->arena, &sink->overrides, override);
    return true;
}

void sink_set_file(Sink *sink, const char *path) {
    sink->file = arena_text(&sink->arena, path);
}

bool sink_ok(Sink *sink) {
    return sql_ok(&sink->sql) && task_check(&sink->sql.error);
}

bool sink_check(Sink *sink, Error *error) {
    if (!sink_ok(sink))
        *error = sink->sql.error;
    return sql_ok(&sink->sql);
}

size_t sink_run_count(const Sink *sink) {
    return (size_t)sink->run_id;
}

const Run *sink_last_run(const Sink *sink) {
    return &sink->draft.run;
}

const char *sink_seal(Sink *sink, Error *error) {
    if (sink->sql.database)
        sql_execute(&sink->sql, "COMMIT");
    sql_close(&sink->sql);
    return sink_check(sink, error) ? sink->path : NULL;
}

bool sink_publish(Sink *sink, Error *error) {
    if (!sink_seal(sink, error))
        return false;
    files_follow_directory(sink->path);
    return files_publish(sink->path, sink->published_path, error);
}

void sink_close(Sink *sink) {
    if (!sink)
        return;
    sql_close(&sink->sql);
    unlink(sink->path);
    blob_packer_free(sink->packer);
    sink_free_profile(sink);
    doubts_free(&sink->draft.doubts);
    arena_free(&sink->draft.arena);
    arena_free(&sink->arena);
    free(sink);
}

const char *sink_take_text(Sink *sink, const char *text) {
    text = text ? text : "";
    if (strlen(text) > SINK_TEXT_LIMIT) {
        REFUSE(sink, "the text '%.30s...' is longer than the limit of %d bytes", text, SINK_TEXT_LIMIT);
        return "";
    }
    hash_add_text(&sink->draft.content, text);
    return text;
}

void sink_take_numbers(Sink *sink, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (isinf(values[i]))
            REFUSE(sink, "a value is infinite; the file is damaged");
    hash_add(&sink->draft.content, values, count * sizeof *values);
}

bool sink_is_within(Sink *sink, size_t count, size_t limit, const char *what) {
    if (count > limit)
        REFUSE(sink, "it has more than the limit of %zu %s", limit, what);
    return sql_ok(&sink->sql);
}

void sink_mark_kind(Sink *sink, const char *name) {
    char kind[64];
    snprintf(kind, sizeof kind, "%.*s", (int)strcspn(name, "./ "), name);
    names_add(&sink->draft.kinds, &sink->draft.arena, kind);
}

Run *sink_begin_run(Sink *sink, const char *source) {
    sink_free_profile(sink);
    doubts_free(&sink->draft.doubts);
    arena_free(&sink->draft.arena);
    sink->draft = (RunDraft){.run = run_blank()};
    sink->draft.run.source = source;
    sink->draft.run.uuid = identity_new_uuid(&sink->draft.arena);
    sink_is_within(sink, (size_t)++sink->run_id, SINK_RUN_LIMIT, "runs");
    return &sink->draft.run;
}

static void take_identity(Sink *sink) {
    Run *run = &sink->draft.run;
    const char **const fields[] = {&run->app, &run->version, &run->problem, &run->config, &run->machine};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = sink_take_text(sink, *fields[i]);
    run->ranks = run->ranks ? run->ranks : sink->draft.ranks;
    run->threads = run->threads ? run->threads : sink->draft.threads;
    TAKE_NUMBERS(sink, run->ranks, run->threads, run->wall_s, run->status);
    if (run->ranks < 0 || run->threads < 0 || run->wall_s < 0)
        REFUSE(sink, "its ranks, threads or wall time are negative; the file is damaged");
}

void sink_end_run(Sink *sink) {
    RunDraft *draft = &sink->draft;
    Run *run = &draft->run;
    sink_flush(sink, NULL, NULL);
    sink_check_run(sink);
    take_identity(sink);
    // What follows tells where the content came from, and must not make it look new.
    const HashText hash = hash_hex(&draft->content);
    if (sink->file)
        sink_set(sink, "file", sink->file);
    if (!*run->app)
        run->app = identity_app_from_path(sink->file ? sink->file : run->source, run, &draft->arena);
    for (size_t i = 0; i < sink->overrides.count; i++)
        sink_set(sink, sink->overrides.items[i].key, sink->overrides.items[i].value);
    take_identity(sink);
    Buffer kinds = {0};
    for (size_t i = 0; i < draft->kinds.count; i++)
        buffer_format(&kinds, "%s%s", i ? " " : "", draft->kinds.items[i]);
    const char *counter_set =
        draft->passes ? arena_format(&draft->arena, "%.16s", hash_hex(&draft->counter_set).text) : "";
    sql_run(&sink->sql,
            "INSERT INTO run (id, " SCHEMA_RUN_COLUMNS ", hash)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, strftime('%s', 'now'), ?)",
            "ittttttnndttttt", sink->run_id, run->uuid, run->app, run->version, run->problem, run->config, run->machine,
            run->ranks, run->threads, run->wall_s, run_status_name(run->status), run->source, buffer_text(&kinds),
            counter_set, hash.text);
    buffer_free(&kinds);
}

void sink_copy_file(Sink *sink, const char *path) {
    Sql *sql = &sink->sql;
    sql_execute(sql, "COMMIT");
    const SchemaIds ids = schema_attach_sealed(sql, path, &sink->arena);
    sql_execute(sql, "BEGIN");
    for (size_t i = 0; i < ids.count && sink_is_within(sink, ids.count, SINK_RUN_LIMIT, "runs") && sink_ok(sink); i++) {
        sink->run_id = schema_copy_run(sql, "sealed", ids.items[i], "main");
        for (size_t j = 0; j < sink->overrides.count; j++)
            schema_assign(sql, sink->run_id, &sink->overrides.items[j]);
    }
    sql_execute(sql, "COMMIT; DETACH sealed; BEGIN");
}

void sink_set(Sink *sink, const char *key, const char *value) {
    if (!sql_ok(&sink->sql))
        return;
    key = sink_take_text(sink, key);
    value = sink_take_text(sink, value);
    if (run_is_field(key))
        run_assign(&sink->draft.run, key, value, &sink->draft.arena, &sink->sql.error);
    else if (*value)
        sql_run(&sink->sql, "REPLACE INTO attribute VALUES (?, ?, ?)", "itt", sink->run_id, key, value);
}

// Notes stay out of the content hash: a later release may word them differently.
void sink_note(Sink *sink, const char *topic, const char *format, ...) {
    const Hash content = sink->draft.content;
    va_list arguments;
    va_start(arguments, format);
    const char *text = sink_take_text(sink, arena_vformat(&sink->draft.arena, format, arguments));
    va_end(arguments);
    sink->draft.content = content;
    sink_mark_kind(sink, "notes");
    if (sink_is_within(sink, sink->draft.notes + 1, SINK_METRIC_LIMIT, "notes"))
        sql_run(&sink->sql, "INSERT INTO note VALUES (?, ?, ?, ?)", "iztt", sink->run_id, sink->draft.notes++, topic,
                text);
}

void sink_figure(Sink *sink, const Figure *figure) {
    if (isnan(sink_check_figure(sink, figure)))
        return;
    const char *region = sink_take_text(sink, figure->region ? figure->region : REGION_ALL);
    const char *name = sink_take_text(sink, figure->name), *model = sink_take_text(sink, figure->model);
    TAKE_NUMBERS(sink, figure->value, figure->origin);
    sink_mark_kind(sink, name);
    sql_run(&sink->sql, "REPLACE INTO figure VALUES (?, ?, ?, ?, ?, ?)", "ittdtt", sink->run_id, region, name,
            figure->value, run_origin_name(figure->origin), model);
}

static Buffer join_texts(Sink *sink, const char *const *texts, size_t count) {
    Buffer joined = {0};
    for (size_t i = 0; i < count; i++) {
        const char *text = sink_take_text(sink, texts[i]);
        buffer_add_bytes(&joined, text, strlen(text) + 1);
    }
    return joined;
}

void sink_counter_pass(Sink *sink, const CounterPass *pass) {
    if (pass->event_count == 0 || !sink_is_within(sink, pass->event_count, SINK_METRIC_LIMIT, "events"))
        return;
    Buffer names = join_texts(sink, pass->events, pass->event_count);
    Hash hash = {0};
    hash_add(&hash, names.bytes, names.length);
    const HashText event_set = hash_hex(&hash);
    const char *origin = sink_take_text(sink, run_origin_name(pass->origin)), *per = sink_take_text(sink, pass->per);
    double *checked = memory_alloc(2 * pass->event_count, sizeof *checked), *counts = checked + pass->event_count;
    for (size_t i = 0; i < pass->event_count; i++)
        checked[i] = sink_amount(sink, pass->events[i], pass->counts[i]);
    sink_take_numbers(sink, checked, pass->event_count);
    hash_add_text(&sink->draft.counter_set, event_set.text);
    hash_add_text(&sink->draft.counter_set, origin);
    sink_mark_kind(sink, "counters");
    if (pass->origin == ORIGIN_SIMULATED)
        sink_mark_kind(sink, "simulated");

    blob_copy_little_endian(counts, checked, pass->event_count);
    sql_run(&sink->sql, "INSERT OR IGNORE INTO event_set VALUES (?, ?, ?)", "tzb", event_set.text, pass->event_count,
            names.bytes, names.length);
    sql_run(&sink->sql, "INSERT INTO counter_pass VALUES (?, ?, ?, ?, ?, ?)", "iztttb", sink->run_id,
            sink->draft.passes++, event_set.text, origin, per, counts, pass->event_count * sizeof *counts);
    free(checked);
    buffer_free(&names);
}

void sink_count(Sink *sink, const char *event, double count) {
    ARENA_PUSH(&sink->draft.arena, &sink->draft.events, event);
    ARENA_PUSH(&sink->draft.arena, &sink->draft.counts, count);
}

void sink_end_pass(Sink *sink, Origin origin, const char *per) {
    RunDraft *draft = &sink->draft;
    sink_counter_pass(sink, &(CounterPass){draft->events.items, draft->counts.items, draft->events.count, origin, per});
    draft->events.count = draft->counts.count = 0;
}

void sink_dataset(Sink *sink, const char *name, const Dataset *dataset) {
    name = sink_take_text(sink, name);
    sink_mark_kind(sink, name);
    for (size_t i = 0; i < dataset->column_count && sink_is_within(sink, dataset->row_count, SINK_ROW_LIMIT, "rows");
         i++) {
        const DataColumn *column = &dataset->columns[i];
        const char *column_name = sink_take_text(sink, column->name);
        Buffer texts = column->texts ? join_texts(sink, column->texts, dataset->row_count) : (Buffer){0};
        if (!column->texts)
            sink_take_numbers(sink, column->numbers, dataset->row_count);
        const Blob blob = column->texts ? blob_pack_bytes(sink->packer, texts.bytes, texts.length)
                                        : blob_pack_numbers(sink->packer, column->numbers, dataset->row_count);
        sql_run(&sink->sql, "INSERT INTO data_column VALUES (?, ?, ?, ?, ?, ?, ?)", "itztzzb", sink->run_id, name, i,
                column_name, dataset->row_count, column->texts ? texts.length : NO_INDEX, blob.bytes, blob.size);
        buffer_free(&texts);
    }
}
