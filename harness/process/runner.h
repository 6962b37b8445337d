/* runner.h: runs trials one after another, sharing the import and a slow setup where that is safe. */
#ifndef GILROY_PROCESS_RUNNER_H
#define GILROY_PROCESS_RUNNER_H

#include "process/shelf.h"
#include "process/starter.h"

/* The second has Python's debugging allocator. The third has followed its blocks from its start, which only a
 * test suite audits often enough to be worth. */
enum { TEMPLATE_PLAIN, TEMPLATE_CHECKED, TEMPLATE_AUDITED, TEMPLATE_COUNT };

/* A process from which trials are forked. */
struct template
{
    struct launch launch;
    char *test; /* whose fixtures it has set up, where it is pytest; else NULL */
};

/* Each job has its own. It borrows the first two, and the rest start zeroed. */
struct runner {
    struct starter starter;
    struct shelf *shelf; /* which the starter's lock guards too */
    struct template templates[TEMPLATE_COUNT];
    struct launch fresh;
    struct kept *kept; /* that served its last trial, or NULL */
    char *aside;       /* a folder of outputs, or NULL */
};

/* `arguments` follow the interpreter's name. Fails only where no process could be started. */
bool runner_run(struct runner *runner, const struct trial *trial, const char *const *arguments,
                struct trial_evidence *evidence, struct error *err);
/* So many such trials are likely to come soon, so an idle core may begin their imports. */
void runner_foresee(struct runner *runner, const struct trial *trial, size_t count,
                    const char *const *arguments);
/* Straight after the import, so that it runs its own setup. */
bool runner_would_fork(const struct runner *runner, const struct trial *trial);
/* Of the trial that it is running in a new process, for another thread. Zeroed where there is none. */
struct process_header runner_peek(const struct runner *runner);
/* Keeps the last trial's outputs readable through further trials, until this is called for another. */
bool runner_set_aside(struct runner *runner, struct trial_evidence *evidence);
/* Something went wrong in the last trial, so no other may follow it in that process. */
void runner_distrust(struct runner *runner);
/* Ends its processes, but for those on the shelf. It can be used again. */
void runner_stop(struct runner *runner);

#endif
