/* sweep.h: fails each allocation of a step in turn, every call site once before any twice, largest first. */
#ifndef GILROY_PLAN_SWEEP_H
#define GILROY_PLAN_SWEEP_H

#include "subject/observe.h"

struct site {
    uint64_t hash, size, count, largest_occurrence;
    enum fault_phase phase;
    const struct event *event;
};

/* Zeroed to begin with. */
struct sweep {
    bool counted;
    struct process_log logs[PHASE_COUNT];
    struct site *sites;
    size_t site_count, at;
    uint64_t round;
};

/* Lists the call sites, by running `base` with no failure. */
void sweep_count(struct sweep *sweep, struct runner *runner, const struct trial *base);
/* Aims `trial` at the next allocation, and returns its site; or NULL at the end. */
const struct site *sweep_next(struct sweep *sweep, bool repeats, struct trial *trial);
void sweep_free(struct sweep *sweep);

/* These keep a scenario's "sweeps". */
void sweep_describe(const struct sweep *sweep, enum allocator allocator, json_t *result);
void sweep_record(const struct site *site, enum allocator allocator, const char *outcome, json_t *result);

#endif
