/* state.h: the raw evidence that each watched process writes to a mapped file of its own.
 * A trial can damage any of it, so the supervisor checks all that it reads. */
#ifndef GILROY_PROTOCOL_STATE_H
#define GILROY_PROTOCOL_STATE_H

#include <signal.h>
#include <stdint.h>

/* Files in the trial's folder: root-PID-N, child-PID-N, and data-PID-N for an output's values. */
#define ROOT_PREFIX "root-"
#define CHILD_PREFIX "child-"
#define DATA_PREFIX "data-"

/* The kernel's name for churn and OOM threads. */
#define HELPER_NAME "gilroy-helper"

/* Asks a thread to record its stacks and stand still. */
#define DUMP_SIGNAL (SIGRTMAX - 3)

enum {
    MAX_SLOTS = 1024,
    MAX_READ_LOCKS = 4,
    MAX_FRAMES = 64,
    MAX_MODULES = 4096,
    LOG_CAPACITY = 8 << 20,
    MAX_OUTPUT_BYTES = 1 << 30, /* of all the distinct outputs that one process stores */
};

enum stage { STAGE_STARTING, STAGE_LOADING, STAGE_SETUP, STAGE_STEPS, STAGE_SHUTDOWN };
enum thread_role { ROLE_LIBRARY, ROLE_MAIN, ROLE_INFERENCE, ROLE_CHURN, ROLE_OOM, ROLE_COUNT };

/* Waits with no time limit. */
enum wait_kind {
    WAIT_NONE,
    WAIT_GIL,
    WAIT_MUTEX,
    WAIT_READ_LOCK,
    WAIT_WRITE_LOCK,
    WAIT_JOIN,
    WAIT_SEMAPHORE,
    WAIT_CONDITION,
    WAIT_KIND_COUNT,
};

struct thread_slot {
    int32_t tid; /* 0: free */
    uint16_t role, index;
    uint32_t wait;
    uint32_t wait_number; /* differs for each wait */
    uint32_t beats;       /* counts the times that a waiter has looked at a lock's owner */
    int32_t owner;        /* the thread waited for, where known */
    uint32_t borrowing;   /* the probe is taking the GIL for it, after a violation */
    uint32_t dumped;
    uint64_t object;
    uint64_t handle;
    uint64_t read_locks[MAX_READ_LOCKS];
};

enum {
    LIMIT_GIL_UNSEEN = 1,    /* a sanitizer hides who waits for the GIL */
    LIMIT_MALLOC_UNSEEN = 2, /* another library replaced malloc ahead of the probe */
    LIMIT_OUTPUTS_DROPPED = 4,
    LIMIT_LOG_FULL = 8,
};

struct process_header {
    uint32_t magic;
    uint32_t stage;
    uint32_t limits;
    uint32_t case_count;
    int32_t gil_holder;
    uint32_t gil_handoffs;
    uint32_t slot_count; /* the highest in use, plus one */
    uint32_t log_used;
    uint32_t alarm_until; /* the second of the monotonic clock until which an alarm may end any wait */
    uint32_t warmed;      /* a thread has been through every case */
    uint64_t steps;
    uint64_t schedule_hash;
    double steps_began;
};

struct process_state {
    struct process_header header;
    struct thread_slot slots[MAX_SLOTS];
    unsigned char log[LOG_CAPACITY];
};

/* Each comment lists the record's values, and after a semicolon its texts. */
enum record_type {
    RECORD_UNFINISHED,
    RECORD_MODULE,      /* index, module_kind; path */
    RECORD_CASE,        /* number; JSON */
    RECORD_SOURCE,      /* ; the path of a module or data file near the workload */
    RECORD_BROKEN,      /* ; why the workload can't run */
    RECORD_VIOLATION,   /* act, gil_history, top_frame; API name */
    RECORD_RELEASE,     /* the stack that released the GIL, before its thread's next violation or crash */
    RECORD_FREED_STATE, /* the step after which the state was freed; API name */
    RECORD_CRASH,       /* signal, address, crash_flags, gil_history; thread name */
    RECORD_BAD_MEMORY,  /* memory_error, block size, offset; two allocator families */
    RECORD_BLOCK,       /* 0 where the block of the next RECORD_BAD_MEMORY was made, 1 where freed */
    RECORD_EXIT,        /* status */
    RECORD_THREAD,      /* ; name */
    RECORD_CAPTURED,    /* ; output that was redirected or still buffered */
    RECORD_EXCEPTION,   /* case, recovery; type, message, traceback */
    RECORD_OUTPUT,      /* case, recovery, item size, data number, output_role; name, format, shape */
    RECORD_ATTRIBUTES,  /* case, recovery; operator, then name, type and value for each */
    RECORD_FAULT,       /* allocator, size, site, occurrence, injected; function, thread name */
    RECORD_SITE,        /* allocator, largest size, site, count, occurrence of the largest */
    RECORD_MEMORY,      /* steps, malloc's bytes, Python's blocks, mapped bytes */
    RECORD_TYPE_COUNT,
};

enum module_kind { MODULE_LIBRARY, MODULE_INTERPRETER, MODULE_SYSTEM, MODULE_LOADER, MODULE_PROBE };
enum act { ACT_ALLOCATE, ACT_FREE, ACT_RESIZE, ACT_DROP, ACT_CREATE, ACT_RAISE, ACT_COUNT };
/* A function that ends by jumping into the C API leaves no frame. */
enum top_frame { TOP_FRAME_SEEN, TOP_FRAME_RESTORED, TOP_FRAME_UNSURE };
enum gil_history { GIL_HELD, GIL_NEVER_HELD, GIL_RELEASED };
enum crash_flags { CRASH_STACK_OVERFLOW = 1, CRASH_IN_ALLOCATOR = 2, CRASH_HAS_ADDRESS = 4, CRASH_SENT = 8 };
enum memory_error {
    MEMORY_OVERRUN,
    MEMORY_UNDERRUN,
    MEMORY_USE_AFTER_FREE,
    MEMORY_DOUBLE_FREE,
    MEMORY_WRONG_FAMILY,
    MEMORY_ERROR_COUNT,
};
/* Where a step stands towards failed allocations. */
enum recovery { RECOVERY_UNNEEDED, RECOVERY_STRUCK, RECOVERY_LATER, RECOVERY_FINAL };
/* An OUTPUT_EXPECTED record directly precedes its thread's OUTPUT_CHECKED one. */
enum output_role { OUTPUT_PLAIN, OUTPUT_EXPECTED, OUTPUT_CHECKED };

struct frame_address {
    uint32_t module; /* MAX_MODULES where unknown */
    uint32_t unused;
    uint64_t offset; /* inside the instruction, as addr2line takes it */
};

enum { RECORD_VALUES = 5 };

/* A line of a Python stack that starts so names the pytest test that was running. */
#define TEST_LINE "\nTest: "

/* Followed by the frames, then by strings that each end in NUL. The first string is the Python stack. */
struct record {
    uint32_t size; /* a multiple of 8 */
    uint32_t type; /* written last */
    int32_t tid;
    uint16_t role, index;
    uint32_t frame_count, text_size;
    int64_t step;
    double time;
    uint64_t schedule_hash;
    uint64_t values[RECORD_VALUES];
};

#endif
