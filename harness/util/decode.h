/* decode.h: the one place where a file's bytes become text. */
#ifndef GILROY_UTIL_DECODE_H
#define GILROY_UTIL_DECODE_H

#include <stddef.h>

/* UTF-8 with no byte-order mark, from UTF-8, UTF-16 or UTF-32 with or without one. NULL where the bytes
 * are broken UTF-16 or UTF-32; UTF-8 is not checked. A NUL follows the bytes. The caller frees the text. */
char *text_decode(const char *bytes, size_t size, size_t *length);

#endif
