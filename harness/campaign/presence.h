/* presence.h: says of each finding of two environments whether it is new, gone or in both. One that only one
 * side's trials showed is replayed on the other, since trials may have missed it there. */
#ifndef GILROY_CAMPAIGN_PRESENCE_H
#define GILROY_CAMPAIGN_PRESENCE_H

#include "results/result.h"

/* Marks the findings of `result`, and gives its `against` those of `old` that it lacks. Each folder is that
 * of the result's run. */
void presence_decide(struct result *result, const char *folder, const struct result *old,
                     const char *old_folder);

#endif
