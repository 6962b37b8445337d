/* finding.h: questions about one finding of a summary. Pure; the caller frees returned strings. */
#ifndef GILROY_RESULTS_FINDING_H
#define GILROY_RESULTS_FINDING_H

#include "results/run_folder.h"
#include "results/verdict.h"
#include "util/object_json.h"

/* Whether `id` is the finding's id or one of its aliases. */
bool json_finding_has_id(const json_t *finding, const char *id);
/* Whether two findings share an id or an alias. */
bool json_finding_is_same(const json_t *left, const json_t *right);
/* Neither expected, known nor minor. */
bool json_finding_fails(const json_t *finding);
/* Whether it meets one member of a scenario's "expect". */
bool json_finding_meets(const json_t *finding, const json_t *expectation);
/* Sorts an array of findings, most harmful first. The order they came in does not matter. */
void json_findings_rank(json_t *findings);

/* How bad a sweep's outcome is: 0 for one that makes no finding, and more for worse. */
int outcome_harm(const char *outcome);

bool json_is_complete(const json_t *summary);
bool json_is_partial(const json_t *summary);
bool json_scenario_is(const json_t *scenario, const char *verdict);
bool json_mark_finding(json_t *finding, const json_t *expect, const struct known *known);
void json_judge(json_t *scenario, const struct known *known, bool partial);
/* A mirror of the one open run's summary, and the call that copies it back. */
json_t *json_summary(struct run_folder *run);
struct run_folder *json_summary_sync(struct run_folder *run);

#endif
