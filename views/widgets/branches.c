#include "views/widgets/branches.h"

#include <math.h>

#include "base/text.h"
#include "views/widgets/widget.h"

enum { GAP = 2, TICK_SPACING = 8, CUT_LINE = 0x250a };

typedef struct {
    int widest_label, widest_cluster;
    double top; // where the axis ends
    int label_width, cluster_width, tree_left, tree_width;
} BranchesState;

static void open_pane(Pane *pane) {
    const Branches *tree = pane->block->content;
    BranchesState *state = pane->state = ARENA_NEW(&pane->arena, BranchesState, 1);
    state->widest_label = text_width("run");
    state->widest_cluster = text_width("cluster");
    for (size_t i = 0; i < tree->count; i++) {
        state->widest_label = MAX_OF(state->widest_label, text_width(tree->leaves[i].label));
        state->widest_cluster = MAX_OF(state->widest_cluster, text_width(tree->leaves[i].cluster));
        state->top = fmax(state->top, tree->leaves[i].height);
    }
    // A cut far above the root would squeeze the tree.
    state->top = fmax(tree->cut <= 2 * state->top ? fmax(state->top, tree->cut) : state->top, 0.01);
    pane->row_count = tree->count;
    pane->head_lines = 2;
}

static void layout(Pane *pane) {
    BranchesState *state = pane->state;
    const int room = pane->width - pane->left;
    state->label_width = MIN_OF(state->widest_label, room * 3 / 10);
    state->cluster_width = MIN_OF(state->widest_cluster, room / 5);
    state->tree_left = pane->left + state->cluster_width + GAP + state->label_width + 1;
    state->tree_width = MAX_OF(pane->width - state->tree_left - 1, 2);
}

// From the tree's left edge.
static int place_of(const BranchesState *state, double height) {
    return (int)lround(fmin(height / state->top, 2) * (state->tree_width - 1));
}

static double tick_step(const BranchesState *state) {
    const double least = state->top * TICK_SPACING / state->tree_width, power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void paint_head(const Pane *pane, Canvas *canvas, int y) {
    const Branches *tree = pane->block->content;
    const BranchesState *state = pane->state;
    canvas_text(canvas, pane->left, y + 1, state->cluster_width, "cluster", ROLE_HEADING);
    canvas_text(canvas, pane->left + state->cluster_width + GAP, y + 1, state->label_width, "run", ROLE_HEADING);
    canvas_text_right(canvas, state->tree_left - 1, y, tree->unit, ROLE_DIM);
    canvas_fill(canvas, state->tree_left, y + 1, state->tree_width, look_junction(pane->look, SIDE_LEFT | SIDE_RIGHT),
                ROLE_DIM);
    const double step = tick_step(state);
    for (int i = 0; i * step <= state->top; i++) {
        char label[32];
        const int length = snprintf(label, sizeof label, "%g", i * step);
        const int x = state->tree_left + place_of(state, i * step);
        canvas_text(canvas, MIN_OF(x - length / 2, pane->width - length), y, length, label, ROLE_DIM);
        canvas_put(canvas, x, y + 1, look_junction(pane->look, SIDE_LEFT | SIDE_RIGHT | SIDE_UP), ROLE_DIM);
    }
    if (tree->cut <= state->top)
        canvas_put(canvas, state->tree_left + place_of(state, tree->cut), y + 1, 'v', ROLE_ACCENT);
}

// The line's own branch, and the uprights of later lines that start here or pass by.
static void trace_line(const Branches *tree, const BranchesState *state, size_t row, unsigned char *sides) {
    int end = row ? place_of(state, tree->leaves[row].height) : 0;
    if (row)
        sides[end] |= SIDE_UP;
    for (size_t later = row + 1; later < tree->count; later++) {
        const BranchesLeaf *leaf = &tree->leaves[later];
        if (leaf->joins > row)
            continue;
        const int x = place_of(state, leaf->height);
        sides[x] |= leaf->joins == row ? SIDE_DOWN : SIDE_UP | SIDE_DOWN;
        if (leaf->joins == row)
            end = MAX_OF(end, x);
    }
    for (int x = 0; x <= end; x++)
        sides[x] |= x < end ? SIDE_LEFT | SIDE_RIGHT : SIDE_LEFT;
}

static void paint_row(const Pane *pane, Canvas *canvas, int y, size_t row) {
    const Branches *tree = pane->block->content;
    const BranchesState *state = pane->state;
    const BranchesLeaf *leaf = &tree->leaves[row];
    canvas_text(canvas, pane->left, y, state->cluster_width, leaf->cluster, leaf->style);
    canvas_text(canvas, pane->left + state->cluster_width + GAP, y, state->label_width, leaf->label, ROLE_PLAIN);
    // The cursor ends before the branches, which would take over 1 kB to send again at each move.
    if (pane->is_focused && row == pane->row) {
        canvas_select_line(canvas, y);
        canvas_fill(canvas, state->tree_left, y, pane->width - state->tree_left, ' ', ROLE_PLAIN);
    }
    Arena arena = {0};
    unsigned char *sides = ARENA_NEW(&arena, unsigned char, (size_t)state->tree_width);
    trace_line(tree, state, row, sides);
    const int cut = place_of(state, tree->cut);
    for (int x = 0; x < state->tree_width; x++)
        if (sides[x])
            canvas_put(canvas, state->tree_left + x, y, look_junction(pane->look, sides[x]),
                       x <= cut ? leaf->style : ROLE_PLAIN);
        else if (x == cut)
            canvas_put(canvas, state->tree_left + x, y, pane->look->ascii ? ':' : CUT_LINE, ROLE_DIM);
    arena_free(&arena);
}

static void row_text(const Pane *pane, size_t row, Buffer *out) {
    const Branches *tree = pane->block->content;
    buffer_format(out, "%s %s", tree->leaves[row].cluster, tree->leaves[row].label);
}

static void add_legend(const Pane *pane, Legend *legend) {
    const Branches *tree = pane->block->content;
    const BranchesState *state = pane->state;
    if (tree->cut <= state->top)
        LEGEND_ADD(legend, "v", arena_format(&legend->arena, "the cut, at %g %s", tree->cut, tree->unit), ROLE_ACCENT);
}

static int64_t row_run(const Pane *pane, size_t row) {
    const Branches *tree = pane->block->content;
    return tree->leaves[row].run;
}

static uint64_t row_key(const Pane *pane, size_t row) {
    return (uint64_t)row_run(pane, row);
}

static const Widget branches_widget = {
    .open = open_pane,
    .layout = layout,
    .paint_head = paint_head,
    .paint_row = paint_row,
    .row_text = row_text,
    .legend = add_legend,
    .row_key = row_key,
    .row_run = row_run,
};

Branches *branches_new(Page *page) {
    Branches *tree = ARENA_NEW(&page->arena, Branches, 1);
    tree->block = page_add_block(page, &branches_widget, tree);
    return tree;
}
