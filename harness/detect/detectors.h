/* detectors.h: from a trial's evidence to findings. Reads only the evidence, and symbols from disk. */
#ifndef GILROY_DETECT_DETECTORS_H
#define GILROY_DETECT_DETECTORS_H

#include "evidence/observation.h"

struct sightings detect_findings(const struct trial_evidence *evidence);

#endif
