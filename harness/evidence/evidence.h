/* evidence.h: all that one trial left. Detectors read this and nothing else. It owns what it points to. */
#ifndef GILROY_EVIDENCE_EVIDENCE_H
#define GILROY_EVIDENCE_EVIDENCE_H

#include "compare/environment.h"
#include "compare/outputs.h"
#include "evidence/log.h"
#include "evidence/wait_graph.h"
#include "finding/finding.h"
#include "protocol/provocations.h"

enum ending {
    ENDED_BY_ITSELF,
    ENDED_IN_DEADLOCK,
    ENDED_IN_HANG,
    ENDED_OVER_MEMORY_LIMIT,
    ENDED_BY_OOM_KILLER,
    ENDED_BY_INTERRUPT, /* of gilroy, so that the end itself shows nothing */
    ENDED_BY_DRIVE,     /* a server that was never ready, or whose audit is over */
    ENDED_LOADED,       /* a process that is ready to serve trials */
};

struct stall {
    int pid;
    struct snapshot snapshot;
    struct cycle cycle;
    double seconds;        /* without progress */
    double busy_share;     /* of one processor, while its stacks were sampled */
    struct frames *traced; /* for each thread of the snapshot that did not answer the signal; or NULL */
    bool before_shutdown;  /* the signal that asks for stacks may end a wait, and the process then goes on */
    bool tracing_denied;   /* some stacks or waits are missing because ptrace is not allowed */
};

/* How a server's trial went. Zeroed for any other. */
struct served {
    bool was_ready;
    bool left_its_client; /* it ended by itself, and that went on running */
    double waited;        /* in vain, for it to be ready */
    double stopped_at;    /* when it was sent SIGTERM, or 0 */
    int port, page_status;
    int client_status; /* as from wait, of the last run that ended */
    uint64_t requests;
    char *client_output;
    char *raised; /* the end of the last traceback that it printed while it was driven, or NULL */
    char *broken; /* why gilroy could not go on, or NULL */
};
void served_free(struct served *served);

/* An output, or an operator's attributes, that is not what its reference holds. */
struct difference {
    const struct event *event; /* NULL for an output that has a golden and was not given */
    size_t case_number;
    const char *name, *params; /* borrowed */
    const char *whole;         /* likewise: the result that it is a leaf of, or its own name */
    bool is_attribute;         /* an array among an operator's attributes */
    struct tolerance tolerance;
    enum reference reference;
    char *summary;
    struct tensor expected;                  /* for an output */
    struct attribute_changes changes;        /* for attributes */
    struct environment_changes since_golden; /* has items where its golden says what it was recorded in */
};

/* What kind of trial it was. The texts are borrowed. */
struct trial_facts {
    const char *subject; /* names the workload or program, in ids of bugs that have no place */
    bool is_program;     /* it chooses when to exit, and with what status */
    bool is_server, is_test;
    bool guard;
    bool lenient;        /* only native code is held to surviving a small failed allocation */
    bool small_is_minor; /* the user did not ask for small requests to fail */
    struct audit_settings audit;
    bool filled;
    uint32_t fail_on; /* a bit for each kind whose minor findings fail the run */
    bool is_survey;   /* its protected pages may make a sound step fail */
    enum way way;
    bool is_asked_for, is_control; /* that way: by the scenario, and as in `instructions` */
};

/* What a trial's process had been through before it. */
struct lineage {
    bool shared_setup;      /* it did not run its own */
    bool warm;              /* it was not forked, but runs one trial after another */
    int64_t earlier_trials; /* this and the next two are for such a process */
    uint64_t earlier_steps;
    bool earlier_faults;
};

struct trial_evidence {
    struct trial_facts facts;
    LIST_TYPE(processes, struct process_log *) processes; /* the trial's, then children that went wrong */
    LIST_TYPE(differences, struct difference *) differences;
    enum ending ending;
    int status; /* as from wait */
    struct stall stall;
    struct served served;
    uint64_t memory_limit;
    uint64_t limits;          /* those that the trial or its monitor reached */
    char *output;             /* the last of it */
    char *folder;             /* holds the outputs' values, until the runner's next trial */
    bool forked;              /* or warm: its process was not started for it alone */
    bool left_python_running; /* a command did, which was then killed */
    struct lineage lineage;
    int kept_flags;       /* where its process lives on */
    double load_seconds;  /* that it waited for a setup which later trials will share */
    double early_seconds; /* of its import, which were over before it began */
    double ended_at, seconds;
    double longest_gap; /* between the ends of two steps */
};
void trial_evidence_free(struct trial_evidence *evidence);

/* The trial's own process. Its log is empty where it never started. */
const struct process_log *evidence_root(const struct trial_evidence *evidence);
/* A command may be no Python, and a server's work may be done by its children. This makes the process with
 * most to say the trial's own. */
void evidence_choose_root(struct trial_evidence *evidence, bool has_root);
/* The process that recorded it; for NULL, the trial's own. */
const struct process_log *evidence_log_of(const struct trial_evidence *evidence, const struct event *event);
/* From the start of its first step to the end of its last, or of the trial. */
double evidence_seconds_in_steps(const struct trial_evidence *evidence);

/* Whether the trial was ended because this process stood still. */
bool evidence_stalled_in(const struct trial_evidence *evidence, const struct process_log *log);
/* The moment at which it ended, for findings that rest on no record. */
struct record evidence_end(const struct trial_evidence *evidence, const struct process_log *log);
/* What the process last printed, wherever it went. The caller frees it. */
char *evidence_last_output(const struct trial_evidence *evidence, const struct process_log *log);

/* From a RECORD_OUTPUT; false where its values are missing or damaged. Either way the caller frees it. */
bool evidence_read_tensor(const struct trial_evidence *evidence, const struct event *event,
                          struct tensor *tensor);
/* The result that such a record is a leaf of, or else the record's own name. */
const char *event_whole(const struct event *event);
/* A new object, from a RECORD_ATTRIBUTES. */
struct operator_attributes *event_attributes(const struct event *event);

#endif
