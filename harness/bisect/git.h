/* git.h: the commits between two ends of a git history. */
#ifndef GILROY_BISECT_GIT_H
#define GILROY_BISECT_GIT_H

#include "bisect/revisions.h"

/* The strings must outlive the revisions. */
struct git_range {
    const char *repository; /* any folder inside it; NULL for the working directory */
    const char *good, *bad;
    const char *build;              /* a shell command, or NULL */
    double build_timeout;           /* in seconds; 0 for none */
    const char *python;             /* passed on to the build, as GILROY_PYTHON */
    const char *trial_cache_prefix; /* PYTHONPYCACHEPREFIX, where trials have one of their own */
};

struct revisions *git_revisions(const struct git_range *range, struct error *err);

#endif
