/* error.h: one message, written where the cause is known and printed once by the command. */
#ifndef GILROY_UTIL_ERROR_H
#define GILROY_UTIL_ERROR_H

#include <stdbool.h>

#include "protocol/limits.h"

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct error {
    char message[MAX_ERROR_MESSAGE + 1];
};

/* For a call whose failure needs no words. */
#define IGNORED (&(struct error){""})

/* Both return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Appends ": " and the text of errno. */
bool error_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);

#endif
