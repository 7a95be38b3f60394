// The summary that TALP prints on standard error, among a job's other output.
#pragma once

#include "base/parse/input.h"
#include "collectors/import/efficiency/talp_report.h"

bool talp_text_sniff(const Input *input);
bool talp_text_read(Input *input, TalpReport *report, Sink *sink, Error *error);
