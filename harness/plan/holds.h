/* holds.h: where and how to hold a thread, likeliest first. Pure. */
#ifndef GILROY_PLAN_HOLDS_H
#define GILROY_PLAN_HOLDS_H

#include "plan/writes.h"
#include "scenario/scenario.h"

struct hold {
    struct write *write;
    bool before, crossed;
    uint64_t nth;
    bool is_first;          /* of its write's: until it has been tried, that write is unchecked */
    bool planned, searched; /* it has been tried as a counted trial, or by triage */
    bool showed_something;  /* to triage */
    int rank;
};
LIST_TYPE(holds, struct hold *);

/* Each way to hold at each write; or with a function in `wish`, that one way at its writes. */
struct holds holds_arrange(const struct writes *writes, const struct hold_wish *wish);
/* Tests share most of their writes. `held` counts the holds at each instruction, and the second moves those
 * that have had fewest to the front. */
void hold_count(const struct hold *hold, GHashTable *held);
void holds_put_new_first(struct holds *holds, GHashTable *held);
void holds_free(struct holds *holds);

bool hold_is_likely(const struct hold *hold);
/* The likeliest to show a race, of those at a write without the GIL; or NULL. */
const struct hold *holds_find_suspect(const struct holds *holds);
bool holds_are_same(const struct hold *left, const struct hold *right);

#endif
