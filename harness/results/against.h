/* against.h: how a scenario fared in one environment against an older one. The members are the fields of
 * docs/results.md, and the structs are objects (see util/object.h). against.c says which may be NULL. Pure.
 */
#ifndef GILROY_RESULTS_AGAINST_H
#define GILROY_RESULTS_AGAINST_H

#include "compare/environment.h"
#include "finding/finding.h"

/* Within a run's folder, the run of the old environment. */
#define OLD_RUN_FOLDER "against"

/* Of one figure from each of several processes. */
struct spread {
    double median, low, high;
    int64_t processes;
};

struct cost {
    struct spread *step_seconds, *peak_bytes;
};

/* The arguments of a `gilroy bisect --package` that is worth running. `folder` lies in the run's. */
struct suspect {
    const char *package, *good, *bad, *folder;
};
LIST_TYPE(suspects_found, struct suspect *);

struct against {
    struct environment *environment; /* the old one */
    int64_t trials;                  /* there */
    int64_t outputs;                 /* that were held against the old ones, for each case anew */
    struct environment_changes changes;
    struct findings findings; /* that only the old one's trials showed */
    struct cost *before, *after;
    struct suspects_found bisect;
};

extern const struct shape spread_shape, cost_shape, suspect_shape, against_shape;

/* A new object, or NULL for no values. Sorts them. */
struct spread *spread_of(double *values, size_t count);
/* Whether the two lie too far apart for that to be noise. */
bool spreads_differ(const struct spread *before, const struct spread *after);

/* Whether a finding of the new environment is one that the old one had, and no worse. */
bool against_is_same_bug(const struct finding *old, const struct finding *new);
/* Orders `changes`, of which only the first few may be shown. */
void against_put_imported_first(struct against *against, const char *source);
/* Fills `bisect` with the packages most likely to have brought a finding, or to have fixed one that is gone.
 * `source` is the text of the workload or program. */
void against_name_suspects(struct against *against, const struct finding *finding, const char *source);

#endif
