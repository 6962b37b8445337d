/* paths.h: names memory by the way to it from ctx.state or from the workload's globals: through containers,
 * attributes and buffers, and then through the pointers of native blocks. */
#ifndef GILROY_PROBE_RACES_PATHS_H
#define GILROY_PROBE_RACES_PATHS_H

#include "probe/base/python.h"

/* Needs the GIL, and no step under way. Both are dictionaries. */
void paths_walk(object *state, object *globals);

struct buffer_part {
    unsigned char *start;
    size_t size;
};
/* Moves `part` on to the first that is an array's values, and says whether there is one. */
bool paths_next_buffer(size_t *part, struct buffer_part *buffer);
enum { PATH_SIZE = 512 };
/* Gives `path` back. */
const char *paths_spell(size_t part, char *path);

/* Writes a RECORD_VARIABLE with all that is known of the address. Safe in signal handlers. */
void paths_record(uintptr_t address);

#endif
