/* oom_cause.h: who mishandled a failed allocation, and what that makes its id and title. */
#ifndef GILROY_DETECT_OOM_CAUSE_H
#define GILROY_DETECT_OOM_CAUSE_H

#include "detect/detector.h"

/* `trace` is the allocation's, and the sighting has what followed as its symptom. */
void oom_find_cause(struct finding *finding, const struct trace *trace, int culprit,
                    const struct sighting *sighting);

#endif
