/* limits.h: every limit on what gilroy sees, takes or shows, in three groups. docs/unchecked.md describes
 * each to users, and test_limits.py holds that page and the tests against this file. */
#ifndef GILROY_PROTOCOL_LIMITS_H
#define GILROY_PROTOCOL_LIMITS_H

#include <stdint.h>

/* 1. Limits that leave something unchecked. Whoever reaches one sets its bit, and the scenario then gets an
 * entry in `unchecked`. A row is the limit, the name of its value, the value, what goes unchecked, and why,
 * where %d stands for the value. LIMIT_TIME has no words, since plan/pace.c says what did not fit. */
#define LIMITS(ROW)                                                                                          \
    ROW(LIMIT_GIL_UNSEEN, MAX_GIL_HIDERS, 0, "deadlocks",                                                    \
        "A sanitizer or a new Python hides who waits for the GIL, so a deadlock on it shows as a hang.")     \
    ROW(LIMIT_GUARD_REPLACED, MAX_GUARD_REPLACERS, 0, "the GIL",                                             \
        "Something replaced Python's allocator, and with it the guard, so violations may be missed.")        \
    ROW(LIMIT_RECORDS_LOST, MAX_LOST_RECORDS, 0, "findings",                                                 \
        "Some of a trial's records were removed or written over, so there may be further findings.")         \
    ROW(LIMIT_MALLOC_UNSEEN, MAX_MALLOC_REPLACERS, 0, "malloc",                                              \
        "A sanitizer has replaced malloc, so gilroy can neither fail nor check malloc's blocks.")            \
    ROW(LIMIT_OUTPUTS_DROPPED, MAX_OUTPUT_BYTES, 1 << 30, "outputs",                                         \
        "A trial gave more distinct outputs than gilroy keeps, and the rest were not compared.")             \
    ROW(LIMIT_LOG_FULL, LOG_CAPACITY, 8 << 20, "findings",                                                   \
        "A trial recorded more than gilroy keeps, so there may be further findings.")                        \
    ROW(LIMIT_WATCHED_CHILDREN, MAX_WATCHED_CHILDREN, 128, "children",                                       \
        "A trial had more than %d Python children at once, and the rest were not watched for deadlocks.")    \
    ROW(LIMIT_FINDINGS, MAX_FINDINGS, 300, "findings",                                                       \
        "After %d findings, further minor ones were not kept.")                                              \
    ROW(LIMIT_LATE_REFERENCES, MAX_LATE_REFERENCES, 8, "outputs",                                            \
        "The time ran out before every case had been run in a fresh process.")                               \
    ROW(LIMIT_SOURCES, MAX_SOURCES, 200, "replay",                                                           \
        "The workload read more than %d files beside it, and findings have no copy of the rest.")            \
    ROW(LIMIT_COPIED_BYTES, MAX_COPIED_BYTES, 16 << 20, "replay",                                            \
        "A finding has no copy of a file that is unreadable or larger than %d bytes.")                       \
    ROW(LIMIT_VARIANTS, MAX_VARIANTS, 10000, "outputs",                                                      \
        "A trial's outputs changed more than %d times, and after that only outliers were compared.")         \
    ROW(LIMIT_VARIANT_BYTES, MAX_VARIANT_BYTES, 256 << 20, "outputs",                                        \
        "A trial's changing outputs filled the room for them, and after that only outliers were compared.")  \
    ROW(LIMIT_VALUE_HASHES, MAX_VALUE_HASHES, 1 << 17, "outputs",                                            \
        "A trial gave more outputs and values than gilroy tells apart, and the rest were not compared.")     \
    ROW(LIMIT_LEAVES, MAX_LEAVES, 2048, "outputs",                                                           \
        "A nested result had more than %d leaves, and the rest were not compared.")                          \
    ROW(LIMIT_SEEN, MAX_SEEN, 8192, "findings",                                                              \
        "A trial went wrong in more distinct places than gilroy keeps, so there may be further findings.")   \
    ROW(LIMIT_SLOTS, MAX_SLOTS, 1024, "deadlocks",                                                           \
        "A process had more than %d threads at once, and the rest were not watched for deadlocks.")          \
    ROW(LIMIT_READ_LOCKS, MAX_READ_LOCKS, 32, "deadlocks",                                                   \
        "A thread held more than %d read locks at once, so a deadlock through the rest may show as a hang.") \
    ROW(LIMIT_HELD_LOCKS, MAX_HELD_LOCKS, 4096, "deadlocks",                                                 \
        "More Python locks were held at once than gilroy keeps, so a deadlock on the rest may be missed.")   \
    ROW(LIMIT_HELD_STATES, MAX_HELD_STATES, 16, "thread states",                                             \
        "A thread that had freed over %d thread states used one not its own, which may have been freed.")    \
    ROW(LIMIT_MODULES, MAX_MODULES, 4096, "culprits",                                                        \
        "A process loaded more libraries than gilroy keeps, so a culprit in the rest may be missed.")        \
    ROW(LIMIT_LIBRARY_PATH, MAX_LIBRARY_PATH, 1024, "the GIL",                                               \
        "A library has a path of %d bytes or more, so its calls of the C API were not checked.")             \
    ROW(LIMIT_CHILD_UNWATCHED, MAX_UNWATCHED_CHILDREN, 0, "children",                                        \
        "A child of a trial could not open a file for its records, and was not watched.")                    \
    ROW(LIMIT_HELPER_REFUSED, MAX_REFUSED_HELPERS, 0, "threads",                                             \
        "The system refused to start a churn or OOM thread, so a trial ran with fewer than it asked for.")   \
    ROW(LIMIT_BLIND_REFUSED, MAX_REFUSED_TIMERS, 0, "blind delays",                                          \
        "The program uses SIGURG, or the system has no fit timer, so some threads ran without them.")        \
    ROW(LIMIT_SHARED_LOOP, MAX_SHARED_LOOPS, 0, "threads",                                                   \
        "The steps took turns on the event loop of an asynchronous setup, so races between them may be "     \
        "missed.")                                                                                           \
    ROW(LIMIT_WATCHED_CALLS, MAX_WATCHED_CALLS, 64, "culprits",                                              \
        "More than %d calls through pointers led to violations, so a culprit may be misnamed.")              \
    ROW(LIMIT_FENCED_GIB, MAX_FENCED_GIB, 16, "memory errors",                                               \
        "The %d GiB that gilroy fences had no room for a block, so memory errors may be missed.")            \
    ROW(LIMIT_STEP_FENCES, MAX_STEP_FENCES, 1 << 18, "memory errors",                                        \
        "The plan checked only the first %d blocks of a step. `memory_checks: true` checks them all.")       \
    ROW(LIMIT_LIVE_FENCES, MAX_LIVE_FENCES, 12000, "memory errors",                                          \
        "A trial had more than %d blocks in use at once, and the rest were not checked for memory errors.")  \
    ROW(LIMIT_FENCED_SIZE, MAX_FENCED_SIZE, 64 << 20, "memory errors",                                       \
        "A block of over %d bytes, or aligned to more than a page, was not checked for memory errors.")      \
    ROW(LIMIT_OBJECTS_UNFENCED, MAX_UNFENCEABLE_HEAPS, 0, "memory errors",                                   \
        "A free-threaded build's objects can't be fenced, so the use of a freed one may be missed.")         \
    ROW(LIMIT_GROWTH_SECONDS, MAX_GROWTH_SECONDS, 4, "leaks",                                                \
        "The steps were too slow to show within %d seconds whether memory grows, so leaks may be missed.")   \
    ROW(LIMIT_MALLOC_UNMEASURED, MAX_UNMEASURED_HEAPS, 0, "leaks",                                           \
        "The malloc in use does not tell how much it has given out, so a small leak may be missed.")         \
    ROW(LIMIT_NATIVE_HOLDERS, MAX_NATIVE_HOLDERS, 0, "leaks",                                                \
        "A reference count fell with each step, which may be a fault or a native container being emptied.")  \
    ROW(LIMIT_TIMED_SECONDS, MAX_TIMED_SECONDS, 10, "step time",                                             \
        "The steps did not get through their cases twice within %d seconds, so they were not timed.")        \
    ROW(LIMIT_AGAINST_REPLAYS, MAX_AGAINST_REPLAYS, 10, "findings",                                          \
        "More than %d findings showed in one environment alone, and the rest were not replayed in the "      \
        "other.")                                                                                            \
    ROW(LIMIT_TRACED_ALLOCATIONS, MAX_TRACED_ALLOCATIONS, 200000, "failed allocations",                      \
        "A trial made more than %d allocations, and the rest were not among those to be failed.")            \
    ROW(LIMIT_SITES, MAX_SITES, 8192, "failed allocations",                                                  \
        "A trial allocated from more than %d call sites, and the rest were not among those to be failed.")   \
    ROW(LIMIT_SIZED_BLOCKS, MAX_SIZED_BLOCKS, 1 << 14, "failed allocations",                                 \
        "A trial had more mappings or device blocks than gilroy keeps, and its budget left out the rest.")   \
    ROW(LIMIT_POISONED_BYTES, MAX_POISONED_BYTES, 16 << 20, "unwritten memory",                              \
        "Only the first %d bytes of a block were poisoned, so an unwritten part after them may be missed.")  \
    ROW(LIMIT_DEVICE_HOOKS, MAX_DEVICE_HOOKS, 64, "failed allocations",                                      \
        "The CUDA driver gave out more than %d functions, and no call of the rest was made to fail.")        \
    ROW(LIMIT_NO_SURVEY, MAX_REFUSED_SURVEYS, 0, "races",                                                    \
        "Writes can be followed only on x86-64, and where pages can be protected, so no race was named.")    \
    ROW(LIMIT_SURVEY_SECONDS, MAX_SURVEY_SECONDS, 3, "races",                                                \
        "Following a step's writes took over %d seconds, and its later ones were not tried for races.")      \
    ROW(LIMIT_SURVEYED_WRITES, MAX_SURVEYED_WRITES, 4096, "races",                                           \
        "Over %d instructions wrote to memory that steps share, and the rest were not tried for races.")     \
    ROW(LIMIT_HOLD_PASSES, MAX_HOLD_PASSES, 50000, "races",                                                  \
        "An instruction ran %d times before it wrote to shared memory, and was not tried for races.")        \
    ROW(LIMIT_RACE_SEARCH_SECONDS, MAX_RACE_SEARCH_SECONDS, 10, "culprits",                                  \
        "After %d seconds, gilroy gave up looking for the race behind a finding.")                           \
    ROW(LIMIT_LEDGER_BLOCKS, MAX_LEDGER_BLOCKS, 1 << 22, "leaks",                                            \
        "A process had over %d blocks in use, and gilroy did not follow the rest.")                          \
    ROW(LIMIT_CENSUS_OBJECTS, MAX_CENSUS_OBJECTS, 1 << 21, "leaks",                                          \
        "A process had over %d objects, and the reference counts of the rest were not watched.")             \
    ROW(LIMIT_ORIGINS, MAX_ORIGINS, 1 << 16, "culprits",                                                     \
        "Blocks came from more places than gilroy can list, so one that leaks or is unwritten may be "       \
        "missed.")                                                                                           \
    ROW(LIMIT_LEAKS, MAX_LEAKS, 64, "leaks",                                                                 \
        "Over %d things grew with each step, and the rest are not listed.")                                  \
    ROW(LIMIT_BALANCE_SECONDS, MAX_BALANCE_SECONDS, 8, "culprits",                                           \
        "Within %d seconds, no native call was found that leaves a count unbalanced.")                       \
    ROW(LIMIT_FILLED_BYTES, MAX_FILLED_BYTES, 256 << 20, "unwritten memory",                                 \
        "Only the first %d bytes of a block were filled, so a read of the rest may be missed.")              \
    ROW(LIMIT_NESTED_LOCKS, MAX_NESTED_LOCKS, 16, "lock order",                                              \
        "A thread held more than %d locks at once, and the order of the rest was not followed.")             \
    ROW(LIMIT_LOCK_EDGES, MAX_LOCK_EDGES, 8192, "lock order",                                                \
        "The steps took locks in more than %d distinct ways, and the order of the rest was not followed.")   \
    ROW(LIMIT_LOCK_CYCLES, MAX_LOCK_CYCLES, 256, "lock order",                                               \
        "Locks were taken in too many orders to search, or in over %d cycles, and the rest were not tried.") \
    ROW(LIMIT_CYCLE_LENGTH, MAX_CYCLE_LENGTH, 4, "lock order",                                               \
        "Over %d locks were each taken while the last was held, and so long a cycle was not looked for.")    \
    ROW(LIMIT_FIRST_STOP_SECONDS, MAX_FIRST_STOP_SECONDS, 3, "lock order",                                   \
        "First calls took over %d seconds, and no thread was held at the locks that they took after that.")  \
    ROW(LIMIT_OWN_SIGINT, MAX_OWN_SIGINT_HANDLERS, 0, "signals",                                             \
        "Python code has a SIGINT handler of its own, so no KeyboardInterrupt was raised or looked for.")    \
    ROW(LIMIT_UNKNOWN_PYTHON, MAX_UNKNOWN_PYTHONS, 0, "children",                                            \
        "A process had a Python that lacks functions which gilroy needs, and was not watched.")              \
    ROW(LIMIT_DIRECT_CALLS, MAX_UNPATCHED_HOSTS, 0, "the GIL",                                               \
        "A program links Python statically, and its own calls are checked only where they allocate.")        \
    ROW(LIMIT_SERVER_AUDIT, MAX_SERVER_AUDIT_SECONDS, 120, "leaks",                                          \
        "Requests left memory behind, and the audit of that broke off or took over %d seconds.")             \
    ROW(LIMIT_DEVICE_UNFILLED, MAX_UNFILLED_DEVICE_BLOCKS, 0, "unwritten memory",                            \
        "Some device memory could not be filled, as that of cuMemCreate can't, so a read of it may be "      \
        "missed.")                                                                                           \
    ROW(LIMIT_TIME, MAX_OVERTIME, 0, NULL, NULL)

#define LIMIT_NAME(limit, name, value, what, words) limit,
#define LIMIT_VALUE(limit, name, value, what, words) name = (value),
enum limit { LIMITS(LIMIT_NAME) LIMIT_COUNT };
enum { LIMITS(LIMIT_VALUE) };

#define LIMIT_BIT(limit) (UINT64_C(1) << (limit))
_Static_assert(LIMIT_COUNT <= 64, "the limits that were reached are the bits of one word");

/* Those of `gilroy inspect`, in the same form. No trial reaches them, so they need no bit. */
#define INSPECTION_LIMITS(ROW)                                                                               \
    ROW(LIMIT_INSPECTED_THREADS, MAX_INSPECTED_THREADS, 1024, "deadlocks",                                   \
        "The process has more than %d threads, and the rest were not inspected.")                            \
    ROW(LIMIT_WALKED_STATES, MAX_WALKED_STATES, 4096, "stacks",                                              \
        "Python has more than %d thread states, and the frames of the rest were not read.")                  \
    ROW(LIMIT_WALKED_FRAMES, MAX_WALKED_FRAMES, 1024, "stacks",                                              \
        "A stack is more than %d frames deep, and a lock that was taken further out may be missed.")
enum inspection_limit { INSPECTION_LIMITS(LIMIT_NAME) };
enum { INSPECTION_LIMITS(LIMIT_VALUE) };

/* 2. Limits past which input is refused. */
enum {
    MAX_DOCUMENT_BYTES = 1 << 20,
    MAX_DOCUMENT_DEPTH = 32,
    MAX_DOCUMENT_VALUES = 100000,
    MAX_DOCUMENT_TEXT = 4 << 20,
    MAX_NUMBER_LENGTH = 100,
    MAX_DAYS = 366,
    MAX_READY_SECONDS = 300,
    MAX_CASES = 1024,
    MAX_ROLE_THREADS = 256,
    MAX_LIBRARY_NAME = 127,
    MAX_JOBS = 256,
    MAX_BISECT_JOBS = 1024,
    MAX_SHARDS = 100000,
    MAX_QUERY_SECONDS = 120,
    MAX_INPUT_BYTES = 256 << 20,
    MAX_KNOWN_BYTES = 1 << 20,
    MAX_JSON_BYTES = 256 << 20,
    MAX_FOLDER_DEPTH = 32,
    MAX_DIMENSIONS = 32,
    MAX_OUTPUT_NAME = 200,
    MAX_ATTRIBUTES = 1024,
    MAX_FIELDS = 16384,
    MAX_FIELD_DEPTH = 16,
    MAX_FIELD_DIMENSIONS = 8,
    MAX_NPY_HEADER = 1 << 20,
    MAX_PNG_BYTES = 1 << 30,
    MAX_PICTURE_SIDE = 1000000,
    MAX_PICTURE_PIXELS = 1 << 26,
};
/* Too large for an enum. */
#define MAX_REPEATS INT64_C(1000000000000)
#define MAX_COUNT (INT64_C(1) << 46)
#define MAX_ITEM_BYTES (UINT64_C(1) << 40)
#define MAX_NPY_BYTES (UINT64_C(16) << 30)

/* 3. Limits that only shorten a description. */
enum {
    /* What the probe records. */
    MAX_FRAMES = 64,
    MAX_PYTHON_STACK = 6144,
    MAX_TEST_NAME = 500,
    MAX_TRACEBACK_FRAMES = 24,
    MAX_EXCEPTION_TEXT = 8192,
    MAX_CAPTURED_BYTES = 2048,
    MAX_DUMP_SECONDS = 1,
    MAX_BLOCK_FRAMES = 10,
    MAX_FENCES = 1 << 18,
    MAX_RECORDED_FAULTS = 400,
    MAX_NESTED_RELEASES = 8,
    MAX_FOLLOWINGS = 64,
    MAX_FOLLOWED_INSTRUCTIONS = 4000,
    MAX_THREAD_NAME = 15, /* the kernel's */
    MAX_PYTHON_PLACES = 1 << 17,
    MAX_COPIED_BUFFERS = 256 << 20,
    MAX_NAMED_PARTS = 1 << 17,
    MAX_KEPT_PYTHON_STACK = 512,

    /* What an inspection reads. */
    MAX_READ_NAME = 500,
    MAX_CODE_TABLE = 256 << 10,
    MAX_SEARCHED_STACK = 64 << 10,

    /* What a result stores. */
    MAX_DIFFERENCES = 24,
    MAX_MARGINS = 100,
    MAX_ALIASES = 64,
    MAX_PLACES = 40,
    MAX_LISTED_THREADS = 48,
    MAX_LISTED_WAITS = 8,
    MAX_LISTED_OUTPUTS = 12,
    MAX_KEPT_OUTPUT = 6000,
    MAX_MESSAGE_LINES = 8,
    MAX_TEST_MESSAGE = 500, /* these two are also in the pytest plugin */
    MAX_TEST_REPORT = 32 << 10,
    MAX_TITLE_MESSAGE = 200,
    MAX_CXX_MESSAGE = 300,
    MAX_ORDER_LENGTH = 2 * MAX_CASES,
    MAX_CASE_LABEL = 120,
    MAX_FILE_NAME = 80,
    MAX_SHOWN_CHARACTERS = 40,
    MAX_SHOWN_BYTES = 16,
    MAX_UNCHECKED_ALIKE = 20,
    MAX_NAMED_SHARDS = 10,
    MAX_REPLAY_DIFFERENCES = 12,
    MAX_REPLAY_OTHERS = 3,
    MAX_SUSPECTS = 3,
    MAX_BISECT_LINES = 12,
    MAX_COMMAND_ERRORS = 4096,
    MAX_ERROR_MESSAGE = 1023,

    /* What the terminal and the reports show. */
    MAX_IN_FULL = 5,
    MAX_ONE_LINERS = 8,
    MAX_SHOWN_MARGINS = 3,
    MAX_ONE_LINER_WIDTH = 120,
    MAX_TERMINAL_EVIDENCE = 12,
    MAX_TERMINAL_OUTPUT = 5,
    MAX_TERMINAL_FRAMES = 10,
    MAX_OUTPUT_WIDTH = 200,
    MAX_FUNCTION_NAME = 120,
    MAX_SHOWN_PLACES = 4,
    MAX_PAGE_PICTURES = 16 << 20,
    /* GitHub takes 64 KiB in an issue, and drops a job summary of more than 1 MiB. */
    MAX_MARKDOWN_FILE = 24 << 10,
    MAX_MARKDOWN_FILES = 6,
    MAX_MARKDOWN_DEPTH = 6,
    MAX_MARKDOWN_OUTPUT = 40,
    MAX_MARKDOWN_VERSIONS = 12,
    MAX_MARKDOWN_ROWS = 10,
    MAX_MARKDOWN_BYTES = 700 << 10,
};

#endif
