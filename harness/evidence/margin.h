/* margin.h: how near each output came to its limit, as objects (see util/object.h). The members are the
 * fields of docs/results.md. Pure. */
#ifndef GILROY_EVIDENCE_MARGIN_H
#define GILROY_EVIDENCE_MARGIN_H

#include "compare/tolerance.h"
#include "finding/finding.h"

/* A margin as an earlier run had it. */
struct past_margin {
    const char *started, *commit;
    enum measure_id measure;
    double used, value, limit;
    bool exceeded;
};

/* The worst value of one output, against one reference. */
struct margin {
    const char *output, *case_label;
    enum reference reference;
    enum measure_id measure;
    double used, value, limit; /* as in struct nearness, but `used` is 1 for a difference that has no size */
    bool exceeded;
    LIST_TYPE(past_margins, struct past_margin *) runs; /* the history's, up to this one */
};
LIST_TYPE(margins, struct margin *); /* the worst first */

/* Of a margin or a past one. */
#define NEARNESS_IN(margin)                                                                                  \
    ((struct nearness){(margin)->measure, (margin)->used, (margin)->value, (margin)->limit})

extern const char *const measure_names[];
extern const struct shape margin_shape, past_margin_shape;

struct margin *margin_new(const char *output, const char *case_label, enum reference reference,
                          struct nearness nearness, bool exceeded);
/* These keep copies, without their `runs`: the worst for each output and reference, and at most MAX_MARGINS
 * of those. */
void margins_add(struct margins *list, const struct margin *margin);
void margins_add_all(struct margins *list, const struct margins *more);
void margins_forget(struct margins *list, const char *output, enum reference reference);

#endif
