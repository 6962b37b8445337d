/* unchecked.h: what a scenario should have checked and did not, as objects (see util/object.h). A pass speaks
 * for all that is not on this list. */
#ifndef GILROY_FINDING_UNCHECKED_H
#define GILROY_FINDING_UNCHECKED_H

#include "util/object.h"

struct unchecked {
    const char *what;   /* a few words, such as "outputs" */
    const char *why;    /* a sentence */
    const char *output; /* the one output or operator that it is about, or NULL; not stored */
};
LIST_TYPE(unchecked_list, struct unchecked *);
extern const struct shape unchecked_shape;

/* For NEW: an empty list that is stored all the same. */
#define NOTHING_UNCHECKED ((struct unchecked_list){(struct unchecked *[1]){0}, 0})

/* Says nothing twice. Past MAX_UNCHECKED_ALIKE entries about one thing, a last one says that there are more.
 */
void unchecked_add(struct unchecked_list *list, const char *what, const char *format, ...) PRINTF_LIKE(3);
/* The same, for an entry under "outputs" that is about this one alone. */
void unchecked_add_output(struct unchecked_list *list, const char *output, const char *format, ...)
    PRINTF_LIKE(3);
/* Afterwards `list` is stored even while it is empty, if `more` would be. */
void unchecked_add_all(struct unchecked_list *list, const struct unchecked_list *more);

#endif
