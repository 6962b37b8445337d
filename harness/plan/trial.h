/* trial.h: one run of one mix. A trial is a value; its mix borrows from the scenario. */
#ifndef GILROY_PLAN_TRIAL_H
#define GILROY_PLAN_TRIAL_H

#include "plan/writes.h"
#include "protocol/instructions.h"
#include "scenario/scenario.h"

/* What planning and triage must know of a kind of subject. */
struct subject_traits {
    int default_trials;
    bool takes_steps;      /* gilroy calls them, so it can fork before them and see their progress */
    bool has_own_threads;  /* which can't be counted, or made to take turns */
    bool has_side_effects; /* it keeps the user's terminal and caches, and should seldom be run twice */
    bool serves;           /* it runs until it is stopped, and its steps are requests */
    bool steps_tests;      /* its steps are tests' bodies, which need not be fit to repeat or to share */
};

struct trial {
    struct scenario mix; /* with a definite schedule, and `steps` 0 for `passes` times through the cases */
    const struct subject_traits *traits;
    int64_t number;
    uint64_t seed;
    int passes;
    double seconds;    /* caps the steps after `passes`; 0 for no cap */
    double time_limit; /* cuts it short, to keep a budget that the user gave; 0 for none */
    bool fresh, own_caches, finalize, census, measure_memory, debugged, echo;
    const char *caches;        /* borrowed: with `own_caches`, a folder for them that outlasts it; or NULL */
    bool is_early;             /* its process imports the workload, and then waits for instructions anew */
    bool overlaps;             /* an idle core forks the next trial, and clears this one's memory away */
    bool may_follow;           /* other trials in a warm process, since it is not after first calls */
    bool is_first_look;        /* at a test, to learn what it can take */
    bool may_serve;            /* a program, which is stopped if it listens on a port when the time is up */
    bool brief_checks;         /* memory checks that the user did not ask for give up on a long step */
    bool measure_cost;         /* it is run for its step time and peak memory */
    bool survey;               /* it is run for its evidence, and its outputs are not compared */
    bool keeps_every_value;    /* of its outputs, and not only each that is new; heeds `audit.new_threads` */
    bool impatient;            /* its first step gets no more time than any other */
    bool lenient;              /* only native code is held to surviving a small failed allocation */
    enum way way;              /* in which it provokes; the mix says whether the user asked for that */
    bool is_control;           /* see `instructions` */
    struct race_settings race; /* see trial_race_task */
    struct write *write;       /* at which it holds; borrowed from the hunt */
    struct audit_settings audit;
    struct fill_settings fill;
    size_t order_length;
    uint16_t order[MAX_ORDER_LENGTH]; /* of the cases; with no length, they come in turn */
};

/* It fits in 31 bits, since workloads hand it to libraries that take no more. */
uint64_t trial_seed(uint64_t run_seed, const char *scenario_name, int64_t number);

/* A seeded answer below `choices`. */
uint64_t trial_pick(const struct trial *trial, uint64_t question, uint64_t choices);

/* The trial of that number, of a scenario that is neither a sweep nor the built-in plan. */
struct trial trial_of_scenario(const struct scenario *scenario, const struct subject_traits *traits,
                               uint64_t run_seed, int64_t number);

bool trial_is_concurrent(const struct trial *trial);
/* Whether its first step is all that a fresh reference is: alone, in a new process, with empty caches. */
bool trial_starts_pristine(const struct trial *trial);
bool trial_needs_new_process(const struct trial *trial);
bool trial_shuts_down(const struct trial *trial);
/* From the import on, where it has a new process. */
bool trial_follows_blocks(const struct trial *trial);
bool trial_has_faults(const struct trial *trial);
/* None where it has since been given other threads or another schedule. */
enum race_task trial_race_task(const struct trial *trial);
/* The same, but for what the name says. */
struct trial trial_on_one_thread(const struct trial *trial);
struct trial trial_without_faults(const struct trial *trial);
/* In place of a hold, where that can't be had: on arm64, and under a debugger, which takes the traps. */
struct trial trial_with_blind_delays(const struct trial *trial);
/* The same with no audit, no fills and no provocation. */
struct trial trial_unexamined(const struct trial *trial);
/* These are on one thread with nothing else going on. The second takes one pass through the cases. */
struct trial trial_for_audit(const struct trial *trial, enum audit_task task, bool new_threads);
struct trial trial_with_fills(const struct trial *trial, uint8_t byte);
/* The first is a NaN in every width. The others are a huge number, and a small one that is not zero. */
extern const uint8_t trial_fill_bytes[3];
/* Fresh, with caches of its own, one thread and no faults: one step for each of these cases. */
struct trial trial_of_cases(const struct trial *trial, const uint16_t *cases, size_t count);

/* As a scenario file that provokes the same thing with any seed, and on any build. */
bool trial_save_scenario(const struct trial *trial, const char *path, const char *comment, struct error *err);

#endif
