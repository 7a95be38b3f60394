// The edges as CSV and JSON. A table of them would take several times their own memory.
#include "views/domain/comm.h"
#include "views/widgets/widget.h"

static void do_nothing(Pane *pane) {
    (void)pane;
}

static void export_edges(const Pane *pane, Export *export) {
    static const char *const names[] = {"src", "dst", "bytes", "messages"};
    static const bool is_text[COUNT_OF(names)] = {false};
    const CommPage *comm = pane->block->context;
    const TrafficEdges *edges = &comm->traffic.edges;
    const CommWindow window = comm->window;
    export_header(export, names, is_text, COUNT_OF(names));
    const size_t end = traffic_seek(edges, window.src + window.span, 0);
    for (size_t i = traffic_seek(edges, window.src, 0); i < end; i++) {
        const TrafficEdge *edge = &edges->items[i];
        if (edge->dst >= window.dst && edge->dst < window.dst + window.span)
            export_row(export, (const Cell[]){{edge->src}, {edge->dst}, {edge->bytes}, {edge->messages}});
    }
}

void comm_add_edges(Page *page, const CommPage *comm) {
    static const Widget widget = {.open = do_nothing, .layout = do_nothing, .export = export_edges};
    Block *block = page_add_block(page, &widget, NULL);
    block->context = comm;
    block->is_hidden = true;
    page->data = block;
}
