/* limits.h: every limit on what a run sees, checks or keeps. Whoever reaches one sets its bit, and the
 * scenario then gets an entry in `unchecked`. */
#ifndef GILROY_PROTOCOL_LIMITS_H
#define GILROY_PROTOCOL_LIMITS_H

#include <stdint.h>

/* A row is the limit, the name of its value, the value, what goes unchecked, and why, where %d stands for the
 * value. The last two are NULL where only a description is cut short, and no verdict can depend on it. So are
 * those of LIMIT_HELD_STATES: every long, healthy trial under the callback host reaches it, and the probe
 * can't tell whether anything still points to the thread state that it then lets go. */
#define LIMITS(ROW)                                                                                          \
    ROW(LIMIT_GIL_UNSEEN, MAX_GIL_HIDERS, 0, "deadlocks",                                                    \
        "A sanitizer hides who waits for the GIL, so a deadlock through it shows as a hang.")                \
    ROW(LIMIT_MALLOC_UNSEEN, MAX_MALLOC_REPLACERS, 0, "malloc",                                              \
        "A sanitizer has replaced malloc, so gilroy can neither fail nor check malloc's blocks.")            \
    ROW(LIMIT_OUTPUTS_DROPPED, MAX_OUTPUT_BYTES, 1 << 30, "outputs",                                         \
        "A trial gave more distinct outputs than gilroy keeps, and the rest were not compared.")             \
    ROW(LIMIT_LOG_FULL, LOG_CAPACITY, 8 << 20, "findings",                                                   \
        "A trial recorded more than gilroy keeps, so there may be further findings.")                        \
    ROW(LIMIT_WATCHED_CHILDREN, MAX_WATCHED_CHILDREN, 128, "children",                                       \
        "A trial had more than %d Python children at once, and the rest were not watched for deadlocks.")    \
    ROW(LIMIT_KEPT_CHILDREN, MAX_KEPT_CHILDREN, 16, "children",                                              \
        "More than %d children of one trial went wrong, and the rest were not examined.")                    \
    ROW(LIMIT_FINDINGS, MAX_FINDINGS, 300, "findings",                                                       \
        "After %d findings, further minor ones were not kept.")                                              \
    ROW(LIMIT_TEST_FAILURES, MAX_TEST_FAILURES, 200, "tests",                                                \
        "More than %d tests failed in one trial, and the rest are not among the findings.")                  \
    ROW(LIMIT_LATE_REFERENCES, MAX_LATE_REFERENCES, 8, "outputs",                                            \
        "The time ran out before every case had been run in a fresh process.")                               \
    ROW(LIMIT_SOURCES, MAX_SOURCES, 200, "replay",                                                           \
        "The workload read more than %d files beside it, and findings have no copy of the rest.")            \
    ROW(LIMIT_COPIED_BYTES, MAX_COPIED_BYTES, 16 << 20, "replay",                                            \
        "A finding has no copy of a file that is unreadable or larger than %d bytes.")                       \
    ROW(LIMIT_NOTES, MAX_NOTES, 20, "notes", "After %d notes, further ones were not kept.")                  \
    ROW(LIMIT_VARIANTS, MAX_VARIANTS, 24, "outputs",                                                         \
        "An output had more than %d distinct values for one case, and the rest were not compared.")          \
    ROW(LIMIT_SEEN, MAX_SEEN, 1024, "findings",                                                              \
        "A trial went wrong in more distinct places than gilroy keeps, so there may be further findings.")   \
    ROW(LIMIT_SLOTS, MAX_SLOTS, 1024, "deadlocks",                                                           \
        "A process had more than %d threads at once, and the rest were not watched for deadlocks.")          \
    ROW(LIMIT_READ_LOCKS, MAX_READ_LOCKS, 4, "deadlocks",                                                    \
        "A thread held more than %d read locks at once, so a deadlock through the rest may show as a hang.") \
    ROW(LIMIT_MODULES, MAX_MODULES, 4096, "culprits",                                                        \
        "A process loaded more libraries than gilroy keeps, so a culprit in the rest may be missed.")        \
    ROW(LIMIT_LIBRARY_PATH, MAX_LIBRARY_PATH, 1024, "the GIL",                                               \
        "A library has a path of %d bytes or more, so its calls of the C API were not checked.")             \
    ROW(LIMIT_CHILD_UNWATCHED, MAX_UNWATCHED_CHILDREN, 0, "children",                                        \
        "A child of a trial could not open a file for its records, and was not watched.")                    \
    ROW(LIMIT_HELPER_REFUSED, MAX_REFUSED_HELPERS, 0, "threads",                                             \
        "The system refused to start a churn or OOM thread, so a trial ran with fewer than it asked for.")   \
    ROW(LIMIT_WATCHED_CALLS, MAX_WATCHED_CALLS, 64, "culprits",                                              \
        "More than %d calls through pointers led to violations, so a culprit may be misnamed.")              \
    ROW(LIMIT_FENCES, MAX_FENCES, 1 << 18, "memory errors",                                                  \
        "A trial allocated more than gilroy has room to fence, so memory errors may be missed.")             \
    ROW(LIMIT_LIVE_FENCES, MAX_LIVE_FENCES, 12000, "memory errors",                                          \
        "A trial had more than %d blocks in use at once, and the rest were not checked for memory errors.")  \
    ROW(LIMIT_FENCED_SIZE, MAX_FENCED_SIZE, 64 << 20, "memory errors",                                       \
        "A block of over %d bytes, or aligned to more than a page, was not checked for memory errors.")      \
    ROW(LIMIT_GROWTH_SECONDS, MAX_GROWTH_SECONDS, 4, "leaks",                                                \
        "The steps were too slow to show within %d seconds whether memory grows, so leaks may be missed.")   \
    ROW(LIMIT_RANDOM_FAULTS, MAX_RANDOM_FAULTS, 400, "failed allocations",                                   \
        "A trial reached %d random allocation failures, and was given no more.")                             \
    ROW(LIMIT_RECORDED_FAULTS, MAX_RECORDED_FAULTS, MAX_RANDOM_FAULTS, "culprits",                           \
        "Only the first %d failures of a trial were recorded, so a finding may blame the wrong one.")        \
    ROW(LIMIT_REAL_FAULTS, MAX_REAL_FAULTS, 16, "culprits",                                                  \
        "More than %d allocations of one process really failed, and the rest were not recorded.")            \
    ROW(LIMIT_TRACED_ALLOCATIONS, MAX_TRACED_ALLOCATIONS, 200000, "failed allocations",                      \
        "A trial made more than %d allocations, and the rest were not among those to be failed.")            \
    ROW(LIMIT_SITES, MAX_SITES, 2048, "failed allocations",                                                  \
        "A trial allocated from more than %d call sites, and the rest were not among those to be failed.")   \
    ROW(LIMIT_SIZED_BLOCKS, MAX_SIZED_BLOCKS, 1 << 14, "failed allocations",                                 \
        "A trial had more mappings or device blocks than gilroy keeps, and its budget left out the rest.")   \
    ROW(LIMIT_POISONED_BYTES, MAX_POISONED_BYTES, 16 << 20, "unwritten memory",                              \
        "Only the first %d bytes of a block were poisoned, so an unwritten part after them may be missed.")  \
    ROW(LIMIT_DEVICE_HOOKS, MAX_DEVICE_HOOKS, 40, "failed allocations",                                      \
        "The CUDA driver gave out more than %d functions, and no call of the rest was made to fail.")        \
    ROW(LIMIT_TIME, MAX_OVERTIME, 0, NULL, NULL)                                                             \
    ROW(LIMIT_FRAMES, MAX_FRAMES, 64, NULL, NULL)                                                            \
    ROW(LIMIT_PYTHON_STACK, MAX_PYTHON_STACK, 6144, NULL, NULL)                                              \
    ROW(LIMIT_TEST_NAME, MAX_TEST_NAME, 500, NULL, NULL)                                                     \
    ROW(LIMIT_TRACEBACK_FRAMES, MAX_TRACEBACK_FRAMES, 24, NULL, NULL)                                        \
    ROW(LIMIT_EXCEPTION_TEXT, MAX_EXCEPTION_TEXT, 8192, NULL, NULL)                                          \
    ROW(LIMIT_CAPTURED_BYTES, MAX_CAPTURED_BYTES, 2048, NULL, NULL)                                          \
    ROW(LIMIT_DUMP_SECONDS, MAX_DUMP_SECONDS, 1, NULL, NULL)                                                 \
    ROW(LIMIT_BLOCK_FRAMES, MAX_BLOCK_FRAMES, 10, NULL, NULL)                                                \
    ROW(LIMIT_NESTED_RELEASES, MAX_NESTED_RELEASES, 8, NULL, NULL)                                           \
    ROW(LIMIT_FOLLOWINGS, MAX_FOLLOWINGS, 64, NULL, NULL)                                                    \
    ROW(LIMIT_FOLLOWED_INSTRUCTIONS, MAX_FOLLOWED_INSTRUCTIONS, 4000, NULL, NULL)                            \
    ROW(LIMIT_HELD_STATES, MAX_HELD_STATES, 16, NULL, NULL)                                                  \
    ROW(LIMIT_ALIASES, MAX_ALIASES, 64, NULL, NULL)                                                          \
    ROW(LIMIT_PLACES, MAX_PLACES, 40, NULL, NULL)                                                            \
    ROW(LIMIT_LISTED_THREADS, MAX_LISTED_THREADS, 48, NULL, NULL)                                            \
    ROW(LIMIT_KEPT_OUTPUT, MAX_KEPT_OUTPUT, 6000, NULL, NULL)

#define LIMIT_NAME(limit, name, value, what, words) limit,
#define LIMIT_VALUE(limit, name, value, what, words) name = (value),
enum limit { LIMITS(LIMIT_NAME) LIMIT_COUNT };
enum { LIMITS(LIMIT_VALUE) };

#define LIMIT_BIT(limit) (UINT64_C(1) << (limit))
_Static_assert(LIMIT_COUNT <= 64, "the limits that were reached are the bits of one word");

#endif
