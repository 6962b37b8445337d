/* python.h: finds the CPython in a target, and reads its objects. */
#ifndef GILROY_INSPECT_PYTHON_H
#define GILROY_INSPECT_PYTHON_H

#include "inspect/layout.h"
#include "inspect/libraries.h"

/* Borrows all that it points to. */
struct python {
    struct target *target;
    struct library *library;
    uint64_t runtime;
    struct layout layout;
    struct short_text version;
};

/* `name` is the target's, for the words of a refusal. */
bool python_find(struct python *python, struct libraries *libraries, const char *name,
                 struct refusal *refusal);

/* What a pointer at that address refers to, without any tag. */
uint64_t python_pointer(const struct python *python, uint64_t address);
/* By the type's name, as in "_thread.lock". */
bool python_is_a(const struct python *python, uint64_t object, const char *type);
/* The caller frees both. The first is UTF-8, and "???" where it can't be read. The second may be NULL. */
char *python_string(const struct python *python, uint64_t object);
uint8_t *python_bytes(const struct python *python, uint64_t object, size_t *size);

#endif
