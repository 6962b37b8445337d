/* bisection.h: a summary's "bisect", as docs/bisect.md describes it. The structs are objects (see
 * util/object.h). */
#ifndef GILROY_RESULTS_BISECTION_H
#define GILROY_RESULTS_BISECTION_H

#include "finding/finding.h"

struct bisection {
    const char *first_bad;
    double confidence;
    int64_t trials, builds;
};

extern const struct shape bisection_shape;

#endif
