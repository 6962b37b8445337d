/* append.h: builds a short string a piece at a time. For long ones, use open_memstream. */
#ifndef GILROY_UTIL_APPEND_H
#define GILROY_UTIL_APPEND_H

#include <stdlib.h>
#include <string.h>

#include "util/text.h"

/* `*text` is allocated, or NULL. */
PRINTF_LIKE(2) static inline void text_extend(char **text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *piece = g_strdup_vprintf(format, args);
    va_end(args);
    size_t used = *text ? strlen(*text) : 0, added = strlen(piece) + 1;
    *text = g_realloc_n(*text, used + added, 1);
    memcpy(*text + used, piece, added);
    free(piece);
}

#endif
