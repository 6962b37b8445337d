/* mishandling.h: who was told of a failed allocation and went wrong, which need not be who asked for it.
 * Pure.
 */
#ifndef GILROY_FINDING_MISHANDLING_H
#define GILROY_FINDING_MISHANDLING_H

#include "finding/finding.h"
#include "finding/trace.h"

/* A frame of the allocation's stack or of the symptom's, borrowed; or NULL where the harm does not say. */
const struct frame *mishandling_find(const struct trace *allocation, const struct finding *symptom,
                                     enum harm harm);

#endif
