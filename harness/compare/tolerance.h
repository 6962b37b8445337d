/* tolerance.h: how far an output may be from its reference, and how near to that it came. Pure. */
#ifndef GILROY_COMPARE_TOLERANCE_H
#define GILROY_COMPARE_TOLERANCE_H

#include <stdbool.h>

struct tolerance {
    /* Value by value. A negative member takes the default for the data type. */
    double atol; /* a value differs when |actual - expected| > atol + rtol * |expected| */
    double rtol;
    double share;  /* the share of all values that may differ */
    double window; /* the share that may differ within any one small window */
    /* Measures of the whole (see measure.h), each asked for where it is above 0. They take the place of the
     * four above, unless one of those is set too. */
    double cosine; /* the least similarity of each vector */
    double top_k;  /* how many of each row's highest scores must keep their order */
    double psnr;   /* the least for each picture, in decibels */
};

#define TOLERANCE_DEFAULT ((struct tolerance){.atol = -1, .rtol = -1, .share = -1, .window = -1})
#define TOLERANCE_EXACT ((struct tolerance){.atol = 0})

static inline bool tolerance_bounds_values(struct tolerance tolerance)
{
    return tolerance.atol >= 0 || tolerance.rtol >= 0 || tolerance.share >= 0 || tolerance.window >= 0;
}

static inline bool tolerance_has_measure(struct tolerance tolerance)
{
    return tolerance.cosine > 0 || tolerance.top_k > 0 || tolerance.psnr > 0;
}

enum measure_id {
    MEASURE_VALUES,
    MEASURE_SHARE,
    MEASURE_WINDOW,
    MEASURE_COSINE,
    MEASURE_TOP_K,
    MEASURE_PSNR
};

/* The limit that a comparison came nearest to, or went past. */
struct nearness {
    enum measure_id measure;
    double used;         /* 0 for no error, 1 at the limit; infinite for a difference that has no size */
    double value, limit; /* in the measure's own unit; negative where there is none to give */
};

#define NEARNESS_OF(share) ((struct nearness){MEASURE_VALUES, share, -1, -1})

static inline struct nearness nearness_worse(struct nearness one, struct nearness other)
{
    return other.used > one.used ? other : one;
}

#endif
