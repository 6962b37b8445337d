/* inquiry.h: a first sighting while reruns are settling what it is. */
#ifndef GILROY_TRIAGE_INQUIRY_H
#define GILROY_TRIAGE_INQUIRY_H

#include "plan/rerunner.h"

struct inquiry {
    const struct rerunner *rerunner;
    const char *subject;       /* its name, for ids */
    struct trial trial;        /* becomes the simplest one that was seen to show it */
    struct sighting *sighting; /* its contents may be replaced by better ones */
    bool forked;               /* it has shown only in forked trials so far */
    uint64_t steps;            /* that the trial had taken */
    double seconds;            /* and how long it ran */
};

/* `trial`, with no more time than `slowdown` times what the inquiry's own took. */
struct trial inquiry_limit_time(const struct inquiry *inquiry, struct trial trial, double slowdown);
/* Takes over a sighting from `seen`, and the trial that showed it. The old ids stay as aliases. */
void inquiry_adopt(struct inquiry *inquiry, const struct trial *trial, const struct observation *seen,
                   struct sighting *better);
/* Runs the trial, up to `tries` times, until it shows the finding. With `adopt`, the inquiry then takes both
 * over. */
bool inquiry_recurs(struct inquiry *inquiry, const struct trial *trial, int tries, bool adopt);

#endif
