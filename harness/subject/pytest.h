/* pytest.h: a test suite as a program. It is started again after each crash, until every test has had its
 * turn. */
#ifndef GILROY_SUBJECT_PYTEST_H
#define GILROY_SUBJECT_PYTEST_H

#include "subject/observe.h"

bool pytest_is_program(const struct scenario *scenario);
struct observation pytest_observe(struct runner *runner, const struct trial *trial);

#endif
