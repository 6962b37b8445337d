/* program.h: an unchanged Python program, which runs itself while gilroy watches. */
#ifndef GILROY_SUBJECT_PROGRAM_H
#define GILROY_SUBJECT_PROGRAM_H

#include "subject/subject.h"

extern const struct subject_traits program_traits;
char *program_name(const struct scenario *scenario);
struct observation program_observe(struct job *job, const struct trial *trial);

#endif
