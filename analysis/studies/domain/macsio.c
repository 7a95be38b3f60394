// The MACSio command line that imitates a run's dumps.
#include <limits.h>
#include <math.h>

#include "analysis/studies/domain/output_growth.h"
#include "base/buffer.h"

enum { WORD_BYTES = 8 };
#define LEAST_GROWTH 1.0000005 // prints as 1.000001

const char *output_growth_macsio(const Analysis *analysis, const IoStudy *study) {
    const double ranks = fmax((double)study->rank_count, 1), count = (double)study->dumps.count;
    double bytes = 0, metadata = 0, files = NAN;
    for (size_t i = 0; i < study->dumps.count; i++) {
        bytes += study->dumps.items[i]->bytes;
        metadata += study->dumps.items[i]->metadata;
        files = fmax(files, study->dumps.items[i]->writers);
    }
    const bool grows = study->growth.factor >= LEAST_GROWTH;
    const double share = fmax((grows ? study->growth.first : bytes / count) / ranks, WORD_BYTES);
    const double parts = ceil(share / INT_MAX); // MACSio reads its sizes as int
    Buffer text = {0};
    buffer_format(&text, "%s -n %.0f macsio --interface miftmpl --parallel_file_mode MIF %.0f --num_dumps %.0f",
                  study->choice.launcher, ranks, isnan(files) ? ranks : files, count);
    buffer_format(&text, " --part_size %.0f --avg_num_parts %.0f --vars_per_part 1", share / parts, parts);
    if (study->gap_s > 0)
        buffer_format(&text, " --compute_time %.3g", study->gap_s);
    buffer_format(&text, " --meta_size 0 %.0f --dataset_growth %.6f", fmin(metadata / count, INT_MAX),
                  grows ? study->growth.factor : 1);
    if (study->growth.factor < 2 - LEAST_GROWTH)
        analysis_caveat(analysis, "MACSio's dumps cannot shrink, so the command writes their mean size.");
    return buffer_into_arena(&text, analysis->arena);
}
