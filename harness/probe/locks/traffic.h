/* traffic.h: where threads are kept waiting, so that locks are taken in a chosen order. A thread is only ever
 * delayed, and gives up the GIL only where the interpreter itself might, so no impossible order is made. */
#ifndef GILROY_PROBE_LOCKS_TRAFFIC_H
#define GILROY_PROBE_LOCKS_TRAFFIC_H

#include "probe/locks/edges.h"

/* One inference thread. A point is a place where it could rest: it lacks the GIL, or might drop it. */
struct lane {
    struct thread_slot *slot;
    uint32_t passes_ordered, passes_done;
    uint64_t points, locks_taken;     /* in this pass */
    uint64_t rest_points, rest_locks; /* it rests at the first point with no lock held that is past both */
    uint32_t resting;
    bool is_stopped;
};
#define NEVER UINT64_MAX

/* The first thread to come here waits for as long as its state is STOP_TAKEN. */
struct stop {
    uint32_t state;
    uint64_t site;
    const void *wanted; /* NULL for any */
};
enum { STOP_OFF, STOP_ARMED, STOP_TAKEN };

/* A stop is for the lane of its number, and the first also for a library's own threads. */
extern struct traffic {
    struct lane lanes[MAX_CYCLE_LENGTH];
    struct stop stops[MAX_CYCLE_LENGTH];
    size_t lane_count;
    double first_stops_until; /* until then, a thread also stops at each site that none has come to before */
} traffic;

void traffic_reset(size_t lane_count);
/* NULL for a thread that has none. */
struct lane *traffic_own_lane(void);

void traffic_move_rest(struct lane *lane, uint64_t points, uint64_t locks);
void traffic_lift(struct stop *stop);

/* For the hooks. With `in_python`, the thread has the GIL and may drop it. */
void traffic_pass_point(bool holds_nothing, bool in_python);
void traffic_pass_site(const struct want *want, bool in_python);

#endif
