#include "finding/growth.h"

const char *const resource_names[] = {"memory", "references", "descriptors", "threads", "device", NULL};

static const struct member leak_members[] = {
    CHOICE(leak, resource, resource_names, ALWAYS),
    MEMBER(leak, per_step, ALWAYS),
    MEMBER(leak, blocks_per_step, OPTIONAL),
    MEMBER(leak, type, OPTIONAL),
    MEMBER(leak, held_by, OPTIONAL),
    MEMBER(leak, steps, OPTIONAL),
    MEMBER(leak, amounts, OPTIONAL),
};
DEFINE_SHAPE(leak);

static const struct member unwritten_members[] = {
    MEMBER(unwritten, size, ALWAYS),
    CHOICE(unwritten, area, WORDS("new", "freed", "beyond"), ALWAYS),
};
DEFINE_SHAPE(unwritten);
