/* json.h: conveniences over Jansson, and the one place that reads and writes JSON files. */
#ifndef GILROY_UTIL_JSON_H
#define GILROY_UTIL_JSON_H

#include <jansson.h>

#include "util/text.h"

/* Getters take NULL, a missing key or another type, and then give "" or 0. */
const char *json_get_text(const json_t *object, const char *key);
int64_t json_get_integer(const json_t *object, const char *key);

/* A new string from any bytes (invalid UTF-8 is escaped), or null for NULL. */
json_t *json_text(const char *bytes);
json_t *json_textf(const char *format, ...) PRINTF_LIKE(1);
/* The object under `key`, made if it is missing. Borrowed. */
json_t *json_table(json_t *object, const char *key);

json_t *json_read(const char *path, struct error *err);
/* Also refuses a file whose "format" is missing or newer than `newest`. */
json_t *json_read_versioned(const char *path, int newest, struct error *err);
/* Atomic and indented. */
bool json_write(const char *path, const json_t *value, struct error *err);

#endif
