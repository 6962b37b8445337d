/* pytest.h: a test suite as a program. It is started again after each crash, until every test has had its
 * turn. */
#ifndef GILROY_SUBJECT_PYTEST_H
#define GILROY_SUBJECT_PYTEST_H

#include "subject/subject.h"

/* Has the trial's pytest load gilroy's plugin, with these options. It then borrows the two lists, which are
 * the caller's. */
void pytest_add_plugin(struct trial *trial, const char *const *options, struct strings *arguments,
                       struct strings *module_path);

/* Runs the suite once through; with `only`, just those tests. */
struct observation pytest_observe(struct job *job, const struct trial *trial, const struct strings *only);

#endif
