// One CSV file of a communication matrix, in either of its shapes.
#pragma once

#include "collectors/import/importer.h"
#include "store/datasets/traffic.h"

typedef enum { AMOUNT_UNTOLD, AMOUNT_BYTES, AMOUNT_MESSAGES, AMOUNT_BOTH } Amount;

typedef struct {
    TrafficEdges edges; // the reader's caller frees them
    Amount amount;      // as the file's header tells it; if it does not, the numbers are in `bytes`
    int ranks;
    bool has_all_ranks; // a list of edges may leave out silent ranks at the end
} MatrixFile;

// Of one word, in any case.
Amount matrix_file_amount(const char *word);

Sniff matrix_file_sniff_list(const Input *input);
bool matrix_file_read_list(Input *input, MatrixFile *file, Error *error);

// SNIFF_MAYBE for rows of numbers that are not square.
Sniff matrix_file_sniff_dense(const Input *input);
bool matrix_file_read_dense(Input *input, MatrixFile *file, Error *error);
