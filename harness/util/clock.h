/* clock.h: monotonic time, comparable between processes. Safe in hooks and signal handlers. */
#ifndef GILROY_UTIL_CLOCK_H
#define GILROY_UTIL_CLOCK_H

#include <time.h>

static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline struct timespec clock_span(double seconds)
{
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 1e9)};
}

static inline void clock_sleep(double seconds)
{
    struct timespec span = clock_span(seconds);
    nanosleep(&span, NULL);
}

#endif
