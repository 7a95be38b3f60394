// The impossible values that the sink itself can tell in an imported run. They become unknown, with a note.
#include <math.h>

#include "base/parse/sheet.h"
#include "base/text.h"
#include "store/datasets/pop_times.h"
#include "store/db/sink_private.h"

// Timer noise and rounding take an efficiency a few percent past 1, but never this far.
static const double HIGHEST_EFFICIENCY = 1.25;
// A difference of two equal times may come out this far below zero.
static const double ROUNDING_S = 1e-6;

void sink_distrust(Sink *sink, const Doubts *of_file) {
    sink->file_doubts = of_file;
}

Doubts *sink_doubts(Sink *sink) {
    return &sink->draft.doubts;
}

double sink_amount(Sink *sink, const char *name, double value) {
    return sink->file_doubts ? doubts_amount(&sink->draft.doubts, name, 0, value) : value;
}

// A metric that a user or a tool made up may well be signed, or huge.
static bool is_amount(const Metric *metric) {
    return sheet_is_named(metric->name, "time device_time visits hits samples") ||
           sheet_is_named(metric->unit, "bytes events");
}

double sink_check_value(Sink *sink, size_t metric, double value) {
    if (!sink->file_doubts || doubts_of(value) == DOUBT_NONE || (value < 0 && value > -ROUNDING_S))
        return value;
    const Metric *known = &sink->draft.profile.outline.metrics.items[metric];
    return isinf(value) || is_amount(known) ? sink_amount(sink, known->name, value) : value;
}

// The scalabilities compare with another run, and may be anything above 0.
static bool is_efficiency(const char *name) {
    return text_starts(name, POP_REPORTED_PREFIX) &&
           !sheet_is_named(name + sizeof POP_REPORTED_PREFIX - 1,
                           "computation global instructions ipc frequency speedup average_ipc average_ghz");
}

double sink_check_figure(Sink *sink, const Figure *figure) {
    if (!sink->file_doubts)
        return figure->value;
    if (!(isfinite(figure->value) && figure->value > HIGHEST_EFFICIENCY && is_efficiency(figure->name)))
        return doubts_total(&sink->draft.doubts, figure->name, 0, figure->value);
    doubts_add(&sink->draft.doubts, DOUBT_RANGE, figure->name, 0);
    return NAN;
}

// A part of the runtime that is far longer than it would give such an efficiency.
static void check_pop_times(Sink *sink) {
    for (PopQuantity part = 0; part < POP_RUNTIME; part++) {
        sql_run(&sink->sql,
                "DELETE FROM figure AS part WHERE run = ?1 AND name = ?2 AND value > ?4 *"
                " (SELECT value FROM figure WHERE run = ?1 AND region = part.region AND name = ?3)",
                "ittd", sink->run_id, pop_times_figure_name(part), pop_times_figure_name(POP_RUNTIME),
                HIGHEST_EFFICIENCY);
        if (sql_scalar(&sink->sql, sql_query(&sink->sql, "SELECT changes()", "")))
            doubts_add(&sink->draft.doubts, DOUBT_RANGE, pop_times_figure_name(part), 0);
    }
}

static void write_notes(Sink *sink, const Doubts *doubts) {
    for (Doubt doubt = 0; doubt < DOUBT_NONE; doubt++) {
        const char *note = doubts_note(doubts, doubt, &sink->draft.arena);
        if (note)
            sink_note(sink, doubt == DOUBT_UNREAD ? "import" : "", "%s", note);
    }
}

void sink_check_run(Sink *sink) {
    RunDraft *draft = &sink->draft;
    draft->run.wall_s = sink_amount(sink, "the wall time", draft->run.wall_s);
    if (sink->file_doubts && names_find(&draft->kinds, "pop") != NO_INDEX)
        check_pop_times(sink);
    if (sink->file_doubts)
        write_notes(sink, sink->file_doubts);
    write_notes(sink, &draft->doubts);
}
