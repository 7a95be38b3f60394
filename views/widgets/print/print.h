// A whole page as text, Markdown or HTML, or its data as CSV or JSON; and several pages as one document.
#pragma once

#include <stdio.h>

#include "views/page.h"
#include "views/widgets/paint/look.h"

#define PRINT_FORMATS "text|ansi|csv|json|markdown|html"
#define PRINT_DOCUMENT_FORMATS "text|markdown|html"

typedef struct {
    const char *purpose;
    const char *commands; // whole lines for a shell, without control characters
} CommandListing;

typedef struct {
    const char *title, *byline;
    LIST(Page *) pages;
    const Page *caveats;           // one of the pages, whose notes the others do not repeat; or NULL
    LIST(CommandListing) listings; // the last section
    size_t row_limit;              // longer tables are cut, and say so; 0 for none
} Document;

// `format` is one of PRINT_FORMATS. The route, which may differ from the page's, says how to sort and filter.
// Text that is wider than `width` goes on below, with its labels again.
bool print_page(const Page *page, const Route *route, const char *format, int width, const Look *look, FILE *out,
                Error *error);
// `format` is one of PRINT_DOCUMENT_FORMATS.
bool print_document(const Document *document, const char *format, int width, const Look *look, FILE *out, Error *error);
// The one of PRINT_FORMATS that a file's suffix stands for; text if none does.
const char *print_format_of(const char *path);
