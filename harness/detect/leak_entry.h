/* leak_entry.h: one thing that an audit saw grow or fall, as a finding with its culprit. The caller frees
 * all. */
#ifndef GILROY_DETECT_LEAK_ENTRY_H
#define GILROY_DETECT_LEAK_ENTRY_H

#include "detect/detector.h"

/* One RECORD_LEAK, with the records that come before it. */
struct leak_entry {
    const struct event *event, *variable;
    const struct leak_payload *is;
    struct trace trace, allocation;
    const char *step; /* what one is called */
    bool is_servers;  /* its audit followed no call */
    bool has_new_threads;
    bool was_cut_short; /* the time ran out before a call had been found for its count */
};

struct leak_entry leak_entry_read(const struct trial_evidence *evidence, const struct event *event);
void leak_entry_free(struct leak_entry *entry);
struct finding *leak_entry_draft(const struct leak_entry *entry, const char *subject);

/* Such as "2 references to None", and "work.py:7". */
char *leak_entry_amount(const struct leak_entry *entry, const struct leak *leak);
char *leak_line(const struct python_frame *python);

double leak_per_step(const struct leak_payload *is);
/* Whether a count is unbalanced, and no one has been found to blame. */
bool leak_lacks_call(const struct leak_payload *is);

#endif
