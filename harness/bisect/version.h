/* version.h: the little that gilroy must know of Python's version numbers; pip does the ordering. Pure. */
#ifndef GILROY_BISECT_VERSION_H
#define GILROY_BISECT_VERSION_H

#include <stdbool.h>

/* Whether `wanted` names `version`: "v2.1" names "2.1.0", and "2.1.0" names "2.1.0+cpu". */
bool version_matches(const char *version, const char *wanted);
bool version_is_prerelease(const char *version);

#endif
