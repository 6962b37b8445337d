/* runner.h: runs trials one after another, sharing the import and a slow setup where that is safe. */
#ifndef GILROY_PROCESS_RUNNER_H
#define GILROY_PROCESS_RUNNER_H

#include "plan/knowledge.h"
#include "process/launch.h"
#include "process/settings.h"
#include "process/shelf.h"

/* Each job has its own. It borrows the first four, and the rest start zeroed. */
struct runner {
    const struct process_settings *settings;
    struct knowledge *knowledge;
    struct shelf *shelf;
    GMutex *lock; /* guards those three; the caller holds it, and it is let go while a process runs */
    struct launch templates[2]; /* the second has Python's debugging allocator, for memory checks */
    char *tests[2];             /* the one that each is at, where it is pytest; else NULL */
    struct launch fresh;
    struct kept *kept; /* that served its last trial, or NULL */
};

/* `arguments` follow the interpreter's name. Fails only where no process could be started. */
bool runner_run(struct runner *runner, const struct trial *trial, const char *const *arguments,
                struct trial_evidence *evidence, struct error *err);
/* Something went wrong in the last trial, so no other may follow it in that process. */
void runner_distrust(struct runner *runner);
/* Ends its processes, but for those on the shelf. It can be used again. */
void runner_stop(struct runner *runner);

#endif
