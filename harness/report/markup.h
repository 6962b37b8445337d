/* markup.h: the one place where text enters XML and HTML. */
#ifndef GILROY_REPORT_MARKUP_H
#define GILROY_REPORT_MARKUP_H

#include <stdio.h>

/* Any bytes, as the text of an element. */
void markup_text(FILE *out, const char *text);
/* Prints ` name="value"`. */
void markup_attribute(FILE *out, const char *name, const char *value);

#endif
