/* settings.h: the choices that a scenario makes and the probe carries out. */
#ifndef GILROY_PROTOCOL_SETTINGS_H
#define GILROY_PROTOCOL_SETTINGS_H

#include <stdint.h>

#include "protocol/limits.h"

enum host { HOST_NATIVE, HOST_CALLBACK, HOST_PYTHON, HOST_COUNT };
enum schedule {
    SCHEDULE_MIXED,
    SCHEDULE_PLAIN,
    SCHEDULE_DELAYS,
    SCHEDULE_SERIAL,
    SCHEDULE_BLIND,
    SCHEDULE_RACES,
    SCHEDULE_COUNT
};
enum { MIXED_SCHEDULES = 3 }; /* that take turns: plain, delays and serial */
enum allocator { ALLOCATOR_MALLOC, ALLOCATOR_PYTHON, ALLOCATOR_DEVICE, ALLOCATOR_COUNT };
enum fault_mode { FAULT_NONE, FAULT_SWEEP, FAULT_NTH, FAULT_RANDOM, FAULT_BUDGET, FAULT_MODE_COUNT };
/* Which step a sweep or an Nth failure strikes: the first call, or one after a warm-up. */
enum fault_phase { PHASE_BOTH, PHASE_FIRST, PHASE_WARM, PHASE_COUNT };

#define BURST_FOREVER UINT32_MAX

/* A scenario's `oom`. The comments give its keys. */
struct fault_settings {
    enum fault_mode mode;     /* mode; FAULT_NONE without `oom`, sweep where it is left out */
    enum allocator allocator; /* allocator */
    enum fault_phase phase;   /* phase: both | first | warm */
    uint32_t burst;           /* burst: failures in a row, or "forever"; 0 where left out */
    uint32_t every;           /* every: true sweeps each allocation, not just each call site */
    uint32_t has_min_size;
    uint64_t min_size;  /* min_size */
    uint64_t max_size;  /* max_size; 0 for none */
    uint64_t nth;       /* nth, from 1; 0 where left out: the trial's number picks it */
    uint64_t site;      /* site: 16 hex digits that name a call site, within which `nth` counts; or 0 */
    uint64_t budget;    /* budget, in bytes */
    double probability; /* probability; 0.01 where left out */
    /* library: part of the file name of a module on the allocation's stack */
    char library[MAX_LIBRARY_NAME + 1];
};

#endif
