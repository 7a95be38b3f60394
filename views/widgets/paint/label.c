#include "views/widgets/paint/label.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

// Labels further apart than this are not on one screen.
enum { NEIGHBOURS = 120, LEAST_WIDTH = 4, LONGEST_WORD = 16 };

// Which bytes of a label are shown. Each stretch of the others is one ellipsis.
typedef struct {
    const char *text;
    size_t length;
    bool *is_kept;
    int spare; // columns
} Excerpt;

// Shows the character with this byte, if there is room.
static bool keep(Excerpt *excerpt, size_t at) {
    if (excerpt->is_kept[at])
        return true;
    while (at && (excerpt->text[at] & 0xc0) == 0x80)
        at--;
    const char *next = excerpt->text + at;
    const int width = text_codepoint_width(text_next(&next));
    const size_t end = (size_t)(next - excerpt->text);
    const int gaps = (at > 0 && !excerpt->is_kept[at - 1]) + (end < excerpt->length && !excerpt->is_kept[end]);
    if (width + gaps - 1 > excerpt->spare)
        return false;
    excerpt->spare -= width + gaps - 1;
    memset(excerpt->is_kept + at, true, end - at);
    return true;
}

static bool is_in_word(char byte) {
    return isalnum((unsigned char)byte) || byte & 0x80;
}

static void keep_word(Excerpt *excerpt, size_t at) {
    const char *text = excerpt->text;
    for (size_t i = at + 1; i < at + LONGEST_WORD && is_in_word(text[i]) && keep(excerpt, i);)
        i++;
    for (size_t i = at; i > 0 && at - i < LONGEST_WORD && is_in_word(text[i - 1]) && keep(excerpt, i - 1);)
        i--;
}

// The characters at which the label leaves the others come first, then its start, their words, and the rest.
static void add_excerpt(Buffer *out, const char *text, const bool *is_fork, int width, uint32_t ellipsis) {
    const size_t length = strlen(text);
    Excerpt excerpt = {text, length, memory_alloc(length, sizeof(bool)), width - 1};
    for (size_t i = length; i-- > 0;)
        if (is_fork[i])
            keep(&excerpt, i);
    for (size_t i = 0; i < MIN_OF(length, (size_t)width / 4) && keep(&excerpt, i);)
        i++;
    for (size_t i = length; i-- > 0;)
        if (is_fork[i] && excerpt.is_kept[i])
            keep_word(&excerpt, i);
    for (size_t i = 0; i < length && keep(&excerpt, i);)
        i++;
    for (size_t i = 0; i < length; i++) {
        if (excerpt.is_kept[i])
            buffer_add_char(out, text[i]);
        else if (i == 0 || excerpt.is_kept[i - 1])
            buffer_add_codepoint(out, ellipsis);
    }
    free(excerpt.is_kept);
}

static void add_usual(Buffer *out, const Labels *labels, const char *text, int width) {
    if (labels->are_names)
        text_add_folded_name(out, text, width);
    else
        buffer_add(out, text);
}

// `shown` is a label as it is usually painted, which may still cut it.
static bool looks_like(const Labels *labels, const char *shown, const char *other, int width) {
    Buffer text = {0};
    add_usual(&text, labels, other, width);
    bool is_alike = text_equal(shown, buffer_text(&text));
    if (!is_alike && text_width(shown) > width && text_width(buffer_text(&text)) > width) {
        buffer_truncate(&text, text_shared_start(buffer_text(&text), shown));
        // A wide character that does not fit before the ellipsis is not shown either.
        const char *next = shown + text.length;
        is_alike = text_width(buffer_text(&text)) + text_codepoint_width(text_next(&next)) >= width;
    }
    buffer_free(&text);
    return is_alike;
}

static void tell_apart(Buffer *shown, const Labels *labels, size_t index, int width, uint32_t ellipsis) {
    const char *text = labels->at(labels->context, index);
    const size_t length = strlen(text);
    bool *is_fork = memory_alloc(length, sizeof *is_fork);
    // It can look like the label that shares most of its start, or, having lost its outer scopes, like one that has the
    // rest.
    const char *inner = text_starts(buffer_text(shown), "..") ? buffer_text(shown) + 2 : "";
    char *rest = memory_format("%.*s", (int)MIN_OF(strcspn(inner, "<("), (size_t)width - 3), inner);
    const char *closest = NULL;
    size_t longest = 0;
    bool has_twin = false;
    for (size_t i = index - MIN_OF(index, (size_t)NEIGHBOURS); i < MIN_OF(labels->count, index + NEIGHBOURS); i++) {
        const char *other = labels->at(labels->context, i);
        if (!other || text_equal(other, text))
            continue;
        const size_t shared = text_shared_start(text, other);
        is_fork[MIN_OF(shared, length - 1)] = true;
        closest = shared > longest ? other : closest;
        longest = MAX_OF(longest, shared);
        has_twin = has_twin || (*rest && strstr(other, rest) && looks_like(labels, buffer_text(shown), other, width));
    }
    free(rest);
    if (has_twin || (closest && looks_like(labels, buffer_text(shown), closest, width))) {
        buffer_truncate(shown, 0);
        add_excerpt(shown, text, is_fork, width, ellipsis);
    }
    free(is_fork);
}

int label_columns(const Labels *labels, size_t index, int room) {
    Buffer shown = {0};
    add_usual(&shown, labels, labels->at(labels->context, index), room);
    const int width = text_width(buffer_text(&shown));
    buffer_free(&shown);
    return MIN_OF(width, room);
}

void label_paint(Canvas *canvas, int x, int y, int width, const Labels *labels, size_t index, Style style) {
    const char *text = labels->at(labels->context, index);
    width = MIN_OF(width, canvas->width - x);
    if (text_width(text) <= MAX_OF(width, 0)) {
        canvas_text(canvas, x, y, width, text, style);
        return;
    }
    Buffer shown = {0};
    add_usual(&shown, labels, text, width);
    if (width >= LEAST_WIDTH)
        tell_apart(&shown, labels, index, width, look_glyph(canvas->look, GLYPH_ELLIPSIS));
    canvas_text(canvas, x, y, width, buffer_text(&shown), style);
    buffer_free(&shown);
}
