/* variant.h: where goldens lie. Each approved variant is a folder, GOLDEN/CASE/VARIANT, with the outputs'
 * files and a manifest: {"format", "params", "provenance", "outputs": {name: entry}, "attributes": {operator:
 * ...}}. The caller frees what is returned. */
#ifndef GILROY_COMPARE_VARIANT_H
#define GILROY_COMPARE_VARIANT_H

#include "util/json.h"

#define MANIFEST_FILE "golden.json"
#define FIRST_VARIANT "default"

enum { MANIFEST_FORMAT = 1 };

char *variant_case_folder(const char *folder, const json_t *params);
/* The folders of a case's variants: the first, and then the others by name. */
struct strings variant_list(const char *folder, const json_t *params);
json_t *variant_read(const char *variant_folder, struct error *err);
/* What a manifest has under `name` in its "outputs" or "attributes", or NULL. Borrowed. */
json_t *variant_find(const json_t *manifest, const char *section, const char *name);

#endif
