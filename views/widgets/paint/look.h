// How roles become colours and glyphs, for curses and for ANSI text alike.
#pragma once

#include "base/options.h"

enum { HEAT_STEPS = 7, SERIES_COLOURS = 10 };

// What a cell means. The filled roles set a background, so they read the same on dark and light terminals.
typedef enum {
    ROLE_PLAIN,
    ROLE_DIM,
    ROLE_STRONG,
    ROLE_HEADING,
    ROLE_ACCENT,
    ROLE_GOOD,
    ROLE_WARNING,
    ROLE_BAD,
    ROLE_BAR,                           // filled: the title bar and key labels
    ROLE_SELECTED,                      // filled: the cursor's row
    ROLE_HEAT,                          // filled: HEAT_STEPS roles, from good to bad
    ROLE_BLUE = ROLE_HEAT + HEAT_STEPS, // filled: SERIES_COLOURS roles, for categories
    ROLE_ORANGE,
    ROLE_GREEN,
    ROLE_PURPLE,
    ROLE_DARK_ORANGE,
    ROLE_DARK_GREEN,
    ROLE_DARK_PURPLE,
    ROLE_TEAL,
    ROLE_PINK,
    ROLE_GREY,
    ROLE_COUNT,
} Role;

// A role with any of these flags.
typedef uint8_t Style;
enum {
    STYLE_ROLE = 0x1f,
    STYLE_LINE = 0x20, // a filled role's colour, as the colour of the text
    STYLE_BOLD = 0x40,
    STYLE_CURSOR = 0x80,
};

typedef struct {
    int colours; // 0, 8 or 256
    bool ascii, safe_palette;
} Look;

typedef struct {
    short foreground, background; // -1 for the terminal's own
    bool bold, dim, reverse;
} Ink;

typedef enum {
    GLYPH_ELLIPSIS,
    GLYPH_RULE,
    GLYPH_UPRIGHT,
    GLYPH_CORNER,
    GLYPH_BLOCK,
    GLYPH_DOT,
    GLYPH_OPEN,
    GLYPH_FOLDED,
    GLYPH_DESCENDING,
    GLYPH_ASCENDING,
} Glyph;

// The sides on which lines leave a character.
enum { SIDE_LEFT = 1, SIDE_RIGHT = 2, SIDE_UP = 4, SIDE_DOWN = 8 };

typedef struct {
    const char *sample; // shown in the style; may be ""
    const char *label;
    Style style;
} LegendItem;

extern const Option look_options[];

// `colours` is what the output can show. NO_COLOR, the locale and the options narrow it.
Look look_choose(const Options *options, int colours);
Ink look_ink(const Look *look, Style style);
// Whether the style sets a background.
bool look_is_filled(Style style);
uint32_t look_glyph(const Look *look, Glyph glyph);
uint32_t look_junction(const Look *look, unsigned sides);
Style look_heat(size_t step);
// Repeats that colour as text.
char look_heat_mark(size_t step);
Style look_series(size_t index);
