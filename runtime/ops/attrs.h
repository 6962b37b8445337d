/* An operator's typed attributes. Plain values: names and strings must be constants. */
#ifndef REFERENCE_ATTRS_H
#define REFERENCE_ATTRS_H

#include "kernels/launch.h"

enum attr_type {
    ATTR_INT32,
    ATTR_INT64,
    ATTR_BOOL,
    ATTR_FLOAT,
    ATTR_DOUBLE,
    ATTR_COMPLEX,
    ATTR_STRING,
    ATTR_DTYPE,
    ATTR_MEMORY_FORMAT,
    ATTR_DEVICE,
    ATTR_SHAPE,
    ATTR_STRIDE,
    ATTR_INT32_LIST,
    ATTR_TYPE_COUNT,
};

struct attr {
    const char *name;
    enum attr_type type;
    int length; /* of a shape, a stride or a list */
    union {
        int64_t integer; /* also a bool, a memory format or a device */
        struct {
            double real, imaginary;
        };
        const char *string; /* also a data type */
        int64_t items[AXES];
    };
};

#define MAX_ATTRS 8

/* Ends at the first attribute without a name. */
struct attrs {
    struct attr items[MAX_ATTRS];
};

int attrs_count(const struct attrs *attrs);

/* Returns NULL if there is no such attribute. */
const struct attr *attrs_find(const struct attrs *attrs, const char *name);

/* These two are for attributes that the operator is known to have. */
struct attr attrs_get(const struct attrs *attrs, const char *name);
struct attr *attrs_edit(struct attrs *attrs, const char *name);

#endif
