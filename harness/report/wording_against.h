/* wording_against.h: the same as wording.h, about two environments. Each takes a result that has been held
 * against an old one. */
#ifndef GILROY_REPORT_WORDING_AGAINST_H
#define GILROY_REPORT_WORDING_AGAINST_H

#include "report/wording.h"

/* Whether the comparison got as far as its end. The rest must not be called otherwise. */
bool wording_has_against(const struct result *result);
/* "1 new, 2 gone, 1 in both" */
char *wording_against_gist(const struct result *result);

/* What stands side by side, as an object (see util/object.h). */
struct side_by_side {
    const char *label, *before, *after, *change;
};
LIST_TYPE(sides, struct side_by_side *);
void sides_free(struct sides *sides);
/* The step's time and the peak memory, then up to `most` of the ways in which the environments differ. */
struct sides wording_against_sides(const struct result *result, size_t most);

/* The two interpreters, what was compared, and up to `most` findings that only the old one's trials showed.
 */
struct rows wording_against_facts(const struct result *result, size_t most);
/* The bisections to go on with. `folder` is the run's, or NULL for none. */
struct rows wording_against_commands(const struct result *result, const char *folder);

#endif
