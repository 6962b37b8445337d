/* format.h: the buffer protocol's format strings (PEP 3118), in the dialects that exporters write. Pure. */
#ifndef GILROY_COMPARE_FORMAT_H
#define GILROY_COMPARE_FORMAT_H

#include "compare/element.h"

/* Never fails: a format that is unknown, or that does not fit `item_size`, is opaque. The caller frees it. */
struct element format_parse(const char *format, size_t item_size);

#endif
