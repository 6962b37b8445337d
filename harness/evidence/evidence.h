/* outcome.h: all the evidence that one trial left. An outcome owns what it points to. */
#ifndef GILROY_EVIDENCE_EVIDENCE_H
#define GILROY_EVIDENCE_EVIDENCE_H

#include "evidence/log.h"
#include "evidence/wait_graph.h"
#include "util/json.h"

enum ending {
    ENDED_BY_ITSELF,
    ENDED_IN_DEADLOCK,
    ENDED_IN_HANG,
    ENDED_OVER_MEMORY_LIMIT,
    ENDED_BY_OOM_KILLER,
    ENDED_BY_INTERRUPT, /* of gilroy, so that the trial shows nothing */
    ENDED_LOADED,       /* a template that is ready to fork */
};

struct stall {
    int pid;
    struct snapshot snapshot;
    struct cycle cycle;
    double seconds;      /* without progress */
    double busy_share;   /* of one processor, while its stacks were sampled */
    json_t *traced;      /* {tid: [frame]}, for threads that did not answer the signal */
    bool tracing_denied; /* some stacks or waits are missing because ptrace is not allowed */
};

struct outcome {
    enum ending ending;
    int status; /* as from wait */
    struct process_log root;
    struct process_log *children; /* those that recorded something wrong */
    size_t child_count;
    struct stall stall;
    uint64_t memory_limit;
    char *output; /* the last of it */
    char *folder; /* holds the outputs' values, until the runner's next trial */
    bool forked;
    double ended_at, seconds;
    double longest_gap; /* between the ends of two steps */
};

void outcome_free(struct outcome *outcome);

/* What the process last printed, wherever it went. The caller frees it. */
char *outcome_last_output(const struct outcome *outcome, const struct process_log *log);

#endif
