/* value.h: the words and numbers of scenarios and command lines, as people type them. Pure.
 * Errors give the cause alone, without a place. */
#ifndef GILROY_SCENARIO_VALUE_H
#define GILROY_SCENARIO_VALUE_H

#include "util/text.h"

#define HEX_DIGITS G_CSET_DIGITS "abcdefABCDEF"

bool value_parse_count(const char *text, int64_t *count, struct error *err);     /* 10_000 */
bool value_parse_size(const char *text, uint64_t *bytes, struct error *err);     /* 64 MB, 64MiB */
bool value_parse_duration(const char *text, double *seconds, struct error *err); /* 90s, 1.5m */
bool value_parse_number(const char *text, double *number, struct error *err);    /* 0.01, 1e-3 */
bool value_parse_share(const char *text, double *share, struct error *err);      /* 0.01, 1% */
bool value_parse_flag(const char *text, bool *flag, struct error *err);          /* true, No, off */

struct scalar {
    enum { SCALAR_TEXT, SCALAR_NULL, SCALAR_FLAG, SCALAR_INTEGER, SCALAR_REAL } type;
    bool flag;
    int64_t integer;
    double real;
};

/* What unquoted text means in YAML. Fails where that is ambiguous. */
bool value_resolve(const char *text, struct scalar *scalar, struct error *err);
bool value_is_null(const char *text);

/* Text that reads back as exactly the same value. */
struct short_text value_format_number(double number);
struct short_text value_format_size(uint64_t bytes);

/* The word that `text` is most likely a misspelling of, or NULL. `words` ends with NULL, or is NULL. */
const char *value_suggest(const char *text, const char *const *words);

#endif
