/* store.h: a finding's folder, which holds all that a replay needs. */
#ifndef GILROY_CAMPAIGN_STORE_H
#define GILROY_CAMPAIGN_STORE_H

#include "triage/explain.h"

enum { FINDING_FORMAT = 1 };

/* Makes the folder, whole or not at all, and sets the finding's "folder". */
bool store_finding(const char *run_folder, const struct inquiry *inquiry, struct error *err);
/* Brings the stored finding up to date with its final count. */
bool store_update(const char *run_folder, json_t *finding, int64_t trials, struct error *err);

/* For a finding that is about to be stored again. */
void store_remove(const char *run_folder, const json_t *finding);

struct stored_finding {
    char *folder;
    json_t *document; /* finding.json */
    struct scenario *scenario;
};

/* Whether or not it succeeds, `stored` is the caller's to close. */
bool store_open(struct stored_finding *stored, const char *folder, struct error *err);
void store_close(struct stored_finding *stored);

#endif
