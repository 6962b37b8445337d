/* revisions.h: the versions of the code under test between two ends, and how to get one ready to run.
 * They are a git repository's commits (git.h) or a package's releases (package.h). */
#ifndef GILROY_BISECT_REVISIONS_H
#define GILROY_BISECT_REVISIONS_H

#include "bisect/graph.h"
#include "util/subprocess.h"

struct revision {
    char *name;  /* a full hash, or a version */
    char *label; /* for the terminal */
    char *title; /* a commit's subject, or NULL */
};

/* Where revisions are built. Borrowed. */
struct workshop {
    const char *folder; /* absolute, and thrown away afterwards */
    const char *log;
    int (*cancelled)(void);
};

/* How trials reach a revision that is ready. Borrowed from the revisions; any may be NULL. */
struct testbed {
    const char *python;
    const char *checkout;
    const char *original; /* the user's own tree, which the checkout stands in for */
};

struct revisions;

struct revisions_kind {
    const char *noun; /* "commit" */
    /* Ids change between these revisions for reasons other than the bug; see sought.h. */
    bool far_apart;
    /* Builds or installs one. Clears `ready` for those that it displaces. */
    bool (*prepare)(struct revisions *revisions, size_t index, const struct workshop *workshop,
                    struct error *err);
    struct testbed (*testbed)(const struct revisions *revisions, size_t index);
    void (*free_state)(void *state);
};

struct revisions {
    const struct revisions_kind *kind;
    void *state; /* the kind's own */
    struct graph graph;
    struct revision *items;
    bool *ready;
    /* The good end is the newer, so the order runs backwards and the first bad one is the last with the bug.
     */
    bool finds_fix;
    bool good_is_merge_base; /* the revision that the user named is not an ancestor of the bad end */
};

/* Takes `state`. */
struct revisions *revisions_new(const struct revisions_kind *kind, void *state);
/* Takes the revision's strings, and returns its index. */
size_t revisions_add(struct revisions *revisions, struct revision revision);
/* An index, or NO_REVISION. */
size_t revisions_find(const struct revisions *revisions, const char *name);
void revisions_free(struct revisions *revisions);

#endif
