#include "report/markup.h"

#include <stdlib.h>

#include "report/printer.h"

static void print_escaped(FILE *out, const char *text, bool in_attribute)
{
    static const char *const entities[128] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};
    char *shown = text_printable(text, true);
    for (const unsigned char *at = (unsigned char *)shown; *at; at++) {
        if (*at < COUNT_OF(entities) && entities[*at])
            fputs(entities[*at], out);
        else if (in_attribute && *at < ' ')
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at, out);
    }
    free(shown);
}

void markup_text(FILE *out, const char *text)
{
    print_escaped(out, text, false);
}

void markup_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    print_escaped(out, value, true);
    fputc('"', out);
}
