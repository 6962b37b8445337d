/* draft.h: builds a finding, as docs/results.md describes it, and gives it its id. */
#ifndef GILROY_DETECT_DRAFT_H
#define GILROY_DETECT_DRAFT_H

#include "evidence/stacks.h"

enum { ID_SCHEME = 1 };

/* A new finding at `culprit` in the trace, with the id that its kind and place give. */
json_t *draft_new(const char *kind, const struct trace *trace, int culprit);

void draft_title(json_t *finding, const char *format, ...) PRINTF_LIKE(2);
void draft_detail(json_t *finding, const char *label, const char *format, ...) PRINTF_LIKE(3);
void draft_note(json_t *finding, const char *format, ...) PRINTF_LIKE(2);
void draft_add_stack(json_t *finding, const struct trace *trace, const char *title);
bool draft_is(const json_t *finding, const char *kind);

/* Replaces the id by a hash of the kind and these two names. */
void draft_identify(json_t *finding, const char *first, const char *second);
/* The same, for a cause that shows in several places: the old id stays as an alias, and "places" starts. */
void draft_regroup(json_t *finding, const char *first, const char *second);
/* Makes `other`'s id and aliases aliases of this finding. */
void draft_absorb_ids(json_t *finding, const json_t *other);

/* "libfoo" for libfoo-1a2b3c4d.so.3 or libfoo.cpython-311-x86_64-linux-gnu.so. The caller frees it. */
char *draft_module_stem(const char *module);

#endif
