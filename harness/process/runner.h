/* runner.h: runs trials one after another, forking them from a template where that is safe. */
#ifndef GILROY_PROCESS_RUNNER_H
#define GILROY_PROCESS_RUNNER_H

#include "evidence/evidence.h"
#include "process/launch.h"
#include "subject/subject.h"

/* Zeroed but for `subject` to begin with. Each job has its own. */
struct runner {
    struct subject *subject;
    struct launch templates[2]; /* the second has Python's debugging allocator, for memory checks */
    struct launch fresh;
    const struct strings *extra_arguments; /* for pytest, after its name */
};

/* Lets go of the subject's lock meanwhile. Fails only where no process could be started. */
bool runner_run(struct runner *runner, const struct trial *trial, struct outcome *outcome, struct error *err);
/* Ends its processes. It can be used again. */
void runner_stop(struct runner *runner);

#endif
