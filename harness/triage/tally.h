/* findings.h: a scenario's findings, one for each cause however often and wherever it shows. */
#ifndef GILROY_TRIAGE_TALLY_H
#define GILROY_TRIAGE_TALLY_H

#include "subject/observe.h"

/* Zeroed but for `findings` to begin with. The subject's lock guards it. */
struct finding_table {
    json_t *findings;         /* borrowed: the result's */
    struct strings dismissed; /* ids that a rerun showed to be no finding */
    bool busy;
};

struct entry {
    bool clean; /* nothing but minor findings */
    bool news;
    bool void_trial; /* forking caused what it showed, so it must be run again */
    bool stored;     /* false, with the error set, where a finding's folder could not be written */
};

/* Counts what a trial showed. A new finding is first explained, which runs more trials. */
struct entry finding_table_enter(struct finding_table *table, struct runner *runner,
                                 const struct trial *trial, struct observation *seen, struct error *err);
void finding_table_free(struct finding_table *table);

#endif
