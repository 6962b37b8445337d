/* keys.h: the table of a scenario's keys, which drives both reading and writing. */
#ifndef GILROY_SCENARIO_KEYS_H
#define GILROY_SCENARIO_KEYS_H

#include "scenario/document.h"
#include "scenario/scenario.h"

struct key;

/* One key of one scenario. */
struct field {
    const struct key *key;
    struct scenario *scenario; /* which writing leaves unchanged */
    void *member;
    const char *name;                /* "threads.churn" */
    const char *folder;              /* of the file, absolute */
    const struct document *document; /* NULL when writing */
};

struct key_type {
    bool (*read)(const struct field *field, const struct node *node);
    /* A new value, whose strings may be any bytes; or NULL where there is nothing to write. */
    json_t *(*write)(const struct field *field);
    bool scalar; /* `read` is given scalars only */
};

struct key {
    const char *name;
    const struct key_type *type; /* NULL for a section */
    size_t offset;               /* of its member in struct scenario */
    int64_t least, most;         /* for whole numbers */
    const char *const *words;    /* for a choice, of which there are `most` */
    const struct key *section;   /* its keys */
    enum fault_mode mode;        /* the one mode of `oom` that it belongs to, if any */
};

/* Like each section, it ends with a NULL name. */
extern const struct key scenario_keys[];

/* numbers.c */
extern const struct key_type flag_type, flag32_type, int_type, int64_type, choice_type, churn_type,
    duration_type, size_type, min_size_type, share_type, burst_type, site_type;
/* texts.c */
extern const struct key_type text_type, texts_type, path_type, paths_type, workload_type, python_type,
    program_type, environment_type, library_type;
/* tables.c */
extern const struct key_type params_type, order_type, tolerance_type, expect_type;

/* Puts the node's place and the field's name before a cause from value.h, and returns false. */
bool field_fail(const struct field *field, const struct node *node, const struct error *cause);

#endif
