/* attributes.h: an operator's attributes, as objects, and whether two sets of them agree. Pure. */
#ifndef GILROY_COMPARE_ATTRIBUTES_H
#define GILROY_COMPARE_ATTRIBUTES_H

#include "util/object.h"

struct attribute {
    const char *name, *type, *value;
};

struct operator_attributes {
    const char *name;
    LIST_TYPE(attribute_list, struct attribute *) attributes;
};
LIST_TYPE(operators, struct operator_attributes *);

struct attribute_change {
    const char *name, *type;
    const char *expected, *actual; /* NULL where that side lacks it */
};
LIST_TYPE(attribute_changes, struct attribute_change *);
void attribute_changes_free(struct attribute_changes *changes);

/* Values are text, in which floats may differ in their last digits. The caller frees the list. */
struct attribute_changes compare_attributes(const struct operator_attributes *expected,
                                            const struct operator_attributes *actual);

extern const struct shape attribute_shape, operator_attributes_shape, attribute_change_shape;

#endif
