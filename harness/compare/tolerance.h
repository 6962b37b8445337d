/* tolerance.h: how far an output may be from its reference. */
#ifndef GILROY_COMPARE_TOLERANCE_H
#define GILROY_COMPARE_TOLERANCE_H

/* A negative member takes the default for the data type. */
struct tolerance {
    double atol; /* a value differs when |actual - expected| > atol + rtol * |expected| */
    double rtol;
    double share;  /* the share of all values that may differ */
    double window; /* the share that may differ within any one small window */
};

#define TOLERANCE_DEFAULT ((struct tolerance){-1, -1, -1, -1})
#define TOLERANCE_EXACT ((struct tolerance){0, 0, 0, 0})

#endif
