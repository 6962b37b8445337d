/* likeness.h: whether two findings are the same bug. Pure. */
#ifndef GILROY_FINDING_LIKENESS_H
#define GILROY_FINDING_LIKENESS_H

#include "finding/finding.h"

/* How far apart the two were seen, which decides how much may differ. Each allows all that SAME_BUILD does.
 */
enum likeness {
    SAME_ID,       /* nothing: they share an id or an alias; or, where both have one, the race */
    SAME_BUILD,    /* in one campaign, or its shards: a loop may be sampled in another function */
    SAME_TRIAL,    /* in a rerun: neither a race that crashes nor a hang keeps to one place */
    SAME_FUNCTION, /* in another revision, which may have renamed the module */
    SAME_PLACE,    /* or the function too: then the signal, the module and the Python line must agree */
};

bool finding_has_id(const struct finding *finding, const char *id);
bool finding_is_same(const struct finding *sought, const struct finding *other, enum likeness likeness);
/* The first of the list that is, or NULL; also for a NULL `sought`. One with the same race comes first. */
struct finding *findings_find(const struct findings *list, const struct finding *sought,
                              enum likeness likeness);

#endif
