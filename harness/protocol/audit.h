/* audit.h: what a trial is to do that follows each block and count, or fills what nobody has written. */
#ifndef GILROY_PROTOCOL_AUDIT_H
#define GILROY_PROTOCOL_AUDIT_H

#include <stdbool.h>
#include <stdint.h>

enum audit_task {
    AUDIT_NONE,
    AUDIT_SUSPECT,  /* a few passes, to see whether anything grows or falls with each */
    AUDIT_LEAKS,    /* many, in a process that has been followed from its start, to say what and why */
    AUDIT_BORROWED, /* the trial's own steps, making up for each reference that a native call is short of */
    AUDIT_STRAY,    /* the trial's own steps, listing the shared buffers that they change */
};

/* A scenario's `audit`. With the last, each step has a new thread. */
enum audit_mode { AUDIT_MODE_NONE, AUDIT_MODE_STEPS, AUDIT_MODE_THREADS, AUDIT_MODE_COUNT };

struct audit_settings {
    enum audit_task task;
    bool new_threads;
    uint64_t middle_steps; /* for AUDIT_LEAKS: that caches get to fill in; 0 for as many as they may need */
    /* For AUDIT_STRAY: a buffer, from 1, that is put back after each step, and a byte of it to watch. */
    uint64_t buffer, offset;
};

enum fill_area { FILL_NEW, FILL_FREED, FILL_BEYOND, FILL_AREA_COUNT };
enum { FILL_BEYOND_BYTES = 64 };

/* In order: the hash of the place that allocated a block, the block's number there, and a byte of the area.
 */
enum fill_axis { FILL_BY_ORIGIN, FILL_BY_NUMBER, FILL_BY_OFFSET, FILL_AXIS_COUNT };

/* What is not chosen is filled with zeros, so that all trials with fills are alike in everything else. */
struct fill_settings {
    bool on;
    uint8_t byte;
    bool narrowed; /* to `area` and `ranges`; it then records the origins that it fills */
    bool watched;  /* and the first access to the first byte that is chosen */
    enum fill_area area;
    struct fill_range {
        uint64_t first, last;
    } ranges[FILL_AXIS_COUNT];
};

enum resource {
    RESOURCE_MEMORY,
    RESOURCE_REFERENCES,
    RESOURCE_DESCRIPTORS,
    RESOURCE_THREADS,
    RESOURCE_DEVICE,
    RESOURCE_COUNT
};

/* What keeps a leak alive. */
enum holding {
    HOLDING_NOTHING,
    HOLDING_PYTHON,     /* a container that has a path */
    HOLDING_NATIVE,     /* pointers, from what has a path, from a static variable or from older memory */
    HOLDING_UNBALANCED, /* a count that no holder accounts for */
    HOLDING_BOUNDED,    /* a cache with a limit */
    HOLDING_COUNT,
};

/* Growth is measured over this many equal stretches of steps. */
enum { QUARTERS = 4 };

#endif
