// JSON input, through jansson. An importer's sniff works without that library; its read is inside
// `#ifdef HAVE_JANSSON`, and is named as JSON_READER(read).
#pragma once

#include "collectors/import/importer.h"

// Reads nothing, and says that the library is missing.
bool json_refuse_missing(Input *input, Sink *sink, Error *error);

#ifdef HAVE_JANSSON
#include <jansson.h>

#define JSON_READER(read) read

enum { JSON_SIZE_LIMIT = 512 * 1024 * 1024, JSON_VALUE_LIMIT = 20 * 1000 * 1000 };

// The next object that starts a line, passing over other output of the job. Every number in it is a real.
// NULL at the end, with `error` untouched, or after a failure. The caller frees it with json_decref.
json_t *json_next_object(Input *input, Error *error);
// The same, for an object or an array of objects.
json_t *json_next_records(Input *input, Error *error);
// A number, or a string that holds one. Infinite where a tool printed nan or inf; NaN for anything else, NULL included.
double json_number_of(const json_t *value);
// Names the object's other members as unread. `known` is as for sheet_is_named.
void json_name_unread(json_t *object, const char *known, Doubts *doubts);
// "" for anything but a string.
const char *json_text_of(const json_t *value);
// The same, of an object's member.
#define json_number_at(object, key) json_number_of(json_object_get(object, key))
#define json_text_at(object, key) json_text_of(json_object_get(object, key))
#else
#define JSON_READER(read) json_refuse_missing
#endif
