/* observation.h: what one trial showed: its evidence, and the findings that the detectors made of that. */
#ifndef GILROY_EVIDENCE_OBSERVATION_H
#define GILROY_EVIDENCE_OBSERVATION_H

#include "evidence/evidence.h"

/* What a mismatch keeps for its folder and for finding its cause. */
struct wrong_output {
    size_t case_number;
    enum reference reference;
    struct case_outputs actual; /* the outputs and attributes that were wrong; the first is drawn */
    struct tensor expected;
};

/* A finding as one trial showed it. It owns what it points to. */
struct sighting {
    struct finding *finding;
    struct record when;  /* the record that it rests on: time, thread, step and the schedule so far */
    enum harm harm;      /* what it counts as after a failed allocation; left out, that is its kind's */
    bool in_allocator;   /* a crash whose place is probably innocent */
    bool first_bad_act;  /* a memory error, caught as it was made */
    bool met_damage;     /* or one that Python's debugging allocator found afterwards */
    bool is_of_any_size; /* no `min_size` asked for its failed allocation */
    bool out_of_memory;  /* its last words say so */
    bool is_suspicion;   /* of a leak, which is never a finding as it is */
    bool may_be_kept;    /* descriptors or threads that grow beside a container of a test's */
    int child;           /* the process id of the child of gilroy's own fork that showed it, or 0 */
    struct wrong_output *wrong;
    struct frame *harmed_at; /* where the culprit is the cause: where the harm showed, or NULL */
    struct finding *symptom; /* for oom: the finding that followed the failed allocation */
};
void sighting_free(struct sighting *sighting);

struct sightings {
    struct sighting **items;
    size_t count;
    enum harm after_fault; /* the worst that followed an injected failure */
    char *blameless;       /* the title of one that was left out, since no library is to blame; or NULL */
};

/* Takes what `sighting` owns, and returns the new entry; or drops it and returns NULL where the list has its
 * id. */
struct sighting *sightings_add(struct sightings *list, struct sighting sighting);

struct observation {
    struct trial_evidence evidence;
    struct sightings sightings;
    char *broken;         /* why nothing could be tested, or NULL */
    const char *untested; /* a constant: why this trial tested nothing, though another may; or NULL */
    bool bad_input, interrupted, forked, reached_shutdown;
    uint64_t steps;
    double steps_began, seconds;
};
void observation_free(struct observation *observation);

/* In a rerun, the sighting that is this finding, or NULL. */
struct sighting *observation_find(const struct observation *observation, const struct finding *finding);
struct sighting *observation_find_kind(const struct observation *observation, enum kind kind);

#endif
