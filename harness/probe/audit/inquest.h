/* inquest.h: the steps of a trial that looks for leaks and drifting counts, and what it records of them. */
#ifndef GILROY_PROBE_AUDIT_INQUEST_H
#define GILROY_PROBE_AUDIT_INQUEST_H

#include "probe/base/python.h"
#include "probe/features/ledger.h"

struct inquest {
    object *state, *globals;
    int64_t pass_length;
    void (*take_step)(void *runner);
    void *runner;
    /* For a server, whose steps overlap and come from outside; else NULL. No count is followed then. */
    void (*come_to_rest)(void *runner);
};

/* Needs the GIL. The caller must then end the process, whose objects can no longer be freed. */
void inquest_hold(struct inquest inquest);
/* For a block whose first `written` bytes are set. Safe in hooks. */
void inquest_note_block(struct block block, size_t written);

#endif
