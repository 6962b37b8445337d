/* serving.h: how far a server's trial has come. Safe in hooks. */
#ifndef GILROY_PROBE_FEATURES_SERVING_H
#define GILROY_PROBE_FEATURES_SERVING_H

#include "probe/base/probe.h"
#include "protocol/serving.h"

/* NULL in any other trial. */
extern struct serving *serving;
/* The requests that this process has answered since the server was ready. */
extern uint32_t serving_answered;

void serving_open(void);
void serving_after_fork(void);

static inline bool serving_is_driven(void)
{
    return LOAD(serving->phase) == SERVING_IS_DRIVEN;
}

#endif
