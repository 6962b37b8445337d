/* wording_run.h: the same as wording.h, about a result and a whole run. */
#ifndef GILROY_REPORT_WORDING_RUN_H
#define GILROY_REPORT_WORDING_RUN_H

#include "report/wording.h"
#include "results/summary.h"

/* The worst first. */
enum standing {
    STANDING_FAILED,
    STANDING_BROKEN,
    STANDING_UNFINISHED,
    STANDING_PASSED,
    STANDING_SKIPPED,
    STANDING_COUNT
};
extern const char *const standing_names[STANDING_COUNT];
enum standing standing_of(const struct result *result);

/* "20 trials, 4000 steps in 1.9 s", and how many allocation sites where that is not all. */
char *wording_work(const struct result *result);
/* "expected gil-violation or crash in dlpack_delete, which did not occur" */
char *wording_missing(const struct expectation *expectation);
/* "malloc, warm: 271 allocations, 72 of 72 call sites: 60 exception, 12 crash" */
char *wording_sweep(const struct sweep_result *sweep);
/* The interpreter, machine and packages. Takes NULL. */
struct rows wording_versions(const struct environment *environment);
/* Adds what was tried, and what a clean result is worth. */
void wording_coverage(struct rows *rows, const struct result *result);
/* Adds a row for each thing that was not checked, up to `most`. */
void wording_unchecked(struct rows *rows, const struct result *result, size_t most);
/* "1 failed, 12 passed, 2 skipped" */
char *wording_counts(const struct summary *summary);
/* The sentences that close a run: a replay's or bisection's answer, and its notes. */
struct strings wording_run_notes(const struct summary *summary);

#endif
