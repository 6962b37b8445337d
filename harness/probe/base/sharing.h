/* sharing.h: whether other processes may end a wait on a condition variable or a semaphore. Safe in hooks. */
#ifndef GILROY_PROBE_BASE_SHARING_H
#define GILROY_PROBE_BASE_SHARING_H

#include "probe/base/libc.h"

bool sharing_of_condition(const pthread_cond_t *condition);
bool sharing_of_semaphore(const sem_t *semaphore);

#endif
