/* keys.h: the table of a scenario's keys, which drives both reading and writing. */
#ifndef GILROY_SCENARIO_KEYS_H
#define GILROY_SCENARIO_KEYS_H

#include "scenario/scenario.h"

/* field.c reads each of these, and save.c writes it. Those before KEY_NAMES take a single value. */
enum key_type {
    KEY_FLAG,
    KEY_COUNT,
    KEY_CHOICE,
    KEY_CHURN,
    KEY_DURATION,
    KEY_SIZE,
    KEY_MIN_SIZE, /* for which 0 differs from none */
    KEY_SHARE,
    KEY_BURST,
    KEY_SITE,
    KEY_TEXT,
    KEY_LIBRARY,
    KEY_PATH,
    KEY_WORKLOAD,
    KEY_PYTHON,
    KEY_NAMES,
    KEY_PATHS,
    KEY_PROGRAM,
    KEY_COMMAND,
    KEY_ENVIRONMENT,
    KEY_PARAMS,
    KEY_ORDER,
    KEY_TOLERANCE,
    KEY_EXPECT,
    KEY_KINDS,
    KEY_PROVOKE,
};

struct key {
    const char *name;
    enum key_type type;
    size_t offset, size;       /* of its member in struct scenario */
    int64_t least, most;       /* for whole numbers */
    const char *const *words;  /* for a choice */
    const struct key *section; /* its keys; a section has no type or member */
    enum fault_mode mode;      /* the one mode of `oom` that it belongs to, if any */
};

/* Like each section, these end with a NULL name. */
extern const struct key scenario_keys[], oom_keys[];

#endif
