/* state.h: the raw evidence that each watched process writes to a mapped file of its own.
 * A trial can damage any of it, so the supervisor checks all that it reads. */
#ifndef GILROY_PROTOCOL_STATE_H
#define GILROY_PROTOCOL_STATE_H

#include <signal.h>
#include <stdint.h>

#include "protocol/audit.h"
#include "protocol/limits.h"
#include "protocol/race.h"

/* Files in the trial's folder: root-PID-N, child-PID-N, and data-PID-N for an output's values. */
#define ROOT_PREFIX "root-"
#define CHILD_PREFIX "child-"
#define SPARE_PREFIX "spare-" /* of a trial that has been forked ahead of its turn */
#define DATA_PREFIX "data-"

/* The kernel's name for churn and OOM threads. */
#define HELPER_NAME "gilroy-helper"

/* Asks a thread to record its stacks and stand still. Sent with SI_QUEUE, it asks for a RECORD_WAITING. */
#define DUMP_SIGNAL (SIGRTMAX - 3)

enum stage { STAGE_STARTING, STAGE_LOADING, STAGE_SETUP, STAGE_STEPS, STAGE_SHUTDOWN };
enum thread_role {
    ROLE_LIBRARY,
    ROLE_MAIN,
    ROLE_INFERENCE,
    ROLE_CHURN,
    ROLE_OOM,
    ROLE_PROVOKER,
    ROLE_ATTENDANT,
    ROLE_COUNT
};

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
    WAIT_PYTHON_LOCK,
    WAIT_PYTHON_RLOCK,
    WAIT_PYTHON_JOIN, /* the object is a thread's sentinel or its handle, if it is a join at all */
    WAIT_LOADER,
    WAIT_ONCE,
    WAIT_GUARD, /* of a C++ static variable */
    WAIT_PYMUTEX,
    WAIT_WORLD, /* to stop, in a free-threaded build */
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
    uint16_t keeps_world; /* from stopping: its wait is outside a free-threaded interpreter, and attached */
    uint16_t lock_is_private; /* no other process can release the mutex that it waits for */
    uint16_t was_stopped;     /* to force a deadlock, just before its present wait */
    uint64_t object;
    uint64_t handle;
    uint64_t start_routine;
    uint64_t sentinel; /* the Python lock that its end releases, up to 3.12 */
    uint64_t read_locks[MAX_READ_LOCKS];
};

/* A lock that only this thread may release, and that does not itself say so. */
struct owned_lock {
    uint64_t lock; /* 0: free */
    int32_t tid;
    uint32_t depth;
};

enum { OWNERS_PER_BUCKET = 8 };

/* The first of the places in `owners` that this lock may have. */
static inline uint64_t owners_bucket(uint64_t lock)
{
    return (lock * UINT64_C(0x9e3779b97f4a7c15) >> 32) % (MAX_HELD_LOCKS / OWNERS_PER_BUCKET) *
           OWNERS_PER_BUCKET;
}

enum setup_reads { SETUP_READS_SEED = 1, SETUP_READS_CASE = 2, SETUP_GIVES_OUTPUTS = 4 };

/* What the import and setup cost, and what they left. The times leave out waits for a processor. */
struct setup_facts {
    double import_seconds, seconds;
    uint32_t reads;
    uint16_t writes; /* a bit for each stage that wrote a file which another process of its would too */
    uint16_t threads_judged;
    uint16_t uses_driver;  /* CUDA's, whether since then or in a step */
    uint64_t busy_threads; /* a bit for each sort of their threads that the steps kept waking */
};

struct process_header {
    uint32_t magic;
    uint32_t stage;
    uint64_t limits; /* a LIMIT_BIT for each that it reached */
    uint32_t case_count;
    int32_t gil_holder;
    uint32_t gil_handoffs;
    uint32_t slot_count; /* the highest in use, plus one */
    uint32_t log_used;
    uint32_t alarm_until; /* the second of the monotonic clock until which an alarm may end any wait */
    uint32_t warmed;      /* a thread has been through every case */
    uint32_t is_provoked; /* a child that gilroy forked, and waits for */
    uint64_t steps;
    uint64_t schedule_hash;
    double steps_began, steps_ended;
    uint64_t log_digest; /* the sum of record_digest over the finished records */
    uint64_t beats;      /* advances while gilroy slows a step down or holds it */
    struct setup_facts setup;
    uint64_t doubts; /* a bit for each, in a Python that is newer than the probe knows */
};

struct process_state {
    struct process_header header;
    struct thread_slot slots[MAX_SLOTS];
    struct owned_lock owners[MAX_HELD_LOCKS];
    unsigned char log[LOG_CAPACITY];
};

/* Each comment names the record's member of `union payload`, and after a semicolon its texts. */
enum record_type {
    RECORD_UNFINISHED,
    RECORD_MODULE,      /* module; path */
    RECORD_CASE,        /* given; its parameters as JSON */
    RECORD_SOURCE,      /* ; the path of a module or data file near the workload */
    RECORD_BROKEN,      /* ; why the workload can't run */
    RECORD_VIOLATION,   /* violation; API name */
    RECORD_RELEASE,     /* the stack that released the GIL, before its thread's next violation or crash */
    RECORD_FREED_STATE, /* freed_state; API name */
    RECORD_CRASH,       /* crash; thread name, the unloaded library that held the address */
    RECORD_BAD_MEMORY,  /* bad_memory; two allocator families */
    RECORD_BLOCK,       /* block: where that of the next RECORD_BAD_MEMORY was made or freed */
    RECORD_EXIT,        /* exit */
    RECORD_THREAD,      /* ; name */
    RECORD_CAPTURED,    /* ; output that was redirected or still buffered */
    RECORD_EXCEPTION, /* given; type, message, traceback, then what raised it if no step did, and "ignored" */
    RECORD_OUTPUT,    /* given; name, format, shape, the whole that it is a leaf of, and "attribute" */
    RECORD_ATTRIBUTES,  /* given; operator, then name, type and value for each */
    RECORD_FAULT,       /* fault; function, thread name */
    RECORD_SITE,        /* site */
    RECORD_MEMORY,      /* memory */
    RECORD_WAITING,     /* the Python stack of a thread that then goes on waiting */
    RECORD_COST,        /* cost */
    RECORD_VARIABLE,    /* variable, of the next write, hold or lock; its path from ctx.state */
    RECORD_WRITE,       /* write */
    RECORD_SURVEYED,    /* the survey came to its end */
    RECORD_HOLD,        /* access */
    RECORD_ACCESS,      /* access */
    RECORD_LEAK,        /* leak; its objects' type, its path or its holder's, the holder's type */
    RECORD_AUDITED,     /* audited */
    RECORD_BORROWED,    /* borrowed; the object's type */
    RECORD_FILLED,      /* filled */
    RECORD_STRAY,       /* stray; the buffer's path */
    RECORD_ACQUIRED,    /* acquired: a lock that is held, with the stack that took it */
    RECORD_EDGE,        /* edge, of a cycle of locks that could not be tried */
    RECORD_STOPS,       /* stops */
    RECORD_COLLECTION,  /* collection */
    RECORD_HANDED_OVER, /* a step's objects are being dropped on another thread */
    RECORD_FORKED,      /* forked */
    RECORD_LEFT_BEHIND, /* thread, at a fork; its one frame is the function that it began in */
    RECORD_INTERRUPT,   /* where KeyboardInterrupt was raised */
    RECORD_SIGINT,      /* sigint, with the stack that last changed what becomes of one */
    RECORD_PYTHON,      /* ; its version, its executable, and its path with a folder on each line */
    RECORD_REMAINS,     /* remains */
    RECORD_TEST,        /* test */
    RECORD_TYPE_COUNT,
};

enum module_kind { MODULE_LIBRARY, MODULE_INTERPRETER, MODULE_SYSTEM, MODULE_LOADER, MODULE_PROBE };
enum act { ACT_ALLOCATE, ACT_FREE, ACT_RESIZE, ACT_DROP, ACT_CREATE, ACT_RAISE, ACT_REFER, ACT_COUNT };
/* A function that ends by jumping into the C API leaves no frame. */
enum top_frame { TOP_FRAME_SEEN, TOP_FRAME_RESTORED, TOP_FRAME_UNSURE };
enum gil_history { GIL_HELD, GIL_NEVER_HELD, GIL_RELEASED, GIL_RELEASED_UNSEEN };

enum access_gil { ACCESS_WITHOUT_GIL, ACCESS_WITH_GIL, ACCESS_FREE_THREADED };
enum crash_flags {
    CRASH_STACK_OVERFLOW = 1,
    CRASH_IN_ALLOCATOR = 2,
    CRASH_HAS_ADDRESS = 4,
    CRASH_SENT = 8,
    CRASH_WILD_JUMP = 16, /* the address is that of an instruction which could not be fetched */
    CRASH_GENERATED = 32, /* the first frame in no file is in executable memory */
    CRASH_SEARCHED = 64,  /* some callers come from a search of the stack */
};
enum memory_error {
    MEMORY_OVERRUN,
    MEMORY_UNDERRUN,
    MEMORY_USE_AFTER_FREE,
    MEMORY_DOUBLE_FREE,
    MEMORY_WRONG_FAMILY,
    MEMORY_ERROR_COUNT,
};
/* What stands between a SIGINT and Python. */
enum obstacle { OBSTACLE_HANDLER, OBSTACLE_IGNORED, OBSTACLE_DEFAULT, OBSTACLE_BLOCKED, OBSTACLE_CLEARED };
/* Where a step stands towards failed allocations. */
enum recovery { RECOVERY_UNNEEDED, RECOVERY_STRUCK, RECOVERY_LATER, RECOVERY_FINAL };
/* An OUTPUT_EXPECTED record directly precedes its thread's OUTPUT_CHECKED one. OUTPUT_MET has the very
 * bytes that were expected. OUTPUT_UNSPLIT is a nested result as one array or text, for an old golden. */
enum output_role { OUTPUT_PLAIN, OUTPUT_EXPECTED, OUTPUT_CHECKED, OUTPUT_MET, OUTPUT_UNSPLIT };

/* The format of the list of a nested result's leaves, which is stored under the result's own name. */
#define OUTLINE_FORMAT "outline"
/* The text of an attribute that holds an array: this, the name of an output, and ">". */
#define ATTRIBUTE_AS_OUTPUT "<the output "

struct frame_address {
    uint32_t module; /* MAX_MODULES where unknown */
    uint32_t unused;
    uint64_t offset; /* inside the instruction, as addr2line takes it */
};

/* Every member is 64 bits wide, so that a damaged one is still a number. One named as an enum holds it. */
union payload {
    struct module_payload {
        uint64_t index, module_kind;
    } module;
    struct violation_payload {
        uint64_t act, gil_history, top_frame;
    } violation;
    struct freed_state_payload {
        uint64_t after_step;
    } freed_state;
    struct crash_payload {
        uint64_t signal, address, crash_flags, gil_history, unloaded_offset;
    } crash;
    struct bad_memory_payload {
        uint64_t memory_error, block_size, offset;
    } bad_memory;
    struct block_payload {
        uint64_t freed;
    } block;
    struct exit_payload {
        uint64_t status;
    } exit;
    /* What a step gave. The last three are for an output alone. */
    struct given_payload {
        uint64_t case_number, recovery, item_size, data_number, output_role;
        uint64_t follows_error; /* an exception was raised while one of another type was being handled */
    } given;
    struct fault_payload {
        uint64_t allocator, size, site, occurrence, injected;
    } fault;
    struct site_payload {
        uint64_t allocator, largest_size, hash, count, largest_occurrence;
    } site;
    struct memory_payload {
        uint64_t steps, malloc_bytes, python_blocks, mapped_bytes;
    } memory;
    struct cost_payload {
        uint64_t step_nanoseconds, peak_bytes;
    } cost;
    /* The record's one frame is a static variable's address. Other memory has the stack that allocated it. */
    struct variable_payload {
        uint64_t is_static, is_pointed_to;
    } variable;
    /* A window is a stretch of the step in which the GIL can't change hands. `count` may stay 0. */
    struct write_payload {
        struct race_site site;
        uint64_t window, count;
    } write;
    /* `nth` is for a hold. `resumed` marks the held thread's first access once it has been let go. */
    struct access_payload {
        uint64_t write, access_gil, nth, resumed;
    } access;
    /* A quarter is `passes` passes, or `steps` steps. With `names_call` the stack is a native call's, and any
     * allocation's is in a RECORD_BLOCK before it. A RECORD_VARIABLE before those is the holder. */
    struct leak_payload {
        uint64_t resource, holding, bound, names_call, has_rival;
        uint64_t was_unnamed; /* by a release: the call is a setter or a deallocator, or a thread keeps the
                                 object */
        uint64_t names_deallocator, names_glue; /* in the RECORD_VARIABLE before it */
        uint64_t first_step, passes, steps, blocks;
        int64_t amounts[QUARTERS];
    } leak;
    /* `grows` adds up the blocks, descriptors and counts that do, in thousandths of one for each pass. */
    struct audited_payload {
        uint64_t grows, falls;
    } audited;
    struct borrowed_payload {
        uint64_t is_result;
    } borrowed;
    /* The most, of an origin's blocks that were chosen: of their numbers, their sizes and the area's. */
    struct filled_payload {
        uint64_t origin, last_number, size, extent;
    } filled;
    struct stray_payload {
        uint64_t buffer, offset;
    } stray;
    struct thread_payload {
        uint64_t tid, role, index;
    } thread;
    struct acquired_payload {
        struct thread_payload holder;
        uint64_t lock, wait_kind;
    } acquired;
    /* The lock that it wants. It holds the one that the edge before it wants. */
    struct edge_payload {
        uint64_t number, cycle_length, wait_kind, recurs;
    } edge;
    /* The places at which a thread was to be stopped. */
    struct stops_payload {
        uint64_t tried, count;
    } stops;
    struct collection_payload {
        uint64_t is_over;
    } collection;
    struct forked_payload {
        uint64_t beside_steps;
    } forked;
    struct sigint_payload {
        uint64_t obstacle, after_steps, arrived;
    } sigint;
    /* Of a server's requests past its warm-up: how many left a block, and the most in a row that left none.
     * Then the largest block that was enlarged late, and how many more descriptors are open. */
    struct remains_payload {
        uint64_t requests, leaving, longest_gap, enlarged_bytes, descriptors;
    } remains;
    /* Its text names the fixtures that were made for this test alone, with spaces between. */
    struct test_payload {
        uint64_t most_threads; /* that may be in its body at once */
    } test;
};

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
    union payload as;
};

/* Damage can leave a log that still reads well, with a record erased or of another type. */
static inline uint64_t record_digest(const struct record *record)
{
    return (uint64_t)record->type * record->size;
}

#endif
