/* golden.h: approved outputs on disk, by case. `params` is the case: a JSON object. Safe on any thread. */
#ifndef GILROY_COMPARE_GOLDEN_H
#define GILROY_COMPARE_GOLDEN_H

#include <stdio.h>

#include "compare/compare.h"

enum golden_status { GOLDEN_MATCHES, GOLDEN_DIFFERS, GOLDEN_MISSING, GOLDEN_UNREADABLE };

/* Any approved variant may match. On GOLDEN_DIFFERS, `closest` (which the caller clears) and `comparison`
 * describe the nearest. The last two statuses set `err`; for GOLDEN_MISSING the caller adds the command
 * that records it. */
enum golden_status golden_check_output(const char *folder, const json_t *params, const char *name,
                                       const struct tensor *actual, struct tolerance tolerance,
                                       struct tensor *closest, struct comparison *comparison,
                                       struct error *err);
enum golden_status golden_check_attributes(const char *folder, const json_t *params,
                                           const char *operator_name, const json_t *actual,
                                           json_t *differences, struct error *err);
/* The outputs that every variant of the case has, so that one which a step stops giving is noticed. */
struct strings golden_output_names(const char *folder, const json_t *params);

struct named_tensor {
    char *name;
    struct tensor tensor;
    bool exact; /* keep every bit, even of an image: see golden_needs_exact */
};
/* Whether an output's tolerance is finer than a 16-bit PNG can hold. */
bool golden_needs_exact(struct tolerance tolerance);

/* What one case gave. */
struct case_outputs {
    json_t *params;
    struct named_tensor *outputs;
    size_t count;
    json_t *attributes; /* {operator: attributes} */
};
void case_outputs_free(struct case_outputs *outputs);

/* Replaces the variant of that name (NULL for the first), and says on `log` what changed. */
bool golden_update(const char *folder, const char *variant, const struct case_outputs *outputs,
                   const json_t *provenance, FILE *log, struct error *err);
/* Adds a variant beside the others, numbering its name if that is taken. What `outputs` lacks is taken from
 * the first variant. */
bool golden_approve(const char *folder, const char *variant, const struct case_outputs *outputs,
                    const json_t *provenance, FILE *log, struct error *err);

/* A case's outputs, exactly, in a folder of their own: a finding keeps them for `golden approve`. */
bool case_outputs_save(const char *folder, const struct case_outputs *outputs, struct error *err);
bool case_outputs_load(const char *folder, struct case_outputs *outputs, struct error *err);

/* Draws expected.png, actual.png and difference.png in `folder`, as far as the tensors can be drawn, and
 * returns a new {"expected": "expected.png", ...} of those it wrote. NULL on a failed write. */
json_t *pictures_save(const char *folder, const struct tensor *expected, const struct tensor *actual,
                      struct error *err);

/* A case in few words, which the caller frees: "64×96" for a height and a width, else "size=32, mode=fast".
 */
char *case_label(const json_t *params);

#endif
