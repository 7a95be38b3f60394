// Targets for short texts and byte strings.
#include <string.h>

#include "base/parse/hostlist.h"
#include "base/text.h"
#include "collectors/counters/events.h"
#include "collectors/jobs/slurm_options.h"
#include "collectors/jobs/sweep.h"
#include "collectors/probe/threading/spin_loop.h"
#include "collectors/record/symbols/demangle.h"
#include "store/db/blob.h"
#include "tests/fuzz/fuzz.h"
#include "tui/cli/command.h"

static void require_quoting_reads_back(const Words *words) {
    Buffer line = {0};
    Words again = {0};
    words_join(&line, words);
    FUZZ_REQUIRE(words_split(&again, buffer_text(&line), &(Error){0}) && again.count == words->count);
    for (size_t i = 0; i < words->count; i++)
        FUZZ_REQUIRE(text_equal(again.items[i], words->items[i]));
    words_free(&again);
    buffer_free(&line);
}

// The values that have a syntax of their own.
static void parse_values(const Options *options, Arena *arena) {
    Error error = {0};
    for (size_t i = 0; i < options->values.count; i++) {
        const char *text = options->values.items[i].text;
        Words events = {0};
        events_parse(text, &events, &error);
        words_free(&events);
        slurm_seconds(text);
        slurm_directive(text, arena);
        Attribute assignment;
        Run run = run_blank();
        if (run_parse_assignment(text, &assignment, arena, &error))
            run_assign(&run, assignment.key, assignment.value, arena, &error);
    }
    SweepPoints points = {0};
    Words command = {0};
    if (options_find(options, "repeat") && options->operands.count > 0 && sweep_points(options, arena, &points, &error))
        sweep_fill_command(&command, &options->operands, points.items);
    words_free(&command);
}

// Commands are parsed and never run.
void fuzz_command_line(const FuzzInput *input) {
    Words words = {0};
    const bool ok = words_split(&words, input->bytes, &(Error){0});
    if (ok)
        require_quoting_reads_back(&words);
    const Command *command = ok && words.count > 0 ? command_named(words.items[0]) : NULL;
    if (command) {
        Options options = command_options(command);
        if (options_parse(&options, words.items + 1, words.count - 1, command->takes_command, &(Error){0}))
            parse_values(&options, input->arena);
        options_free(&options);
    }
    words_free(&words);
}

void fuzz_hostlist(const FuzzInput *input) {
    Words names = {0};
    hostlist_expand(input->bytes, &names, &(Error){0});
    FUZZ_REQUIRE(names.count <= HOSTLIST_LIMIT);
    words_free(&names);
}

// A function's name on its way from the symbol table to the screen.
void fuzz_symbol(const FuzzInput *input) {
    const char *name = demangle_symbol(input->bytes, input->arena), *next = NULL;
    const int width = (int)(input->size % 61) + 1;
    Buffer text = {0};
    text_add_folded_name(&text, name, width);
    text_add_printable(&text, demangle_shorten(name, input->arena));
    for (const char *line = name; *line; line = next) {
        text_wrap(line, width, &next);
        FUZZ_REQUIRE(next > line);
    }
    FUZZ_REQUIRE(text_compare_natural(name, name) == 0);
    buffer_free(&text);
}

// The first byte is the number of values that the rest should hold.
void fuzz_blob(const FuzzInput *input) {
    const size_t count = (unsigned char)*input->bytes;
    const Blob blob = {input->bytes + 1, input->size - (input->size > 0)};
    double *values = ARENA_NEW(input->arena, double, count), *again = ARENA_NEW(input->arena, double, count);
    blob_unpack_bytes(blob, values, count);
    if (!blob_unpack_numbers(blob, values, count))
        return;
    FUZZ_REQUIRE(blob_can_hold(blob, count, sizeof *values));
    BlobPacker *packer = blob_packer_new();
    FUZZ_REQUIRE(blob_unpack_numbers(blob_pack_numbers(packer, values, count), again, count));
    FUZZ_REQUIRE(memcmp((const char *)values, (const char *)again, count * sizeof *values) == 0);
    blob_packer_free(packer);
}

// The machine code around a sample.
void fuzz_spin_loop(const FuzzInput *input) {
    const size_t size = MIN_OF(input->size, 2 * (size_t)SPIN_LOOP_REACH);
    const uint8_t *code = arena_copy(input->arena, input->bytes, size, 1);
    for (size_t at = 0; at <= size; at++)
        spin_loop_at(code, size, at);
}
