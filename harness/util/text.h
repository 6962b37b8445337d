/* text.h: the strings that GLib has no call for, with the headers that all of the supervisor needs.
 * The caller frees what is returned. */
#ifndef GILROY_UTIL_TEXT_H
#define GILROY_UTIL_TEXT_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/error.h"
#include "util/list.h"

/* Declares a local `struct type` that type_free() empties when it goes out of scope. */
#define AUTO(type) __attribute__((cleanup(type##_free))) struct type

/* A list that ends with NULL: WORDS("git", "rev-parse", "HEAD") */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WORDS_OF(strings) ((const char *const *)(strings).items)

/* Valid UTF-8: bytes that are not, and NULs, become \xNN. */
char *text_valid_utf8(const char *bytes, size_t length);
/* One word for a POSIX shell, quoted only where needed. */
char *text_shell_quote(const char *word);
/* The last that is not blank, which in a traceback or a program's errors says the most. */
char *text_last_line(const char *text);
/* Turns control characters into spaces, in place, and gives `text` back. */
char *text_one_line(char *text);
/* NULL equals only NULL. */
bool text_equals(const char *left, const char *right);
bool text_has_any(const char *text, const char *const *parts);
bool text_starts_with_any(const char *text, const char *const *prefixes);

/* Returned by value, for use as a printf argument: text_bytes(n).text */
struct short_text {
    char text[32];
};
struct short_text text_hex(uint64_t number);    /* 16 digits */
struct short_text text_bytes(uint64_t bytes);   /* "12.5 KiB" */
struct short_text text_seconds(double seconds); /* "3 ms", "1.9 s" */
/* With three digits of its distance from 1: "0.25", "0.999988". */
struct short_text text_near_one(double number);

/* Owns its strings. The last two add copies. */
LIST_TYPE(strings, char *);
void strings_free(struct strings *list);
bool strings_contain(const struct strings *list, const char *string);
void strings_add_once(struct strings *list, const char *format, ...) PRINTF_LIKE(2);
void strings_add(struct strings *list, const char *string);
void strings_add_all(struct strings *list, const char *const *strings);

#endif
