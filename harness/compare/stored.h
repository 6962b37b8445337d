/* stored.h: one output as files in a folder, and the entry that describes them in that folder's JSON:
 * {"file", "preview", "type", "buffer_format", "item_size", "shape"}. */
#ifndef GILROY_COMPARE_STORED_H
#define GILROY_COMPARE_STORED_H

#include "compare/golden.h"

/* Writes the files and returns a new entry, or NULL. Without `pictures`, there is only a .npy file. */
json_t *stored_save(const char *folder, const struct named_tensor *output, bool pictures, struct error *err);

/* The entry's file under `key` ("file" or "preview"). NULL where there is none, or it would lead out of the
 * folder. Borrowed. */
const char *stored_file(const json_t *entry, const char *key);
/* `rounding` is how far storing may have moved a value. The caller clears the tensor. */
bool stored_load(const char *folder, const json_t *entry, struct tensor *tensor, double *rounding,
                 struct error *err);

/* As golden_check_output, for one entry. `expected` is set only on GOLDEN_DIFFERS. */
enum golden_status stored_check(const char *folder, const json_t *entry, const struct tensor *actual,
                                struct tolerance tolerance, struct tensor *expected,
                                struct comparison *comparison, struct error *err);

/* An output's or operator's name as a JSON key, which the caller frees. */
char *stored_key(const char *name);

#endif
