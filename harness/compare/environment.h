/* environment.h: what a scenario ran on, and how two of those differ. Objects (see util/object.h). Pure. */
#ifndef GILROY_COMPARE_ENVIRONMENT_H
#define GILROY_COMPARE_ENVIRONMENT_H

#include "util/object.h"

struct package {
    const char *name, *version;
};

struct environment {
    const char *python; /* the executable */
    const char *version, *machine, *libc;
    const char *cpu;     /* its model, or NULL */
    const char *threads; /* what sizes thread pools, as in "8 processors, OMP_NUM_THREADS=2", or NULL */
    LIST_TYPE(packages, struct package *) packages;
};

/* A package that one side lacks has the version "" there. */
struct environment_change {
    const char *name, *before, *after;
    bool package;
};
LIST_TYPE(environment_changes, struct environment_change *);
void environment_changes_free(struct environment_changes *changes);

extern const struct shape package_shape, environment_shape, environment_change_shape;

/* "" where it is not installed. Takes NULL. */
const char *environment_version_of(const struct environment *environment, const char *package);
/* Python and the machine first, then packages of another version, then those that went, and those that came.
 * What either side did not record is passed over, and so is the executable's path. Takes NULL. */
struct environment_changes environment_compare(const struct environment *before,
                                               const struct environment *after);
/* "numpy was 1.23.5, and is now 2.1.0". The caller frees it. */
char *environment_change_describe(const struct environment_change *change);

#endif
