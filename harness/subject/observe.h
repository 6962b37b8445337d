/* observe.h: runs one trial and says what it showed. Campaigns, replays and goldens all come through here. */
#ifndef GILROY_SUBJECT_OBSERVE_H
#define GILROY_SUBJECT_OBSERVE_H

#include "detect/detectors.h"
#include "process/runner.h"

struct observation {
    struct sightings sightings;
    char *broken; /* why nothing could be tested, or NULL */
    bool bad_input, interrupted, forked, reached_shutdown;
    const char *after_fault; /* an outcome, as in docs/results.md */
    uint64_t steps;
    double steps_began, seconds;
};

struct observation observe(struct runner *runner, const struct trial *trial);
/* Compares no outputs and judges no faults, and hands over the evidence, which the caller frees. */
struct observation observe_without_outputs(struct runner *runner, const struct trial *trial,
                                           struct outcome *outcome);
void observation_free(struct observation *observation);
void sighting_free(struct sighting *sighting);

/* The sighting that is this finding, or NULL. */
struct sighting *observation_find(const struct observation *observation, const json_t *finding);
struct sighting *observation_find_kind(const struct observation *observation, const char *kind);

#endif
