/* campaign.h: one scenario's trials, from the first to the verdict. Each is planned (plan/), run (subject/,
 * through process/), searched for findings (detect/), triaged (triage/) and recorded (record.h, store.h). */
#ifndef GILROY_CAMPAIGN_CAMPAIGN_H
#define GILROY_CAMPAIGN_CAMPAIGN_H

#include "process/interpreter.h"
#include "results/known.h"
#include "results/result.h"
#include "scenario/scenario.h"

/* Zeroed means the defaults. Everything is borrowed. */
struct campaign_options {
    const char *python;               /* overrides the scenario's */
    const struct interpreter *opened; /* that one, where it has been asked about itself; else NULL */
    uint64_t seed;
    int64_t trials;  /* overrides the scenario's */
    double duration; /* in seconds, after start-up */
    int jobs;
    int shard, shard_count;  /* the shard counts from 1 */
    const char *only, *skip; /* parts of the built-in plan, with commas between */
    bool fail_fast;
    bool strict;          /* a pass must have left nothing unchecked */
    const char *checkout; /* trials run in this folder, with it first on PYTHONPATH */
    bool count_only;      /* count findings; skip the reruns that confirm and explain them */
    bool echo;            /* pass on what an unchanged program prints */

    const char *run_folder;      /* findings are stored under it; NULL stores none */
    bool copy_data;              /* they keep copies of the data that the workload read */
    const char *keep_outputs;    /* a folder for a workload's references, to be another run's `old_outputs` */
    const struct result *resume; /* an unfinished one to go on from */
    const struct known *known;
    /* Called with the result so far, about ten times a second. `changed` marks a new finding. */
    void (*on_progress)(void *context, const struct result *result, bool changed);
    /* With what would fail the run, before reruns have said whether it is a finding; then with NULL. */
    void (*on_sighting)(void *context, const struct result *result, const struct finding *finding,
                        bool is_certain);
    /* With a finding that fails the run, once it is stored, where the run is to go on for a while. */
    void (*on_failing)(void *context, const struct result *result, const struct finding *finding);
    void *context;
};

/* A new object, with its verdict. After interrupt_catch, a signal ends it early with what it has. */
struct result *campaign_run(const struct scenario *scenario, const struct campaign_options *options);

#endif
