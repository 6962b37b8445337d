/* printer.h: the one place that writes text for people, so that no control character in it arrives raw. */
#ifndef GILROY_REPORT_PRINTER_H
#define GILROY_REPORT_PRINTER_H

#include "util/text.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_BAD, STYLE_GOOD, STYLE_WARN, STYLE_COMMAND };

struct printer {
    FILE *out;
    bool live; /* a terminal that can redraw a line */
    bool colour;
    int columns; /* of a live terminal, else 0 */
    char *text;  /* for printer_to_memory */
    size_t size;
};

struct printer printer_for(FILE *out);
/* Collects what is printed. printer_take ends that, and returns it for the caller to free. */
void printer_to_memory(struct printer *printer);
char *printer_take(struct printer *printer);

/* Prints within one line: even a line break is escaped. Returns the number of characters. */
int print_text(const struct printer *printer, enum style style, const char *format, ...) PRINTF_LIKE(3);
/* Prints `text`, then spaces up to `width`. */
void print_column(const struct printer *printer, enum style style, int width, const char *text);
/* Prints prose from column `indent` on, with later lines starting there too, and ends the line. */
void print_prose(const struct printer *printer, enum style style, int indent, const char *text);
void print_end(const struct printer *printer);

/* Valid UTF-8, with control and direction characters spelt as \x1b or \u202e. With `keep_lines`, line breaks
 * and tabs stay. The result is also legal in XML. The caller frees it. */
char *text_printable(const char *text, bool keep_lines);
/* The lines of `text`, without blank ones at its end. Takes NULL. */
struct strings text_lines(const char *text);
/* A copy of at most `width` characters, ending in "..." where it was cut. */
char *text_clip(const char *text, int width);

#endif
