/* draft.h: starts a finding, and adds to what it says. */
#ifndef GILROY_DETECT_DRAFT_H
#define GILROY_DETECT_DRAFT_H

#include "finding/finding.h"
#include "finding/trace.h"

/* A new finding at `culprit` in the trace, with the id that its kind and place give. */
struct finding *draft_new(enum kind kind, const struct trace *trace, int culprit);
/* One with no place, whose id comes from the subject's name and a few fixed words. */
struct finding *draft_placeless(enum kind kind, const char *subject, const char *cause);

#define draft_title(finding, ...) text_setf(&(finding)->title, __VA_ARGS__)
/* Neither of these says the same thing twice. */
#define draft_note(finding, ...) strings_add_once(&(finding)->notes, __VA_ARGS__)
void draft_detail(struct finding *finding, const char *label, const char *format, ...) PRINTF_LIKE(3);
/* Adds "NAME, at work.py:7", or nothing if `line` is NULL. */
void draft_detail_at(struct finding *finding, const char *label, const char *name,
                     const struct python_frame *line);
/* Adds the Python line that made the native call, where that is a library's own and so may be the one at
 * fault. */
void draft_name_library_line(struct finding *finding, const struct trace *trace);
void draft_add_stack(struct finding *finding, const struct trace *trace, const char *title);

/* Of the detail that says what a provocation did. */
#define PROVOKED_LABEL "provoked"
/* For a finding that needs none. */
void draft_forget_provocation(struct finding *finding);

#endif
