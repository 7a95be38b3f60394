// Targets for what `perfkin import` reads.
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "collectors/import/import.h"
#include "collectors/import/importer.h"
#include "tests/fuzz/fuzz.h"

enum { TAR_BLOCK = 512, TAR_SIZE_AT = 124, TAR_CHECKSUM_AT = 148, TAR_TYPE_AT = 156, TAR_MAGIC_AT = 257 };

// A fuzzer cannot keep a tar file's sizes and checksums right, so it changes the members and this packs them.
static void write_tar(const char *path, const FuzzFiles *members) {
    static const char padding[2 * TAR_BLOCK];
    Buffer tar = {0};
    for (const FuzzFile *member = members->items; member < members->items + members->count; member++) {
        char header[TAR_BLOCK] = {0};
        snprintf(header, TAR_SIZE_AT, "%s", member->path);
        snprintf(header + TAR_SIZE_AT, 12, "%011o", (unsigned)member->size);
        memset(header + TAR_CHECKSUM_AT, ' ', 8);
        header[TAR_TYPE_AT] = '0';
        strcpy(header + TAR_MAGIC_AT, "ustar");
        unsigned checksum = 0;
        for (size_t i = 0; i < TAR_BLOCK; i++)
            checksum += (unsigned char)header[i];
        snprintf(header + TAR_CHECKSUM_AT, 8, "%06o", checksum);
        buffer_add_bytes(&tar, header, TAR_BLOCK);
        buffer_add_bytes(&tar, member->bytes, member->size);
        buffer_add_bytes(&tar, padding, -member->size % TAR_BLOCK);
    }
    buffer_add_bytes(&tar, padding, sizeof padding);
    fuzz_write(path, tar.bytes, tar.length);
    buffer_free(&tar);
}

// Returns what to import.
static const char *lay_out(const FuzzInput *input) {
    const FuzzFiles members = fuzz_split(input, "input");
    if (text_equal(input->target, "cubex") && members.count > 1) {
        write_tar("profile.cubex", &members);
        return "profile.cubex";
    }
    const FuzzFiles files = fuzz_write_files(input, "in", "input");
    return files.count == 1 ? files.items[0].path : "in";
}

static void sniff(const char *path, const Importer *importer) {
    Input file;
    if (input_open(&file, path, &(Error){0})) {
        if (!importer)
            importer_recognise(&file);
        else if (!file.is_directory || importer->reads_directories)
            importer_sniff(importer, &file);
    }
    input_close(&file);
}

void fuzz_importer(const FuzzInput *input) {
    const char *path = lay_out(input);
    sniff(path, importer_named(input->target));
    Options options = {{import_options}};
    Error error = {0};
    FUZZ_REQUIRE(options_set(&options, "as", input->target, &error) && options_set(&options, "publish", "1", &error));
    words_add(&options.operands, path);
    ImportResults results;
    FUZZ_REQUIRE(import_files("store", &options, input->arena, &results, &error));
    for (size_t i = 0; i < results.count; i++)
        FUZZ_REQUIRE(!results.items[i].error || *results.items[i].error->message);
    options_free(&options);
}

// Gzip, UTF-16, and every importer's look at a file that is not its own.
void fuzz_recognise(const FuzzInput *input) {
    sniff(lay_out(input), NULL);
}
