/* writes.h: what a survey listed: the instructions that change memory which steps would share. Pure. */
#ifndef GILROY_PLAN_WRITES_H
#define GILROY_PLAN_WRITES_H

#include "evidence/log.h"

/* It borrows from the survey's log. */
struct write {
    struct write_payload is;
    const struct event *event;
    const struct event *variable; /* NULL unless it is a static one */
    bool warm;                    /* the survey came after another thread's pass */
    /* Triage adds these. */
    struct solved_race *solved;
    bool refuted[2]; /* by `crossed`: the harm of holding here is not this write's doing */
};
LIST_TYPE(writes, struct write *);

/* Adds those of a survey, in order of time. */
void writes_add(struct writes *writes, const struct process_log *log, bool warm);
void writes_free(struct writes *writes);

/* Whether they were made in one stretch in which the GIL can't change hands. */
bool writes_share_window(const struct write *left, const struct write *right);
/* The same, and for one library. */
bool writes_share_call(const struct write *left, const struct write *right);
/* Whether one library made both, and let go of the GIL between them. */
bool write_leads_into(const struct write *write, const struct write *later);
bool writes_share_instruction(const struct write *left, const struct write *right);

/* What a scenario's `hold.function` calls the code of a RECORD_WRITE: its function, or else its library.
 * The caller frees it. */
char *write_function(const struct event *event);
/* Whether a function of that name led to it. */
bool write_is_beneath(const struct write *write, const char *function);
/* Whether it is made by a library that another has called. */
bool write_is_a_helpers(const struct write *write);
/* Whether it is to a list of free blocks, going by its names. */
bool write_is_an_allocators(const struct write *write);

#endif
