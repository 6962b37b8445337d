/* hunt.h: one workload's search for races, which the plan and triage share: its surveys, the holds that they
 * suggest, and what has been proved. */
#ifndef GILROY_PLAN_HUNT_H
#define GILROY_PLAN_HUNT_H

#include "plan/holds.h"
#include "plan/rerunner.h"

struct solved_race {
    struct race *race;       /* with no harm of its own */
    struct trial trial;      /* that named it */
    struct observation seen; /* in that trial */
    struct findings harms;   /* which its holds have done */
    bool has_finding;
    bool is_owed; /* it is to become a finding, though no counted trial has shown it */
};

/* hunt_open fills what comes before the gap. Arrays of two go by `warm`. */
struct hunt {
    struct trial base;
    GMutex *lock;        /* that the callers hold */
    bool keeps_schedule; /* the user chose `serial`, whose trials replay exactly as they are */

    bool is_wanted, is_forbidden; /* by the user; with neither, it only explains other findings */
    bool is_hasty;                /* its likeliest holds need not wait for the second survey */
    bool is_hurried;              /* the run ends at its first finding */
    GMutex turn;
    size_t surveyed, surveys_passed; /* the second, like `next`, is for hunt_next */
    bool is_unable;
    struct observation surveys[2];
    struct writes writes;
    struct holds holds;
    size_t next;

    struct observation apart[2]; /* the rest is triage's */
    bool has_apart[2];
    LIST_TYPE(solved_races, struct solved_race *) solved;
    double wasted_seconds;
};

/* `base` is any trial of the scenario. All the hunt's have its seed, so that a step makes the same writes. */
void hunt_open(struct hunt *hunt, const struct trial *base, GMutex *lock);
void hunt_free(struct hunt *hunt);

/* Lists the writes and the holds, unless that has been done. */
void hunt_survey(const struct rerunner *rerunner);

struct trial hunt_trial(const struct rerunner *rerunner, enum race_task task, bool warm);
struct trial hunt_hold(const struct rerunner *rerunner, const struct hold *hold);
/* The same hold, with the other thread's access watched for. */
struct trial hunt_naming(const struct rerunner *rerunner, const struct hold *hold);
/* Whether a race on a static variable, which its controls have proved, is left without a fresh process. */
bool hunt_spares_start(const struct rerunner *rerunner);

/* The next trial, or false after that many `rounds` of the holds. Those after the first stop at a later write
 * of each instruction. With `thrifty`, it passes over holds that can teach nothing more. There is always one
 * trial. */
bool hunt_next(const struct rerunner *rerunner, size_t rounds, bool thrifty, struct trial *trial);
/* At the end: lists the writes at which no thread was held, and notes the races that have no finding. */
void hunt_list_unchecked(const struct hunt *hunt, struct knowledge *knowledge);

#endif
