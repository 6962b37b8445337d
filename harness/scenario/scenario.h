/* scenario.h: a checked scenario, as an object (see util/object.h). Its paths are absolute. */
#ifndef GILROY_SCENARIO_SCENARIO_H
#define GILROY_SCENARIO_SCENARIO_H

#include "compare/tolerance.h"
#include "finding/expectation.h"
#include "protocol/provocations.h"
#include "protocol/settings.h"

/* The words of the enums in settings.h, by value, and then NULL. FAULT_NONE is "none". */
extern const char *const host_names[HOST_COUNT + 1];
extern const char *const schedule_names[SCHEDULE_COUNT + 1];
extern const char *const allocator_names[ALLOCATOR_COUNT + 1];
extern const char *const fault_mode_names[FAULT_MODE_COUNT + 1];
extern const char *const fault_phase_names[PHASE_COUNT + 1];

/* One number of `tolerance`, as an object. One with no name stands for a mapping that was left empty. */
struct bound {
    const char *output, *name; /* or ALL_OUTPUTS; atol, rtol, share or window */
    double value;
};
LIST_TYPE(bounds_given, struct bound *);
extern const struct shape bound_shape;
#define ALL_OUTPUTS "*"

enum churn { CHURN_PYTHON, CHURN_MALLOC, CHURN_BOTH }; /* both alternates, from python */

/* A scenario's `hold`, whose keys are these names. */
struct hold_wish {
    char *function;       /* NULL where it has none, and each write is held in each way */
    uint64_t offset, nth; /* of the write to try first, in one build */
    bool warm, before, crossed;
};

/* The comments give each member's key, and its value where the key is left out. */
struct scenario {
    char *name;                /* name; the file's stem */
    char *file;                /* NULL where it came from the command line */
    char *workload;            /* workload; NULL for a program */
    struct strings program;    /* program: the arguments of an unchanged program, in place of a workload */
    bool is_command;           /* command: those words, where the first is itself what runs */
    char *drive, *ready;       /* drive and ready, either of which makes it a server; NULL */
    char *test;                /* test: the one of a pytest suite whose body is the step; NULL */
    bool each_test;            /* each_test: every test in turn is that; false */
    char *directory;           /* directory: the working directory; NULL, which means gilroy's own */
    struct strings params;     /* params: the JSON text of each case, with 17 digits for a real */
    struct numbers order;      /* order: the case numbers, from 0, that the steps go through */
    int inference_threads;     /* threads.inference; 1 */
    int churn_threads;         /* threads.churn; 0 */
    int oom_threads;           /* threads.oom; 0 */
    int test_threads;          /* threads.test: threads for each pytest test's body; 0 */
    enum churn churn;          /* churn; both */
    enum host host;            /* host; native */
    enum schedule schedule;    /* schedule; mixed */
    struct hold_wish hold;     /* hold */
    double switch_interval;    /* switch_interval, in seconds; 0, which lets the schedule choose */
    int64_t steps;             /* steps; 0, which lets the campaign choose */
    int64_t trials;            /* trials; 0, which lets the campaign choose */
    bool guard;                /* guard; true */
    bool memory_checks;        /* memory_checks; false */
    enum audit_mode audit;     /* audit; none */
    int fill;                  /* fill; 0, for none */
    uint32_t fail_on;          /* fail_on, as a bit for each kind */
    uint32_t provoke;          /* provoke, as a bit for each way */
    bool single_threaded;      /* single_threaded; false, unless `provoke` comes with one thread by name */
    bool fork;                 /* fork: false starts every trial fresh; true */
    bool plan;                 /* plan: true runs the built-in plan, as for a bare workload; false */
    double timeout;            /* timeout, in seconds; 0, which adapts */
    uint64_t memory_limit;     /* memory_limit, in bytes for each trial; 0, which adapts */
    char *python;              /* python: a path, or a bare command name that is no file here; NULL */
    struct strings path;       /* path: folders put on the module path, after PYTHONPATH */
    struct strings required;   /* requires */
    struct strings env;        /* env, as NAME=VALUE */
    struct fault_settings oom; /* oom */
    char *golden;              /* golden; NULL */
    char *old_outputs;         /* old_outputs; NULL */
    struct bounds_given tolerance; /* tolerance, in the order given */
    struct expectations expect;    /* expect */
};

/* Every default, and no workload yet. */
struct scenario *scenario_new(const char *name);

/* Whether gilroy calls the bodies of a suite's tests, and does not leave that to pytest. */
bool scenario_steps_tests(const struct scenario *scenario);
/* Whether it runs by itself, with no step for gilroy to call. */
bool scenario_is_unchanged(const struct scenario *scenario);

/* Owns its scenarios. */
LIST_TYPE(scenarios, struct scenario *);
void scenarios_free(struct scenarios *list);

/* What the entry of that very name gives, or -1. */
double scenario_bound(const struct scenario *scenario, const char *output, const char *name);
/* For an output, or for a leaf of the result `whole`. */
struct tolerance scenario_tolerance(const struct scenario *scenario, const char *output, const char *whole);

#endif
