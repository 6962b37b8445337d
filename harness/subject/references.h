/* references.h: what each case gives in a fresh process that saw no other. Made when first asked for. */
#ifndef GILROY_SUBJECT_REFERENCES_H
#define GILROY_SUBJECT_REFERENCES_H

#include "compare/golden.h"
#include "evidence/evidence.h"
#include "subject/subject.h"

struct references *references_new(void);
void references_free(struct references *references);

/* Borrowed. Empty where the fresh process gave nothing, or there was no time left for it. */
const struct case_outputs *references_get(struct subject *subject, size_t case_number);
/* Saves a process: takes the first step of a trial that started pristine as its case's reference. */
void references_adopt(struct subject *subject, const struct outcome *outcome);
/* Whether more fresh processes agree with the first about this output or operator. If not, it says so once.
 */
bool references_are_repeatable(struct subject *subject, size_t case_number, const char *name);
/* Without running anything. */
bool references_known_unrepeatable(const struct subject *subject, const char *name);
/* Why the last fresh process gave no result, or NULL. */
const char *references_failure(const struct subject *subject);

/* From a RECORD_OUTPUT; false where its values are missing or damaged. */
bool output_read_tensor(const struct outcome *outcome, const struct event *event, struct tensor *tensor);
struct operator_attributes *output_read_attributes(const struct event *event);
char *subject_params(const struct subject *subject, size_t number);

#endif
