/* store.h: a finding's folder, which holds all that a replay needs. */
#ifndef GILROY_CAMPAIGN_STORE_H
#define GILROY_CAMPAIGN_STORE_H

#include "campaign/data.h"
#include "subject/subject.h"
#include "triage/inquiry.h"

/* Makes the folder, whole or not at all, in place of any that the finding had, and sets its `folder`. */
bool store_finding(const char *run_folder, bool copy_data, struct finding *finding,
                   const struct inquiry *inquiry, struct subject *subject, struct error *err);

struct stored_finding {
    char *folder;
    struct finding_record *record;
    struct scenario *scenario;
    struct found_data data;
    char *own_workload; /* in the folder, where the scenario's is a temporary copy of that; else NULL */
};

/* Whether or not it succeeds, `stored` is the caller's to free. */
bool store_open(struct stored_finding *stored, const char *folder, struct error *err);
/* Before it is run: lets the scenario's workload find its data. Fails where that is lacking. */
bool store_find_data(struct stored_finding *stored, struct error *err);
void stored_finding_free(struct stored_finding *stored);
/* The trial that showed it. */
struct trial store_trial(const struct stored_finding *stored, const struct subject_traits *traits);

#endif
