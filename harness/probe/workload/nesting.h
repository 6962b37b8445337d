/* nesting.h: takes a result apart, one level at a time. It knows each library's containers by their
 * methods, and imports none. Needs the GIL. */
#ifndef GILROY_PROBE_WORKLOAD_NESTING_H
#define GILROY_PROBE_WORKLOAD_NESTING_H

#include "probe/base/python.h"

enum nesting {
    NESTING_NONE,
    NESTING_SEQUENCE,
    NESTING_NAMED_TUPLE,
    NESTING_MAPPING,
    NESTING_FIELDS,
    NESTING_SET,
    NESTING_MASKED,
    NESTING_FRAME,
    NESTING_SERIES,
    NESTING_SPARSE, /* too large to be made dense */
};

enum nesting nesting_of(object *given);

/* A new dict, in order, from the rest of each part's name (".score", "[0]") to the part; or NULL, with an
 * exception. A set's members are all in their names. */
object *nesting_parts(object *given, enum nesting nesting);

/* What a key adds to a name. The caller frees it. NULL, with an exception, where it has no lasting name. */
char *nesting_name_key(object *key);

/* Whether it is, or holds, anything whose text may leave values out. */
bool nesting_holds_array(object *given);

/* The name of the method that makes a sparse array dense, or NULL for anything else. */
const char *nesting_densifier(object *given);

#endif
