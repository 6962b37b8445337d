/* shelf.h: the processes that are kept after a slow setup, for any job of their subject. All of it but
 * shelf_put_back needs the subject's lock. */
#ifndef GILROY_PROCESS_SHELF_H
#define GILROY_PROCESS_SHELF_H

#include "plan/sharing.h"
#include "process/launch.h"

struct kept {
    struct launch launch;
    struct setup_given given;
    bool exclusive; /* it holds what another process's setup may need */
    bool running, spent;
    int taken;              /* by a job, which may still be reading its last trial's outputs */
    struct lineage lineage; /* of its next trial */
    double seconds_left;    /* for a warm one, as is the next */
    uint64_t most_bytes;
};

/* Zeroed to begin with. */
LIST_TYPE(shelf, struct kept *);
/* Ends the processes. */
void shelf_free(struct shelf *shelf);

/* One that suits the trial, or NULL. Those that are spent are ended first. */
struct kept *shelf_take(struct shelf *shelf, const struct trial *trial);
/* A zeroed entry, taken. It replaces those at rest that have the trial's sort of allocator. */
struct kept *shelf_add(struct shelf *shelf, const struct trial *trial);
/* Sets it to NULL, which it may already be. */
void shelf_put_back(struct kept **kept);
/* Before another setup runs: ends the exclusive ones that are between trials. Their folders stay. */
void shelf_make_way(struct shelf *shelf);

#endif
