/* parse.h: builds a document from libyaml's events, which lets every limit apply before memory is spent. */
#ifndef GILROY_SCENARIO_PARSE_H
#define GILROY_SCENARIO_PARSE_H

#include "scenario/document.h"

/* Sets the document's root and nodes. The caller frees them whether or not this succeeds. */
bool parse_document(struct document *document, const char *bytes, size_t size);

#endif
