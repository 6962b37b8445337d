/* environment.h: throw-away virtual environments on top of the user's Python, which is never changed. */
#ifndef GILROY_BISECT_ENVIRONMENT_H
#define GILROY_BISECT_ENVIRONMENT_H

#include "bisect/revisions.h"

struct base_python;

/* NULL where `python` does not run, or neither has pip nor carries a copy to install. */
struct base_python *base_python_open(const char *python, struct error *err);
void base_python_free(struct base_python *base);

/* The releases of `package` that pip's configuration offers, newest first. */
bool base_python_list_releases(const struct base_python *base, const char *package, bool prereleases,
                               struct strings *versions, struct error *err);

struct environment_recipe {
    const char *package, *version;
    const struct strings *others; /* requirements installed with it */
    bool isolated;                /* it does not see the base's packages */
};

/* Makes one in `folder`, whose bin/python runs it. */
bool environment_make(const struct base_python *base, const char *folder,
                      const struct environment_recipe *recipe, const struct workshop *workshop,
                      struct error *err);

#endif
