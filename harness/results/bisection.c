#include "results/bisection.h"

static const struct member bisection_members[] = {
    MEMBER(bisection, first_bad, NULLABLE),
    MEMBER(bisection, confidence, ALWAYS),
    MEMBER(bisection, trials, ALWAYS),
    MEMBER(bisection, builds, ALWAYS),
};
DEFINE_SHAPE(bisection);
