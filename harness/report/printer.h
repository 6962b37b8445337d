/* printer.h: the one place that writes text for people, so that no control character in it arrives raw. */
#ifndef GILROY_REPORT_PRINTER_H
#define GILROY_REPORT_PRINTER_H

#include "util/text.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_BAD, STYLE_GOOD, STYLE_WARN, STYLE_COMMAND };

/* Prints to `out`, or where that is NULL adds to `text`: (struct printer){.text = text} */
struct printer {
    FILE *out;
    GString *text;
    bool live; /* a terminal that can redraw a line */
    bool colour;
    int columns; /* of a live terminal, else 0 */
};

struct printer printer_for(FILE *out);

/* Prints within one line, and ends it where `format` ends with a line break: any other is escaped. Returns
 * the number of characters. */
int print_text(const struct printer *printer, enum style style, const char *format, ...) PRINTF_LIKE(3);
/* Prints `text`, then spaces up to `width`. */
void print_column(const struct printer *printer, enum style style, int width, const char *text);
/* Prints prose from column `indent` on, with later lines starting there too, and ends the line. */
void print_prose(const struct printer *printer, enum style style, int indent, const char *text);
/* The same, from the start of a line. */
void print_indented(const struct printer *printer, enum style style, int indent, const char *text);
void print_end(const struct printer *printer);

/* Valid UTF-8, with control and direction characters spelt as \x1b or \u202e. With `keep_lines`, line breaks
 * and tabs stay. The result is also legal in XML. The caller frees it. */
char *text_printable(const char *text, bool keep_lines);
/* The lines of `text`, without blank ones at its end. Takes NULL. */
struct strings text_lines(const char *text);
/* A copy of at most `width` characters, ending in "..." where it was cut. */
char *text_clip(const char *text, int width);

#endif
