// Chosen fields, tags and derived figures of runs, a run a row.
#pragma once

#include "store/store.h"
#include "views/widgets/print/export.h"

// `fields` is separated by commas. Nothing is written if a name is unknown to every run.
bool export_fields(Store *store, const RunList *runs, const char *fields, ExportKind kind, FILE *out, Error *error);
