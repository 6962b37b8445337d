/* oom_cause.h: who mishandled a failed allocation, and which other failures are the same mistake. */
#ifndef GILROY_DETECT_OOM_CAUSE_H
#define GILROY_DETECT_OOM_CAUSE_H

#include "detect/detector.h"

/* `trace` is the allocation's, and the sighting has what followed as its symptom. */
void oom_find_cause(struct finding *finding, const struct trace *trace, int culprit,
                    const struct sighting *sighting);
/* Some mistakes come by the dozen: a module that mishandles one small request mostly mishandles them all,
 * through one macro or by habit. This gives any such finding an alias that the others have too. */
void oom_share_if_habitual(const struct sighting *sighting);

#endif
