/* value.h: the bytes, type and shape of whatever a workload hands over. Needs the GIL. */
#ifndef GILROY_PROBE_WORKLOAD_VALUE_H
#define GILROY_PROBE_WORKLOAD_VALUE_H

#include "probe/base/python.h"
#include "protocol/limits.h"

/* A copy, in row-major order with no gaps. */
struct value {
    char *format; /* as in the buffer protocol, or "bfloat16" */
    size_t item_size, size;
    int dimensions;
    int64_t shape[MAX_DIMENSIONS];
    char *data;
    bool is_text;
};

/* These fill a zeroed value. The first is false for a container that is no single array, which `nested` then
 * owns; and, with an exception set, for what can't be an output. `name` is for that exception. */
bool value_read(object *given, struct value *value, const char *name, object **nested);
/* As a golden of format 1 may hold it: masks and labels are ignored, and an irregular list is its repr.
 * Leaves no exception. */
bool value_read_whole(object *given, struct value *value);
bool value_of_bytes(const char *bytes, size_t size, const char *format, struct value *value);
/* Bit for bit. */
bool value_equals(const struct value *left, const struct value *right);
void value_clear(struct value *value);
#define OWNED_VALUE __attribute__((cleanup(value_clear)))

#endif
