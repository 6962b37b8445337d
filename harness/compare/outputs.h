/* outputs.h: what one case gave, and how a finding's folder keeps it. */
#ifndef GILROY_COMPARE_OUTPUTS_H
#define GILROY_COMPARE_OUTPUTS_H

#include "compare/attributes.h"
#include "compare/tensor.h"
#include "compare/tolerance.h"

struct named_tensor {
    char *name;
    struct tensor tensor;
    bool exact; /* its tolerance is finer than a 16-bit PNG can hold */
};

/* Owns all of it. A zeroed one is empty. */
struct case_outputs {
    char *params;
    LIST_TYPE(named_tensors, struct named_tensor *) tensors;
    struct operators operators;
    GHashTable *by_name; /* of the tensors, or NULL */
};
void case_outputs_free(struct case_outputs *outputs);
/* Borrowed, or NULL. */
const struct tensor *case_outputs_find(const struct case_outputs *outputs, const char *name);
/* Takes the tensor. */
void case_outputs_add(struct case_outputs *outputs, const char *name, struct tensor tensor,
                      struct tolerance tolerance);

/* Bit for bit, in a folder of their own, for `golden approve`. A failed load leaves `outputs` empty. */
bool case_outputs_save(const char *folder, const struct case_outputs *outputs, struct error *err);
bool case_outputs_load(const char *folder, struct case_outputs *outputs, struct error *err);

/* Names of files, not to be freed. NULL for one that was not drawn. */
struct pictures {
    const char *expected, *actual, *difference;
};
/* Draws a mismatch for people, as far as the tensors can be drawn: both sides, and where they differ. */
bool pictures_save(const char *folder, const struct tensor *expected, const struct tensor *actual,
                   struct pictures *drawn, struct error *err);

#endif
