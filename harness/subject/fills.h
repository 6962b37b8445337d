/* fills.h: holds the outputs of a trial with fills against those of the same trial with zeros. A fresh
 * process would not do, since what it finds in unwritten memory is anything. */
#ifndef GILROY_SUBJECT_FILLS_H
#define GILROY_SUBJECT_FILLS_H

#include "subject/subject.h"

/* Before the trial, runs it with zeros on the same job. */
void fills_prepare(struct job *job, const struct trial *trial);
/* After it, adds the differences to the evidence. */
void fills_compare(struct job *job, const struct trial *trial, struct observation *seen);
void fills_free(struct subject *subject);

#endif
