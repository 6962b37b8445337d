/* subject.h: a scenario made ready to run, and what its trials have taught so far.
 * One lock guards all of it. Callers hold it, and it is let go only while a trial's process runs. */
#ifndef GILROY_SUBJECT_SUBJECT_H
#define GILROY_SUBJECT_SUBJECT_H

#include <pthread.h>

#include "campaign/campaign.h"
#include "plan/trial.h"
#include "process/interpreter.h"

struct subject {
    const struct scenario *scenario;
    const struct campaign_options *options;
    struct interpreter interpreter;
    char *name;      /* of the workload or program, for ids */
    char *probe;     /* the library to preload */
    char *sanitizer; /* to preload ahead of it, or NULL */
    char *caches;    /* the disk caches that ordinary trials share */
    uint64_t hash_seed;
    pthread_mutex_t lock;
    pthread_cond_t changed;

    bool never_fork;
    int slow_confirmations;
    double cold_start;  /* how long the first fresh trial took */
    double longest_gap; /* between two steps, in trials that finished; 0 before the first */
    bool all_cases_timed, has_hung;
    double deadline;        /* of the campaign, or 0 */
    json_t *cases;          /* the params of each, once a trial has loaded the workload */
    struct strings sources; /* the workload, and the modules and data near it that it read */
    json_t *notes;
    struct references *references;
};

/* On failure, `verdict` is "skipped" or "broken". Either way the subject is the caller's to close. */
bool subject_open(struct subject *subject, const struct scenario *scenario,
                  const struct campaign_options *options, const char **verdict, struct error *err);
void subject_close(struct subject *subject);

void subject_note(struct subject *subject, const char *format, ...) PRINTF_LIKE(2);
/* Borrowed, and {} where the workload has no cases. */
json_t *subject_case(const struct subject *subject, size_t number);
size_t subject_case_count(const struct subject *subject);
/* How many reruns to spend on a question: `most` where processes start quickly, down to 1. */
int subject_tries(const struct subject *subject, int most);

/* A trial's variables, as NAME=VALUE. `folder` may be NULL, to leave the probe out. */
struct strings subject_variables(const struct subject *subject, const struct trial *trial, const char *folder,
                                 const char *caches);

#endif
