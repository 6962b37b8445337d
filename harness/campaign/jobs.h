/* jobs.h: the threads of a campaign: one for each job, and one that shows progress. */
#ifndef GILROY_CAMPAIGN_JOBS_H
#define GILROY_CAMPAIGN_JOBS_H

#include "subject/subject.h"

/* Both functions are called with the subject's lock held. The last three members start zeroed. */
struct jobs {
    struct subject *subject;
    bool (*run_next)(void *context, struct job *job); /* false when no trial is left */
    void (*show_progress)(void *context, bool changed);
    void *context;
    const struct job *first; /* while it runs the first trial */
    bool over;
    GCond ended;
};

/* Returns when every job has run out of trials. The caller holds the subject's lock. */
void jobs_run(struct jobs *jobs);

#endif
