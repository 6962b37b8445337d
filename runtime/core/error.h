/* Errors, carried by value so that reporting one never allocates. */
#ifndef REFERENCE_ERROR_H
#define REFERENCE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

enum error_kind { ERROR_NONE, ERROR_MEMORY, ERROR_VALUE, ERROR_RUNTIME };

struct error {
    enum error_kind kind;
    char message[156];
};

/* Both return false, so that a caller can describe a failure and report it in one statement. */
bool error_set(struct error *error, enum error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool error_no_memory(struct error *error, size_t bytes);

#endif
