/* expectation.h: one member of a scenario's `expect`, as an object (see util/object.h). */
#ifndef GILROY_FINDING_EXPECTATION_H
#define GILROY_FINDING_EXPECTATION_H

#include "finding/finding.h"

/* What is empty or NULL fits any finding. */
struct expectation {
    struct strings kind; /* any of these */
    const char *culprit, *module, *title;
    struct strings keys; /* not stored: in the order that the user wrote, which a saved scenario keeps */
};
LIST_TYPE(expectations, struct expectation *);
extern const struct shape expectation_shape;

bool expectation_is_met(const struct expectation *expectation, const struct finding *finding);
/* Whether it meets any of them. */
bool expectations_hold(const struct expectations *list, const struct finding *finding);

#endif
