/* against.h: one scenario's campaign in a new environment, judged against its campaign in an old one. */
#ifndef GILROY_CAMPAIGN_AGAINST_H
#define GILROY_CAMPAIGN_AGAINST_H

#include "campaign/campaign.h"

/* Of a scenario's time, what each environment's trials get. The rest is for timing the step. */
#define AGAINST_SHARE 0.4

/* What the old environment's campaign left. All is borrowed. */
struct baseline {
    const struct result *result;
    const char *run_folder;
    const char *outputs; /* the folder that was its `keep_outputs` */
};

/* The scenario as the old environment runs it: its outputs take the place of any goldens. A new object. */
struct scenario *against_old_scenario(const struct scenario *scenario);
/* Whether the new environment is there, and has what the scenario requires. */
bool against_can_run(const struct scenario *scenario, const struct campaign_options *options);
/* As campaign_run. The options' duration is that of both environments together. */
struct result *against_run(const struct scenario *scenario, const struct campaign_options *options,
                           const struct baseline *old);

#endif
