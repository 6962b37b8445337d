/* result.h: what one scenario's campaign came to. The members are the fields of docs/results.md, and the
 * structs are objects (see util/object.h). result.c says which may be NULL. */
#ifndef GILROY_RESULTS_RESULT_H
#define GILROY_RESULTS_RESULT_H

#include "compare/environment.h"
#include "evidence/margin.h"
#include "finding/expectation.h"
#include "finding/unchecked.h"
#include "results/against.h"
#include "results/inspection.h"

struct part_count {
    const char *name;
    int64_t trials;
};

/* The worst that followed a failure at one call site. */
struct site_result {
    const char *site, *function, *module;
    int64_t size;
    enum harm outcome;
};

struct sweep_result {
    const char *allocator, *phase;
    int64_t allocations, sites, covered;
    LIST_TYPE(site_results, struct site_result *) results;
};

struct gone_finding {
    const char *id, *kind, *title;
    struct past_runs runs;
};

struct result_history {
    LIST_TYPE(gone_findings, struct gone_finding *) gone;
};

/* A verdict that can't be read must not be taken for a pass, so that is not the first. */
enum verdict { VERDICT_BROKEN, VERDICT_PASS, VERDICT_FAIL, VERDICT_SKIPPED };

struct result {
    const char *name, *file;
    enum verdict verdict;
    const char *reason;
    bool bad_input, complete;
    int64_t next_trial, planned_trials, trials, clean_trials, steps;
    struct numbers done_ahead; /* jobs finish out of order, so trials beyond `next_trial` wait here */
    double seconds, seconds_in_steps;
    struct findings findings;
    struct expectations expect, missing;
    struct environment *environment;
    LIST_TYPE(part_counts, struct part_count *) parts;
    LIST_TYPE(sweep_results, struct sweep_result *) sweeps;
    struct strings notes;
    struct unchecked_list unchecked; /* has no items where the gilroy that stored it kept no such list */
    struct margins margins;
    struct result_history *history;
    struct against *against;
    struct inspection *inspection;
};

extern const struct shape result_shape, part_count_shape, site_result_shape, sweep_result_shape,
    gone_finding_shape, result_history_shape;

/* Whether it was stopped, or is still running, with nothing wrong so far. Its verdict is `broken`, with no
 * reason, or `pass` where a released gilroy stored it. */
bool result_is_unfinished(const struct result *result);
void result_count_part(struct result *result, const char *name, int64_t trials);
/* Made where it is missing. */
struct sweep_result *result_sweep(struct result *result, const char *allocator, const char *phase);
/* Keeps a copy of the worst result for each site, and counts the sites that were reached. */
void sweep_result_add(struct sweep_result *sweep, const struct site_result *tried);

#endif
