/* tests.h: a test suite whose tests' bodies are the steps. One pytest goes through the tests, sets up each
 * one's fixtures, and forks its trials. It never runs a body itself, so every trial meets first calls. */
#ifndef GILROY_SUBJECT_TESTS_H
#define GILROY_SUBJECT_TESTS_H

#include "subject/subject.h"

/* Has pytest collect them. Returns why it could not, for the caller to free, or NULL. */
char *tests_list(struct job *job, struct strings *names);
/* A calm trial in which pytest itself runs the subject's `passed_tests`. */
struct trial tests_as_program(const struct subject *subject);

#endif
