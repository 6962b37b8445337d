/* survivors.h: the blocks that outlive their steps, gathered into leaks by what holds them.
 * An origin leaks if blocks of its are left from each of four early quarters and, thousands of steps later,
 * from each of four late ones. A cache that has filled up lacks the second, and one that evicts lacks the
 * first. */
#ifndef GILROY_PROBE_AUDIT_SURVIVORS_H
#define GILROY_PROBE_AUDIT_SURVIVORS_H

#include "probe/audit/heap_graph.h"
#include "probe/audit/leak.h"

/* A block's `number` is one of these, plus the quarter. */
enum period {
    PERIOD_BEFORE,
    PERIOD_EARLY,
    PERIOD_MIDDLE = PERIOD_EARLY + QUARTERS,
    PERIOD_LATE,
    PERIOD_AFTER = PERIOD_LATE + QUARTERS
};
/* Between the quarters, a smaller block needs no origin. */
enum { SWELLING_BYTES = 2048 };

/* For each block that has an origin, and the pass that made it. Safe in hooks. */
void survivors_note_block(const struct block *block, uint64_t pass);
/* The fewest that an early quarter has left. */
uint64_t survivors_count_early(void);
/* Whether any origin leaks, after that many passes in all. */
bool survivors_judge(uint64_t passes);
/* Adds those leaks, each as a copy of `blank`. Needs the GIL, and self.busy. */
void survivors_gather(struct leaks *leaks, const struct heap_graph *graph, struct leak_payload blank);

#endif
