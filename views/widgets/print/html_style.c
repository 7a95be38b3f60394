#include "views/widgets/print/html.h"

// A role's class sets --ink, --fill and --line, which serve tables and drawings alike.
static const char sheet[] =
    ":root{color-scheme:light dark;--paper:#fff;--text:#1c2128;--dim:#5f6871;--rule:#d5dae0;--panel:#f4f6f8;"
    "--accent:#0a62b0;--good:#17772f;--warning:#a34a00;--bad:#c01420}\n"
    "@media screen and (prefers-color-scheme:dark){:root{--paper:#14171c;--text:#e2e6eb;--dim:#98a1ac;--rule:#363d47;"
    "--panel:#1e232a;--accent:#6cb6ff;--good:#5fcf78;--warning:#f0a35e;--bad:#ff7b7b}}\n"
    "*{print-color-adjust:exact;-webkit-print-color-adjust:exact}\n"
    "body{max-width:64rem;margin:2rem auto;padding:0 1rem;background:var(--paper);color:var(--text);"
    "font:15px/1.45 system-ui,sans-serif;overflow-wrap:break-word}\n"
    "h1{font-size:1.6rem;margin:0}\n"
    "h2{font-size:1.2rem;margin:2rem 0 .4rem;padding-top:.8rem;border-top:1px solid var(--rule);color:var(--accent)}\n"
    "h3{font-size:1rem;margin:1rem 0 .3rem}\n"
    "h2,h3,.finding{break-after:avoid}\n"
    "h2 small{margin-left:.6rem;font-size:.85rem;font-weight:400;color:var(--dim)}\n"
    "p{margin:.5rem 0}\n"
    "a{color:var(--accent)}nav a{margin-right:.7rem;white-space:nowrap}\n"
    ".finding{font-weight:600}\n"
    ".aside{font-size:.85rem;color:var(--dim)}\n"
    ".aside>span{margin-right:.6rem}.aside b{padding:.05rem .35rem;font-weight:400;white-space:nowrap}\n"
    ".note{padding-left:.6rem;border-left:3px solid var(--warning);font-size:.9rem}\n"
    "pre{margin:.6rem 0;padding:.4rem .7rem;background:var(--panel);border-radius:4px;white-space:pre-wrap}\n"
    "pre,svg{font:13px/1.4 ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace}\n"
    ".scroll{margin:.7rem 0;overflow-x:auto}\n"
    "table{border-collapse:collapse;font-size:.9rem;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.15rem .55rem;text-align:right;white-space:pre;border-bottom:1px solid var(--rule)}\n"
    "th{vertical-align:bottom;white-space:pre-line;border-bottom-width:2px}\n"
    "tr,svg,pre{break-inside:avoid}\n"
    ".text{text-align:left}td.long{min-width:13rem;white-space:pre-wrap;overflow-wrap:anywhere}\n"
    "dl{display:grid;grid-template-columns:fit-content(30%) 1fr;gap:.2rem 1rem;margin:.7rem 0}\n"
    "dt{color:var(--accent)}dd{margin:0;white-space:pre-wrap;overflow-wrap:anywhere}dd.whole{grid-column:1/3}\n"
    "dd.code{font-family:ui-monospace,monospace}\n"
    ".bar{display:flex;width:8rem;height:.8rem;background:var(--panel)}\n"
    ".bar.stack{width:20rem;height:1.2rem;font-size:.75rem;line-height:1.2rem;text-align:center}\n"
    ".bar span{flex:none;overflow:hidden}\n"
    ".ink{color:var(--ink)}.fill{color:var(--ink);background:var(--fill)}.line{color:var(--line)}\n"
    ".bold{font-weight:700}\n"
    "svg{display:block;max-width:100%;height:auto;margin:.7rem 0;fill:currentColor}\n"
    "svg text{white-space:pre}svg rect{fill:var(--fill);shape-rendering:crispEdges}\n"
    "svg path{fill:none;stroke:currentColor}svg .dots{stroke-width:3;stroke-linecap:round}\n"
    "@media print{body{max-width:none;margin:0;font-size:10pt}nav{display:none}.scroll{overflow:visible}"
    "table{font-size:8pt}th,td{padding:.1rem .3rem}.bar{width:4rem}.bar.stack{width:11rem}td.long{min-width:8rem}}\n";

// The terminal's mid-tones are a compromise between light and dark, which a browser has no need of.
static const char *const text_colours[ROLE_BAR] = {
    [ROLE_PLAIN] = "text",    [ROLE_DIM] = "dim",   [ROLE_STRONG] = "text",     [ROLE_HEADING] = "accent",
    [ROLE_ACCENT] = "accent", [ROLE_GOOD] = "good", [ROLE_WARNING] = "warning", [ROLE_BAD] = "bad",
};

// Of xterm's colour cube or its greys.
static unsigned rgb_of(short colour) {
    enum { CUBE = 16, GREYS = 232 };
    static const unsigned levels[] = {0, 95, 135, 175, 215, 255};
    if (colour >= GREYS)
        return (8 + 10 * (unsigned)(colour - GREYS)) * 0x010101;
    const int index = MAX_OF(colour - CUBE, 0);
    return levels[index / 36] << 16 | levels[index / 6 % 6] << 8 | levels[index % 6];
}

// Black or white, whichever is easier to read on it.
static const char *ink_on(unsigned rgb) {
    return 299 * (rgb >> 16) + 587 * (rgb >> 8 & 0xff) + 114 * (rgb & 0xff) > 122000 ? "#000" : "#fff";
}

void html_style(FILE *out, const Look *look) {
    fprintf(out, "<style>\n%s", sheet);
    for (int role = ROLE_DIM; role < ROLE_BAR; role++)
        fprintf(out, ".r%d{--ink:var(--%s)%s}\n", role, text_colours[role],
                look_ink(look, (Style)role).bold ? ";font-weight:700" : "");
    for (int role = ROLE_BAR; role < ROLE_COUNT; role++) {
        const unsigned fill = rgb_of(look_ink(look, (Style)role).background);
        fprintf(out, ".r%d{--ink:%s;--fill:#%06x;--line:#%06x}\n", role, ink_on(fill), fill,
                rgb_of(look_ink(look, (Style)(role | STYLE_LINE)).foreground));
    }
    fputs("</style>\n", out);
}

void html_class(FILE *out, Style style, const char *more) {
    const int role = style & STYLE_ROLE;
    Buffer names = {0};
    buffer_add(&names, more);
    if (role) {
        buffer_separate(&names, " ");
        buffer_format(&names, "r%d %s", role, role < ROLE_BAR ? "ink" : style & STYLE_LINE ? "line" : "fill");
    }
    if (style & STYLE_BOLD) {
        buffer_separate(&names, " ");
        buffer_add(&names, "bold");
    }
    if (names.length)
        fprintf(out, " class=\"%s\"", names.bytes);
    buffer_free(&names);
}
