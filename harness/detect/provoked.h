/* provoked.h: reads a provocation's records. Each is one file, with a row for each way in provoked.c. */
#ifndef GILROY_DETECT_PROVOKED_H
#define GILROY_DETECT_PROVOKED_H

#include "detect/detector.h"

enum ruling {
    RULING_UNRELATED, /* it showed before anything was provoked */
    RULING_PROVOKED,
    RULING_BLAMELESS, /* no library is to blame, so it is a finding only where the scenario asks for this way
                       */
    RULING_NOTHING,   /* it is what the provocation is bound to do */
};

/* A finding of a provoked trial, and the process that showed it. */
struct provoked {
    const struct trial_evidence *evidence;
    const struct process_log *log;
    struct sighting *sighting;
    struct finding *finding;
};

struct provocation_reader {
    /* Says in the finding what was done. */
    enum ruling (*judge)(const struct provoked *provoked);
    /* Adds findings of its own, or is NULL. */
    void (*detect)(const struct trial_evidence *evidence, struct sightings *found);
};

/* The line that names the provocation. */
void provoked_describe(const struct provoked *provoked, const char *format, ...) PRINTF_LIKE(2);
/* The newest record of that type in the trial's own process from before the finding showed, or NULL. */
const struct event *provoked_last(const struct provoked *provoked, enum record_type type);
/* Whether a thread that it involves is in code that is neither the workload's nor Python's own. */
bool provoked_blames_library(const struct provoked *provoked);

#endif
