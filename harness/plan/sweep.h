/* sweep.h: fails each allocation of a step in turn, every call site once before any twice, largest first. */
#ifndef GILROY_PLAN_SWEEP_H
#define GILROY_PLAN_SWEEP_H

#include "plan/rerunner.h"

struct site {
    struct site_payload is;
    enum fault_phase phase;
    const struct event *event; /* with its stack */
    bool goes_first;
};

/* Zeroed to begin with. */
struct sweep {
    GArray *sites; /* NULL until they have been counted */
    struct census {
        struct observation seen;
        int64_t allocations, sites;
    } censuses[PHASE_COUNT];
    struct swept *swept; /* what earlier tests have had; else NULL */
    size_t at;
    uint64_t round;
};
void sweep_free(struct sweep *sweep);

/* Lists the call sites, by running `base` with no failure. */
void sweep_count(struct sweep *sweep, const struct rerunner *rerunner, const struct trial *base);
/* Aims `trial` at the next allocation, and returns its site; or NULL at the end. */
const struct site *sweep_next(struct sweep *sweep, bool repeats, struct trial *trial);
/* What followed the failure at that site. */
void sweep_learn(const struct sweep *sweep, const struct site *site, enum harm outcome);

#endif
