/* package.h: the releases of a Python package between two versions. Each is installed in a throw-away virtual
 * environment on top of the user's Python, the base, which is never changed. */
#ifndef GILROY_BISECT_PACKAGE_H
#define GILROY_BISECT_PACKAGE_H

#include "bisect/revisions.h"

bool package_list_releases(struct revisions *revisions, struct error *err);

/* Whether `wanted` names `version`: "v2.1" names "2.1.0", and "2.1.0" names "2.1.0+cpu". pip orders them. */
bool version_matches(const char *version, const char *wanted);
bool version_is_prerelease(const char *version);

#endif
