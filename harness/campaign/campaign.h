/* campaign.h: runs one scenario's trials and judges them. */
#ifndef GILROY_CAMPAIGN_CAMPAIGN_H
#define GILROY_CAMPAIGN_CAMPAIGN_H

#include "scenario/scenario.h"
#include "util/object_json.h"

/* Zeroed means the defaults. Strings are borrowed. */
struct campaign_options {
    const char *python; /* overrides the scenario's */
    uint64_t seed;
    int64_t trials;  /* overrides the scenario's */
    double duration; /* in seconds, after start-up */
    int jobs;
    int shard, shard_count;  /* the shard counts from 1 */
    const char *only, *skip; /* parts of the built-in plan, with commas between */
    bool fail_fast;
    const char *checkout; /* trials run in this folder, with it first on PYTHONPATH */
    bool count_only;      /* count findings; skip the reruns that confirm and explain them */
    bool echo;            /* pass on what an unchanged program prints */

    const char *run_folder; /* findings are stored under it; NULL stores none */
    const json_t *resume;   /* an unfinished result to go on from */
    const struct known *known;
    /* Called with the result so far, about ten times a second. `changed` marks a new finding. */
    void (*on_progress)(void *context, const json_t *result, bool changed);
    void *context;
};

/* Returns a new member of a summary's "scenarios" (see docs/results.md), with its verdict. */
json_t *campaign_run(const struct scenario *scenario, const struct campaign_options *options);

/* Makes SIGINT, SIGTERM and SIGHUP end campaigns early, with their results so far. */
void campaign_catch_interrupts(void);
/* The signal that arrived, or 0. */
int campaign_interrupted(void);

/* New, or NULL where nothing is expected. */
static inline json_t *json_expect(const struct scenario *scenario)
{
    json_t *list = scenario->expect.count ? json_array() : NULL;
    list_foreach (expectation, scenario->expect)
        json_array_append_new(list, object_to_json(expectation));
    return list;
}

#endif
