/* instructions.h: what the supervisor tells a trial, as files in the folder that GILROY_TRIAL names. */
#ifndef GILROY_PROTOCOL_INSTRUCTIONS_H
#define GILROY_PROTOCOL_INSTRUCTIONS_H

#include <stdbool.h>

#include "protocol/audit.h"
#include "protocol/provocations.h"
#include "protocol/race.h"
#include "protocol/settings.h"

#define TRIAL_VARIABLE "GILROY_TRIAL"
#define INSTRUCTIONS_FILE "instructions"
#define PARAMS_FILE "params.json"
/* The first Python process to create this file is the trial; later ones are its children. */
#define CLAIM_FILE "claimed"
/* In place of that under a command: each Python that it starts sets this, for those that it starts in turn.
 */
#define BENEATH_VARIABLE "GILROY_BENEATH"

/* Changes with any layout in this folder, so that a probe from another build is refused. */
enum { PROTOCOL_MAGIC = 0x67696c04 };

/* What a process does once for many trials, each of which the supervisor then asks for. */
enum service { SERVICE_NONE, SERVICE_IMPORT, SERVICE_SETUP };

struct instructions {
    uint32_t magic;
    enum service service;
    bool is_early; /* it waits after the import, for a request and for instructions that replace these */
    bool fork_after_setup; /* unless it leaves threads of these sorts: */
    uint64_t busy_threads;
    bool program; /* watch an unchanged program, in place of running a workload */
    bool command; /* which may be no Python itself, and may start several */
    bool is_test; /* the program is pytest, and `workload` is the name of the test whose body is the step */
    bool server;  /* see serving.h */
    bool guard, memory_checks, measure_memory;
    bool brief_checks;   /* fence at most MAX_STEP_FENCES blocks in a step */
    bool finalize;       /* shut the interpreter down, as a real process would */
    bool leaves_heir;    /* see the probe's heir.h */
    bool trap;           /* stop for the debugger at the bad act */
    bool census;         /* list the allocations' call sites, and fail none */
    bool checkout_first; /* the first folder of PYTHONPATH comes before the workload's own */
    bool measure_cost;   /* time the steps */
    bool has_goldens, keeps_every_value;
    bool churn_python, churn_malloc;
    int32_t inference_threads, churn_threads, oom_threads;
    enum host host;
    enum schedule schedule;
    enum way way;
    bool is_control; /* the way is taken, but for the part that is in question */
    double switch_interval;
    uint64_t seed;
    int64_t steps;     /* for each thread; 0 for `passes` times through the cases */
    int32_t passes;    /* also the least that is done when `seconds` runs out */
    double seconds;    /* after which threads take no further step; 0 for no limit */
    double time_limit; /* the same, however little has been done; a first step is always taken */
    struct fault_settings faults;
    struct race_settings race;
    struct audit_settings audit;
    struct fill_settings fill;
    uint32_t order_length; /* 0: the cases in turn */
    uint16_t case_order[MAX_ORDER_LENGTH];
    char workload[4096];
};

/* A process that serves trials finds a socket to the supervisor at this descriptor, and reports on it. */
enum { CONTROL_DESCRIPTOR = 3 };
enum control_type { CONTROL_READY = 1, CONTROL_UNSAFE, CONTROL_STARTED, CONTROL_ENDED, CONTROL_RESTING };
/* With CONTROL_READY after a setup, and with CONTROL_RESTING, which ends a warm process's trial. The last
 * says that a test's fixtures have left threads or children which a fork would lose. */
enum kept_flags { KEPT_ALIVE = 1, KEPT_WARM = 2, KEPT_EXCLUSIVE = 4, KEPT_THREADS = 8 };
/* What the supervisor sends, once it has written the instructions. With the second, the next trial is forked
 * while this one runs. The last is for a test suite alone. */
enum { REQUEST_TRIAL = 'f', REQUEST_TRIAL_AND_SPARE = 's', REQUEST_TEST = 't' };

struct control_message {
    int32_t type;
    int32_t value; /* threads that a fork would lose, kept_flags, a process id, or a wait status */
};

#endif
