/* The switches that turn known mistakes on. They are set once, before any thread starts. */
#ifndef REFERENCE_DEFECTS_H
#define REFERENCE_DEFECTS_H

#include "core/error.h"

enum defect {
    DEFECT_UNLOCKED_DELETER,
    DEFECT_WORKER_ABORT,
    DEFECT_STALE_THREAD_STATE,
    DEFECT_STALE_SCALES,
    DEFECT_REFRESH_ALL,
    DEFECT_REFRESH_MOST,
    DEFECT_UNLOCKED_GRADIENT,
    DEFECT_SHARED_STAGING,
    DEFECT_KEPT_VIEW,
    DEFECT_BORROWED_SELF,
    DEFECT_UNWRITTEN_TAIL,
    DEFECT_COUNT,
};

/* Turns on the defects of a comma-separated list, which may be NULL, and all others off. */
bool defects_select(const char *list, struct error *error);

bool defect_is_on(enum defect defect);
const char *defect_name(enum defect defect);

#endif
