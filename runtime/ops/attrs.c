#include "ops/attrs.h"

#include <assert.h>
#include <string.h>

int attrs_count(const struct attrs *attrs)
{
    int count = 0;
    while (count < MAX_ATTRS && attrs->items[count].name)
        count++;
    return count;
}

const struct attr *attrs_find(const struct attrs *attrs, const char *name)
{
    for (int i = 0; i < MAX_ATTRS && attrs->items[i].name; i++)
        if (strcmp(attrs->items[i].name, name) == 0)
            return &attrs->items[i];
    return NULL;
}

struct attr attrs_get(const struct attrs *attrs, const char *name)
{
    const struct attr *attr = attrs_find(attrs, name);
    assert(attr);
    return *attr;
}

struct attr *attrs_edit(struct attrs *attrs, const char *name)
{
    const struct attr *attr = attrs_find(attrs, name);
    assert(attr);
    return &attrs->items[attr - attrs->items];
}
