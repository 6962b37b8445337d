/* stored.h: one output as files in a folder, and the object that describes them in that folder's manifest. */
#ifndef GILROY_COMPARE_STORED_H
#define GILROY_COMPARE_STORED_H

#include "compare/compare.h"
#include "compare/image.h"
#include "util/object.h"

struct stored_output {
    const char *name, *file;
    const char *preview; /* or NULL */
    const char *type, *buffer_format;
    int64_t item_size;
    struct numbers shape;
    bool exact; /* only among a finding's outputs */
};
LIST_TYPE(stored_outputs, struct stored_output *);
extern const struct shape stored_output_shape;

/* Writes the files, and returns a new object or NULL. */
struct stored_output *stored_save(const char *folder, const char *name, const struct tensor *tensor,
                                  enum image_storage storage, struct error *err);
/* False for NULL, and for a name that gilroy would not write or that leads out of the folder. */
bool stored_is_own_file(const char *name);
/* `rounding` is how far storing may have moved a value. The caller frees the tensor, also on failure. */
bool stored_load(const char *folder, const struct stored_output *stored, struct tensor *tensor,
                 double *rounding, struct error *err);

/* Each outranks those before it. Short of a match, a variant that can't be read matters most: it might have
 * been the one that matches. */
enum golden_status { GOLDEN_MISSING, GOLDEN_DIFFERS, GOLDEN_UNREADABLE, GOLDEN_MATCHES };

struct stored_check {
    enum golden_status status;
    struct tensor expected; /* only on GOLDEN_DIFFERS; the caller frees it */
    struct comparison comparison;
    double rounding;
    size_t variant; /* which of a case's, where there were several to try */
    struct error cause;
};
struct stored_check stored_check(const char *folder, const struct stored_output *stored,
                                 const struct tensor *actual, struct tolerance tolerance);

#endif
