/* runner.h: runs trials one after another, forking them from a template where that is safe. */
#ifndef GILROY_PROCESS_RUNNER_H
#define GILROY_PROCESS_RUNNER_H

#include "plan/knowledge.h"
#include "process/launch.h"
#include "process/settings.h"

/* Each job has its own. It borrows the first three, and the rest start zeroed. */
struct runner {
    const struct process_settings *settings;
    struct knowledge *knowledge;
    GMutex *lock; /* guards those two; the caller holds it, and it is let go while a process runs */
    struct launch templates[2]; /* the second has Python's debugging allocator, for memory checks */
    struct launch fresh;
};

/* `arguments` follow the interpreter's name. Fails only where no process could be started. */
bool runner_run(struct runner *runner, const struct trial *trial, const char *const *arguments,
                struct trial_evidence *evidence, struct error *err);
/* Ends its processes. It can be used again. */
void runner_stop(struct runner *runner);

#endif
