// Where each worker of a recorded run was when the run broke off. A complete run has none.
#pragma once

#include "store/datasets/dataset.h"

typedef struct {
    int rank, thread;
    const char *call; // the MPI function or the wait that it was in; "" for none
    double call_s;    // for how long, at least
    bool is_mpi;
    bool is_polling; // in a loop of such calls; the time is then an upper bound
    bool has_exited; // its process ended by itself
} EndingRow;
DATASET(endings, EndingRow, FIELD(EndingRow, rank), FIELD(EndingRow, thread), FIELD(EndingRow, call),
        FIELD(EndingRow, call_s), FIELD(EndingRow, is_mpi), FIELD(EndingRow, is_polling), FIELD(EndingRow, has_exited));
