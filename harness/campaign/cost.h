/* cost.h: a workload's step time and peak memory in two environments. */
#ifndef GILROY_CAMPAIGN_COST_H
#define GILROY_CAMPAIGN_COST_H

#include "campaign/campaign.h"

/* Sets `before` and `after` of the result's `against`, or lists as unchecked why it could not. The options
 * are the new environment's. Past `seconds` it takes only as many processes as a spread needs. */
void cost_compare(const struct scenario *scenario, const struct campaign_options *options, double seconds,
                  struct result *result);

#endif
