/* markup.h: the one place where text enters XML, HTML and Markdown. */
#ifndef GILROY_REPORT_MARKUP_H
#define GILROY_REPORT_MARKUP_H

#include "util/json.h"

/* Any bytes, as the text of an element. */
void markup_text(GString *out, const char *text);
/* Prints ` name="value"`. */
void markup_attribute(GString *out, const char *name, const char *value);
/* JSON that is safe inside a <script> element. */
void markup_json(GString *out, const json_t *value);

/* Any bytes, as Markdown text within one line or table cell. */
void markup_markdown(GString *out, const char *text);
/* That as a paragraph or heading, after `start`, which is Markdown. */
void markup_paragraph(GString *out, const char *start, const char *text);
/* `cells` ends with NULL. */
void markup_table_row(GString *out, const char *const *cells);
/* A fenced block that nothing in `text` can end. Prints nothing for an empty text. */
void markup_code_block(GString *out, const char *language, const char *text);

#endif
