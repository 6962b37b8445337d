/* identity.h: every way in which an id is made. Users store ids, so none of these may ever give another
 * result: a better way is a new one, which keeps the old id as an alias. `subject` names the workload or
 * program. */
#ifndef GILROY_FINDING_IDENTITY_H
#define GILROY_FINDING_IDENTITY_H

#include "finding/finding.h"
#include "finding/trace.h"

/* Each of these replaces the id and the aliases. */
void identify_by_place(struct finding *finding, const struct trace *trace, int culprit);
/* For what has no place. `cause` tells it from the subject's other findings of its kind. */
void identify_by_cause(struct finding *finding, const char *subject, const char *cause);
/* `output` is "" for attributes. */
void identify_by_output(struct finding *finding, const char *subject, const char *output,
                        enum reference reference);
void identify_by_exception(struct finding *finding, const char *type);
/* A failed allocation of the interpreter's own, whichever Python line was running. */
void identify_by_harm(struct finding *finding, enum harm harm);
/* Makes it another kind, at the same place. */
void identify_as_kind(struct finding *finding, enum kind kind);

/* For a cause that shows in several places: the old id stays as an alias, and `places` starts. */
void regroup_by_subject(struct finding *finding, const char *subject);
void regroup_by_python_line(struct finding *finding, const char *subject);
void regroup_by_function(struct finding *finding, const char *module, const char *function);
/* Keeps the id, and adds an alias that joins it to the others of that cause. */
void identity_share(struct finding *finding, const char *module, const char *cause);
/* For one of several causes that shared an id. That stays an alias of each, and no longer joins them. */
void regroup_apart(struct finding *finding, const char *module, const char *cause);
/* For a finding that has a race. The id is the same whichever kind of harm the race did. */
void regroup_by_race(struct finding *finding, const char *subject);

/* Makes `other`'s id and aliases aliases of this finding, until it has `most`. */
void identity_absorb(struct finding *finding, const struct finding *other, size_t most);
/* The same, and a finding with a race also keeps the kinds and harms of `other`, for `expect` to match. */
void identity_join(struct finding *finding, const struct finding *other, size_t most);
/* Gives it the id of an earlier finding of the same bug, and keeps its own as an alias. */
void identity_adopt(struct finding *finding, const struct finding *earlier);

#endif
