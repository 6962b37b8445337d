/* log.h: a process's raw records, checked and decoded. Pure. A log owns its bytes, and events point into it.
 */
#ifndef GILROY_EVIDENCE_LOG_H
#define GILROY_EVIDENCE_LOG_H

#include "protocol/state.h"
#include "util/text.h"

struct code_address {
    const char *path; /* "" for code in no file */
    enum module_kind kind;
    uint64_t offset;
};

struct event {
    struct record record;
    struct code_address *frames; /* record.frame_count of them */
    const char *python_stack;
    LIST_TYPE(event_texts, const char *) texts;
};

struct process_log {
    int pid;
    struct process_header header;
    bool is_root;    /* no Python that gilroy watches started it */
    bool damaged;    /* the process wrote over its own evidence */
    bool incomplete; /* that, or a record that it wrote is not among the events */
    unsigned char *bytes;
    struct event *events;
    size_t count;
};

/* Takes `bytes`, and accepts anything in them. */
struct process_log *log_decode(int pid, struct process_header header, unsigned char *bytes, size_t size);
void log_free(struct process_log *log);
/* The process whose evidence a file of this name holds, or 0. */
int log_pid_of_file(const char *name);

/* "" where the event has no such text. */
const char *event_text(const struct event *event, size_t index);
/* The innermost frame in a library, or with `or_interpreter` in either; the frame count where there is none.
 */
uint32_t event_first_frame(const struct event *event, bool or_interpreter);
/* For frames of one log. */
bool address_equals(const struct code_address *left, const struct code_address *right);
const struct event *log_first(const struct process_log *log, enum record_type type);
/* The newest of that type before `event`, or for NULL of all. */
const struct event *log_last_before(const struct process_log *log, const struct event *event,
                                    enum record_type type);
/* The newest record of that thread's stacks, or NULL. */
const struct event *log_last_dump(const struct process_log *log, int tid);
/* The same thread's record just before `event`, if it is of that type. */
const struct event *log_preceding(const struct process_log *log, const struct event *event,
                                  enum record_type type);

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is the name that is declared. */
#define log_foreach(log, each, wanted)                                                                       \
    for (const struct event *each = (log)->events; each && each < (log)->events + (log)->count; each++)      \
        if (each->record.type == (wanted))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
