/* monitor.h: follows one running trial to its end, or ends it. */
#ifndef GILROY_PROCESS_MONITOR_H
#define GILROY_PROCESS_MONITOR_H

#include "plan/pace.h"
#include "process/drive.h"

struct monitor_request {
    const struct launch *launch;
    int pid;
    bool forked, echo, debugged;
    bool is_command;     /* its own process may be no Python, and several that it starts may be roots */
    struct drive *drive; /* or NULL */
    struct patience patience;
    uint64_t memory_limit;
};

/* When it returns, the trial's process is gone, unless `kept_flags` says otherwise. A template
 * that has ENDED_LOADED and is gone had threads or children that a fork would lose. */
struct trial_evidence monitor_trial(const struct monitor_request *request);

#endif
