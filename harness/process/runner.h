/* runner.h: runs trials one after another, sharing the import and a slow setup where that is safe. */
#ifndef GILROY_PROCESS_RUNNER_H
#define GILROY_PROCESS_RUNNER_H

#include "plan/knowledge.h"
#include "process/launch.h"
#include "process/settings.h"
#include "process/shelf.h"

/* The second has Python's debugging allocator. The third has followed its blocks from its start, which only a
 * test suite audits often enough to be worth. */
enum { TEMPLATE_PLAIN, TEMPLATE_CHECKED, TEMPLATE_AUDITED, TEMPLATE_COUNT };

/* A process from which trials are forked. */
struct template
{
    struct launch launch;
    char *test; /* whose fixtures it has set up, where it is pytest; else NULL */
};

/* Each job has its own. It borrows the first four, and the rest start zeroed. */
struct runner {
    const struct process_settings *settings;
    struct knowledge *knowledge;
    struct shelf *shelf;
    GMutex *lock; /* guards those three; the caller holds it, and it is let go while a process runs */
    struct template templates[TEMPLATE_COUNT];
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
