/* object_json.h: objects as JSON, by their shapes. The caller frees what is returned. */
#ifndef GILROY_UTIL_OBJECT_JSON_H
#define GILROY_UTIL_OBJECT_JSON_H

#include "util/json.h"
#include "util/object.h"

json_t *object_to_json(const void *object);
/* NULL for anything but a JSON object. A member that is missing, or that this gilroy can't read, is zeroed.
 * What it can't read, it writes back as it came. */
void *object_from_json(const struct shape *shape, const json_t *json);
/* One member that it could not read, to show: a string as it is, and any other value as JSON. Or NULL. */
char *object_unread(const void *object, const char *key);
/* Gives `object` those of `other`'s that it lacks. */
void object_keep_unread(void *object, const void *other);

#endif
