/* pytest.h: a test suite as a program. It is started again after each crash, until every test has had its
 * turn. */
#ifndef GILROY_SUBJECT_PYTEST_H
#define GILROY_SUBJECT_PYTEST_H

#include "subject/subject.h"

extern const struct subject_kind pytest_kind;

#endif
