/* growth.h: what a finding says of a leak, a drifting count or unwritten memory. The structs are objects (see
 * util/object.h). */
#ifndef GILROY_FINDING_GROWTH_H
#define GILROY_FINDING_GROWTH_H

#include "protocol/audit.h"
#include "util/object.h"

struct leak {
    enum resource resource;
    double per_step; /* bytes, or whatever the resource counts; negative for a count that falls */
    double blocks_per_step;
    const char *type, *held_by;    /* or NULL */
    struct numbers steps, amounts; /* how much there was at each, from 0 at the first */
};

struct unwritten {
    int64_t size; /* of the block, or 0 where it was not found */
    enum fill_area area;
};

extern const char *const resource_names[];
extern const struct shape leak_shape, unwritten_shape;

#endif
