#include "views/widgets/paint/look.h"

#include <langinfo.h>
#include <stdlib.h>

#include "base/text.h"

enum { OWN = -1, BLACK, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN, WHITE };

const Option look_options[] = {
    {"palette", OPTION_CHOICE, "paper|safe", "paper",
     .help = "green to red, or blue to yellow for colour-blind readers"},
    {"colours", OPTION_CHOICE, "256|8|none", .help = "use this many colours, whatever the terminal says"},
    {"ascii", OPTION_FLAG, .help = "draw with ASCII characters only"},
    {0},
};

typedef struct {
    short foreground, background;             // of 256
    short basic_foreground, basic_background; // of 8
    bool bold;
} Colours;

// Text colours are mid-tones, which can be read on black and on white.
static const Colours role_colours[ROLE_COUNT] = {
    [ROLE_PLAIN] = {OWN, OWN, OWN, OWN, false},
    [ROLE_DIM] = {244, OWN, OWN, OWN, false},
    [ROLE_STRONG] = {OWN, OWN, OWN, OWN, true},
    [ROLE_HEADING] = {32, OWN, CYAN, OWN, true},
    [ROLE_ACCENT] = {32, OWN, CYAN, OWN, false},
    [ROLE_GOOD] = {34, OWN, GREEN, OWN, false},
    [ROLE_WARNING] = {166, OWN, MAGENTA, OWN, false},
    [ROLE_BAD] = {160, OWN, RED, OWN, true},
    [ROLE_BAR] = {231, 24, WHITE, BLUE, false},
    [ROLE_SELECTED] = {16, 153, BLACK, CYAN, false},
    [ROLE_HEAT] = {16, 71, BLACK, GREEN, false},
    {16, 113, BLACK, GREEN, false},
    {16, 149, BLACK, GREEN, false},
    {16, 221, BLACK, YELLOW, false},
    {16, 215, BLACK, YELLOW, false},
    {16, 203, WHITE, RED, false},
    {231, 124, WHITE, RED, false},
    [ROLE_BLUE] = {25, 68, WHITE, BLUE, false},
    [ROLE_ORANGE] = {16, 215, BLACK, YELLOW, false},
    [ROLE_GREEN] = {16, 114, BLACK, GREEN, false},
    [ROLE_PURPLE] = {16, 140, WHITE, MAGENTA, false},
    [ROLE_DARK_ORANGE] = {231, 166, WHITE, RED, false},
    [ROLE_DARK_GREEN] = {231, 28, BLACK, CYAN, false},
    [ROLE_DARK_PURPLE] = {231, 91, BLACK, WHITE, false},
    [ROLE_TEAL] = {16, 37, BLACK, CYAN, false},
    [ROLE_PINK] = {16, 211, WHITE, RED, false},
    [ROLE_GREY] = {16, 247, BLACK, WHITE, false},
};

static const Colours safe_heat[HEAT_STEPS] = {
    {231, 17, WHITE, BLUE, false},   {231, 19, WHITE, BLUE, false}, {231, 24, WHITE, BLUE, false},
    {16, 67, BLACK, CYAN, false},    {16, 109, BLACK, CYAN, false}, {16, 186, BLACK, YELLOW, false},
    {16, 230, BLACK, YELLOW, false},
};

static const struct {
    uint32_t unicode;
    char ascii;
} glyphs[] = {
    [GLYPH_ELLIPSIS] = {0x2026, '~'},  [GLYPH_CORNER] = {0x2514, '+'}, [GLYPH_RULE] = {0x2500, '-'},
    [GLYPH_UPRIGHT] = {0x2502, '|'},   [GLYPH_BLOCK] = {0x25a0, '#'},  [GLYPH_DOT] = {0x00b7, '.'},
    [GLYPH_OPEN] = {0x25be, '-'},      [GLYPH_FOLDED] = {0x25b8, '+'}, [GLYPH_DESCENDING] = {0x25bc, 'v'},
    [GLYPH_ASCENDING] = {0x25b2, '^'},
};

Look look_choose(const Options *options, int colours) {
    const char *no_colour = getenv("NO_COLOR");
    if (options_given(options, "colours"))
        colours = options_is(options, "colours", "256") ? 256 : options_is(options, "colours", "8") ? 8 : 0;
    else if (no_colour && *no_colour)
        colours = 0;
    return (Look){colours, options_given(options, "ascii") || !text_equal(nl_langinfo(CODESET), "UTF-8"),
                  options_is(options, "palette", "safe")};
}

// Pale fills would vanish as text on a white terminal.
static short deepened(short colour) {
    static const short deeper[][2] = {{215, 208}, {114, 71}, {211, 205}, {221, 178}, {149, 106}, {113, 70}, {230, 178}};
    for (size_t i = 0; i < COUNT_OF(deeper); i++)
        if (deeper[i][0] == colour)
            return deeper[i][1];
    return colour;
}

Ink look_ink(const Look *look, Style style) {
    const int role = style & STYLE_CURSOR ? ROLE_SELECTED : MIN_OF(style & STYLE_ROLE, ROLE_COUNT - 1);
    const bool is_heat = role >= ROLE_HEAT && role < ROLE_HEAT + HEAT_STEPS;
    const Colours *colours = is_heat && look->safe_palette ? &safe_heat[role - ROLE_HEAT] : &role_colours[role];
    Ink ink = {OWN, OWN, .bold = colours->bold || style & (STYLE_BOLD | STYLE_CURSOR),
               .dim = role == ROLE_DIM && look->colours < 256};
    if (look->colours == 256) {
        ink.foreground = colours->foreground;
        ink.background = colours->background;
    } else if (look->colours) {
        ink.foreground = colours->basic_foreground;
        ink.background = colours->basic_background;
    } else {
        ink.reverse = role == ROLE_BAR || role == ROLE_SELECTED;
    }
    if (style & STYLE_LINE && !(style & STYLE_CURSOR) && ink.background != OWN) {
        ink.foreground = (short)(ink.background == WHITE ? OWN : deepened(ink.background));
        ink.background = OWN;
    }
    return ink;
}

bool look_is_filled(Style style) {
    return style & STYLE_CURSOR || ((style & STYLE_ROLE) >= ROLE_BAR && !(style & STYLE_LINE));
}

uint32_t look_glyph(const Look *look, Glyph glyph) {
    return look->ascii ? (uint32_t)glyphs[glyph].ascii : glyphs[glyph].unicode;
}

uint32_t look_junction(const Look *look, unsigned sides) {
    static const uint32_t boxes[] = {' ',    0x2500, 0x2500, 0x2500, 0x2502, 0x2518, 0x2514, 0x2534,
                                     0x2502, 0x2510, 0x250c, 0x252c, 0x2502, 0x2524, 0x251c, 0x253c};
    return look->ascii ? (uint32_t) " ---|'`+|.,+|+++"[sides] : boxes[sides];
}

Style look_heat(size_t step) {
    return (Style)(ROLE_HEAT + MIN_OF(step, (size_t)HEAT_STEPS - 1));
}

char look_heat_mark(size_t step) {
    return ".:-=+%#"[MIN_OF(step, (size_t)HEAT_STEPS - 1)];
}

Style look_series(size_t index) {
    return (Style)(ROLE_BLUE + index % SERIES_COLOURS);
}
