/* value.h: the words and numbers of a scenario, as people type them. Pure.
 * Errors give the cause alone. scenario.h declares the parsers that command lines share. */
#ifndef GILROY_SCENARIO_VALUE_H
#define GILROY_SCENARIO_VALUE_H

#include "scenario/scenario.h"

bool value_parse_number(const char *text, double *number, struct error *err); /* 0.01, 1e-3 */
bool value_parse_share(const char *text, double *share, struct error *err);   /* 0.01, 1% */
bool value_parse_flag(const char *text, bool *flag, struct error *err);       /* true, No, off */

/* What unquoted text means in YAML: a new null, boolean, number or string. NULL where that is ambiguous. */
json_t *value_resolve(const char *text, struct error *err);
bool value_is_null(const char *text);

/* Text that reads back as exactly the same value. */
struct short_text value_format_number(double number);
struct short_text value_format_size(uint64_t bytes);

/* The word that `text` is most likely a misspelling of, or NULL. */
const char *value_suggest(const char *text, const char *const *words, size_t count);

#endif
