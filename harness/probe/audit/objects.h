/* objects.h: Python's objects as memory: their counts, and a way to all of them. Only the two words of an
 * object's header are assumed. All of it needs the GIL, and self.busy. */
#ifndef GILROY_PROBE_AUDIT_OBJECTS_H
#define GILROY_PROBE_AUDIT_OBJECTS_H

#include "probe/base/python.h"
#include "probe/features/ledger.h"
#include "probe/recording/tally.h"

/* Whether this Python's are laid out as the rest of these take them to be. */
bool objects_are_as_assumed(void);

/* Learns the types that there are by now. Before the rest. */
void objects_learn_types(void);

/* 0 for one that is immortal, and for what a free list has written over. */
int32_t objects_count(const object *value);
void objects_add_to_count(object *value, int32_t amount);
size_t objects_header_size(void);
uintptr_t objects_type(const object *value);
size_t objects_basic_size(object *value);
const char *objects_type_name(const object *value);
/* Of a type: its base or NULL, and the slot of the function that frees an instance. */
object *objects_base(const object *type);
uintptr_t *objects_deallocator(object *type);
/* Whether its type, or one that it derives from, is a variable of that library. */
struct module;
bool objects_is_from(const object *value, const struct module *module);

/* Whether the type's word is a type's. The header's bytes must be readable. */
bool objects_has_type(uintptr_t address);
/* The object at any address, if there is a live one; else NULL. */
object *objects_at(uintptr_t address);
/* The same in a block, after whatever the collector puts before it. */
object *objects_in(const struct block *block);
/* What the collector sees it refer to, as a new list; or NULL. */
object *objects_referents(object *value);

/* Objects, in the order that they were met. Each one's tally counts the references to it that were seen. */
struct census {
    size_t slots; /* of the next */
    struct tally *seen;
    object **items;
    size_t count, expanded;
};

/* Returns whether it is new. */
bool census_add(struct census *census, object *value, bool is_reference);
/* Adds all that the collector tracks and has not frozen, and all that anything in the census refers to. */
void census_take(struct census *census);
uint64_t census_references_to(const struct census *census, const object *value);
void census_free(struct census *census);

#endif
