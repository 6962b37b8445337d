/* limits.h: every limit on what a run sees, checks or keeps. Whoever reaches one sets its bit, and the
 * scenario then gets its words as a note. */
#ifndef GILROY_PROTOCOL_LIMITS_H
#define GILROY_PROTOCOL_LIMITS_H

#include <stdint.h>

/* A row is the limit, the name of its value, the value, and the words, where %d stands for the value.
 * The words are NULL where only a description is cut short, and no verdict can depend on it. */
#define LIMITS(ROW)                                                                                          \
    ROW(LIMIT_GIL_UNSEEN, MAX_GIL_HIDERS, 0,                                                                 \
        "A sanitizer hides who waits for the GIL, so a deadlock through it shows as a hang.")                \
    ROW(LIMIT_MALLOC_UNSEEN, MAX_MALLOC_REPLACERS, 0,                                                        \
        "A sanitizer has replaced malloc, so gilroy can neither fail nor check malloc's blocks.")            \
    ROW(LIMIT_OUTPUTS_DROPPED, MAX_OUTPUT_BYTES, 1 << 30,                                                    \
        "A trial gave more distinct outputs than gilroy keeps, and the rest were not compared.")             \
    ROW(LIMIT_LOG_FULL, LOG_CAPACITY, 8 << 20,                                                               \
        "A trial recorded more than gilroy keeps, so there may be further findings.")                        \
    ROW(LIMIT_WATCHED_CHILDREN, MAX_WATCHED_CHILDREN, 128,                                                   \
        "A trial had more than %d Python children at once, and the rest were not watched for deadlocks.")    \
    ROW(LIMIT_KEPT_CHILDREN, MAX_KEPT_CHILDREN, 16,                                                          \
        "More than %d children of one trial went wrong, and the rest were not examined.")                    \
    ROW(LIMIT_FINDINGS, MAX_FINDINGS, 300, "After %d findings, further minor ones were not kept.")           \
    ROW(LIMIT_TEST_FAILURES, MAX_TEST_FAILURES, 200,                                                         \
        "More than %d tests failed in one trial, and the rest are not among the findings.")                  \
    ROW(LIMIT_LATE_REFERENCES, MAX_LATE_REFERENCES, 8,                                                       \
        "The time ran out before every case had been run in a fresh process.")                               \
    ROW(LIMIT_SOURCES, MAX_SOURCES, 200,                                                                     \
        "The workload read more than %d files beside it, and findings have no copy of the rest.")            \
    ROW(LIMIT_COPIED_BYTES, MAX_COPIED_BYTES, 16 << 20,                                                      \
        "A finding has no copy of a file that is unreadable or larger than %d bytes.")                       \
    ROW(LIMIT_NOTES, MAX_NOTES, 20, "After %d notes, further ones were not kept.")                           \
    ROW(LIMIT_ALIASES, MAX_ALIASES, 64, NULL)                                                                \
    ROW(LIMIT_PLACES, MAX_PLACES, 40, NULL)                                                                  \
    ROW(LIMIT_LISTED_THREADS, MAX_LISTED_THREADS, 48, NULL)                                                  \
    ROW(LIMIT_KEPT_OUTPUT, MAX_KEPT_OUTPUT, 6000, NULL)

#define LIMIT_NAME(limit, name, value, words) limit,
#define LIMIT_VALUE(limit, name, value, words) name = (value),
enum limit { LIMITS(LIMIT_NAME) LIMIT_COUNT };
enum { LIMITS(LIMIT_VALUE) };

#define LIMIT_BIT(limit) (UINT64_C(1) << (limit))
_Static_assert(LIMIT_COUNT <= 64, "the limits that were reached are the bits of one word");

#endif
