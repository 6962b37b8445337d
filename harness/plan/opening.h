/* opening.h: a moment for each of the likeliest parts, before any has a long trial. Pure. */
#ifndef GILROY_PLAN_OPENING_H
#define GILROY_PLAN_OPENING_H

#include "plan/pace.h"
#include "plan/parts.h"

/* Zeroed, there is none. */
struct opening {
    bool is_on;
    uint32_t had_brief; /* a bit for each place in it */
};

/* For a budget of time. */
struct opening opening_for(const struct pace *pace);

/* The part in that place, from 0, or NULL after the last. */
const struct part *opening_part(const struct opening *opening, size_t place);
/* Whether it wants more of that part, whose trials have taken `seconds` so far. */
bool opening_wants(const struct opening *opening, size_t place, double seconds, const struct pace *pace);
/* Some parts get one brief trial, which is not one of their turns. If that is due, this makes it of `trial`.
 */
bool opening_shorten(struct opening *opening, const struct part *part, const struct pace *pace,
                     struct trial *trial);

#endif
