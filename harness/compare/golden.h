/* golden.h: approved outputs on disk. Each variant is a folder, FOLDER/CASE/VARIANT, with the outputs' files
 * and a manifest. Checks read the files every time, and never write. Safe on any thread. */
#ifndef GILROY_COMPARE_GOLDEN_H
#define GILROY_COMPARE_GOLDEN_H

#include "compare/manifest.h"
#include "compare/outputs.h"

/* Any approved variant may match. The check, or on GOLDEN_DIFFERS `changes`, describes the nearest.
 * GOLDEN_UNREADABLE and GOLDEN_MISSING have a cause; for the latter the caller adds the command that records
 * it. The caller frees the check's tensor and `changes`. */
struct stored_check golden_check_output(const char *folder, const char *params, const char *name,
                                        const struct tensor *actual, struct tolerance tolerance);
enum golden_status golden_check_attributes(const char *folder, const char *params,
                                           const struct operator_attributes *actual,
                                           struct attribute_changes *changes, struct error *err);
/* What that variant of the case was recorded in: a new object, or NULL. */
struct environment *golden_environment(const char *folder, const char *params, size_t variant);

/* The outputs that every variant of the case has, so that one which a step stops giving is noticed. */
struct strings golden_output_names(const char *folder, const char *params);

/* Replaces the variant of that name (NULL for the first), and says on `log` what changed. */
bool golden_update(const char *folder, const char *variant, const struct case_outputs *outputs,
                   const struct provenance *provenance, FILE *log, struct error *err);
/* Adds a variant beside the others, numbering its name if that is taken. What `outputs` lacks is taken from
 * the first variant. */
bool golden_approve(const char *folder, const char *variant, const struct case_outputs *outputs,
                    const struct provenance *provenance, FILE *log, struct error *err);

#endif
