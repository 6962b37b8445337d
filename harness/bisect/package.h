/* package.h: the releases of a Python package between two versions. */
#ifndef GILROY_BISECT_PACKAGE_H
#define GILROY_BISECT_PACKAGE_H

#include "bisect/revisions.h"

/* Everything must outlive the revisions. */
struct package_range {
    const char *name;
    const char *good, *bad; /* either may be the newer */
    const char *python;
    const struct strings *others; /* requirements to install beside each release */
    bool isolated;                /* hide the packages of `python` */
};

struct revisions *package_revisions(const struct package_range *range, struct error *err);

#endif
