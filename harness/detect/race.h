/* race.h: the race that a held thread and another were seen in, and a harm described as that race's. Whether
 * it is the harm's cause is for triage to say, so this is no row of the detectors. */
#ifndef GILROY_DETECT_RACE_H
#define GILROY_DETECT_RACE_H

#include "evidence/observation.h"

/* A new object, from a trial that was to name one. NULL unless another thread touched the memory meanwhile.
 */
struct race *race_of_log(const struct process_log *log);

/* For the RECORD_VARIABLE of a static one: its symbol, or where it is in its file. The caller frees it. */
char *race_static_name(const struct event *variable);

/* Gives the sighting a copy of the race, with its title and culprit. The id is left to regroup_by_race. */
void race_describe(struct sighting *sighting, const struct race *race);

#endif
