/* scenario.h: a checked scenario, read from YAML and written back to it.
 * A scenario owns all that it points to. Its paths are absolute. */
#ifndef GILROY_SCENARIO_SCENARIO_H
#define GILROY_SCENARIO_SCENARIO_H

#include "compare/tolerance.h"
#include "protocol/settings.h"
#include "util/json.h"

/* The words of the enums in settings.h, by value. fault_mode_names[FAULT_NONE] is "none". */
extern const char *const host_names[HOST_COUNT];
extern const char *const schedule_names[SCHEDULE_COUNT];
extern const char *const allocator_names[ALLOCATOR_COUNT];
extern const char *const fault_mode_names[FAULT_MODE_COUNT];
extern const char *const fault_phase_names[PHASE_COUNT];

/* The comments give each member's key, and its value where the key is left out. */
struct scenario {
    char *name;             /* name; the file's stem */
    char *file;             /* NULL where it came from the command line */
    char *workload;         /* workload; NULL for a program */
    struct strings program; /* program: the arguments of an unchanged program, in place of a workload */
    char *directory;        /* directory: the working directory; NULL, which means gilroy's own */
    json_t *params;         /* params, always as a list of cases; NULL */
    json_t *order;          /* order: a list of case numbers, from 0, that the steps go through; NULL */
    int inference_threads;  /* threads.inference; 1 */
    int churn_threads;      /* threads.churn; 0 */
    int oom_threads;        /* threads.oom; 0 */
    int test_threads;       /* threads.test: threads for each pytest test's body; 0 */
    bool churn_python;      /* churn: python | malloc | both; both, which alternates from python */
    bool churn_malloc;
    enum host host;            /* host; native */
    enum schedule schedule;    /* schedule; mixed */
    double switch_interval;    /* switch_interval, in seconds; 0, which lets the schedule choose */
    int64_t steps;             /* steps; 0, which lets the campaign choose */
    int64_t trials;            /* trials; 0, which lets the campaign choose */
    bool guard;                /* guard; true */
    bool memory_checks;        /* memory_checks; false */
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
    json_t *tolerance;         /* tolerance: {output or "*": {atol, rtol, share, window}}; NULL */
    json_t
        *expect; /* expect, always as [{"kind": [...], "culprit", "module", "title"}], each optional; NULL */
};

/* Every default, and no workload yet. */
struct scenario *scenario_new(const char *name);
/* NULL, with "file:line:column: cause", for a bad file. */
struct scenario *scenario_load(const char *path, struct error *err);
/* The same, for contents that are already in memory, with a NUL after them. */
struct scenario *scenario_parse(const char *path, const char *bytes, size_t size, struct error *err);
struct scenario *scenario_copy(const struct scenario *scenario);
void scenario_free(struct scenario *scenario);

/* Writes the keys that differ from their defaults, after `comment` (which may be NULL, or several lines).
 * Paths inside the file's own folder are written relative to it, so that the folder can move. */
bool scenario_save(const struct scenario *scenario, const char *path, const char *comment, struct error *err);
/* The text that scenario_save would write, which the caller frees. NULL when out of memory. */
char *scenario_format(const struct scenario *scenario, const char *path, const char *comment);

struct tolerance scenario_tolerance(const struct scenario *scenario, const char *output);

/* The values that scenarios and command lines share. Errors give the cause alone, without a place. */
bool value_parse_count(const char *text, int64_t *count, struct error *err);     /* 10_000 */
bool value_parse_size(const char *text, uint64_t *bytes, struct error *err);     /* 64 MB, 64MiB */
bool value_parse_duration(const char *text, double *seconds, struct error *err); /* 90s, 1.5m */

#endif
