/* program.h: an unchanged Python program, which runs itself while gilroy watches. */
#ifndef GILROY_SUBJECT_PROGRAM_H
#define GILROY_SUBJECT_PROGRAM_H

#include "subject/subject.h"

extern const struct subject_traits program_traits;
/* Its words, but for an interpreter that is the command itself. */
const char *const *program_words(const struct scenario *scenario);
char *program_name(const struct scenario *scenario);

/* From a command's trial, which Python it was. */
void program_learn_python(struct subject *subject, const struct observation *seen);
/* For a program or a command: its evidence alone, then the sightings, and both. */
struct observation program_run(struct job *job, const struct trial *trial);
void program_judge(const struct trial *trial, struct observation *seen);
struct observation program_observe(struct job *job, const struct trial *trial);

#endif
