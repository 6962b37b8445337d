/* references.h: what each case of a workload gives in a fresh process that saw no other. Made when first
 * asked for. */
#ifndef GILROY_SUBJECT_REFERENCES_H
#define GILROY_SUBJECT_REFERENCES_H

#include "subject/subject.h"

/* An output with only a few possible values can agree by chance, so several processes are asked. */
enum { REFERENCE_REPEATS = 12 };

void references_free(struct subject *subject);

/* Borrowed. Empty where the fresh process gave nothing, or there was no time left for it. */
const struct case_outputs *references_get(struct subject *subject, size_t case_number);
/* Makes the next that is missing, but for the first case's, beside a trial that is running. One that does not
 * work out that way is left for later. */
void references_make_ahead(struct subject *subject, size_t case_count);
/* Whether that needs no process any more. */
bool references_has(struct subject *subject, size_t case_number);
/* Saves a process: takes the first step of a trial that started pristine as its case's reference. */
void references_adopt(struct subject *subject, const struct trial_evidence *evidence);
/* Whether more fresh processes agree with the first about this output or operator. If not, it says so once.
 * `credit` is for how many of them other evidence counts. */
bool references_are_repeatable(struct subject *subject, size_t case_number, const char *name, int credit);
/* Lists as unchecked an output or operator that its case's reference lacks. */
void references_note_lack(struct subject *subject, size_t case_number, const char *name);
/* Without running anything. */
bool references_known_unrepeatable(struct subject *subject, const char *name);
/* Why the last fresh process gave no result, or NULL. */
const char *references_failure(struct subject *subject);

#endif
