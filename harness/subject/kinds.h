/* kinds.h: the table of the kinds of subject. */
#ifndef GILROY_SUBJECT_KINDS_H
#define GILROY_SUBJECT_KINDS_H

#include "subject/subject.h"

const struct subject_kind *subject_kind_of(const struct scenario *scenario);

#endif
