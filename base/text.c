#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static int lower(char character) {
    return (unsigned char)text_lower(character);
}

char *text_lower_all(char *text) {
    for (char *at = text; *at; at++)
        *at = text_lower(*at);
    return text;
}

bool text_equal(const char *left, const char *right) {
    return strcmp(left, right) == 0;
}

bool text_starts_nocase(const char *text, const char *prefix) {
    while (*prefix && lower(*text) == lower(*prefix))
        text++, prefix++;
    return !*prefix;
}

bool text_equal_nocase(const char *left, const char *right) {
    return text_starts_nocase(left, right) && !left[strlen(right)];
}

// Several times as quick as strcasestr on short texts, since strchr uses vectors.
bool text_has_nocase(const char *text, const char *part) {
    const int first = lower(*part);
    for (const char *at = text; (at = strchr(at, first)); at++)
        if (text_starts_nocase(at, part))
            return true;
    for (const char *at = text; first >= 'a' && first <= 'z' && (at = strchr(at, first - 'a' + 'A')); at++)
        if (text_starts_nocase(at, part))
            return true;
    return false;
}

bool text_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix) {
    const size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

size_t text_shared_start(const char *one, const char *other) {
    size_t length = 0;
    while (one[length] && one[length] == other[length])
        length++;
    while (length && (one[length] & 0xc0) == 0x80)
        length--;
    return length;
}

bool text_is_digits(const char *text) {
    return *text && !text[strspn(text, TEXT_DIGITS)];
}

int text_compare_natural(const char *left, const char *right) {
    while (*left && *right) {
        if (*left >= '0' && *left <= '9' && *right >= '0' && *right <= '9') {
            left += strspn(left, "0");
            right += strspn(right, "0");
            const size_t digits = strspn(left, TEXT_DIGITS), other_digits = strspn(right, TEXT_DIGITS);
            const int order = digits == other_digits ? strncmp(left, right, digits) : COMPARE(digits, other_digits);
            if (order)
                return order;
            left += digits, right += digits;
        } else if (*left == *right || lower(*left) == lower(*right)) {
            left++, right++;
        } else {
            break;
        }
    }
    return lower(*left) - lower(*right);
}

char *text_trim(char *text) {
    static const char blanks[] = " \t\r\n\f\v";
    text += strspn(text, blanks);
    for (size_t length = strlen(text); length && strchr(blanks, text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

const char *text_plural(size_t count) {
    return count == 1 ? "" : "s";
}

static bool within_edits(const char *left, const char *right, int edits) {
    while (*left && lower(*left) == lower(*right))
        left++, right++;
    if (!*left || !*right)
        return strlen(left) + strlen(right) <= (size_t)edits;
    if (edits > 0 && lower(left[0]) == lower(right[1]) && lower(left[1]) == lower(right[0]) &&
        within_edits(left + 2, right + 2, edits - 1))
        return true;
    return edits > 0 && (within_edits(left + 1, right + 1, edits - 1) || within_edits(left + 1, right, edits - 1) ||
                         within_edits(left, right + 1, edits - 1));
}

int text_slips(const char *typed, const char *name) {
    int slips = 0;
    while (slips < TEXT_MANY_SLIPS && !within_edits(typed, name, slips))
        slips++;
    return slips;
}

bool text_resembles(const char *typed, const char *name) {
    return within_edits(typed, name, strlen(name) > 4 ? 2 : 1);
}

uint32_t text_next(const char **text) {
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return TEXT_REPLACEMENT;
    const unsigned trailing = bytes[0] < 0xe0 ? 1 : bytes[0] < 0xf0 ? 2 : 3;
    uint32_t codepoint = bytes[0] & (0x3fU >> trailing);
    for (unsigned i = 1; i <= trailing; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return TEXT_REPLACEMENT;
        codepoint = codepoint << 6 | (bytes[i] & 0x3fU);
    }
    if (codepoint < smallest[trailing] || codepoint > 0x10ffff || (codepoint >= 0xd800 && codepoint < 0xe000))
        return TEXT_REPLACEMENT;
    *text += trailing;
    return codepoint;
}

bool text_is_utf8(const char *text) {
    while (*text) {
        const char *start = text;
        if ((unsigned char)*text < 0x80)
            text++;
        else if (text_next(&text) == TEXT_REPLACEMENT && text == start + 1)
            return false;
    }
    return true;
}

bool text_is_control(uint32_t codepoint) {
    return codepoint < 0x20 || (codepoint >= 0x7f && codepoint < 0xa0) ||
           (codepoint >= 0x2028 && codepoint <= 0x202e) || (codepoint >= 0x2066 && codepoint <= 0x2069);
}

int text_codepoint_width(uint32_t codepoint) {
    if (codepoint < 0x300 || text_is_control(codepoint))
        return 1;
    const int width = wcwidth((wchar_t)codepoint);
    return width < 0 ? 1 : width;
}

int text_width(const char *text) {
    int width = 0;
    while (*text)
        width += (unsigned char)*text < 0x80 ? (text++, 1) : text_codepoint_width(text_next(&text));
    return width;
}

size_t text_wrap(const char *text, int width, const char **next) {
    const char *at = text, *last_space = NULL;
    for (int used = 0; *at && *at != '\n';) {
        if (*at == ' ' && at > text && at[-1] != ' ')
            last_space = at;
        const char *after = at;
        used += text_codepoint_width(text_next(&after));
        if (used > width && at > text) {
            const char *end = last_space ? last_space : at;
            *next = end + strspn(end, " ");
            return (size_t)(end - text);
        }
        at = after;
    }
    *next = *at ? at + 1 : at;
    return (size_t)(at - text);
}

void text_add_printable(Buffer *out, const char *text) {
    while (*text) {
        const uint32_t codepoint = text_next(&text);
        buffer_add_codepoint(out, text_is_control(codepoint) ? '?' : codepoint);
    }
}

char *text_printable(const char *text, Arena *arena) {
    Buffer printable = {0};
    text_add_printable(&printable, text);
    return buffer_into_arena(&printable, arena);
}

// Empties the outermost brackets of one kind; those of `operator<` and `operator()` belong to the name.
static void fold_brackets(Buffer *name, char open, char close) {
    Buffer folded = {0};
    int depth = 0;
    for (const char *at = buffer_text(name); *at; at++) {
        const bool is_operator =
            text_ends(buffer_text(&folded), "operator") || text_ends(buffer_text(&folded), "operator<");
        if (*at == open && at[1] != close && (depth || !is_operator)) {
            if (depth++ == 0)
                buffer_format(&folded, "%c..%c", open, close);
        } else if (depth) {
            depth += (*at == open) - (*at == close);
        } else {
            buffer_add_char(&folded, *at);
        }
    }
    buffer_free(name);
    *name = folded;
}

void text_add_folded_name(Buffer *out, const char *name, int width) {
    Buffer folded = {0};
    buffer_add(&folded, name);
    // Of a name such as "(unnamed in libfft.so)", nothing would be left.
    if (text_width(buffer_text(&folded)) > width && !(*name == '(' && strchr(name, ')') == name + strlen(name) - 1))
        fold_brackets(&folded, '(', ')');
    if (text_width(buffer_text(&folded)) > width)
        fold_brackets(&folded, '<', '>');
    // In "!$omp implicit barrier @z_solve.f90:51" it is the place that tells one construct from another.
    const char *place = strstr(buffer_text(&folded), " @");
    const int room = place ? width - text_width(place) - 2 : 0;
    if (room >= 8 && text_width(buffer_text(&folded)) > width && text_starts(name, "!$omp ")) {
        buffer_format(out, "%.*s..%s", room, buffer_text(&folded), place);
        buffer_free(&folded);
        return;
    }
    const char *start = buffer_text(&folded), *kept = start;
    for (int excess = text_width(start) - width; excess > 0;) {
        const char *scope = strstr(kept, "::");
        if (!scope)
            break;
        excess += kept == start ? 2 : 0;
        // The end of the class's name still says more than nothing, as in "..BinAtomonly::build".
        if (!strstr(scope + 2, "::") && scope - kept > excess + 2) {
            for (kept += excess; (*kept & 0xc0) == 0x80;)
                kept++;
            break;
        }
        excess -= (int)(scope + 2 - kept);
        kept = scope + 2;
    }
    buffer_add(out, kept == start ? "" : "..");
    buffer_add(out, kept);
    buffer_free(&folded);
}
