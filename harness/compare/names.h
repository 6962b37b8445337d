/* names.h: file names for cases, variants and outputs. They are readable, safe on any file system, and
 * different for different things, even where case is ignored. Pure; the caller frees them. */
#ifndef GILROY_COMPARE_NAMES_H
#define GILROY_COMPARE_NAMES_H

#include "util/json.h"

char *name_for_text(const char *text);
/* The order of the keys does not count. */
char *name_for_case(const json_t *params);

/* Words to add to the error for a stored file that is not what its name says, or "". Not to be freed. */
const char *file_kind_hint(const void *bytes, size_t size);

#endif
