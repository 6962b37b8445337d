/* evidence.h: this process's state file and its log. Safe in hooks and signal handlers. */
#ifndef GILROY_PROBE_RECORDING_EVIDENCE_H
#define GILROY_PROBE_RECORDING_EVIDENCE_H

#include "probe/recording/stack.h"

/* Maps a new file as probe.state. `inherit` copies in the records so far. */
void evidence_open(bool inherit);
/* Makes a spare's file that of a trial, unless it is already. */
void evidence_publish(int pid);

/* For a warm process. The second puts the log and the header's account of a trial back as the first found
 * them. */
void evidence_mark(void);
void evidence_rewind(void);

/* One thread's records of which only the latest matters. Each takes the place of an earlier one, unless the
 * log has since gained a record that is in no series. The last but one is spared, as the process may end at
 * any time. */
struct series {
    struct record *records[2];
    uint64_t era;
    bool turn;
};

struct evidence {
    enum record_type type;
    union payload as;
    const struct stack *stack;
    const char *python_stack; /* NULL: this thread's if `with_python`, or another's where it has none */
    bool with_python;
    const char *const *texts; /* ends with NULL */
    struct series *series;
};

#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Returns the record, or NULL where the log is full. */
struct record *evidence_append(const struct evidence *evidence);
/* The same, given the members: evidence_write(RECORD_EXIT, .stack = &stack). */
#define evidence_write(record_type, ...) evidence_append(&(struct evidence){.type = record_type, __VA_ARGS__})
/* Records why the workload can't run, and ends the process. */
_Noreturn void evidence_give_up(const char *reason);

#endif
