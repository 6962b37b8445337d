/* race.h: what a trial of the `races` schedule is to do, and how a write is named between processes. */
#ifndef GILROY_PROTOCOL_RACE_H
#define GILROY_PROTOCOL_RACE_H

#include <stdbool.h>
#include <stdint.h>

enum race_task {
    RACE_TASK_NONE,
    RACE_TASK_SURVEY, /* the first thread alone takes a pass, and its writes to older memory are listed */
    RACE_TASK_APART,  /* the second thread's pass follows the first's */
    RACE_TASK_HOLD,   /* the second thread's pass comes while the first is held at a write */
    RACE_TASK_COUNT,
};

/* What a site's displacement is added to, to give the address that it writes. */
enum race_anchor {
    ANCHOR_OPERAND,  /* the registers of its memory operand */
    ANCHOR_ARGUMENT, /* it calls a function such as memcpy, and this is the first argument */
    ANCHOR_LIBC,     /* it calls one such as rand, and this is a fixed place in the C library */
    ANCHOR_COUNT,
};

/* The bytes that tell a site from what another build has at the same offset. */
enum { RACE_CODE_BYTES = 16 };

/* One instruction of a library. It is also part of a record, so every member is 64 bits wide. */
struct race_site {
    uint64_t module, code; /* hashes of the file's name, and of the bytes there */
    uint64_t offset, length;
    uint64_t anchor, displacement;
    uint64_t with_gil; /* its thread can be held only where the GIL may next change hands */
};

struct race_settings {
    enum race_task task;
    bool warm;      /* the second thread takes a pass before anything else, so that no call is a first */
    bool before;    /* the hold comes just before the write, and not after */
    bool crossed;   /* the second thread is then held at the same write, until the first is done */
    bool at_once;   /* a control: a write with the GIL is held right there, as no real thread could be */
    bool named;     /* record what the memory is, and who else touches it */
    bool ledger;    /* and for that, who allocates each block: it is no static variable */
    uint64_t nth;   /* no earlier write of the site to older memory is held; from 1 */
    double seconds; /* for which a hold may last */
    double longest_sleep; /* of the other thread, after which it is taken to be waiting for this one */
    struct race_site site;
};

#endif
