/* sharing.h: whether trials share one run of a slow setup, and how. Pure. Zeroed to begin with. */
#ifndef GILROY_PLAN_SHARING_H
#define GILROY_PLAN_SHARING_H

#include "evidence/evidence.h"
#include "plan/trial.h"

/* Best first. Whatever goes wrong only because of one way rules that way out. */
enum sharing_way { SHARE_BY_FORK, SHARE_WARM, SHARE_NOTHING };

struct sharing {
    enum sharing_way best;
    struct setup_facts setup; /* the quickest times, all that was read, and the first word on its threads */
    int own_setups;           /* that trials have run */
    bool import_unforkable;   /* it leaves threads or children, so a trial's own setup needs its own import */
    bool stays_warm;          /* the last process that was kept could not fork */
    int64_t served;           /* trials that shared a setup */
    int loads;                /* of processes to keep */
    double warm_seconds;      /* since threads last met the library's first calls */
};

void sharing_learn(struct sharing *sharing, const struct trial *trial, const struct trial_evidence *evidence);
void sharing_rule_out(struct sharing *sharing, enum sharing_way way);

/* What a process that uses a GPU is taken to pay for its context, in its setup or its first step; else 0. */
double sharing_context_seconds(const struct sharing *sharing);
/* Whether setup is slow, and the trial is of a sort that can do without its own. */
bool sharing_allows(const struct sharing *sharing, const struct trial *trial);
/* Whether it can also follow other trials in a warm process. */
bool sharing_allows_warm(const struct sharing *sharing, const struct trial *trial);
/* Whether a process that is loaded for this trial is likely to serve enough others to pay for itself. */
bool sharing_is_worth_loading(const struct sharing *sharing, const struct trial *trial);

/* What one run of setup was given, and which of that it read. */
struct setup_given {
    uint32_t reads;
    uint64_t seed;
    size_t case_number;
    bool memory_checks;
};
struct setup_given sharing_given(const struct trial *trial, uint32_t reads);
/* Whether the trial's own setup would have come to the same. */
bool sharing_suits(struct setup_given given, const struct trial *trial);

#endif
