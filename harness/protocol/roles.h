/* roles.h: what the supervisor and the probe both know of each role that a thread can have. */
#ifndef GILROY_PROTOCOL_ROLES_H
#define GILROY_PROTOCOL_ROLES_H

#include <stdbool.h>

#include "protocol/state.h"

static const struct role_facts {
    const char *label;
    bool numbered; /* the thread's index follows the label */
    bool helper;   /* one of gilroy's own, which runs beside the steps and takes none */
} roles[ROLE_COUNT] = {
    [ROLE_LIBRARY] = {.label = "a worker thread"},
    [ROLE_MAIN] = {.label = "the main thread"},
    [ROLE_INFERENCE] = {.label = "inference thread", .numbered = true},
    [ROLE_CHURN] = {.label = "churn thread", .numbered = true, .helper = true},
    [ROLE_OOM] = {.label = "OOM thread", .numbered = true, .helper = true},
    /* No helper, since steps wait for it. So while it can run, they are not deadlocked. */
    [ROLE_PROVOKER] = {.label = "gilroy's provoking thread"},
    [ROLE_ATTENDANT] = {.label = "gilroy's attending thread", .helper = true},
};

#endif
