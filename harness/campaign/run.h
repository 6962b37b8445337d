/* run.h: a whole run: each scenario's campaign in turn, into one folder and onto the terminal. */
#ifndef GILROY_CAMPAIGN_RUN_H
#define GILROY_CAMPAIGN_RUN_H

#include "campaign/campaign.h"

struct run_request {
    struct campaign_options campaign; /* its duration is for all the scenarios together */
    const char *out, *history;        /* or NULL */
    const char *against;              /* the old environment, or NULL */
    bool resume, seed_given;
};

/* `gilroy run` calls this once it has read its targets. It writes summary.json as it goes, and the reports at
 * the end. Sets the exit status, and fails where the results could not be stored. */
bool run_scenarios(const struct scenarios *scenarios, const struct run_request *request, int *status,
                   struct error *err);

#endif
