/* revisions.h: the versions of the code under test between two ends, and how to get one ready to run.
 * They are a git repository's commits (git.h) or a package's releases (package.h). */
#ifndef GILROY_BISECT_REVISIONS_H
#define GILROY_BISECT_REVISIONS_H

#include "bisect/graph.h"
#include "util/subprocess.h"

/* What the user asked for. Borrowed. */
struct range {
    const char *good, *bad; /* of two releases, either may be the newer */
    const char *python;

    const char *repository;         /* any folder inside it; NULL for the working directory */
    const char *build;              /* a shell command, or NULL */
    double build_timeout;           /* in seconds; 0 for none */
    const char *trial_cache_prefix; /* PYTHONPYCACHEPREFIX, where trials have one of their own */

    const char *package; /* NULL for commits */
    struct strings with; /* requirements to install beside each release */
    bool isolated;       /* hide the packages of `python` */
};

/* The texts are interned, and last as long as the process. */
struct revision {
    const char *name;   /* a full hash, or a version */
    const char *label;  /* for the terminal */
    const char *title;  /* a commit's subject, or NULL */
    const char *python; /* the one that its trials run */
};

/* One build: where it goes, and where it says what went wrong. Borrowed. */
struct build {
    const char *folder; /* absolute, and thrown away afterwards */
    const char *log;
    struct error *err;
};

/* Starts zeroed but for its range. */
struct revisions {
    struct range range;
    const char *noun; /* "commit" */
    struct graph graph;
    struct revision *items;
    bool *ready;
    /* Builds or installs one. Clears `ready` for those that it displaces. */
    bool (*prepare)(struct revisions *revisions, size_t index, const struct build *build);

    char *tree;              /* the top of the user's own, or the repository itself where that is bare */
    char *checkout;          /* stands in for that in trials; NULL for releases */
    bool good_is_merge_base; /* the commit that the user named is not an ancestor of the bad end */

    struct strings base_python; /* what package.c learnt of the range's */
    struct numbers installed;   /* the oldest first */
    bool finds_fix; /* the good end is the newer, so the first bad one is the last release with the bug */
};

/* Returns its index. `title` may be NULL. */
size_t revisions_add(struct revisions *revisions, const char *name, const char *label, const char *title);
/* An index, or NO_REVISION. */
size_t revisions_find(const struct revisions *revisions, const char *name);
void revisions_free(struct revisions *revisions);

#endif
