/* diagnose.h: from a trial's evidence to findings. Reads only the evidence, and symbols from disk. */
#ifndef GILROY_DETECT_DETECTORS_H
#define GILROY_DETECT_DETECTORS_H

#include "detect/draft.h"
#include "evidence/evidence.h"

/* A finding as one trial showed it. */
struct sighting {
    json_t *finding;
    struct record when; /* the record that it rests on: time, thread, step and the schedule so far */
    const char *harm;   /* what it counts as after a failed allocation: an outcome in docs/results.md */
    bool in_allocator;  /* a crash whose place is probably innocent */
    bool first_bad_act; /* a memory error, caught as it was made */
    struct wrong_output *wrong; /* for a mismatch; the campaign's */
    json_t *symptom;            /* for oom: the finding that followed the failed allocation */
};

struct sightings {
    struct sighting *items;
    size_t count;
};

/* Takes the finding, and returns the new entry; or drops it and returns NULL where the list has its id. */
struct sighting *sightings_add(struct sightings *list, json_t *finding, const struct record *when,
                               const char *harm);

struct diagnosis_settings {
    const char *subject; /* names the workload or program, in ids of bugs that have no place */
    bool guard, program;
};

/* Everything but wrong outputs and failed allocations. */
void diagnose_trial(struct sightings *list, const struct outcome *outcome,
                    const struct diagnosis_settings *settings);

/* The parts of that. */
void diagnose_violations(struct sightings *list, const struct process_log *log);
void diagnose_crash(struct sightings *list, const struct outcome *outcome, const struct process_log *log,
                    const struct diagnosis_settings *settings);
void diagnose_ending(struct sightings *list, const struct outcome *outcome,
                     const struct diagnosis_settings *settings);
void diagnose_stall(struct sightings *list, const struct outcome *outcome, const struct process_log *log);
void diagnose_exceptions(struct sightings *list, const struct process_log *log);
void diagnose_leak(struct sightings *list, const struct process_log *log, const char *subject);

/* Says who released the GIL before `event`, or that the thread never had it. */
void diagnose_gil_history(json_t *finding, const struct process_log *log, const struct event *event,
                          enum gil_history history, const struct trace *trace);
/* A finding for the use of a freed thread state, of this kind; NULL where none was used. */
json_t *diagnose_freed_state(const struct process_log *log, const char *kind);
/* Adds the stacks of every thread but those of `skip`, with idle ones folded. */
void diagnose_other_threads(json_t *finding, const struct process_log *log, const int *skip,
                            size_t skip_count);
json_t *diagnose_exception(const char *type, const char *message, const struct trace *trace,
                           const char *traceback);

/* The failed allocation that came last before the sighting, or NULL. */
const struct event *diagnose_fault_before(const struct process_log *log, const struct sighting *sighting);
/* Turns the sighting into an `oom` one, which keeps the old finding as its symptom. */
void diagnose_as_oom(struct sighting *sighting, const struct event *fault, bool small_is_minor);
/* Does so where memory really ran out. */
void diagnose_real_oom(struct sighting *sighting, const struct process_log *log);
/* Under 4 KiB; or a mapping of the interpreter's own, which it makes to serve such requests. */
bool diagnose_request_is_small(const struct event *fault);
/* Higher is worse. */
int diagnose_harm_rank(const char *harm);
/* The frame that a failed allocation would be blamed on. */
int diagnose_allocation_culprit(const struct trace *allocation, const json_t *crashed_in);

#endif
