/* observe.h: the two halves of a trial that all kinds of subject share: run its process, then detect. */
#ifndef GILROY_SUBJECT_OBSERVE_H
#define GILROY_SUBJECT_OBSERVE_H

#include "subject/subject.h"

/* Runs Python with `arguments`, or for a command just those. The observation has its evidence, and no
 * sightings yet. */
struct observation observe_process(struct job *job, const struct trial *trial, const char *const *arguments);
/* Adds the sightings, unless the trial was broken off. */
void observe_findings(struct observation *seen);

#endif
