// Defaults for options, from a site's and a user's configuration files: `name = value` lines under `[section]`.
#pragma once

#include "base/options.h"

typedef bool ConfigCheck(const char *name, const char *value, Error *error);

// Sets the options that the files name in one section, the user's after the site's. An empty value unsets an option.
// No file need exist. Errors, those of `check` too, name the file and the line.
bool config_read(const char *section, ConfigCheck *check, Options *options, Error *error);
