/* subject.h: what a scenario tests, made ready to run. A kind of subject is one file, and a row in kinds.c.
 */
#ifndef GILROY_SUBJECT_SUBJECT_H
#define GILROY_SUBJECT_SUBJECT_H

#include "plan/hunt.h"
#include "process/runner.h"

/* Zeroed means the defaults. Strings are borrowed. */
struct subject_options {
    const char *python;   /* overrides the scenario's */
    const char *checkout; /* trials run in this folder, with it first on PYTHONPATH */
    uint64_t seed;
    int jobs;
    bool fail_fast;
    const struct interpreter *opened; /* `python`, where it has been asked about itself */
};

struct subject {
    const struct subject_kind *kind;
    const struct scenario *scenario;
    struct subject_options options;
    char *name; /* for ids */
    /* Guards the rest. It is held from subject_open on, and let go only while a job waits for a process. */
    GMutex lock;
    struct process_settings settings;
    struct knowledge knowledge;
    struct hunt hunt;
    struct shelf shelf;
    struct earlies earlies;
    char *test_list;               /* the file that has a suite's tests in their order, or NULL */
    struct strings passed_tests;   /* those that pytest itself is to run at the end */
    struct references *references; /* a workload's */
    struct zeroed *zeroed;         /* and those of its trials with fills */
    GHashTable *steadiness;        /* see steadiness.h; or NULL */
};

/* Runs a subject's trials, one at a time. Several jobs may share a subject. */
struct job {
    struct subject *subject;
    struct runner runner;
    struct rerunner rerunner; /* calls the kind's `observe`, for those who know nothing of subjects */
};

struct subject_kind {
    const struct subject_traits *traits;
    bool (*claims)(const struct scenario *scenario);
    /* A name that outlasts moves and edits. The caller frees it. */
    char *(*name)(const struct scenario *scenario);
    /* Runs one trial and says what it showed, by way of observe.h. */
    struct observation (*observe)(struct job *job, const struct trial *trial);
    void (*close)(struct subject *subject); /* this and the rest may be NULL */
    void (*foresee)(struct job *job, const struct trial *trial, size_t count); /* see rerunner.h */
    /* Called now and then on a thread of its own, while that job runs the first trial and a core is idle. */
    void (*work_ahead)(const struct job *first);
};

/* VERDICT_PASS where it can run; else skipped or broken, with the reason. Either way the caller frees it. */
enum verdict subject_open(struct subject *subject, const struct subject_kind *kind,
                          const struct scenario *scenario, struct subject_options options, struct error *err);
void subject_free(struct subject *subject);

/* A job must stay where it was started. Freeing it ends its processes, and needs no lock. */
void job_start(struct job *job, struct subject *subject);
void job_free(struct job *job);

#endif
