/* outputs.h: holds a trial's outputs against its goldens, its own `expect=` values and fresh processes. */
#ifndef GILROY_SUBJECT_OUTPUTS_H
#define GILROY_SUBJECT_OUTPUTS_H

#include "compare/golden.h"
#include "subject/observe.h"

/* What a mismatch keeps for its folder and for finding its cause. */
struct wrong_output {
    size_t case_number;
    const char *reference; /* "golden", "expect" or "fresh" */
    struct case_outputs
        actual; /* the outputs and attributes of that case that were wrong; the first is drawn */
    struct tensor expected;
};

void outputs_check(struct subject *subject, const struct trial *trial, const struct outcome *outcome,
                   struct observation *seen);
void wrong_output_free(struct wrong_output *wrong);

#endif
