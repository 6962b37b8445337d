/* watched.h: one process of a running trial, seen through its state file and /proc.
 * The file is read, never mapped, so that nothing a trial does to it can fault the supervisor. */
#ifndef GILROY_PROCESS_LIVE_H
#define GILROY_PROCESS_LIVE_H

#include "evidence/evidence.h"

enum { SNAPSHOTS_KEPT = 3 };

struct watched {
    int pid, fd;
    char *path;
    struct process_header header;
    struct snapshot snapshots[SNAPSHOTS_KEPT]; /* the newest first */
    bool tracing_denied;
};

bool watched_open(struct watched *process, const char *folder, const char *name);
/* Also removes the file. */
void watched_close(struct watched *process);
void watched_read_header(struct watched *process);
struct process_log watched_read_log(struct watched *process);

/* Takes another snapshot. Unless `whole`, it stops asking the kernel at the first thread that can still run.
 */
void watched_look(struct watched *process, bool whole);
void watched_forget(struct watched *process);
struct cycle watched_cycle(const struct watched *process);
bool watched_all_blocked(const struct watched *process, bool trust_hidden);
/* Whether every thread waits, with no time limit, for another thread or process. */
bool process_only_waits(int pid);

/* Has every thread record its stacks, `samples` times over, and returns the evidence of the stall. */
struct stall watched_dump(struct watched *process, int samples);

#endif
