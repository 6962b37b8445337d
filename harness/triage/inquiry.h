/* inquiry.h: a first sighting while reruns are settling what it is. */
#ifndef GILROY_TRIAGE_INQUIRY_H
#define GILROY_TRIAGE_INQUIRY_H

#include "plan/rerunner.h"

/* A rerun that showed other findings too. */
struct further {
    struct trial trial;
    struct observation seen;
};

struct inquiry {
    const struct rerunner *rerunner;
    const char *subject;       /* its name, for ids */
    struct trial trial;        /* becomes the simplest one that was seen to show it */
    struct sighting *sighting; /* its contents may be replaced by better ones */
    bool forked;               /* it has shown only in forked trials so far */
    uint64_t steps;            /* that the trial had taken */
    double seconds;            /* and how long it ran */
    bool broke;                /* a rerun could not test, so what it did not show proves nothing */
    struct lineage lineage;    /* of its process */
    uint64_t held_at;          /* see proof_held_at */
    bool needs_threads;        /* reruns on one thread did not show it */
    struct further *further;   /* or NULL; whoever opened the inquiry enters and frees it */
    bool hurried;              /* the run ends at its first finding */
};

struct inquiry inquiry_open(const struct rerunner *rerunner, const char *subject, const struct trial *trial,
                            const struct observation *seen, struct sighting *sighting);

/* Of the provocation that the finding needs. Anything past timing is its cause. */
enum reach inquiry_reach(const struct inquiry *inquiry);

/* Every rerun goes through here. One that breaks is listed as unchecked. */
struct observation inquiry_rerun(struct inquiry *inquiry, const struct trial *trial);
/* `trial`, with no more time than `slowdown` times what the inquiry's own took. */
struct trial inquiry_limit_time(const struct inquiry *inquiry, struct trial trial, double slowdown);
/* On one thread, with more steps than all the inquiry's threads took together. */
struct trial inquiry_alone_for_longer(const struct inquiry *inquiry);
/* For what one thread did not show in `alone`: whether that holds for as many steps as all the threads took.
 * Some bugs need only a number of steps. If one thread does show it, the finding says so. */
bool inquiry_needs_threads(struct inquiry *inquiry, const struct observation *alone);
/* Takes over a sighting from `seen`, and the trial that showed it. The old ids stay as aliases. */
void inquiry_adopt(struct inquiry *inquiry, const struct trial *trial, const struct observation *seen,
                   struct sighting *better);
/* Runs the trial, up to `tries` times, until it shows the finding. With `adopt`, the inquiry then takes both
 * over. */
bool inquiry_recurs(struct inquiry *inquiry, const struct trial *trial, int tries, bool adopt);

#endif
