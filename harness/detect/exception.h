/* exception.h: findings for exceptions that a step, a program or a test let out. */
#ifndef GILROY_DETECT_EXCEPTION_H
#define GILROY_DETECT_EXCEPTION_H

#include "detect/detector.h"

/* For sightings_add, once the caller has said when it was. `traceback` may be "". */
struct sighting exception_sighting(const char *type, const char *message, const struct trace *trace,
                                   const char *traceback);

#endif
