/* sought.h: which findings are the one being hunted, and what a campaign says about it. Pure. */
#ifndef GILROY_BISECT_SOUGHT_H
#define GILROY_BISECT_SOUGHT_H

#include "util/json.h"

/* An id hashes a module and a function, and either may be renamed while the bug stays. */
enum likeness {
    LIKE_BY_ID,
    LIKE_BY_FUNCTION, /* or the same kind in a function of the same name */
    LIKE_BY_PLACE,    /* or the same kind and signal, in the same module, from the same Python line */
};

struct hunt {
    const json_t *finding;
    /* The findings that showed beside it when it was chosen. They are other bugs, however alike. */
    const json_t *beside;
    enum likeness likeness;
};

bool hunt_matches(const struct hunt *hunt, const json_t *finding);

/* Sets "tries", "hits" and "clean" in `batch` from a campaign's result; tries that are neither ended in
 * another failure. Lists those under "others", and hits with another id under "renamed". A try is a trial, or
 * with `as_one` the whole campaign. */
void hunt_tally(const struct hunt *hunt, const json_t *result, bool as_one, json_t *batch);

#endif
