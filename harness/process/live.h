/* live.h: one process of a running trial, seen through its state file and /proc.
 * The file is read, never mapped, so that nothing a trial does to it can fault the supervisor. */
#ifndef GILROY_PROCESS_LIVE_H
#define GILROY_PROCESS_LIVE_H

#include "evidence/evidence.h"

enum { SNAPSHOTS_KEPT = 3 };

struct live_process {
    int pid, fd;
    char *path;
    struct process_header header;
    struct snapshot snapshots[SNAPSHOTS_KEPT]; /* the newest first */
    bool is_root, tracing_denied;
};

bool live_open(struct live_process *process, const char *folder, const char *name);
/* Also removes the file. */
void live_close(struct live_process *process);
/* The same for a process that lives on, and will be opened again: its file stays. */
void live_leave(struct live_process *process);
void live_read_header(struct live_process *process);
struct process_log *live_read_log(struct live_process *process);

/* Takes another snapshot. Unless `whole`, it stops asking the kernel at the first thread that can run. */
void live_look(struct live_process *process, bool whole);
void live_forget(struct live_process *process);
struct cycle live_cycle(const struct live_process *process);
/* Straight after a look: where that seems to show a cycle of native locks, a few more prove it at once. */
void live_look_into_cycle(struct live_process *process);
bool live_all_blocked(const struct live_process *process, bool trust_hidden);
/* Whether every thread waits, with no time limit, for another thread or process. */
bool process_only_waits(int pid);

/* Takes a snapshot, and has threads write a RECORD_WAITING and go on. Only those whose call the kernel will
 * start again are asked: a sleep or a poll would end early. */
void live_ask_where(struct live_process *process);
/* Has every thread record its stacks, `samples` times over, and returns the evidence of the stall. */
struct stall live_dump(struct live_process *process, int samples);

#endif
