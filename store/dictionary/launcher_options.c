#include "store/dictionary/launcher_options.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"

typedef struct {
    const Words *command;
    LauncherArguments *arguments; // `end` is the current word
    Arena *arena;
    int ranks; // of the current program
} ArgumentReader;

static const char *current_word(const ArgumentReader *reader) {
    return reader->arguments->end < reader->command->count ? reader->command->items[reader->arguments->end] : NULL;
}

static const char *next_word(ArgumentReader *reader) {
    reader->arguments->end += reader->arguments->end < reader->command->count;
    return current_word(reader);
}

static bool stop(ArgumentReader *reader, ArgumentsOutcome outcome) {
    reader->arguments->outcome = outcome;
    return false;
}

// What is left of the option's spelling after the first `length` bytes of `typed`; NULL if it does not start so.
static const char *match(const LauncherKind *kind, const char *spelling, const char *typed, size_t length) {
    if (kind->traits & LAUNCHER_ONE_DASH) {
        const size_t dashes = MIN_OF(strspn(typed, "-"), length);
        typed += dashes;
        length -= dashes;
        spelling += strspn(spelling, "-");
    }
    for (size_t i = 0; i < length; i++)
        if (spelling[i] != typed[i] &&
            !(kind->traits & LAUNCHER_ANY_CASE && text_lower(spelling[i]) == text_lower(typed[i])))
            return NULL;
    return spelling + length;
}

static const LauncherOption *find_option(const LauncherKind *kind, const char *typed, size_t length) {
    const bool is_long = length > 2 && (typed[1] == '-' || kind->traits & LAUNCHER_ONE_DASH);
    const LauncherOption *longer = NULL;
    bool is_unique = true;
    for (size_t i = 0; i < kind->options.count; i++) {
        const LauncherOption *option = &kind->options.items[i];
        const char *rest = match(kind, option->spelling, typed, length);
        if (rest && !*rest)
            return option;
        if (rest && longer)
            is_unique &= text_equal(longer->spelling, option->spelling);
        else if (rest)
            longer = option;
    }
    return kind->traits & LAUNCHER_ABBREVIATIONS && is_long && is_unique ? longer : NULL;
}

static int count_in(const char *value) {
    int64_t count = 0;
    return number_parse_integer(value, &count) && count > 0 && count <= INT_MAX ? (int)count : 0;
}

// `attached` is the value in the option's own word, or NULL. Ends on the option's last word.
static bool apply(ArgumentReader *reader, LauncherOptionType type, const char *attached) {
    LauncherArguments *arguments = reader->arguments;
    if (type == LAUNCHER_PROGRAMS || type == LAUNCHER_CODE)
        return stop(reader, ARGUMENTS_ELSEWHERE);
    const bool is_about_copy = type == LAUNCHER_COPY || type == LAUNCHER_NO_COPY || type == LAUNCHER_COPY_HERE;
    if (is_about_copy)
        arguments->copies_program = type != LAUNCHER_NO_COPY;
    if (type == LAUNCHER_COPY_HERE)
        ARENA_PUSH(reader->arena, &arguments->copies_here, arguments->end);
    if (type == LAUNCHER_FLAG || type == LAUNCHER_OPTIONAL || is_about_copy)
        return true;
    const char *value = attached ? attached : next_word(reader);
    const bool has_second = value && (type == LAUNCHER_PAIR || (type == LAUNCHER_SETTING && !strchr(value, '=')));
    if (!value || (has_second && !next_word(reader)))
        return stop(reader, ARGUMENTS_NO_PROGRAM);
    if (type == LAUNCHER_RANKS)
        reader->ranks = count_in(value);
    else if (type == LAUNCHER_THREADS)
        arguments->threads = MAX_OF(arguments->threads, count_in(value));
    else if (type == LAUNCHER_MODULE)
        arguments->module = value;
    arguments->moves_search |= type == LAUNCHER_DIRECTORY;
    return true;
}

// As getopt reads -ln4: flags, and then perhaps one option whose value is the rest.
static bool read_letters(ArgumentReader *reader, const char *word) {
    for (const char *at = word + 1; *at; at++) {
        const LauncherOption *option = *at == '-' ? NULL : find_option(reader->arguments->kind, (char[]){'-', *at}, 2);
        if (!option)
            return stop(reader, ARGUMENTS_UNKNOWN_OPTION);
        if (option->type != LAUNCHER_FLAG)
            return apply(reader, option->type, at[1] ? at + 1 : NULL);
    }
    return true;
}

static bool read_option(ArgumentReader *reader, const char *word) {
    const LauncherKind *kind = reader->arguments->kind;
    const size_t length = strcspn(word, "=");
    const bool has_one_dash = word[1] && word[1] != '-', has_letters = kind->traits & LAUNCHER_LETTERS && has_one_dash;
    // To getopt, the = of -n=4 is a part of the value.
    const LauncherOption *option = find_option(kind, word, has_letters ? strlen(word) : length);
    if (option)
        return apply(reader, option->type, word[length] && !has_letters ? word + length + 1 : NULL);
    if (has_letters)
        return read_letters(reader, word);
    if (word[length])
        return true; // whatever it is, it has its value
    // Where words may have one dash, -n4 is plain, but -nx may be an option of its own.
    option = has_one_dash && isdigit((unsigned char)word[2]) ? find_option(kind, word, 2) : NULL;
    if (option && option->type != LAUNCHER_FLAG)
        return apply(reader, option->type, word + 2);
    return stop(reader, ARGUMENTS_UNKNOWN_OPTION);
}

static bool is_option(const LauncherKind *kind, const char *word) {
    return word[0] == '-' || (word[0] == '+' && find_option(kind, word, strlen(word)));
}

// Ends on the first word that is no option, or on a module's name.
static bool read_options(ArgumentReader *reader) {
    for (const char *word = current_word(reader); word && is_option(reader->arguments->kind, word);
         word = next_word(reader)) {
        if (text_equal(word, "--")) {
            next_word(reader);
            break;
        }
        if (!read_option(reader, word))
            return false;
        if (reader->arguments->module)
            break;
    }
    return true;
}

static bool read_subcommand(ArgumentReader *reader) {
    const LauncherTexts *subcommands = &reader->arguments->kind->subcommands;
    const char *word = read_options(reader) ? current_word(reader) : NULL;
    for (size_t i = 0; word && i < subcommands->count; i++)
        if (text_equal(word, subcommands->items[i])) {
            next_word(reader);
            return true;
        }
    return stop(reader, ARGUMENTS_NO_SUBCOMMAND);
}

static bool is_colon(const ArgumentReader *reader, const char *word) {
    return reader->arguments->kind->traits & LAUNCHER_COLONS && text_equal(word, ":");
}

// Ends on the colon before the next program's options, or after the last word.
static bool read_program(ArgumentReader *reader) {
    LauncherArguments *arguments = reader->arguments;
    reader->ranks = 0;
    const bool ok = read_options(reader);
    arguments->ranks += MIN_OF(reader->ranks, INT_MAX - arguments->ranks);
    if (!ok)
        return false;
    const char *word = current_word(reader);
    for (size_t i = 0; i < arguments->kind->operands.count; i++)
        word = next_word(reader);
    while (word && arguments->kind->traits & LAUNCHER_ASSIGNMENTS && strchr(word, '='))
        word = next_word(reader);
    // srun gives a component without a program that of the next.
    if (word && !is_colon(reader, word))
        ARENA_PUSH(reader->arena, &arguments->programs, arguments->end);
    // After salloc's program, a colon is that program's.
    const bool takes_rest = arguments->programs.count && arguments->kind->role != LAUNCHER_ROLE_LAUNCHER;
    while (word && (takes_rest || !is_colon(reader, word)))
        word = next_word(reader);
    return true;
}

LauncherArguments launcher_options_read(const LauncherKind *kind, const Words *command, size_t at, Arena *arena) {
    LauncherArguments arguments = {kind, .end = at + 1, .copies_program = kind->traits & LAUNCHER_COPIES};
    ArgumentReader reader = {command, &arguments, arena};
    bool ok = !kind->subcommands.count || read_subcommand(&reader);
    do
        ok = ok && read_program(&reader);
    while (ok && next_word(&reader));
    if (ok && !arguments.programs.count)
        arguments.outcome = ARGUMENTS_NO_PROGRAM;
    return arguments;
}
