/* attach.h: finds an interpreter in this process, when it starts or whenever it loads one, and begins to
 * watch the process. */
#ifndef GILROY_PROBE_ENTRY_ATTACH_H
#define GILROY_PROBE_ENTRY_ATTACH_H

#include "probe/base/python.h"

/* The probe's main, in start.c: the audit hook that each interpreter is given early in its start-up. */
int start_on_audit_event(const char *event, object *arguments, void *data);
/* Before that, each time that one starts. A program that embeds Python may start it again. */
void start_expect_python(void);

#endif
