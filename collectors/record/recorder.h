// What the files behind record.h share: record_plan.c plans the passes, record.c runs them, and record_finish.c makes
// the run of what they left, for `record` itself and for whoever finishes a recording in its place.
#pragma once

#include "collectors/record/pass.h"
#include "collectors/record/record.h"
#include "collectors/record/run_directory.h"

typedef struct {
    const RecordRequest *request;
    Recording recording;
    Launch launch;
    int repeat, repeat_count;
    int status;
    size_t finished_count; // of this repeat's passes
    double pass_s;         // how long a pass is likely to take, or NaN
} Recorder;

// Reads the options and plans the passes.
bool recorder_open(Recorder *recorder, const RecordRequest *request, Arena *arena, Error *error);
// Has every measurement add its passes.
bool recorder_plan(Recording *recording, Error *error);
// Turns to a repeat. False if its run is in the store already.
bool recorder_select(Recorder *recorder, int repeat);
// Finds which passes of this repeat are finished.
void recorder_recall_passes(Recorder *recorder, Arena *arena);
// Of this repeat from `index` on, and of the later ones. NaN if that cannot be told.
double recorder_remaining_seconds(const Recorder *recorder, size_t index);
void recorder_say(const Recorder *recorder, const char *text);
const char *recorder_command_line(const Recording *recording);
PassSetting recorder_setting(const Recorder *recorder);

// The manifest of a run's directory.
void recorder_describe(const Recorder *recorder, Buffer *manifest);
