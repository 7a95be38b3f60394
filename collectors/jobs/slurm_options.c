#include "collectors/jobs/slurm_options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse/config.h"
#include "base/text.h"
#include "collectors/jobs/slurm.h"

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, LARGEST_NUMBER = 1000000 };

const Option slurm_options[] = {
    {"slurm", OPTION_FLAG, .help = "submit as a Slurm job; `perfkin jobs` follows it"},
    {"account", OPTION_TEXT, "NAME", .help = "the Slurm account to charge"},
    {"partition", OPTION_TEXT, "NAME", .help = "the Slurm partition"},
    {"nodes", OPTION_INTEGER, "N", .help = "the number of nodes to ask for", .minimum = 1, .maximum = LARGEST_NUMBER},
    {"time", OPTION_TEXT, "LIMIT", .help = "the job's time limit: minutes, H:MM:SS, D-HH:MM, or such as 2h"},
    {"gpus", OPTION_TEXT, "[TYPE:]N", .help = "the number of GPUs for the whole job"},
    {"module", OPTION_LIST, "NAME", .help = "load this environment module in the job"},
    {"sbatch", OPTION_LIST, "OPTION", .help = "add an #SBATCH line, such as qos=debug or exclusive"},
    {"array", OPTION_FLAG, .help = "submit the points or passes as the tasks of a job array"},
    {"print", OPTION_FLAG, .help = "write the job script instead of submitting it"},
    {"scorep", OPTION_FLAG, .help = "with --print: the script profiles a program built with Score-P"},
    {0},
};

int64_t slurm_seconds(const char *text) {
    static const struct {
        const char *shape; // each number is a 0
        int units[4];
    } forms[] = {{"0", {MINUTE}},
                 {"0:0", {MINUTE, 1}},
                 {"0:0:0", {HOUR, MINUTE, 1}},
                 {"0-0", {DAY, HOUR}},
                 {"0-0:0", {DAY, HOUR, MINUTE}},
                 {"0-0:0:0", {DAY, HOUR, MINUTE, 1}},
                 {"0s", {1}},
                 {"0m", {MINUTE}},
                 {"0min", {MINUTE}},
                 {"0h", {HOUR}},
                 {"0h0m", {HOUR, MINUTE}},
                 {"0d", {DAY}}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const char *at = text, *shape = forms[i].shape;
        int64_t seconds = 0;
        for (const int *unit = forms[i].units; *shape && (*shape == '0' ? isdigit((unsigned char)*at) : *at == *shape);
             shape++) {
            char *end = NULL;
            const int64_t number = *shape == '0' ? strtoll(at, &end, 10) : 0;
            if (number > LARGEST_NUMBER)
                return 0;
            seconds += end ? number * *unit++ : 0;
            at = end ? end : at + 1;
        }
        if (!*shape && !*at)
            return seconds;
    }
    return 0;
}

static const char *without_marker(const char *value) {
    value += text_starts(value, "#SBATCH") ? strlen("#SBATCH") : 0;
    return value + strspn(value, " ");
}

const char *slurm_directive(const char *value, Arena *arena) {
    value = without_marker(value);
    return arena_format(arena, "%s%s", *value == '-' ? "" : "--", value);
}

// Splits an #SBATCH line as sbatch does, which unlike a shell honours a backslash within single quotes.
static void split_directive(const char *line, Words *words) {
    Buffer word = {0};
    char quote = '\0';
    for (const char *at = line;; at++) {
        const bool is_end = !*at || (!quote && *at == '#');
        if (is_end || (!quote && *at == ' ')) {
            if (word.length)
                words_add(words, buffer_text(&word));
            buffer_free(&word);
            if (is_end)
                return;
        } else if (*at == '\\') {
            if (at[1] && (quote || at[1] != ' ')) // in Slurm 22.05, an escaped blank still ends a word
                buffer_add_char(&word, *++at);
        } else if (*at == quote) {
            quote = '\0';
        } else if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else {
            buffer_add_char(&word, *at);
        }
    }
}

// Whether getopt_long could take the word for this option: it accepts any beginning of a name, and letters in a row.
static bool may_name(const char *word, const char *name, char letter) {
    static const char letters_without_value[] = "hHOQsvV";
    if (text_starts(word, "--")) {
        const size_t length = strcspn(word + 2, "=");
        return length && strncmp(word + 2, name, length) == 0;
    }
    return letter && *word == '-' && word[1 + strspn(word + 1, letters_without_value)] == letter;
}

// A job has one warning signal. Only its time is the user's to choose.
static bool keeps_warning(const char *signal) {
    const char *colon = strchr(signal, ':');
    if (!colon || strspn(signal, "BRbr") != (size_t)(colon - signal) ||
        strcspn(signal, "Bb") > (size_t)(colon - signal))
        return false;
    const char *name = colon + 1 + (text_starts_nocase(colon + 1, "SIG") ? strlen("SIG") : 0);
    return text_equal_nocase(name, "USR1") || text_starts_nocase(name, "USR1@");
}

// `next` is the following word, or NULL.
static bool check_word(const char *word, const char *next, Error *error) {
    // With these perfkin would lose sight of the job or its log. Older releases know chdir as workdir.
    static const struct {
        const char *name;
        char letter;
    } reserved[] = {{"array", 'a'}, {"output", 'o'}, {"error", 'e'},    {"chdir", 'D'}, {"workdir"},
                    {"wrap"},       {"wait", 'W'},   {"clusters", 'M'}, {"test-only"},  {"external"}};
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (may_name(word, reserved[i].name, reserved[i].letter))
            return error_usage(error,
                               "--sbatch cannot set '%s', since perfkin could not follow the job with --%s; edit the "
                               "script of --print instead",
                               word, reserved[i].name);
    const char *equals = strchr(word, '='), *value = equals ? equals + 1 : next;
    if (may_name(word, "signal", '\0') && !(value && keeps_warning(value)))
        return error_usage(error, "--sbatch can set only signal=B:USR1@SECONDS, with which perfkin saves the run "
                                  "before the time limit; for another signal, edit the script of --print");
    return true;
}

static bool check_directive(const char *value, Error *error) {
    for (const char *at = value; *at; at++)
        if (iscntrl((unsigned char)*at))
            return error_usage(error, "--sbatch takes one line; give it again for each further one");
    const char *name = without_marker(value);
    if (!isalpha((unsigned char)name[strspn(name, "-")]))
        return error_usage(error, "--sbatch takes an option of sbatch, such as qos=debug, not '%s'", value);
    Arena arena = {0};
    Words words = {0};
    split_directive(slurm_directive(value, &arena), &words);
    bool ok = true;
    for (size_t i = 0; ok && i < words.count; i++)
        ok = check_word(words.items[i], words.items[i + 1], error);
    words_free(&words);
    arena_free(&arena);
    return ok;
}

static bool check_value(const char *name, const char *value, Error *error) {
    if (text_equal(name, "sbatch"))
        return check_directive(value, error);
    if (text_equal(name, "time"))
        return slurm_seconds(value) > 0 ||
               error_usage(error, "--time takes minutes, H:MM:SS, D-HH:MM, or such as 30m or 2h, not '%s'", value);
    if (text_equal(name, "module"))
        return (*value && *value != '-') || error_usage(error, "--module takes the name of a module, not '%s'", value);
    bool is_plain = *value;
    for (const char *at = value; *at; at++)
        is_plain &= isalnum((unsigned char)*at) || strchr("_-+.,:@/", *at);
    if (text_equal(name, "gpus")) {
        const char *colon = strrchr(value, ':'), *count = colon ? colon + 1 : value;
        return (is_plain && *count && !count[strspn(count, "0123456789")]) ||
               error_usage(error, "--gpus takes a number, or a type and a number such as a100:4, not '%s'", value);
    }
    return is_plain || error_usage(error, "--%s takes a name of letters, digits and _-+.,:@/, not '%s'", name, value);
}

static bool check_default(const char *name, const char *value, Error *error) {
    const Options all = {{slurm_options}};
    if (options_find(&all, name)->kind == OPTION_FLAG)
        return error_set(error, "%s has no default; give --%s with the command", name, name);
    return check_value(name, value, error);
}

bool slurm_settings(const Options *given, Options *settings, Error *error) {
    *settings = (Options){{slurm_options}};
    bool ok = config_read("slurm", check_default, settings, error);
    for (size_t i = 0; ok && i < given->values.count; i++) {
        const OptionValue *value = &given->values.items[i];
        if (options_find(settings, value->option->name) == value->option)
            ok = (value->option->kind == OPTION_FLAG || check_value(value->option->name, value->text, error)) &&
                 options_set(settings, value->option->name, value->text, error);
    }
    return ok;
}

static bool is_given(const Options *options, const char *name) {
    return options_find(options, name) && options_given(options, name);
}

bool slurm_is_wanted(const Options *options) {
    return is_given(options, "slurm") || is_given(options, "print");
}

bool slurm_check(const Options *options, Error *error) {
    if (is_given(options, "scorep") && !is_given(options, "print"))
        return error_usage(error, "--scorep needs --print: its script is for you to complete and submit");
    if (!slurm_is_wanted(options)) {
        for (const Option *option = slurm_options; option->name; option++)
            if (is_given(options, option->name))
                return error_usage(error, "--%s needs --slurm or --print", option->name);
        return true;
    }
    Options settings;
    const bool ok = slurm_settings(options, &settings, error);
    options_free(&settings);
    return ok;
}

void slurm_strip(Options *options) {
    for (const Option *option = slurm_options; option->name; option++)
        if (is_given(options, option->name))
            options_set(options, option->name, NULL, &(Error){0});
}
