// Recognises OTF2 archives, with or without the library that reads them.
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/import/traces/otf2_read.h"

static const char SUFFIX[] = ".otf2";

static bool belongs_to_archive(const char *name, const char *anchor) {
    const size_t stem = strlen(anchor) - strlen(SUFFIX);
    return (strncmp(name, anchor, stem) == 0 && (!name[stem] || name[stem] == '.')) || text_starts(name, "scorep.") ||
           text_equal(name, "MANIFEST.md");
}

// NULL unless the directory has exactly one. `is_alone` says that it holds nothing but that archive.
static const char *find_anchor(const char *directory, Arena *arena, bool *is_alone) {
    const Names paths = importer_list(directory, arena, NULL);
    const char *anchor = NULL;
    size_t count = 0;
    for (size_t i = 0; i < paths.count; i++)
        if (text_ends(paths.items[i], SUFFIX) && !count++)
            anchor = paths.items[i];
    *is_alone = count == 1;
    for (size_t i = 0; i < paths.count && *is_alone; i++)
        *is_alone = belongs_to_archive(files_base_name(paths.items[i]), files_base_name(anchor));
    return count == 1 && !files_is_directory(anchor) ? anchor : NULL;
}

// A directory that holds other files too, such as a profile, is left to be walked, so that none is lost.
static Sniff sniff_otf2(const Input *input) {
    if (!input->is_directory) {
        if (input->head_size > 7 && input->head[0] == 3 && text_equal(input->head + 2, "OTF2"))
            return SNIFF_YES;
        return text_ends(input->name, SUFFIX) && !input_is_text(input) ? SNIFF_MAYBE : SNIFF_NO;
    }
    Arena arena = {0};
    bool is_alone = false;
    const bool is_archive = find_anchor(input->path, &arena, &is_alone) && is_alone;
    arena_free(&arena);
    return is_archive ? SNIFF_YES : SNIFF_NO;
}

static bool read_otf2(Input *input, Sink *sink, Error *error) {
    bool is_alone = false;
    const char *anchor = input->is_directory ? find_anchor(input->path, &input->arena, &is_alone) : input->path;
    if (!anchor)
        return error_set(error, "this directory does not hold exactly one anchor file; name the .otf2 file");
    if (input->is_temporary || !text_ends(anchor, SUFFIX))
        return error_set(error,
                         "an OTF2 archive is several files; name its plain NAME.otf2, beside NAME.def and NAME/");
#ifdef HAVE_OTF2
    return otf2_read(anchor, input, sink, error);
#else
    (void)sink;
    return error_set(error, "it is an OTF2 trace, and this perfkin was built without libotf2; install that library's "
                            "development files (libotf2-trace-dev on Debian) and build again");
#endif
}

const Importer otf2_importer = {
    .name = "otf2",
    .summary = "OTF2 traces, such as Score-P's (traces.otf2 or its directory)",
    .manual = "An OTF2 archive becomes one run. Name its anchor file or its directory. This needs libotf2. The run has "
              "the call tree with time, visits, bytes_sent, bytes_received and each accumulating metric on each "
              "location, the hosts, the messages between ranks in all and in each user region, and hardware counters "
              "as totals averaged over the ranks. Other metrics and call-stack samples are left out, with a note.\n\n"
              "The events are replayed like those of a recorded run, from the end of MPI_Init to the start of "
              "MPI_Finalize. That gives the POP efficiencies with serialisation and transfer, the waits, the critical "
              "path and the timeline. Regions of the user paradigm count as marked regions. The replay follows "
              "blocking, non-blocking and cancelled messages, collectives on any communicator, window fences, OpenMP "
              "forks, joins, barriers, locks and the start of tasks, and the creating and joining of threads. A note "
              "counts what it cannot follow: probes, other one-sided synchronisation, task waits and requests that "
              "never complete. Several processes without MPI get no efficiencies.\n\n"
              "Processes outside MPI's world are numbered after its ranks, in the order of their ids. "
              "Locations are read one at a time. Memory holds the call tree's values, and the replay's events go to a "
              "file in TMPDIR, at 16 bytes each. An archive with a missing or truncated file is refused.\n\n"
              "The only real trace tried is one of Score-P 7.1 with blocking messages. The rest is tested on traces "
              "written for the purpose.",
    .reads_directories = true,
    .sniff = sniff_otf2,
    .read = read_otf2,
};
