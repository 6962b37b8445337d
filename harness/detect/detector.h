/* detector.h: what a detector is. Each is one file that defines one of these, and one row in detectors.c. */
#ifndef GILROY_DETECT_DETECTOR_H
#define GILROY_DETECT_DETECTOR_H

#include "detect/draft.h"
#include "evidence/observation.h"
#include "evidence/stacks.h"
#include "finding/identity.h"

struct detector {
    /* Adds to what the rows above it found. `log` is the trial's own process, unless `children` asks for
     * each. */
    void (*detect)(const struct trial_evidence *evidence, const struct process_log *log,
                   struct sightings *found);
    bool children;
};

#endif
