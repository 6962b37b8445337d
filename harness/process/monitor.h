/* watch.h: follows one running trial to its end, or ends it. */
#ifndef GILROY_PROCESS_MONITOR_H
#define GILROY_PROCESS_MONITOR_H

#include "evidence/evidence.h"
#include "process/launch.h"

/* How long a trial may go without progress. */
struct patience {
    double fixed;         /* the scenario's `timeout`, or 0 to adapt */
    double cold;          /* until a thread has been through every case; 0 for no limit at all */
    double outside_steps; /* for the import, setup and shutdown */
    double least;         /* once a thread has been through every case */
    double slowness;      /* times the longest gap so far, if that is more */
};

struct watch_request {
    const struct launch *launch;
    int pid;
    bool forked, echo, debugged;
    struct patience patience;
    uint64_t memory_limit;
};

/* When it returns, the trial's process is gone, unless it is a template that has loaded (ENDED_LOADED).
 * Then `status` is the number of its threads and children that a fork would lose. */
struct outcome watch_trial(const struct watch_request *request);

#endif
