/* encoding.h: the bytes of a scenario file and of its values. The caller frees what is returned. */
#ifndef GILROY_SCENARIO_ENCODING_H
#define GILROY_SCENARIO_ENCODING_H

#include "util/text.h"

/* UTF-8 with no byte-order mark, from UTF-8, UTF-16 or UTF-32 with or without one. NULL where the bytes
 * are broken UTF-16 or UTF-32; UTF-8 is not checked. */
char *encoding_to_utf8(const char *bytes, size_t size, size_t *length);
bool encoding_is_utf8(const char *text);

/* YAML's !!binary, which carries paths and arguments that are not UTF-8. */
char *encoding_to_base64(const char *text);
/* NULL for bad base64, or for bytes that include a NUL. */
char *encoding_from_base64(const char *text);

#endif
