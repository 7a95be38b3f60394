// What the parts of the `comm` view share.
#pragma once

#include "analysis/studies/communication/pattern.h"
#include "store/datasets/traffic.h"
#include "views/domain/selection.h"

typedef enum { COMM_BYTES, COMM_MESSAGES, COMM_SIZE, COMM_AMOUNTS } CommAmount;

// The square of the matrix that is on show.
typedef struct {
    int src, dst, span;
} CommWindow;

typedef struct {
    Traffic traffic;
    TrafficRegions regions;
    Pattern pattern;
    Selection selection;
    CommAmount amount;
    CommWindow window;
} CommPage;

// The edge's bytes, messages or mean size. NaN if that is unknown.
double comm_amount(const TrafficEdge *edge, CommAmount amount);
// "1.50 MiB in 12 messages", or the half that is known.
const char *comm_amount_words(const TrafficEdge *edge, Arena *arena);
// Answers the keys that need no cell under the cursor. False for any other.
bool comm_link(const CommPage *comm, Link *link);

void comm_add_matrix(Page *page, const CommPage *comm);
// The window's edges, as the page's CSV and JSON.
void comm_add_edges(Page *page, const CommPage *comm);
void comm_add_totals(Build *build, const CommPage *comm);
void comm_add_sizes(Page *page, const CommPage *comm);
