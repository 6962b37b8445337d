/* git.h: the commits between two ends of a git history. Each is built in a private clone, which borrows the
 * objects of the user's repository and never writes to it. */
#ifndef GILROY_BISECT_GIT_H
#define GILROY_BISECT_GIT_H

#include "bisect/revisions.h"

bool git_list_commits(struct revisions *revisions, struct error *err);

#endif
