/* stacks.h: a record's raw stacks, turned into a trace with names. */
#ifndef GILROY_EVIDENCE_STACKS_H
#define GILROY_EVIDENCE_STACKS_H

#include "evidence/log.h"
#include "finding/trace.h"

/* `event` may be NULL, for a trace of nowhere. */
struct trace trace_of_event(const struct event *event);
/* With a Python side alone, from faulthandler's text. */
struct trace trace_of_python(const char *text);

#endif
