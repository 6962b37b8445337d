/* starter.h: runs one trial, in a new process or by way of one that serves trials. */
#ifndef GILROY_PROCESS_STARTER_H
#define GILROY_PROCESS_STARTER_H

#include "plan/knowledge.h"
#include "process/early.h"
#include "process/monitor.h"

/* All is borrowed. */
struct starter {
    const struct process_settings *settings;
    struct knowledge *knowledge;
    struct earlies *earlies;
    GMutex *lock; /* guards those; the caller holds it, and it is let go while a process runs */
};

/* `launch` is zeroed, and the caller's to end. With a `service`, this returns once the process is ready to
 * serve. Fails only where no process could be started. */
bool starter_run_new(const struct starter *starter, struct launch *launch, enum service service,
                     const struct trial *trial, const char *const *arguments, struct trial_evidence *evidence,
                     struct error *err);
/* Fails where the server has died, as it may by a trial's hand. */
bool starter_run_served(const struct starter *starter, struct launch *server, bool warm,
                        const struct trial *trial, struct trial_evidence *evidence);

struct monitor_request starter_request(const struct starter *starter, const struct trial *trial,
                                       const struct launch *launch);
/* Of the last trial. A warm process and its children go on writing to their files. */
void starter_remove_evidence(const char *folder, bool warm);

#endif
