/* text.h: memory and strings for the supervisor. The caller frees what is returned.
 * None of these fails: a supervisor that is out of memory says so and exits with 125. */
#ifndef GILROY_UTIL_TEXT_H
#define GILROY_UTIL_TEXT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
/* NULL gives NULL. */
char *xstrdup(const char *string);
char *text_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *text_vformat(const char *format, va_list args) __attribute__((returns_nonnull));

bool text_starts_with(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);
/* Valid UTF-8: bytes that are not, and NULs, become \xNN. */
char *text_valid_utf8(const char *bytes, size_t length);
/* One word for a POSIX shell, quoted only where needed. */
char *text_shell_quote(const char *word);

/* Returned by value, for use as a printf argument: text_bytes(n).text */
struct short_text {
    char text[32];
};
struct short_text text_bytes(uint64_t bytes);   /* "12.5 KiB" */
struct short_text text_seconds(double seconds); /* "3 ms", "1.9 s" */

/* A growing, NULL-terminated list that owns its strings. Zeroed means empty, with `items` NULL. */
struct strings {
    char **items;
    size_t count;
};
void strings_add(struct strings *list, const char *string);
/* Takes ownership of `string`. */
void strings_take(struct strings *list, char *string);
bool strings_contain(const struct strings *list, const char *string);
void strings_free(struct strings *list);

#endif
