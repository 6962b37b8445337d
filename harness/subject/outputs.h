/* outputs.h: holds a trial's outputs against its goldens, its own `expect=` values and fresh processes. */
#ifndef GILROY_SUBJECT_OUTPUTS_H
#define GILROY_SUBJECT_OUTPUTS_H

#include "subject/subject.h"

/* Adds the differences to the evidence. A golden that is missing or unreadable makes the trial broken. */
void outputs_compare(struct job *job, const struct trial *trial, struct observation *seen);

#endif
