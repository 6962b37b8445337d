/* manifest.h: the JSON that says what a folder of stored outputs holds: golden.json for a variant, and
 * outputs.json for a finding. Both have "format", "params", "outputs" and "attributes". */
#ifndef GILROY_COMPARE_MANIFEST_H
#define GILROY_COMPARE_MANIFEST_H

#include "compare/attributes.h"
#include "compare/environment.h"
#include "compare/stored.h"

#define GOLDEN_MANIFEST "golden.json"

struct manifest {
    struct stored_outputs outputs;
    struct operators operators;
};
void manifest_free(struct manifest *manifest);

/* What recorded a golden. Goldens are committed, so this holds no path and no time. All is borrowed, and a
 * NULL is left out. */
struct provenance {
    const char *scenario;
    const struct environment *environment;
};

/* The readers add to `manifest`. With `only`, outputs and operators of other names are skipped. */
bool manifest_read_golden(const char *folder, const char *only, struct manifest *manifest, struct error *err);
/* What a golden was recorded in, as far as it says. A new object. */
struct environment *manifest_read_environment(const char *folder);
/* Whether golden.json is sound JSON, whatever its format. */
bool manifest_is_json(const char *folder);
/* Makes the folder. `provenance` may be NULL. */
bool manifest_write_golden(const char *folder, const struct manifest *manifest, const char *params,
                           const struct provenance *provenance, struct error *err);

/* The caller frees `*params`. */
bool manifest_read_outputs(const char *folder, struct manifest *manifest, char **params, struct error *err);
bool manifest_write_outputs(const char *folder, const struct manifest *manifest, const char *params,
                            struct error *err);

#endif
